"""One message and one contract in; values, refusals and open questions out."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from skill_md.contract.model import Contract
from skill_md.extraction.assignment import Assignment
from skill_md.extraction.cues import LABEL, cues_of, fillers
from skill_md.extraction.free_text import Passage, find_passages, trimmed, words_around_marks
from skill_md.extraction.spots import Spot, find_spots
from skill_md.locales import phrases
from skill_md.values.finding import Utterance, is_free_text
from skill_md.values.text import fold, tokens
from skill_md.values.types import BadValue, Problem
from skill_md.values.validation import validate

MAX_CANDIDATES = 9
# These can't be mistaken for prose, so a clause that holds one is about it.
UNMISTAKABLE = ("url", "email", "shaped", "phone")
_CLAUSE_BREAK = re.compile(r"[,.;] |[、。;\n]")


@dataclass
class Extraction:
    values: dict[str, Any] = field(default_factory=dict)
    problems: dict[str, Problem] = field(default_factory=dict)
    candidates: dict[str, tuple[Any, ...]] = field(default_factory=dict)
    """Parameters for which the message holds several valid values."""
    denied: dict[str, list[Any]] = field(default_factory=dict)
    """The values that the message says no to."""
    unexplained: list[str] = field(default_factory=list)
    """The words that are no value, no cue, no small word and in none of the skill's triggers."""
    answer: str | None = None
    """The text that answers a question for free text, unless the message turns out to be a new request."""
    named: str | None = None
    """The parameter that the message names without giving a value: "the amount is wrong"."""

    def __bool__(self) -> bool:
        return bool(self.values or self.problems or self.candidates or self.denied)

    def take(self, contract: Contract, name: str, raw: Any, utterance: Utterance) -> None:
        try:
            self.values[name] = validate(contract.by_name[name].type, raw, utterance.conventions)
        except BadValue as bad:
            self.problems[name] = bad.problem


def extract(
    contract: Contract, utterance: Utterance, asking: str | None = None, held: Collection[str] = ()
) -> Extraction:
    # The grammars expect single spaces. Only a pasted block needs its own.
    if "  " in utterance.narrowed and all(each.type.kind not in ("text", "object") for each in contract.parameters):
        utterance = Utterance(re.sub(r"[^\S\n]{2,}", " ", utterance.text), utterance.conventions)
    return _Reader(contract, utterance, asking, held).read()


