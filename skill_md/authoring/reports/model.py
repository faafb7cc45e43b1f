"""The one shape that every report is rendered from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from skill_md.contract.findings import Finding
from skill_md.contract.model import place_of

Reporter = Callable[..., None]
"""What a rule of `check` or `diff` calls with a place and some facts, to have them worded and kept as a Finding."""


@dataclass(frozen=True)
class Move:
    """A message that reaches another skill or row than before. None stands for no skill, or for a question."""

    text: str
    before: str | None
    after: str | None
    before_question: str | None = None
    after_question: str | None = None
    """The question of the row that it reaches, in a skill with a Questions table."""

    @property
    def places(self) -> tuple[str | None, str | None]:
        """Where the message went before and goes now, with a row as `file#question`."""
        pairs = (self.before, self.before_question), (self.after, self.after_question)
        before, after = (skill and place_of(skill, question) for skill, question in pairs)
        return before, after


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
