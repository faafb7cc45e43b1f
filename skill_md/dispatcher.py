"""The Python entry point."""

import asyncio
import logging
import os
import threading
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Literal, Self, TypedDict, TypeVar, Unpack

from skill_md.agents import exports
from skill_md.catalog.skills import Catalog
from skill_md.config import Config, read_project
from skill_md.execution.scope import Listener
from skill_md.support.background import BackgroundLoop
from skill_md.support.files import File
from skill_md.turn.engine import Engine
from skill_md.turn.model import Event, Turn

log = logging.getLogger(__name__)
T = TypeVar("T")


class Caller(TypedDict, total=False):
    """The keyword arguments that say who is calling, and when."""

    user: str | Mapping[str, Any] | None
    """The user's id, or a mapping with `id` and any other attributes."""
    roles: Iterable[str]
    """The roles that the user has. A skill with `roles` runs only for one of its own."""
    now: datetime | None
    """What relative dates count from. The clock by default."""
    id: str | None
    """An idempotency key: a call that is made again under the same id gets the same turn, and runs nothing."""


class Sender(Caller, total=False):
    """The keyword arguments of a chat message: those of `Caller`, and these."""

    files: Sequence[File | Path | bytes]
    """What the user attaches to the message."""
    language: str | None
    """The language of the reply. By default it follows the message's words."""
    reply_to: str | None
    """The `trace_id` of the turn that the message answers."""