class _Reader:
    def __init__(self, contract: Contract, utterance: Utterance, asking: str | None, held: Collection[str]) -> None:
        self._contract, self._utterance, self._asking, self._held = contract, utterance, asking, held
        self._folded = utterance.folded
        self._cues = cues_of(contract)
        self._small_words, self._known_words = _vocabulary(contract)
        self._found = Extraction()

    def read(self) -> Extraction:
        spots = find_spots(self._cues, self._utterance, self._found.problems)
        bare = not self._words_outside(spots, self._small_words)
        passages = find_passages(self._contract, self._utterance)
        asked = self._contract.by_name.get(self._asking or "")
        if asked and is_free_text(asked.type) and not (bare and spots) and not self._is_addressed(passages):
            answer = self._cut(Passage(asked.name, 0, len(self._folded), asked.type.kind == "string"), spots, ())
            self._found.answer = self._utterance.text[: answer.end]
            self._assign([spot for spot in spots if spot.start >= answer.end], bare)
            self._found.unexplained = self._words_outside([], self._known_words)
            return self._found
        if passages:
            trailing = [spot for spot in spots if self._may_end_text(spot)]
            passages = [self._cut(passage, spots, trailing) for passage in passages]
            spots = [spot for spot in spots if not any(p.start < spot.end and spot.start < p.end for p in passages)]
        read: list[Spot | Passage] = [passage for passage in passages if self._take_text(passage)]
        read += self._assign(spots, bare)
        self._found.unexplained = self._words_outside(read, self._known_words)
        if not spots and not self._found:
            self._found.named = self._only_named()
        return self._found

    def _is_addressed(self, passages: list[Passage]) -> bool:
        """Whether an answer only introduces its text, as in "the title is …" or by the skill's own trigger."""
        start = min((passage.start for passage in passages), default=0)
        is_block = self._contract.by_name[self._asking or ""].type.kind != "string"
        return bool(passages) and not is_block and self._known_words.issuperset(tokens(self._folded[:start]))

    def _words_outside(self, spans: Iterable[Spot | Passage], known: Collection[str]) -> list[str]:
        pieces, position = [], 0
        for span in sorted(spans, key=lambda span: span.start):
            pieces.append(self._folded[position : span.start])
            position = max(position, span.end)
        return [word for word in tokens(" ".join([*pieces, self._folded[position:]])) if word not in known]

    def _may_end_text(self, spot: Spot) -> bool:
        """The 15 of "iPhone 15" is part of the text. That of "lamps under $15" is not."""
        if spot.kind != "number":
            return spot.kind != "slip"
        return any(
            mention.money or cues.before(self._folded, spot.start) or cues.after(self._folded, spot.end)
            for cues, mention in ((self._cues[name], mention) for name, mention in spot.mentions.items())
        )

    def _cut(self, passage: Passage, spots: list[Spot], trailing: Sequence[Spot]) -> Passage:
        """End free text where nothing but other values follows: first by whole clauses, then by `trailing` spots."""
        if not passage.open_ended:
            return passage
        folded, end = self._folded, passage.end
        for comma in reversed(list(_CLAUSE_BREAK.finditer(folded, passage.start, end))[-5:]):
            inside = [spot for spot in spots if comma.end() <= spot.start < end]
            outside: list[Spot | Passage] = [Passage("", 0, comma.end()), *inside, Passage("", end, len(folded))]
            is_only_values = inside and not self._words_outside(outside, self._small_words)
            if not (is_only_values or any(spot.kind in UNMISTAKABLE and not self._is_held(spot) for spot in inside)):
                break
            end = comma.start()
        for spot in reversed([spot for spot in trailing if passage.start < spot.start < end]):
            if not self._small_words.issuperset(tokens(folded[spot.end : end])):
                break
            cues = (self._cues[name].before(folded, spot.start) for name in spot.mentions)
            end = min([spot.start, *(cue.start for cue in cues if cue and cue.start > passage.start)])
            while (last := re.search(r" ([a-z']+) *$", folded[max(passage.start, end - 20) : end])) and last[
                1
            ] in fillers():
                end -= len(last[0])
        start = passage.start
        for spot in trailing:  # in Chinese the other value comes first: 300元以内的台灯
            cues = (self._cues[name].after(folded, spot.end) for name in spot.mentions)
            edge = max([spot.end, *(cue.end for cue in cues if cue)])
            if spot.start == start and (link := phrases("speech", "modifies").match(folded, edge, end - 1)):
                start = link.end()
        return passage._replace(start=start, end=end)

    def _is_held(self, spot: Spot) -> bool:
        return all(name in self._held for name in spot.mentions)

    def _take_text(self, passage: Passage) -> bool:
        start, end = passage.start, passage.end
        if self._contract.by_name[passage.name].type.kind == "string" and not self._is_quoted(passage):
            start, end = trimmed(self._utterance.text, start, end)
        if fillers().issuperset(tokens(self._folded[start:end])):
            return False
        self._found.take(self._contract, passage.name, self._utterance.text[start:end], self._utterance)
        return True

    def _is_quoted(self, passage: Passage) -> bool:
        return passage.start > 0 and self._folded[passage.start - 1] in '"「《'

    def _assign(self, spots: list[Spot], bare: bool) -> list[Spot]:
        """Returns the spots that were understood."""
        negated = {spot for spot in spots if spot.is_negated(self._folded)}
        for spot in negated:
            for name, mention in spot.mentions.items():
                if mention.kind == "boolean":
                    self._found.values[name] = False
                else:
                    self._found.denied.setdefault(name, []).extend(self._valid(name, mention.readings))
        kept = [spot for spot in spots if spot not in negated]
        owners = Assignment(kept, self._cues, self._folded, asking=self._asking, held=self._held, bare=bare).owners
        by_name: dict[str, list[tuple[Any, ...]]] = {}
        for spot in kept:
            if owner := owners.get(spot):
                by_name.setdefault(owner, []).append(spot.mentions[owner].readings)
        for name, readings in by_name.items():
            self._settle(name, readings)
        return [*negated, *owners]

    def _settle(self, name: str, readings: list[tuple[Any, ...]]) -> None:
        value_type = self._contract.by_name[name].type
        every = list(dict.fromkeys(reading for each in readings for reading in each))
        if not all(readings):
            self._found.problems[name] = Problem(reason=value_type.kind)
        elif value_type.many and any(len(each) > 1 for each in readings):
            self._found.problems[name] = Problem(reason="ambiguous")
        elif value_type.many:
            self._found.take(self._contract, name, every, self._utterance)
        elif len(valid := self._valid(name, every[:MAX_CANDIDATES])) > 1:
            self._found.candidates[name] = tuple(valid)
        else:
            self._found.take(self._contract, name, valid[0] if valid else every[0], self._utterance)

    def _valid(self, name: str, readings: Iterable[Any]) -> list[Any]:
        valid = []
        for reading in readings:
            trial = Extraction()
            trial.take(self._contract, name, reading, self._utterance)
            valid += [value for value in trial.values.values() if value not in valid]
        return valid

    def _only_named(self) -> str | None:
        if not self._held or self._words_outside([], self._small_words):
            return None
        counts = {name: len([*cues.anywhere(self._folded, LABEL)]) for name, cues in self._cues.items()}
        most = [name for name, count in counts.items() if count and count == max(counts.values())]
        return most[0] if len(most) == 1 else None


@lru_cache(maxsize=1024)
def _vocabulary(contract: Contract) -> tuple[frozenset[str], frozenset[str]]:
    """The small words and cues; and those with the words that the skill is asked for in."""
    small = fillers().union(*(cues.tokens for cues in cues_of(contract).values()))
    said = [words for trigger in contract.triggers for words in words_around_marks(trigger)]
    return small, small.union(*said, *(tokens(fold(title)) for title in contract.title.texts))
