"""What tool authors import, besides SkillError."""

import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True, kw_only=True)
class Context:
    """What a tool gets in an argument named `ctx`."""

    user: Mapping[str, Any]
    """The caller's `id` and other attributes. Empty for an anonymous caller."""
    language: str
    logger: logging.LoggerAdapter[logging.Logger]
    """Its lines carry the turn's trace id."""


@dataclass(frozen=True)
class ToolFacts:
    writes: bool = False
    idempotent: bool = False
    roles: tuple[str, ...] = ()


def tool(
    *, writes: bool = False, idempotent: bool = False, roles: Iterable[str] = ()
) -> Callable[[Function], Function]:
    """State facts about a tool that a SKILL.md cannot take back. A tool works without this."""
    facts = ToolFacts(writes, idempotent, (roles,) if isinstance(roles, str) else tuple(roles))

    def mark(function: Function) -> Function:
        vars(function)["_skill_md_facts"] = facts
        return function

    return mark


def facts_of(function: Callable[..., Any]) -> ToolFacts:
    return getattr(function, "_skill_md_facts", ToolFacts())
