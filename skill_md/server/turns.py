"""A request's way to the engine and back. The turn is a task of its own, so it outlives a client that leaves."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import Annotated, Any

from fastapi import Request, Response
from fastapi.sse import KEEPALIVE_COMMENT, EventSourceResponse, format_sse_event
from pydantic import AfterValidator, BeforeValidator, Field, Json, StrictBool, StrictInt
from pydantic.json_schema import SkipJsonSchema

from skill_md.config import language_code
from skill_md.contract.model import skill_id
from skill_md.errors import HTTP_STATUS, Base
from skill_md.execution.scope import Listener
from skill_md.server.access import Gate
from skill_md.server.monitoring import Metrics
from skill_md.server.refusals import Refusal
from skill_md.server.requests import language_asked, read_object, validated
from skill_md.support.frozen import Frozen
from skill_md.turn.engine import Engine
from skill_md.turn.model import Message, Turn

NEEDS_YES = 428  # Precondition Required
PING_SECONDS = 15
MAX_UNSENT_EVENTS = 20_000
RETRY_SECONDS = "5"

Work = Callable[[Listener | None, Listener | None], Awaitable[Turn]]
"""Takes a turn, given the listeners for the tools' progress and for an LLM's prose."""
Serializer = Callable[[Turn], str]
"""Returns a turn as the JSON that the client gets."""


class Run(Frozen):
    """A request to run a skill."""

    params: Annotated[dict[str, Any], BeforeValidator(lambda given: {} if given is None else given)] = Field(
        default_factory=dict
    )
    # The page sends the turn as JSON text, since JavaScript would round a long number in it.
    confirmed: StrictBool | Turn | SkipJsonSchema[Json[Turn]] = False
    language: Annotated[str, AfterValidator(language_code)] | None = None
    # These are checked as a message's are.
    user: Any = None
    roles: Any = None
    now: Any = None
    id: Any = None


class Forget(Frozen):
    """A request to delete a user's data."""

    user: Annotated[str, Field(min_length=1)] | StrictInt


CALLER = ("user", "roles", "now", "id")
"""The fields that a run shares with a message."""


class Turns:
    """Starts the turns that requests ask for, and keeps track of those that are open."""

    def __init__(self, engine: Engine, gate: Gate) -> None:
        self._engine, self._gate, self._config = engine, gate, engine.config.server
        self._open: set[asyncio.Task[Turn]] = set()
        self.metrics = Metrics(engine, self._open)

    async def chat(self, request: Request, serialize: Serializer = Turn.model_dump_json) -> Response:
        arrived = time.monotonic()
        client = self._gate.admit(request)
        body = await self._body(request, may_hold_files=bool(self._engine.catalog.taking_files))
        message = _message(request, body)
        is_shared = self._gate.admit_chat(client, message, body.get("conversation"))
        work = partial(self._engine.send, client.vouched(message), arrived=arrived, is_shared=is_shared)
        return await self._answer(request, "chat", work, serialize)

    async def run(
        self, request: Request, skill: str, serializer_for: Callable[[Run], Serializer] | None = None
    ) -> Response:
        client = self._gate.admit(request)
        fields = await self._body(request, may_hold_files=skill_id(skill) in self._engine.catalog.taking_files)
        stated = {name: fields[name] for name in CALLER if name in fields}
        run = validated(Run, fields)
        caller = client.vouched(_message(request, stated | {"text": ""}))
        language = run.language or language_asked(request, self._engine.config.language)

        def work(progress: Listener | None, _: Listener | None) -> Awaitable[Turn]:
            return self._engine.run(skill, run.params, caller, run.confirmed, language, progress)

        return await self._answer(request, "run", work, serializer_for(run) if serializer_for else Turn.model_dump_json)

    async def finish(self) -> None:
        """Wait for the open turns, and stop those that outlast `shutdown_seconds`."""
        deadline = time.monotonic() + self._config.shutdown_seconds
        while self._open and (left := deadline - time.monotonic()) > 0:
            await asyncio.wait(self._open, timeout=left)
        await self.stop()

    async def stop(self) -> None:
        """Cancel the open turns. Each answers its client that its outcome is unknown."""
        for task in self._open:
            task.cancel()
        await asyncio.gather(*self._open, return_exceptions=True)

    async def _body(self, request: Request, may_hold_files: bool) -> dict[str, Any]:
        return await read_object(request, self._config.body_bytes, self._config.upload_bytes if may_hold_files else 0)

    async def _answer(self, request: Request, entry: str, work: Work, serialize: Serializer) -> Response:
        """Start a turn, and answer with it as JSON, or as server-sent events if the client accepts those."""
        if len(self._open) >= self._config.open_turns:
            raise Refusal("TOO_MANY_TURNS")
        events = _Events() if "text/event-stream" in request.headers.get("accept", "") else None
        listeners = (events.listener("progress"), events.listener("text")) if events else (None, None)
        task = asyncio.create_task(self._counted(request, entry, work, listeners))
        self._open.add(task)
        task.add_done_callback(self._open.discard)
        if events:
            return EventSourceResponse(events.until(task, serialize), headers={"X-Accel-Buffering": "no"})
        turn = await asyncio.shield(task)
        return response(turn, _status(turn, entry), serialize)

    async def _counted(
        self, request: Request, entry: str, work: Work, listeners: tuple[Listener | None, Listener | None]
    ) -> Turn:
        began = time.perf_counter()
        try:
            turn = await work(*listeners)
        except asyncio.CancelledError:
            turn = Refusal("STOPPED").turn(language_asked(request, self._engine.config.language))
        self.metrics.count(entry, turn, time.perf_counter() - began)
        return turn


