"""What the engine needs from a chat model."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, Self

from skill_md.errors import Base
from skill_md.support.frozen import Frozen

MAX_ANSWER_TOKENS = 1024
# Servers make up endings of their own, such as network_error, so only these count as a whole answer.
WHOLE = ("end_turn", "tool_use", "stop_sequence", "stop", "tool_calls", "function_call", "eos", "eos_token")
CUT = ("max_tokens", "length", "model_context_window_exceeded")
REFUSED = ("refusal", "content_filter", "sensitive")
_PORTABLE = re.compile(r"[A-Za-z0-9_-]{1,64}")


class Call(Frozen):
    """A tool call that the model asks for."""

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
    """A model's reasoning, which its provider wants back unchanged beside its calls. Claude's is the whole message."""
    prefix: str = ""
    """A digest of all that Claude had read when it thought."""


@dataclass(frozen=True)
class ToolSpec:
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
    tools: tuple[ToolSpec, ...] = ()
    max_tokens: int = MAX_ANSWER_TOKENS
    is_reading: bool = False
    """Whether it only reads a user's message, which needs speed more than thought."""
    fields: dict[str, Any] = field(default_factory=dict)
    """Further fields of the request's body, in the provider's own terms."""


class Tokens(NamedTuple):
    """A call's tokens as the provider counted them. `prompt` includes `cached`, and `answer` includes `thinking`."""

    prompt: int | None = None
    answer: int | None = None
    cached: int | None = None
    thinking: int | None = None


class Completion(NamedTuple):
    """An answer as it came, which may be cut or refused."""

    entry: Entry
    ending: str | None
    model: str | None = None
    tokens: Tokens = Tokens()


def portable(name: str) -> str:
    """A tool's or an argument's name in a form that providers take. It depends on nothing else in the catalog.

    A name that has to be changed ends in a digest, so that no two come out the same.
    """
    if _PORTABLE.fullmatch(name):
        return name
    legible = "-".join(re.findall("[A-Za-z0-9_]+", name))[:50] or "x"
    return f"{legible}_{hashlib.sha256(ascii(name).encode()).hexdigest()[:10]}"


def wire_name(tool: str) -> str:
    """The name by which the LLM calls one of a skill's own tools. Two tools may get the same.

    Providers take only ASCII letters, digits, `_` and `-` in a tool's name, and at most 64.
    """
    return re.sub(r"[^A-Za-z0-9_-]+", "_", tool).strip("_")[:60]


def said(text: str) -> tuple[Entry]:
    """The messages of a request that is one question."""
    return (Entry(role="user", text=text),)


class LlmError(Exception):
    """No usable answer. The message is for the log."""

    def __init__(
        self, detail: str, base: Base = Base.UNAVAILABLE, *, status: int | None = None, ending: str | None = None
    ) -> None:
        super().__init__(detail)
        self.base, self.status, self.ending = base, status, ending

    @classmethod
    def of(cls, error: Exception) -> Self:
        """The LlmError for an error of either SDK."""
        return cls(f"{type(error).__name__}: {error}", status=getattr(error, "status_code", None))

    @classmethod
    def stopped(cls, ending: str | None) -> Self:
        """The LlmError for an answer that ended before it was whole."""
        if ending in REFUSED:
            base = Base.REJECTED
        elif ending in (*CUT, None, "schema_enforcement_failed"):
            base = Base.INVALID_OUTPUT
        else:
            base = Base.UNAVAILABLE
        return cls(f"the answer stopped with {ending}", base, ending=ending)


class Llm(Protocol):
    """One provider's API."""

    async def complete(self, request: Request, stream: Callable[[str], None] | None) -> Completion:
        """Sends one request and returns its answer. Raises LlmError for any failure of the service.

        `stream` gets each piece of prose, and "" for a piece of reasoning or of a call.
        """

    async def close(self) -> None: ...
