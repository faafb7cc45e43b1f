"""The open question of a conversation, as data, so that no client has to parse a reply."""

from enum import StrEnum, auto
from typing import Any

from pydantic import ConfigDict, Field

from skill_md.support.frozen import Frozen


class QuestionKind(StrEnum):
    VALUE = auto()
    CONFIRMATION = auto()
    CHANGE = auto()
    """What to change in a request. No yes is taken until its values are shown again."""
    SKILL = auto()


class Option(Frozen):
    """One answer that is on offer."""

    value: Any
    label: str
    """What to show."""
    say: str
    """The message that picks it."""


class Question(Frozen):
    """What the conversation waits for."""

    model_config = ConfigDict(use_enum_values=True)

    kind: QuestionKind
    text: str
    """The question itself, without the options and without the line on how to answer."""
    skill: str | None = None
    parameter: str | None = None
    options: list[Option] = Field(default_factory=list)
    secret: bool = False
    """Whether the answer should be typed into a masked field."""
    file: bool = False
    """Whether the answer is a file."""
    several: bool = False
    """Whether one answer may pick several of the options, or bring several files."""
