"""Decides which parameter each span belongs to. What can't be decided is left for a question."""

import re
from collections.abc import Collection, Mapping, Sequence, Set
from itertools import pairwise
from typing import NamedTuple

from skill_md.contract.cues import NAME, Cue, Cues
from skill_md.locales import phrases
from skill_md.understanding.extraction.spans import DAYS, Span
from skill_md.values.grammar import follows, languages_in, rule
from skill_md.values.text import tokens


class Situation(NamedTuple):
    asking: str | None
    held: Set[str]
    bare: bool
    """Whether the message holds nothing but values and small words."""
    known_words: Set[str]


class Assignment:
    """`owners` is the result. Words that point at a parameter go first, then ranges, then what is left."""

    def __init__(self, spans: Sequence[Span], cues: Mapping[str, Cues], folded: str, situation: Situation) -> None:
        self._spans, self._cues, self._folded = spans, cues, folded
        self._asking, self._held, self._bare, self._known_words = situation
        self._previous = {last: first for first, last in pairwise(spans)}
        self._choices = {span.start for span in spans if span.kind == "choice"}
        self._corrects = bool(self._held and phrases("speech", "change").search(folded))
        self._languages = languages_in(folded)
        # "2 adults 3 kids" and "adults 2 kids 3" differ in which reading leaves no number over.
        self.owners = max(self._by_cue(counts_first=True), self._by_cue(counts_first=False), key=len)
        self._by_neighbour()
        settled = {name for name in self.owners.values() if not cues[name].parameter.type.many}
        for span in sorted(spans, key=lambda span: span.kind == "number"):
            if span not in self.owners and (name := self._without_cue(span, settled)):
                self.owners[span] = name

    def _by_cue(self, counts_first: bool) -> dict[Span, str]:
        claims: dict[Span, list[tuple[tuple[int, ...], str, Cue]]] = {span: [] for span in self._spans}
        for span, found in claims.items():
            for name in span.mentions:
                cues = self._cues[name]
                # In "change the origin to Paris", "to" does not point at the destination.
                before = cues.before(self._folded, span.start, nouns_only=self._corrects)
                after = cues.after(self._folded, span.end)
                if before and span.kind != "boolean" and self._may_follow(span, cues, before):
                    found.append(((not (cues.is_number and counts_first), before.strength, before.end), name, before))
                if after:
                    found.append(((cues.is_number and counts_first, after.strength, -after.start), name, after))
        owners: dict[Span, str] = {}
        used: set[int] = set()
        for preferred in (True, False):
            for span, found in claims.items():
                free = [claim for claim in found if claim[0][0] == preferred and claim[2].end not in used]
                best = [claim for claim in free if claim[0] == max(each[0] for each in free)]
                if len(best) == 1 and span not in owners:
                    owners[span] = best[0][1]
                    used.add(best[0][2].end)
        return owners

    def _may_follow(self, span: Span, cues: Cues, cue: Cue) -> bool:
        """In "a room for 2" and "refund 2 shirts", the word before the number does not say what it counts."""
        mention = span.mentions[cues.parameter.name]
        if mention.kind != "number":
            return True
        if span.kind != "number" and (cue.strength < NAME or not mention.readings):
            return False  # it has the shape of another parameter
        if mention.money:
            return cues.is_money or cues.parameter.type.kind == "number"
        if mention.unit:
            return True
        gap = self._folded[cue.end : span.start]
        if not cues.is_money and (phrases("speech", "serves").search(gap) or (cue.strength < NAME and gap.strip())):
            return False
        return not self._is_counted(span) or any(each.after(self._folded, span.end) for each in self._cues.values())

    def _is_counted(self, span: Span) -> bool:
        return any(rule(language, "counted").match(self._folded, span.end) for language in self._languages)

    def _by_neighbour(self) -> None:
        for first, last in pairwise(self._spans):
            shared = [name for name in first.mentions if name in last.mentions]
            if not shared or (first in self.owners and last in self.owners):
                continue
            gap = self._folded[first.end : last.start]
            is_range = len(shared) == 2 and phrases("speech", "range").fullmatch(gap)
            is_joined = phrases("speech", "joins").fullmatch(gap)
            if is_range and (first.kind in DAYS or not is_joined) and first.kind != "number":
                if self.owners.get(first, shared[0]) == shared[0] and self.owners.get(last, shared[1]) == shared[1]:
                    self.owners |= {first: shared[0], last: shared[1]}
            elif is_joined and (name := self.owners.get(first)) and name in shared:
                # A mere comma or space continues a list, but offers no second candidate.
                continues = self._cues[name].parameter.type.many or gap.strip(" ,、")
                if continues and not (last.kind == "number" and self._is_counted(last)):
                    self.owners[last] = name

    def _without_cue(self, span: Span, settled: Collection[str]) -> str | None:
        names = [name for name in span.mentions if name not in settled and self._may_take(span, name)]
        if self._asking in names:
            return self._asking
        names = [name for name in names if span.mentions[name].kind == span.kind]
        empty = [name for name in names if name not in self._held]
        if len(names) > 1 and span.kind in DAYS:  # a lone day is where a stay starts
            return next((name for name in empty if name not in self.owners.values()), None)
        if len(names) > 1 and span.kind != "number" and not self._corrects:
            names = empty
        return names[0] if len(names) == 1 else None

    def _may_take(self, span: Span, name: str) -> bool:
        cues, mention = self._cues[name], span.mentions[name]
        if mention.kind in DAYS and follows(phrases("speech", "ends_at"), self._folded, span.start):
            return not cues.is_start or (span in self._previous and name in self._previous[span].mentions)
        return mention.kind != "number" or self._may_take_number(span, name)

    def _may_take_number(self, span: Span, name: str) -> bool:
        cues, mention = self._cues[name], span.mentions[name]
        if not mention.readings:
            return name == self._asking
        if mention.money:
            has_money = any(each.is_money for each in self._cues.values())
            return cues.is_money or (not has_money and (name == self._asking or not cues.parameter.aliases))
        if mention.unit:  # it is only offered to the parameters that its unit suits
            return True
        counted = self._is_counted(span)
        if counted and cues.measure.is_measured:
            return False  # 2只 is no weight
        # 一个白板 counts whiteboards, which may be a quantity but is no number of people.
        if self._choices & {span.end + 1, span.end + 2} and (cues.counts_people or name in self._held):
            return False
        if name == self._asking:
            return not (counted and cues.parameter.aliases)
        if self._asking and not self._corrects and self._asking not in self.owners.values():
            return False  # more likely a bad answer to the question
        if cues.parameter.aliases:
            return self._bare and not counted and bool(self._held)
        return len(self._cues) == 1 or self._is_introduced(span)

    def _is_introduced(self, span: Span) -> bool:
        """Whether the words before a number are the skill's own, unlike those of "invoice 4471" and "I ordered 2"."""
        start = max(self._previous[span].end if span in self._previous else 0, span.start - 40)
        clause = re.split("[,.;!?、。]", self._folded[start : span.start])[-1]
        others = (cues for name, cues in self._cues.items() if name not in span.mentions)
        claims = (cues.before(self._folded, span.start, nouns_only=True) for cues in others)
        is_claimed = any(cue and cue.strength >= NAME and cue.start >= start for cue in claims)
        return self._known_words >= set(tokens(clause)[-2:]) and not is_claimed
