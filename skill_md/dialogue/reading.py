"""What a message was understood as: its command, its skill and its slot values."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any

from skill_md.contract.model import Contract
from skill_md.state import Offer, Origin, Source
from skill_md.values.types import BadValue, Conventions, Problem
from skill_md.values.validation import validate


@dataclass
class Extraction:
    """The slot values that a message holds, and what is wrong or unclear about them."""

    values: dict[str, Any] = field(default_factory=dict)
    problems: dict[str, Problem] = field(default_factory=dict)
    candidates: dict[str, tuple[Any, ...]] = field(default_factory=dict)
    """Parameters for which the message holds several valid values."""
    denied: dict[str, list[Any]] = field(default_factory=dict)
    """The values that the message says no to."""
    undecided: dict[str, Any] = field(default_factory=dict)
    """One value, under each of the parameters that it may correct."""
    halves: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For a datetime, the readings of a day alone or a time alone."""
    unexplained: list[str] = field(default_factory=list)
    """The words that are no value, no cue, no small word and in none of the skill's triggers."""
    answer: str | None = None
    """The text that answers a question for free text, unless the message turns out to be a new request."""
    named: str | None = None
    """The parameter that the message names without giving a value: "the amount is wrong"."""

    def __bool__(self) -> bool:
        return any((self.values, self.problems, self.candidates, self.denied, self.undecided, self.halves))

    def take(self, contract: Contract, name: str, raw: Any, conventions: Conventions) -> None:
        try:
            self.values[name] = validate(contract.by_name[name].type, raw, conventions)
        except BadValue as bad:
            self.problems[name] = bad.problem


class Command(StrEnum):
    """What a message does apart from naming a skill or a value. All but AGAIN have words in speech.toml."""

    YES = auto()
    NO = auto()
    WRONG = auto()
    CANCEL = auto()
    SKIP = auto()
    RESTART = auto()
    PERSON = auto()
    THANKS = auto()
    FAREWELL = auto()
    HELP = auto()
    GREETING = auto()
    WITHHELD = auto()
    """What may be a secret, sent again after its request has ended."""
    AGAIN = auto()
    """A yes whose sender can't have seen the open question."""


@dataclass(frozen=True)
class Reading:
    """A message as it was understood. With nothing set, it was not."""

    command: Command | None = None
    skill: str | None = None
    """The skill that it asks for."""
    afresh: bool = False
    offer: Offer | None = None
    found: Extraction = field(default_factory=Extraction)
    sources: Mapping[str, Source] = field(default_factory=dict)
    """Of the values that no pattern found."""
    points_back: bool = False
    row: int | None = None
    """Which of the listed rows it points at."""
    origin: Origin = field(default_factory=Origin)
    """For the task that it starts. With a plan and no skill, the plan has yet to begin."""
    left: tuple[str, ...] = ()
    """The other skills that it asks for, which are not taken up."""

    @property
    def skills(self) -> list[str]:
        """All that it asks for, or may ask for."""
        return [*filter(None, [self.skill]), *self.left, *(self.offer.skills if self.offer else ())]

    @property
    def is_read(self) -> bool:
        """Whether it was routed, or holds values and nothing else."""
        return bool(self.skill or self.origin.plan or (self.found.values and not self.found.unexplained))
