"""One message and one contract in; values, refusals and open questions out."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import pairwise
from typing import Any

from skill_md.contract.cues import LABEL, cues_of
from skill_md.contract.model import Contract, Parameter
from skill_md.dialogue.reading import Extraction
from skill_md.locales import phrases
from skill_md.understanding.extraction.assignment import Assignment, Situation
from skill_md.understanding.extraction.boundaries import Boundaries, words_outside
from skill_md.understanding.extraction.free_text import Passage, find_passages, trimmed, words_around_marks
from skill_md.understanding.extraction.ranges import after_start, days_between, length_between
from skill_md.understanding.extraction.spans import DAYS, Span, find_spans, negated_among
from skill_md.values.finding import Utterance, is_free_text
from skill_md.values.overlaps import longest
from skill_md.values.text import fillers, fold, tokens
from skill_md.values.types import NUMERIC, Problem
from skill_md.values.units import Measure

MAX_CANDIDATES = 9
VERBATIM = ("text", "object", "secret")


def extract(
    contract: Contract, utterance: Utterance, asking: str | None = None, held: Mapping[str, Any] | None = None
) -> Extraction:
    asked, text = contract.by_name.get(asking or ""), utterance.text
    if asked and asked.type.kind == "secret" and is_free_text(asked.type):  # no one sees what a cut would make of it
        return Extraction(answer=text, unexplained=words_outside(utterance.folded, [], _vocabulary(contract)[1]))
    # The grammars expect single spaces. Only a pasted block needs its own.
    if "  " in utterance.narrowed and all(each.type.kind not in VERBATIM for each in contract.parameters):
        utterance = Utterance(re.sub(r"[^\S\n]{2,}", " ", text), utterance.conventions)
    elif asked and asked.type.kind in ("time", "datetime") and text.isdecimal() and len(text) <= 2:
        utterance = Utterance(f"{text}:00", utterance.conventions)
    return _Reader(contract, utterance, asked, held or {}).read()


class _Reader:
    def __init__(
        self, contract: Contract, utterance: Utterance, asked: Parameter | None, held: Mapping[str, Any]
    ) -> None:
        self._contract, self._utterance, self._asked, self._held = contract, utterance, asked, held
        self._folded = utterance.folded
        self._cues = cues_of(contract)
        self._small_words, self._known_words = _vocabulary(contract)
        self._found = Extraction()
        expected = asked.name if asked else None
        if len(self._cues) == 1 and contract.parameters[0].type.kind in NUMERIC and self._is_lone_measure():
            expected = contract.parameters[0].name  # it can answer nothing else
        self._spans = find_spans(self._cues, utterance, expected, self._found.problems)
        self._bare = not words_outside(self._folded, self._spans, self._small_words)
        self._boundaries = Boundaries(self._folded, self._spans, self._cues, self._small_words, held.keys())

    def read(self) -> Extraction:
        passages, asked = find_passages(self._contract, self._utterance), self._asked
        if asked and is_free_text(asked.type) and not (self._bare and self._spans):
            # "the title is …" and the skill's own trigger only introduce the text.
            opening = self._folded[: min((passage.start for passage in passages), default=0)]
            if asked.type.kind != "string" or not passages or not self._known_words >= set(tokens(opening)):
                return self._read_answer(asked)
        passages = [passage for passage in map(self._boundaries.cut, passages) if self._take_text(passage)]
        read: list[Span | Passage] = [*passages, *self._assign(passages)]
        self._found.unexplained = words_outside(self._folded, read, self._known_words)
        if not self._spans and not self._found:
            self._found.named = self._only_named()
        if asked and self._cues[asked.name].is_number and not (self._spans or self._found) and self._is_lone_measure():
            self._found.problems[asked.name] = _unit_problem(self._cues[asked.name].measure)
        return self._found

    def _is_lone_measure(self) -> bool:
        """Whether the message is only a number with a unit, such as 3岁了."""
        numbers = longest(self._utterance.of_kind("number"))
        if len(numbers) != 1 or not numbers[0].unit:
            return False
        rest = self._folded[: numbers[0].start] + " " + self._folded[numbers[0].end :]
        return self._small_words.union(tokens(numbers[0].unit)) >= set(tokens(rest))

    def _read_answer(self, asked: Parameter) -> Extraction:
        first, _, rest = self._folded.partition(" ")
        leads = rest and asked.type.kind == "string" and first in fillers() and first in self._cues[asked.name].tokens
        start = (
            len(first) + 1 if leads and phrases("speech", "before_value").fullmatch(f" {first} ") else 0
        )  # "to York"
        answer = self._boundaries.cut(
            Passage(asked.name, start, len(self._folded), asked.type.kind == "string", "answer")
        )
        self._found.answer = self._utterance.text[answer.start : answer.end]
        self._assign([answer])
        self._found.unexplained = words_outside(self._folded, [], self._known_words)
        return self._found

    def _take_text(self, passage: Passage) -> bool:
        start, end = passage.start, passage.end
        if self._contract.by_name[passage.name].type.kind == "string" and passage.by != "quotes":
            start, end = trimmed(self._utterance.text, start, end, leads=passage.by == "mark")
        if fillers().issuperset(tokens(self._folded[start:end])):
            return False
        self._found.take(self._contract, passage.name, self._utterance.text[start:end], self._utterance.conventions)
        return True

    def _assign(self, passages: list[Passage]) -> list[Span]:
        """Read the spans outside free text, and return those that were understood."""
        spans = [span for span in self._spans if not any(p.start < span.end and span.start < p.end for p in passages)]
        negated = negated_among(spans, self._folded)
        for span in negated:
            for name, mention in span.mentions.items():
                if mention.kind == "boolean":
                    self._found.values[name] = False
                else:
                    self._found.denied.setdefault(name, []).extend(self._valid(name, mention.readings))
        kept = [span for span in spans if span not in negated]
        situation = Situation(
            self._asked.name if self._asked else None, self._held.keys(), self._bare, self._known_words
        )
        assignment = Assignment(kept, self._cues, self._folded, situation)
        for first, last in pairwise(kept):  # "from" claims only the start of "from 2pm to 4pm"
            joined = first.kind == last.kind == "time" and phrases("speech", "range").fullmatch(
                self._folded, first.end, last.start
            )
            if joined and assignment.owners.get(first) in last.mentions:
                assignment.owners.setdefault(last, assignment.owners[first])
        by_name: dict[str, list[Span]] = {}
        for span in kept:
            if owner := assignment.owners.get(span):
                by_name.setdefault(owner, []).append(span)
        for name, own in by_name.items():
            self._settle(name, own)
        loose = [span for span in kept if span not in assignment.owners]
        if (
            len(loose) == 1
            and not by_name
            and not (self._asked and (loose[0].kind not in DAYS or self._asked.name in loose[0].mentions))
            and not words_outside(self._folded, spans, self._known_words)
        ):
            valid = {name: self._valid(name, mention.readings) for name, mention in loose[0].mentions.items()}
            undecided = {name: values[0] for name, values in valid.items() if len(values) == 1 and self._held}
            self._found.undecided = undecided if len(undecided) > 1 else {}
        return [*negated, *assignment.owners, *(loose if self._found.undecided else ())]

    def _settle(self, name: str, spans: list[Span]) -> None:
        value_type, found = self._contract.by_name[name].type, self._found
        readings = [self._readings(name, span) for span in spans]
        every = list(dict.fromkeys(reading for each in readings for reading in each))
        ranges = [
            (first.mentions[name].readings[0], last.mentions[name].readings[0])
            for first, last in pairwise(spans if all(len(each) == 1 for each in readings) else ())
            if phrases("speech", "range").fullmatch(self._folded, first.end, last.start)
            and not phrases("speech", "joins").fullmatch(self._folded, first.end, last.start)
        ]
        measure, units = self._cues[name].measure, (span.mentions[name].unit for span in spans)
        if any(unit and measure.fit(unit) == "other_unit" for unit in units):
            found.problems[name] = _unit_problem(measure)
        elif not all(readings):
            found.problems[name] = Problem(reason=value_type.kind)
        elif name in self._held and not value_type.many and any(span.is_relative(self._folded) for span in spans):
            found.problems[name] = Problem(reason="relative")
        elif value_type.many:
            self._settle_list(name, every, ranges, is_clear=all(len(each) == 1 for each in readings))
        elif value_type.kind == "datetime" and any(span.mentions[name].kind != "datetime" for span in spans):
            if len({span.mentions[name].kind for span in spans}) == 1:
                found.halves[name] = tuple(every[:MAX_CANDIDATES])
            else:
                found.problems[name] = Problem(reason="datetime")
        elif value_type.kind == "time" and len(spans) == 2 and ranges:  # "2pm to 4pm" is a start and a length
            found.take(self._contract, name, ranges[0][0], self._utterance.conventions)
            lengths = [each.name for each in self._contract.parameters if each.type.kind == "duration"]
            if len(lengths) == 1 and ranges[0][0] < ranges[0][1]:
                found.take(self._contract, lengths[0], length_between(*ranges[0]), self._utterance.conventions)
        elif len(valid := self._valid(name, every[:MAX_CANDIDATES])) > 1:
            found.candidates[name] = tuple(valid)
        else:
            found.take(self._contract, name, valid[0] if valid else every[0], self._utterance.conventions)

    def _settle_list(self, name: str, items: list[Any], ranges: list[tuple[Any, Any]], is_clear: bool) -> None:
        try:
            if not is_clear or (ranges and self._contract.by_name[name].type.kind != "date"):
                raise ValueError(name)
            items = sorted({*items, *(day for ends in ranges for day in days_between(*ends))}) if ranges else items
        except ValueError:
            self._found.problems[name] = Problem(reason="ambiguous")
            return
        earlier = self._held.get(name, []) if phrases("speech", "adds").search(self._folded) else []
        kept = [item for item in earlier if [item] not in self._found.denied.get(name, [])]
        self._found.take(
            self._contract, name, kept + [item for item in items if item not in kept], self._utterance.conventions
        )

    def _readings(self, name: str, span: Span) -> tuple[Any, ...]:
        readings = span.mentions[name].readings
        if readings and len(self._spans) == 1:
            words = self._folded[span.start : span.end]
            return after_start(words, name, self._cues, self._held, self._utterance.conventions) or readings
        return readings

    def _valid(self, name: str, readings: Iterable[Any]) -> list[Any]:
        valid = []
        for reading in readings:
            trial = Extraction()
            trial.take(self._contract, name, reading, self._utterance.conventions)
            valid += [value for value in trial.values.values() if value not in valid]
        return valid

    def _only_named(self) -> str | None:
        if not self._held or not self._bare:
            return None
        counts = {name: len([*cues.anywhere(self._folded, LABEL)]) for name, cues in self._cues.items()}
        most = [name for name, count in counts.items() if count and count == max(counts.values())]
        return most[0] if len(most) == 1 else None


def _unit_problem(measure: Measure) -> Problem:
    return Problem(reason="unit", facts={"unit": [*measure.units[0]]}) if measure.units else Problem(reason="measure")


@lru_cache(maxsize=1024)
def _vocabulary(contract: Contract) -> tuple[frozenset[str], frozenset[str]]:
    """The small words and cues; and those with the words that the skill is asked for in."""
    small = fillers().union(*(cues.tokens for cues in cues_of(contract).values()))
    said = [words for trigger in contract.triggers for words in words_around_marks(trigger)]
    return small, small.union(*said, *(tokens(fold(title)) for title in contract.title.texts))
