"""One message as it is being read for one contract: what each step of extraction works on."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from skill_md.contract.cues import Cues, cues_of
from skill_md.contract.model import Contract, Parameter
from skill_md.contract.purposes import faulty_parts
from skill_md.dialogue.reading import Extraction, Guesses
from skill_md.support.caching import cached_property
from skill_md.understanding.extraction.boundaries import words_outside
from skill_md.understanding.extraction.free_text import words_around_marks
from skill_md.understanding.extraction.spans import Located, Span, find_spans
from skill_md.values.finding import Utterance
from skill_md.values.overlaps import longest
from skill_md.values.text import fillers, fold, tokens
from skill_md.values.types import NUMERIC
from skill_md.values.units import unit_after


@dataclass
class Scan:
    """A message, the contract that it is read for, and what has been `found` so far."""

    contract: Contract
    utterance: Utterance
    asked: Parameter | None
    """The parameter that the open question is about."""
    held: Mapping[str, Any]
    """The values that the task has already."""
    guesses: Guesses | None
    found: Extraction = field(default_factory=Extraction)

    def __post_init__(self) -> None:
        self.folded, self.asking = self.utterance.folded, self.asked.name if self.asked else None
        self.cues: Mapping[str, Cues] = cues_of(self.contract)
        self.small_words, self.known_words = _vocabulary(self.contract)

    @cached_property
    def spans(self) -> list[Span]:
        """Where patterns see a value."""
        expected, parameters = self.asking, self.contract.parameters
        if len(parameters) == 1 and parameters[0].type.kind in NUMERIC and self.is_lone_measure:
            expected = parameters[0].name  # it can answer nothing else
        return find_spans(self.cues, self.utterance, expected, self.found.problems)

    @cached_property
    def is_bare(self) -> bool:
        """Whether the message holds nothing but values and small words."""
        return not words_outside(self.folded, self.spans, self.small_words)

    @cached_property
    def has_several_counts(self) -> bool:
        """Whether people are counted by kind, as adults and children."""
        return sum(cues.counts_people or "kid" in cues.tokens for cues in self.cues.values()) > 1

    @cached_property
    def open_parts(self) -> frozenset[str]:
        """The parameters that say what is broken, and have no value yet."""
        return faulty_parts(self.contract).difference(self.held)

    @property
    def is_lone_measure(self) -> bool:
        """Whether the message is only a number with a unit, such as 3岁了."""
        numbers = longest(self.utterance.of_kind("number"))
        if len(numbers) != 1 or not numbers[0].unit:
            return False
        rest = self.folded[: numbers[0].start] + " " + self.folded[numbers[0].end :]
        return self.small_words.union(tokens(numbers[0].unit)) >= set(tokens(rest))

    def spans_within(self, stretch: Located) -> list[Span]:
        first = bisect_left(self.spans, stretch.start, key=lambda span: span.start)
        last = bisect_left(self.spans, stretch.end, key=lambda span: span.start)
        return [span for span in self.spans[first:last] if span.end <= stretch.end]

    def take(self, name: str, raw: Any) -> None:
        self.found.take(self.contract, name, raw, self.utterance.conventions)

    def valid(self, name: str, readings: Iterable[Any]) -> list[Any]:
        """Those of the readings that the parameter takes, each once."""
        valid: list[Any] = []
        for reading in readings:
            trial = Extraction()
            trial.take(self.contract, name, reading, self.utterance.conventions)
            valid += [value for value in trial.values.values() if value not in valid]
        return valid

    def note_unused(self, start: int, end: int) -> None:
        """Note a condition that no parameter took, as typed and with its unit."""
        unit = unit_after(self.folded, end)
        self.found.unused.append(self.utterance.text[start : unit.end() if unit else end])


@lru_cache(maxsize=1024)
def _vocabulary(contract: Contract) -> tuple[frozenset[str], frozenset[str]]:
    """Two sets of words: the small words and cues, and the same with the words of the triggers and the title."""
    small = fillers().union(*(cues.tokens for cues in cues_of(contract).values()))
    in_triggers = [words for trigger in contract.triggers for words in words_around_marks(trigger)]
    return small, small.union(*in_triggers, *(tokens(fold(title)) for title in contract.title.texts))