class Dispatcher:
    """A project's skills, ready to answer. Any thread and any event loop may call it.

    A failure comes back as a turn with `error` set, never as an exception. Each async method has a `_sync` twin for
    code with no event loop. Call `close` when you are done, or use the dispatcher in a `with` block.
    """

    def __init__(self, config: str | os.PathLike[str] = ".") -> None:
        """Load a project from its config file or its folder. Raises ProjectError when it can't be opened.

        Files that don't load are left out and logged. Saved edits to skills and tools apply by themselves.
        """
        self._start(Engine(*read_project(Path(config))))

    @classmethod
    def _of(cls, root: Path, config: Config) -> Self:
        """Make a dispatcher from settings that are not those on disk, as `skill_md.testing` needs."""
        dispatcher = cls.__new__(cls)
        dispatcher._start(Engine(root, config))
        return dispatcher

    def _start(self, engine: Engine) -> None:
        engine.watch(_log_findings)
        for notice in engine.notices:
            log.warning("%s", notice)
        _log_findings(engine.catalog)
        self._engine = engine
        self._loop: BackgroundLoop | None = BackgroundLoop("skill-md")
        self._open: set[Future[Any]] = set()
        self._lock = threading.Lock()

    async def send(self, text: str, *, conversation: str = "default", **sender: Unpack[Sender]) -> Turn:
        """Answer one message of a conversation, and return the turn.

        Messages with the same `conversation` and `user` go on from each other, so one can answer the question of the
        last turn. `Sender` lists the other keywords. A caller who times out or is cancelled only stops waiting: the
        turn runs to its end.
        """
        return await _awaited(self._send(text, conversation, sender))

    def send_sync(self, text: str, *, conversation: str = "default", **sender: Unpack[Sender]) -> Turn:
        """Answer one message of a conversation, and block until the turn ends. See `send`."""
        return self._send(text, conversation, sender).result()

    async def stream(
        self, text: str, *, conversation: str = "default", **sender: Unpack[Sender]
    ) -> AsyncIterator[Event | Turn]:
        """Answer one message as `send` does, and yield what happens on the way. The `Turn` comes last.

        Before it comes an `Event` for each progress report of a tool, and for each piece of an LLM's prose.
        """
        loop = asyncio.get_running_loop()
        events = asyncio.Queue[Event | None]()

        def on_event(event: Event | None) -> None:
            with suppress(RuntimeError):  # the caller's loop has closed, and the turn goes on
                loop.call_soon_threadsafe(events.put_nowait, event)

        turn = self._send(text, conversation, sender, on_event)
        while event := await events.get():
            yield event
        yield turn.result()

    def stream_sync(
        self, text: str, *, conversation: str = "default", **sender: Unpack[Sender]
    ) -> Iterator[Event | Turn]:
        """Answer one message, and yield its events and then its turn, blocking between them. See `stream`."""
        events = SimpleQueue[Event | None]()
        turn = self._send(text, conversation, sender, events.put)
        yield from iter(events.get, None)
        yield turn.result()

    async def run(
        self,
        skill: str,
        values: Mapping[str, Any] | None = None,
        *,
        confirmed: bool = False,
        language: str | None = None,
        **caller: Unpack[Caller],
    ) -> Turn:
        """Run the skill with this id on these values, outside any conversation, and return the turn.

        A missing or bad value is an INVALID_PARAMS error. A skill that needs a yes returns the status `confirm` and
        does nothing, unless `confirmed`. `Caller` lists the other keywords.
        """
        return await _awaited(self._run(skill, values, caller, confirmed, language))

    def run_sync(
        self,
        skill: str,
        values: Mapping[str, Any] | None = None,
        *,
        confirmed: bool = False,
        language: str | None = None,
        **caller: Unpack[Caller],
    ) -> Turn:
        """Run a skill on these values, and block until it ends. See `run`."""
        return self._run(skill, values, caller, confirmed, language).result()

    def tools(
        self,
        provider: Literal["anthropic", "openai"],
        *,
        single: bool = False,
        language: str | None = None,
        **caller: Unpack[Caller],
    ) -> list[dict[str, Any]]:
        """Return the skills that this caller may use, as the `tools` of a request to that provider's API.

        Each skill is a tool, or with `single` all are behind one tool, `call_skill`. Skills that need a conversation or
        a file are left out. Hand the model's calls to `call_tool`.
        """
        return exports.tools(self._engine, provider, single, exports.as_message(caller), language)

    async def call_tool(
        self,
        name: str,
        arguments: Mapping[str, Any] | str | None,
        *,
        agreed: Turn | None = None,
        language: str | None = None,
        **caller: Unpack[Caller],
    ) -> Turn:
        """Run a model's call of one of `tools`, and return the turn. `arguments` is a mapping or JSON text.

        No argument can say yes, or say who is calling. A skill that needs a yes returns the status `confirm`. Once the
        user has agreed, call again with that turn as `agreed`. A repeat of that call gets the same turn, and runs
        nothing.
        """
        return await _awaited(self._submit(exports.call(self._engine, name, arguments, caller, agreed, language)))

    def call_tool_sync(
        self,
        name: str,
        arguments: Mapping[str, Any] | str | None,
        *,
        agreed: Turn | None = None,
        language: str | None = None,
        **caller: Unpack[Caller],
    ) -> Turn:
        """Run a model's call of one of `tools`, and block until it ends. See `call_tool`."""
        return self._submit(exports.call(self._engine, name, arguments, caller, agreed, language)).result()

    async def forget(self, user: str | int) -> dict[str, int]:
        """Delete all that is stored or cached of the user with this id, and say how many rows of each kind went.

        Raises ProjectError when it could not finish, and may then be called again.
        """
        return await _awaited(self._submit(self._engine.forget(str(user))))

    def forget_sync(self, user: str | int) -> dict[str, int]:
        """Delete a user's data, and block until it is gone. See `forget`."""
        return self._submit(self._engine.forget(str(user))).result()

    def close(self) -> None:
        """Wait for the open turns, and then free the threads, workers and connections.

        Closing twice is harmless. A message, run or deletion that is asked for afterwards raises RuntimeError.
        """
        with self._lock:
            loop, self._loop = self._loop, None
        if loop:
            wait(self._open.copy())
            loop.submit(self._engine.close()).result()
            loop.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _send(
        self, text: str, conversation: str, sender: Sender, on_event: Callable[[Event | None], None] | None = None
    ) -> Future[Turn]:
        """Start a turn. `on_event` gets each of its events, and None at the end."""
        fields = {"text": text, "conversation": conversation, **sender}

        def listener(kind: Literal["progress", "text"]) -> Listener | None:
            return (lambda piece: on_event(Event(kind=kind, text=piece))) if on_event else None

        turn = self._submit(
            self._engine.send(fields, listener("progress"), listener("text"), time.monotonic(), opens_paths=True)
        )
        if on_event:
            turn.add_done_callback(lambda _: on_event(None))
        return turn

    def _run(
        self, skill: str, values: Mapping[str, Any] | None, caller: Caller, confirmed: bool, language: str | None
    ) -> Future[Turn]:
        return self._submit(self._engine.run(skill, values or {}, caller, confirmed, language, opens_paths=True))

    def _submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        """Start `work` on the engine's loop, where `close` will wait for it."""
        with self._lock:
            if not self._loop:
                work.close()
                raise RuntimeError("The dispatcher is closed.")
            future = self._loop.submit(work)
            self._open.add(future)
        future.add_done_callback(self._open.discard)
        return future


async def _awaited(future: Future[T]) -> T:
    """Wait for work on the engine's loop. Cancelling the wait leaves it running, so that no write is cut short."""
    return await asyncio.shield(asyncio.wrap_future(future))


def _log_findings(catalog: Catalog) -> None:
    for finding in catalog.findings:
        level = logging.ERROR if finding.level == "error" else logging.INFO
        log.log(level, "%s:%s: %s %s", finding.file, finding.line, finding.message, finding.fix)
