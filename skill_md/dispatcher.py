"""The Python entry point."""

import asyncio
import logging
import os
from collections.abc import Coroutine, Iterable, Mapping
from concurrent.futures import Future
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Self, TypedDict, TypeVar, Unpack

from skill_md.agents import exports
from skill_md.catalog.skills import Catalog
from skill_md.config import Config, read_project
from skill_md.support.background import BackgroundLoop
from skill_md.turn.engine import Engine
from skill_md.turn.model import Message, Turn

log = logging.getLogger(__name__)
Result = TypeVar("Result")


class Caller(TypedDict, total=False):
    user: str | Mapping[str, Any] | None
    """An id, or `id` and other attributes."""
    roles: Iterable[str]
    now: datetime | None
    """What relative dates count from. The clock by default."""
    id: str | None
    """A call that is made again under the same one gets the same turn, and runs nothing."""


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

    async def send(self, text: str, *, conversation: str = "default", **caller: Unpack[Caller]) -> Turn:
        """Answer one message of a conversation."""
        return await asyncio.wrap_future(self._send(text, conversation, caller))

    def send_sync(self, text: str, *, conversation: str = "default", **caller: Unpack[Caller]) -> Turn:
        return self._send(text, conversation, caller).result()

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
        return await asyncio.wrap_future(
            self._submit(self._engine.run(skill, values or {}, caller, confirmed, language))
        )

    def run_sync(
        self,
        skill: str,
        values: Mapping[str, Any] | None = None,
        *,
        confirmed: bool = False,
        language: str | None = None,
        **caller: Unpack[Caller],
    ) -> Turn:
        return self._submit(self._engine.run(skill, values or {}, caller, confirmed, language)).result()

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
        return await asyncio.wrap_future(
            self._submit(exports.call(self._engine, name, arguments, caller, agreed, language))
        )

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

    def close(self) -> None:
        if self._loop:
            self._submit(self._engine.close()).result()
            self._loop.close()
            self._loop = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _send(self, text: str, conversation: str, caller: Caller) -> Future[Turn]:
        return self._submit(self._engine.send({"text": text, "conversation": conversation, **caller}))

    def _submit(self, work: Coroutine[Any, Any, Result]) -> Future[Result]:
        if not self._loop:
            work.close()
            raise RuntimeError("The dispatcher is closed.")
        return self._loop.submit(work)


def _log_findings(catalog: Catalog) -> None:
    for finding in catalog.findings:
        level = logging.ERROR if finding.level == "error" else logging.INFO
        log.log(level, "%s:%s: %s %s", finding.file, finding.line, finding.message, finding.fix)
