"""The result of trying one thing."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Trial:
    part: str
    """What was tried, such as `llm.tools` or `services.shop`."""
    status: Literal["ok", "failed", "skipped"]
    finding: str
    """The key in doctor.toml of what was found, and of what to do about it."""
    facts: dict[str, Any] = field(default_factory=dict)
    setting: str | None = None
    """The setting or environment variable that mends a failure."""
    cause: str = ""
    """In the words of whatever failed. It may hold a secret."""


def failed(part: str, finding: str, setting: str, cause: object = "") -> Trial:
    return Trial(part, "failed", finding, setting=setting, cause=str(cause))


def fits_a_header(value: str) -> bool:
    """Whether HTTP can send this as a header's value, which takes only printable ASCII."""
    return value.isascii() and value.isprintable()
