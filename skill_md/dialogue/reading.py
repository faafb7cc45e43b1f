"""What a message was understood as: its command, its skill and its slot values."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any, NamedTuple

from skill_md.contract.model import Contract
from skill_md.state import Attachment, Offer, Origin, Source
from skill_md.values.types import BadValue, Conventions, Problem
from skill_md.values.validation import validate


class Guess(NamedTuple):
    """A stretch of the message that the local reader takes for a value, and the chance that it is one."""

    start: int
    end: int
    chance: float


@dataclass(frozen=True)
class Guesses:
    """What the local reader thinks a message holds for one contract."""

    spans: Mapping[str, Sequence[Guess]]
    """For each text, number, date and time: where it may be, the likeliest first."""
    choices: Mapping[str, Mapping[Any, float]]
    """For each enum and boolean: the chance of each value."""
    stated: Mapping[str, float]
    """For all of those: the chance that the message gives it at all."""

    def chance_at(self, name: str, start: int, end: int) -> float:
        """The summed chance of this parameter's guesses that overlap a stretch."""
        return sum(each.chance for each in self.spans.get(name, ()) if each.start < end and start < each.end)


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

    guessed: dict[str, float] = field(default_factory=dict)
    """The values that the local reader found and no pattern, each with the chance that it is right."""
    weak: set[str] = field(default_factory=set)
    """The values that no word points at, which the LLM may overrule."""
    unsure: dict[str, float] = field(default_factory=dict)
    """For each parameter that the message may give in words that were not read: the chance that it does."""
    looked_for: Set[str] = frozenset()
    """The parameters that the local reader has looked for."""
    cleared: list[str] = field(default_factory=list)
    """The optional parameters that the message takes back: "any floor"."""
    unused: list[str] = field(default_factory=list)
    """The message's conditions that no parameter took, as typed."""
    doubted_fields: list[tuple[str, int, str]] = field(default_factory=list)
    """What to ask for within the lines: the parameter, the line and the field."""
    edits_lines: bool = False
    """Whether it says which line it is about, and so is more than an answer for the one that is asked about."""

    def __bool__(self) -> bool:
        """Whether the message gives, refuses or denies any value."""
        return any((self.values, self.problems, self.candidates, self.denied, self.undecided, self.halves))

    @property
    def touches_parameter(self) -> bool:
        """Whether the message says anything of a parameter, even if it only names one or takes one back."""
        return bool(self or self.named or self.cleared)

    def take(self, contract: Contract, name: str, raw: Any, conventions: Conventions) -> None:
        """Validate a raw value, and record it under `values` or its fault under `problems`."""
        try:
            self.values[name] = validate(contract.by_name[name].type, raw, conventions)
        except BadValue as bad:
            self.problems[name] = bad.problem


class Command(StrEnum):
    """What a message does apart from naming a skill or a value. The words for them are in speech.toml and acts.toml."""

    YES = auto()
    NO = auto()
    WRONG = auto()
    CANCEL = auto()
    SKIP = auto()
    MORE = auto()
    """The next rows of a list."""
    RESTART = auto()
    PERSON = auto()
    THANKS = auto()
    FAREWELL = auto()
    HELP = auto()
    GREETING = auto()
    NOTED = auto()
    """Taking note of an answer, as with "got it"."""
    WITHHELD = auto()
    """What may be a secret, sent again after its request has ended."""
    WAIT = auto()
    WHY = auto()
    QUESTION = auto()
    """A question that nothing answers."""
    ASIDE = auto()
    """Any other remark that is no answer."""
    AGAIN = auto()
    """A yes whose sender can't have seen the open question."""


@dataclass(frozen=True)
class Reading:
    """A message as it was understood. An empty reading stands for one that was not."""

    command: Command | None = None
    skill: str | None = None
    """The skill that it asks for."""
    afresh: bool = False
    """Whether to start a new task even if one for this skill is waiting."""
    offer: Offer | None = None
    """The skills to ask the user about, where it is unclear which is meant."""
    found: Extraction = field(default_factory=Extraction)
    sources: Mapping[str, Source] = field(default_factory=dict)
    """Where each value came from, for those that no pattern found."""
    points_back: bool = False
    """Whether it refers to something earlier, as with "it" or "the second one"."""
    row: int | None = None
    """Which of the listed rows it points at."""
    origin: Origin = field(default_factory=Origin)
    """The origin of the task that it starts. With a plan and no skill, the plan has yet to begin."""
    left: tuple[str, ...] = ()
    """The other skills that it asks for, which are not taken up."""
    carried: Mapping[str, Any] = field(default_factory=dict)
    """Values from the last request and its result, for what the message leaves open."""
    fields: tuple[str, ...] = ()
    """The fields that it asks for: of the last result, or beside a yes of the one to come."""
    is_for_line: bool = False
    """Whether its values, or its skip, are for the line that the open question is about."""
    drops: str | None = None
    """The skill whose waiting request it gives up."""
    renews: str | None = None
    """The skill that provides a value for this request, and that the message gives new facts: "I'm ann@example.com"."""
    introduction: str = ""
    """The part of the message that has those facts."""
    files: tuple[Attachment, ...] = ()
    """The files that came with the message."""

    @property
    def skills(self) -> list[str]:
        """Every skill that the message asks for, or may ask for."""
        return [*filter(None, [self.skill]), *self.left, *(self.offer.skills if self.offer else ())]

    @property
    def is_read(self) -> bool:
        """Whether it was routed, or holds values and nothing else."""
        return bool(self.skill or self.origin.plan or self.fields or (self.found.values and not self.found.unexplained))
