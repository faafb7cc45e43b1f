"""The one shape that every report is rendered from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from skill_md.contract.findings import Finding

Reporter = Callable[..., None]
"""What a rule of `check` or `diff` calls with a place and some facts, to have them worded and kept as a Finding."""


@dataclass(frozen=True)
class Move:
    """A message that reaches another skill than before. None stands for no skill, or for a question."""

    text: str
    before: str | None
    after: str | None


@dataclass(frozen=True, kw_only=True)
class Review:
    """What one run of a command found."""

    command: Literal["check", "test", "diff"]
    summary: str
    """One line, in `language`."""
    failed: bool
    findings: tuple[Finding, ...] = ()
    moved: tuple[Move, ...] = ()
    language: str = "en"
