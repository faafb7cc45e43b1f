"""What the engine needs from a chat model."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol

MAX_ANSWER_TOKENS = 1024


@dataclass(frozen=True)
class Request:
    system: tuple[str, ...]
    """What changes least comes first, so that a provider can cache the prefix."""
    messages: tuple[tuple[Literal["user", "assistant"], str], ...]
    schema: dict[str, Any] | None
    """None for an answer in prose."""


class LlmError(Exception):
    """No usable answer. The message is for the log."""


class Llm(Protocol):
    async def complete(self, request: Request) -> str:
        """The model's whole answer. Raises LlmError for a refusal, a cut answer or any failure of the service."""

    async def close(self) -> None: ...
