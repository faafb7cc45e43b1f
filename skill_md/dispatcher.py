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
from skill_md.turn.model import Event, Message, Turn

log = logging.getLogger(__name__)
T = TypeVar("T")


class Caller(TypedDict, total=False):
    user: str | Mapping[str, Any] | None
    """An id, or `id` and other attributes."""
    roles: Iterable[str]
    now: datetime | None
    """What relative dates count from. The clock by default."""
    id: str | None
    """A call that is made again under the same one gets the same turn, and runs nothing."""


class Sender(Caller, total=False):
    files: Sequence[File | Path | bytes]
    """What the user attaches to the message."""
    language: str | None
    """That of the reply. By default it follows the message's words."""
    reply_to: str | None
    """The `trace_id` of the turn that the message answers."""


class Dispatcher:
    """A project's skills, ready to answer. Any thread and any event loop may call it.

    A failure comes back as a turn with `error` set, never as an exception.
    """

    def __init__(self, config: str | os.PathLike[str] = ".") -> None:
        """Load the project of a config file, or that in a folder. Raises ProjectError when it can't be opened.

        Files that don't load are left out and logged. Saved edits to skills and tools apply by themselves.
        """
        self._start(Engine(*read_project(Path(config))))

    @classmethod
    def _of(cls, root: Path, config: Config) -> Self:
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
        """Answer one message of a conversation."""
        return await _awaited(self._send(text, conversation, sender))

    def send_sync(self, text: str, *, conversation: str = "default", **sender: Unpack[Sender]) -> Turn:
        return self._send(text, conversation, sender).result()

    async def stream(
        self, text: str, *, conversation: str = "default", **sender: Unpack[Sender]
    ) -> AsyncIterator[Event | Turn]:
        """As `send`, but first yields each tool's progress and each piece of an LLM's prose. The turn comes last."""
        loop, events = asyncio.get_running_loop(), asyncio.Queue[Event | None]()

        def tell(event: Event | None) -> None:
            with suppress(RuntimeError):  # the caller's loop has closed, and the turn goes on
                loop.call_soon_threadsafe(events.put_nowait, event)

        turn = self._send(text, conversation, sender, tell)
        while event := await events.get():
            yield event
        yield turn.result()

    def stream_sync(
        self, text: str, *, conversation: str = "default", **sender: Unpack[Sender]
    ) -> Iterator[Event | Turn]:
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
        """Run a skill on these values. One that needs a yes returns `confirm` and does nothing, unless `confirmed`."""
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
        return self._run(skill, values, caller, confirmed, language).result()

    def tools(
        self,
        provider: Literal["anthropic", "openai"],
        *,
        single: bool = False,
        language: str | None = None,
        **caller: Unpack[Caller],
    ) -> list[dict[str, Any]]:
        """The skills that this caller may use, as the `tools` of a request: one each, or a `single` call_skill."""
        return exports.tools(self._engine, provider, single, Message.model_validate({**caller, "text": ""}), language)

    async def call_tool(
        self,
        name: str,
        arguments: Mapping[str, Any] | str | None,
        *,
        agreed: Turn | None = None,
        language: str | None = None,
        **caller: Unpack[Caller],
    ) -> Turn:
        """Run a model's call of one of `tools`. No argument can say yes, or say who is calling.

        A skill that needs a yes returns `confirm`. Once the user has agreed, call again with that turn as `agreed`.
        A repeat of that call gets the same turn, and runs nothing.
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
        return self._submit(exports.call(self._engine, name, arguments, caller, agreed, language)).result()

    async def forget(self, user: str | int) -> dict[str, int]:
        """Delete all that is stored or cached of the user with this id, and say how many rows of each kind went.

        Raises ProjectError when it could not finish, and may then be called again.
        """
        return await _awaited(self._submit(self._engine.forget(str(user))))

    def forget_sync(self, user: str | int) -> dict[str, int]:
        return self._submit(self._engine.forget(str(user))).result()

    def close(self) -> None:
        """Takes no more calls, and waits for the open turns."""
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
        self, text: str, conversation: str, sender: Sender, tell: Callable[[Event | None], None] | None = None
    ) -> Future[Turn]:
        """`tell` gets each event, and None at the end."""
        fields = {"text": text, "conversation": conversation, **sender}

        def listener(kind: Literal["progress", "text"]) -> Listener | None:
            return (lambda piece: tell(Event(kind=kind, text=piece))) if tell else None

        turn = self._submit(
            self._engine.send(fields, listener("progress"), listener("text"), time.monotonic(), opens_paths=True)
        )
        if tell:
            turn.add_done_callback(lambda _: tell(None))
        return turn

    def _run(
        self, skill: str, values: Mapping[str, Any] | None, caller: Caller, confirmed: bool, language: str | None
    ) -> Future[Turn]:
        return self._submit(self._engine.run(skill, values or {}, caller, confirmed, language, opens_paths=True))

    def _submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        with self._lock:
            if not self._loop:
                work.close()
                raise RuntimeError("The dispatcher is closed.")
            self._open.add(turn := self._loop.submit(work))
        turn.add_done_callback(self._open.discard)
        return turn


async def _awaited(turn: Future[T]) -> T:
    """A caller who times out or is cancelled stops waiting. The turn goes on, so that no write is cut short."""
    return await asyncio.shield(asyncio.wrap_future(turn))


def _log_findings(catalog: Catalog) -> None:
    for finding in catalog.findings:
        level = logging.ERROR if finding.level == "error" else logging.INFO
        log.log(level, "%s:%s: %s %s", finding.file, finding.line, finding.message, finding.fix)
