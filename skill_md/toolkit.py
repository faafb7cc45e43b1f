"""What tool authors import, besides SkillError."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True, kw_only=True)
class Context:
    """What a tool gets in an argument named `ctx`. It serves until the call ends."""

    user: Mapping[str, Any]
    """The caller's `id` and other attributes. Empty for an anonymous caller."""
    language: str
    config: Mapping[str, Any]
    """This module's section of `tool_settings` in config.yaml. Its values are text, as typed."""
    idempotency_key: str
    """The same when a call is retried, and different for every other call."""
    logger: logging.LoggerAdapter[logging.Logger]
    """Its lines carry the turn's trace id."""
    _request: Callable[..., Future[Any]] = field(repr=False)

    def progress(self, text: str) -> None:
        """Tell the user how far the work is."""
        self._request("progress", str(text))

    async def run(self, name: str, /, **values: Any) -> dict[str, Any]:
        """Call a tool or a step that the skill declares, and return its fields. Raises SkillError when it fails."""
        fields: dict[str, Any] = await asyncio.wrap_future(self._request("run", name, values))
        return fields

    def run_sync(self, name: str, /, **values: Any) -> dict[str, Any]:
        """`run`, for a tool that is not async."""
        fields: dict[str, Any] = self._request("run", name, values).result()
        return fields

    async def llm(self, prompt: str) -> str:
        """The LLM's answer. Raises SkillError("UNAVAILABLE") when none is set or it fails."""
        return str(await asyncio.wrap_future(self._request("llm", prompt)))

    def llm_sync(self, prompt: str) -> str:
        """`llm`, for a tool that is not async."""
        return str(self._request("llm", prompt).result())


@dataclass(frozen=True)
class ToolFacts:
    """What `@tool` states of a function."""

    writes: bool = False
    idempotent: bool = False
    roles: tuple[str, ...] = ()
    convert: bool = False


def tool(
    *, writes: bool = False, idempotent: bool = False, roles: Iterable[str] = (), convert: bool = False
) -> Callable[[Function], Function]:
    """State facts about a tool that a SKILL.md cannot take back. A tool works without this.

    A tool that `writes` changes something, so its skills ask for a yes. An `idempotent` one is safe to call again with
    the same `ctx.idempotency_key`, so even its writes may be retried. The caller needs one of the `roles`.
    With `convert`, each value arrives as its annotation says, such as an Enum, a Decimal or a pydantic model.
    """
    facts = ToolFacts(writes, idempotent, (roles,) if isinstance(roles, str) else tuple(roles), convert)

    def mark(function: Function) -> Function:
        vars(function)["_skill_md_facts"] = facts
        return function

    return mark


def facts_of(function: Callable[..., Any]) -> ToolFacts:
    return getattr(function, "_skill_md_facts", ToolFacts())
