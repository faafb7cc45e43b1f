"""The slot values that a message holds, and what is wrong or unclear about them."""

from dataclasses import dataclass, field
from typing import Any

from skill_md.contract.model import Contract
from skill_md.values.finding import Utterance
from skill_md.values.types import BadValue, Problem
from skill_md.values.validation import validate


@dataclass
class Extraction:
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

    def take(self, contract: Contract, name: str, raw: Any, utterance: Utterance) -> None:
        try:
            self.values[name] = validate(contract.by_name[name].type, raw, utterance.conventions)
        except BadValue as bad:
            self.problems[name] = bad.problem
