"""The one shape that every report is rendered from. Any text in it may be an author's or a stranger's."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["breaking", "error", "warning", "info"]


@dataclass(frozen=True, kw_only=True)
class Entry:
    rule: str
    level: Level
    skill: str | None = None
    file: str
    """Relative to the project."""
    line: int
    message: str
    fix: str = ""
    source: str = ""
    """The line that it points at, as the file has it."""
    accepted: bool = False
    """A break that a higher major version or --accept lets pass."""


@dataclass(frozen=True)
class Move:
    """A message that reaches another skill than before. None stands for no skill, or for a question."""

    text: str
    before: str | None
    after: str | None


@dataclass(frozen=True, kw_only=True)
class Review:
    command: Literal["check", "test", "diff"]
    summary: str
    """One line, in `language`."""
    failed: bool
    entries: tuple[Entry, ...] = ()
    moved: tuple[Move, ...] = ()
    language: str = "en"