class _Events:
    """The server-sent events of one turn, queued until its client takes them."""

    def __init__(self) -> None:
        self._unsent: asyncio.Queue[bytes | None] = asyncio.Queue()

    def listener(self, event: str) -> Listener:
        def enqueue(text: str) -> None:
            if self._unsent.qsize() < MAX_UNSENT_EVENTS:  # a client this far behind still gets the whole turn
                self._unsent.put_nowait(format_sse_event(event=event, data_str=json.dumps({"text": text})))

        return enqueue

    async def until(self, task: asyncio.Task[Turn], serialize: Serializer) -> AsyncIterator[bytes]:
        """Yield the events until the task ends, and then its turn."""
        task.add_done_callback(lambda _: self._unsent.put_nowait(None))
        while event := await self._next():
            yield event
        yield format_sse_event(event="turn", data_str=serialize(task.result()))

    async def _next(self) -> bytes | None:
        try:
            async with asyncio.timeout(PING_SECONDS):
                return await self._unsent.get()
        except TimeoutError:
            return KEEPALIVE_COMMENT


def response(turn: Turn, status: int, serialize: Serializer = Turn.model_dump_json) -> Response:
    headers = {"Retry-After": RETRY_SECONDS} if status in (429, 503) and turn.error and turn.error.retryable else {}
    if status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    return Response(serialize(turn), status, headers, "application/json")


def _status(turn: Turn, entry: str) -> int:
    """Return the HTTP status of a turn. In a chat, a skill's failure is an answer like any other."""
    if entry == "chat" and (turn.status != "error" or turn.skill):
        return 200
    if turn.error:
        return HTTP_STATUS[Base(turn.error.base)]
    return NEEDS_YES if turn.status == "confirm" else 200


def _message(request: Request, fields: dict[str, Any]) -> Message:
    """Return the fields as a message, whose id may come from the Idempotency-Key header."""
    if (header := request.headers.get("idempotency-key")) is not None:
        header = header.removeprefix('"').removesuffix('"')  # the IETF draft quotes it, and most clients don't
        if fields.get("id") is not None and str(fields["id"]) != header:
            raise Refusal("BAD_REQUEST", problem="id and Idempotency-Key differ")
        fields = fields | {"id": header}
    return validated(Message, fields)
