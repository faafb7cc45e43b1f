"""What the engine needs from a chat model."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from skill_md.errors import Base
from skill_md.support.frozen import Frozen

MAX_ANSWER_TOKENS = 1024


class Call(Frozen):
    id: str
    name: str
    arguments: str
    """As the model wrote them, which should be a JSON object."""


class Entry(Frozen):
    """One message. A `tool` entry holds the result of a call."""

    role: Literal["user", "assistant", "tool"]
    text: str
    calls: tuple[Call, ...] = ()
    call_id: str = ""
    thoughts: tuple[dict[str, Any], ...] = ()
    """A model's reasoning, which its provider wants back unchanged beside its calls."""


@dataclass(frozen=True)
class Offer:
    """A tool that the model may call."""

    name: str
    description: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class Request:
    system: tuple[str, ...]
    """What changes least comes first, so that a provider can cache the prefix."""
    messages: tuple[Entry, ...]
    schema: dict[str, Any] | None
    """None for an answer in prose."""
    tools: tuple[Offer, ...] = ()
    max_tokens: int = MAX_ANSWER_TOKENS


def wire_name(tool: str) -> str:
    """Providers take only ASCII letters, digits, `_` and `-` in a tool's name, and at most 64."""
    return re.sub(r"[^A-Za-z0-9_-]+", "_", tool).strip("_")[:60]


def said(text: str) -> tuple[Entry]:
    """The messages of a request that is one question."""
    return (Entry(role="user", text=text),)


class LlmError(Exception):
    """No usable answer. The message is for the log."""

    def __init__(self, detail: str, base: Base = Base.UNAVAILABLE) -> None:
        super().__init__(detail)
        self.base = base


class Llm(Protocol):
    async def complete(self, request: Request, stream: Callable[[str], None] | None) -> Entry:
        """The model's whole answer. Raises LlmError for a refusal, a cut answer or any failure of the service."""

    async def close(self) -> None: ...
