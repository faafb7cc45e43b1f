"""Decides which parameter each span belongs to. What can't be decided is left for a question."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from skill_md.contract.cues import ALIAS, NAME, Cue, Cues
from skill_md.locales import phrases
from skill_md.understanding.extraction.free_text import OPENING
from skill_md.understanding.extraction.scan import Scan
from skill_md.understanding.extraction.spans import DAYS, Span
from skill_md.values.grammar import follows, languages_in, rule
from skill_md.values.text import HAN, fillers, tokens

# The local reader's chances for a span. At SURE it may settle an owner, and overrule one that is UNLIKELY.
SURE = 0.8
UNLIKELY = 0.1
# What a span has where the reader has no opinion.
EVEN = 0.5
# Below this, a number is part of the prose.
INCIDENTAL = 0.02
# How many characters before a number are searched for the words that introduce it.
LEAD_IN = 40


class Claim(NamedTuple):
    """A cue's claim to a span for its parameter."""

    is_preferred: bool
    """Whether the cue is on the side of the span that is being tried first."""
    nearness: int
    """Higher for a cue that is nearer to the span."""
    name: str
    cue: Cue

    @property
    def rank(self) -> tuple[int, int]:
        return self.cue.strength, self.nearness


class Assignment:
    """Gives the spans their parameters, in `owners`. `uncued` holds the spans that no word points at.

    Cues go first, then ranges and lists, then the local reader, and last whichever parameter alone could take a span.
    """

    def __init__(self, scan: Scan, spans: Sequence[Span]) -> None:
        self._spans = spans
        self._cues = scan.cues
        self._folded = scan.folded
        self._guesses = scan.guesses
        self._asking = scan.asking
        self._held = scan.held
        self._bare = scan.is_bare
        self._known_words = scan.known_words
        self._is_record = scan.contract.is_record
        self._has_money = any(each.is_money for each in scan.cues.values())
        self._corrects = bool(scan.held and phrases("speech", "change").search(scan.folded))
        self._languages = languages_in(scan.folded)
        self._previous = {last: first for first, last in pairwise(spans)}
        self._choice_starts = {span.start for span in spans if span.kind == "choice"}
        self._introduced: dict[Span, bool] = {}

        # "2 adults 3 kids" and "adults 2 kids 3" differ in which reading leaves no number over.
        self.owners = max(self._by_cue(counts_first=True), self._by_cue(counts_first=False), key=len)
        self._by_own_word()
        self._by_neighbour()
        self.uncued = {span for span in spans if span not in self.owners}
        self._by_reader()
        self._by_elimination()
        self.owners = {span: name for span, name in self.owners.items() if not self._is_incidental(span, name)}
        self._complete_time_ranges()
        self._complete_lengths(scan)

    def _by_cue(self, counts_first: bool) -> dict[Span, str]:
        """Give each span to the one best cue beside it. With `counts_first`, a number prefers the cue after it."""
        claims = {span: self._claims(span, counts_first) for span in self._spans}
        owners: dict[Span, str] = {}
        used: set[int] = set()
        for preferred in (True, False):
            for span, found in claims.items():
                free = [claim for claim in found if claim.is_preferred == preferred and claim.cue.end not in used]
                top = max((claim.rank for claim in free), default=None)
                best = [claim for claim in free if claim.rank == top]
                if len(best) == 1 and span not in owners:
                    owners[span] = best[0].name
                    used.add(best[0].cue.end)
        return owners

    def _claims(self, span: Span, counts_first: bool) -> list[Claim]:
        claims = []
        for name in span.mentions:
            cues = self._cues[name]
            prefers_after = cues.is_number and counts_first
            # In "change the origin to Paris", "to" does not point at the destination.
            before = cues.before(self._folded, span.start, nouns_only=self._corrects)
            after = cues.after(self._folded, span.end)
            if before and self._is_spent(span, name, before):
                before = None
            if before and span.kind != "boolean" and self._may_follow(span, cues, before):
                claims.append(Claim(not prefers_after, before.end, name, before))
            if after and self._may_precede(span, cues, after):
                claims.append(Claim(prefers_after, -after.start, name, after))
        return claims

    def _by_own_word(self) -> None:
        """Give a span such as 3号楼 to the one parameter whose word is a part of it."""
        for span in self._spans:
            name, *others = span.mentions
            is_numbered = (rule(language, "numbered").match(self._folded, span.start) for language in self._languages)
            if not others and span.kind == "choice" and self._cues[name].is_number and any(is_numbered):
                self.owners.setdefault(span, name)

    def _is_spent(self, span: Span, name: str, cue: Cue) -> bool:
        """Whether the cue before a span ends the parameter's own number, as 号楼 does in 3号楼502."""
        previous = self._previous.get(span)
        return bool(previous and self._cues[name].is_number and name in previous.mentions and cue.end == previous.end)

    def _by_elimination(self) -> None:
        """Give each span that is left to the parameter that could still take it. Numbers go last."""
        settled = {name for name in self.owners.values() if not self._cues[name].parameter.type.many}
        for span in sorted(self._spans, key=lambda span: span.kind == "number"):
            if span not in self.owners and (name := self._without_cue(span, settled)):
                self.owners[span] = name

    def _complete_time_ranges(self) -> None:
        """Give the end of "from 2pm to 4pm" to the owner of its start, which is all that "from" claims."""
        for first, last in pairwise(self._spans):
            are_times = first.kind == last.kind == "time"
            is_range = are_times and phrases("speech", "range").fullmatch(self._folded, first.end, last.start)
            if is_range and self.owners.get(first) in last.mentions:
                self.owners.setdefault(last, self.owners[first])

    def _complete_lengths(self, scan: Scan) -> None:
        """Give the week of "a week and 2 days" to the owner of the days, so that it is not passed over."""
        for first, last in pairwise(span for span in self._spans if span.start <= OPENING):
            name = self.owners.get(last, "")
            if first not in self.owners and name in first.mentions and first.mentions[name].unit:
                lengths = scan.utterance.of_kind("duration")
                if any(each.start <= first.start and last.end <= each.end for each in lengths):
                    self.owners[first] = name

    def _may_precede(self, span: Span, cues: Cues, cue: Cue) -> bool:
        """Whether the cue after a span may claim it.

        In 一个评分高的酒店 it may not: the number counts a thing, and the word after it only starts to describe that.
        """
        if span.kind != "number" and not span.mentions[cues.parameter.name].readings:
            return False  # it has the shape of another parameter
        is_measure = cues.bound or (cues.parameter.type.kind == "number" and not cues.measure.counts)
        return not (is_measure and HAN.search(self._folded, span.end, cue.start))

    def _may_follow(self, span: Span, cues: Cues, cue: Cue) -> bool:
        """Whether the cue before a span may claim it.

        In "a room for 2" and "refund 2 shirts" it may not: the word before the number does not say what it counts.
        """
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
        """Whether a number is followed by a word for what it counts."""
        return any(rule(language, "counted").match(self._folded, span.end) for language in self._languages)

    def _by_neighbour(self) -> None:
        """Give the two ends of a range to two parameters in order, and the items of a list to one."""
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

    def _by_reader(self) -> None:
        """Where the local reader is sure, it settles what no word points at, and outweighs what one only hints at."""
        for span in self._spans if self._guesses else ():
            chances = {name: self._chance(span, name) for name in span.mentions if span.mentions[name].readings}
            best, owner = max(chances, key=chances.__getitem__, default=None), self.owners.get(span)
            if best and chances[best] >= SURE and (owner is None or chances.get(owner, 1) < UNLIKELY):
                is_taken = best in self.owners.values() and not self._cues[best].parameter.type.many
                if not (is_taken or self._needs_cue(span, best) or (owner and self._is_named(span, owner))):
                    self.owners[span] = best
                    self.uncued.add(span)

    def _needs_cue(self, span: Span, name: str) -> bool:
        """Whether the reader's word is too little: for a lone day as an end, or the 2 of "a 2 bedroom suite"."""
        if span.kind in DAYS:
            return self._cues[name].is_end and len(self._spans) == 1 and not self._held
        counts = span.kind == "number" and not span.mentions[name].unit and not HAN.search(self._folded)
        return counts and name != self._asking and self._is_counted(span)

    def _is_incidental(self, span: Span, name: str) -> bool:
        """Whether the local reader takes a number for part of the prose, as in "a one way flight"."""
        mention, chance = span.mentions[name], self._chance(span, name)
        if mention.kind != "number" or name == self._asking or self._bare or mention.money:
            return False
        if mention.unit and "time" in self._cues[name].measure.quantities and self._is_spoken_length(span):
            return False
        is_worded_one = mention.readings == (1,) and not self._folded[span.start].isdecimal()
        is_article = self._folded[span.start : span.end] in fillers()
        if is_worded_one and self._cues[name].parameter.default == "1":
            return is_article or chance < SURE
        if is_worded_one and is_article and not self._cues[name].parameter.required:
            return chance < EVEN  # "a hotel room" hardly counts rooms
        return chance < INCIDENTAL and (span in self.uncued or (is_worded_one and not self._is_named(span, name)))

    def _is_spoken_length(self, span: Span) -> bool:
        """Whether it is the "a" of "a week", which is a span only where it says how long something lasts."""
        return any(rule(language, "few").match(self._folded, span.start) for language in self._languages)

    def _chance(self, span: Span, name: str) -> float:
        """The local reader's chance that the span is this parameter's value."""
        if not self._guesses or name not in self._guesses.stated:
            return EVEN
        if name in self._guesses.choices:
            return self._guesses.choices[name].get(next(iter(span.mentions[name].readings), None), EVEN)
        return self._guesses.chance_at(name, span.start, span.end)

    def _is_named(self, span: Span, name: str) -> bool:
        """Whether one of the parameter's aliases stands beside the span."""
        cues = self._cues[name]
        near = (cues.before(self._folded, span.start, nouns_only=True), cues.after(self._folded, span.end))
        return any(cue and cue.strength == ALIAS for cue in near)

    def _without_cue(self, span: Span, settled: Collection[str]) -> str | None:
        """The parameter for a span that no word points at: the one that is asked for, or the only one that fits."""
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
        """Whether a parameter may take this span although no cue says so."""
        cues, mention = self._cues[name], span.mentions[name]
        if mention.kind in DAYS and follows(phrases("speech", "ends_at"), self._folded, span.start):
            return not cues.is_start or (span in self._previous and name in self._previous[span].mentions)
        return mention.kind != "number" or self._may_take_number(span, name)

    def _may_take_number(self, span: Span, name: str) -> bool:
        cues, mention = self._cues[name], span.mentions[name]
        if not mention.readings:
            return name == self._asking
        if mention.money:
            return cues.is_money or (not self._has_money and (name == self._asking or not cues.parameter.aliases))
        if mention.unit:  # it is only offered to the parameters that its unit suits
            return True
        counted = self._is_counted(span)
        if counted and cues.measure.is_measured:
            return False  # 2只 is no weight
        # 一个白板 counts whiteboards, which may be a quantity but is no number of people.
        if self._choice_starts & {span.end + 1, span.end + 2} and (cues.counts_people or name in self._held):
            return False
        if name == self._asking:
            noun = next(iter(tokens(self._folded[span.end : span.end + LEAD_IN])), "")
            return not (counted and cues.parameter.aliases) or noun in cues.asked_nouns
        if self._asking and not self._corrects and self._asking not in self.owners.values():
            return False  # more likely a bad answer to the question
        if cues.parameter.aliases and not self._is_record:
            return self._bare and not counted and bool(self._held)
        if span not in self._introduced:
            self._introduced[span] = self._is_introduced(span)
        return len(self._cues) == 1 or self._is_record or self._introduced[span]

    def _is_introduced(self, span: Span) -> bool:
        """Whether the words before a number are the skill's own, unlike those of "invoice 4471" and "I ordered 2"."""
        start = max(self._previous[span].end if span in self._previous else 0, span.start - LEAD_IN)
        clause = re.split("[,.;!?、。]", self._folded[start : span.start])[-1]
        others = (cues for name, cues in self._cues.items() if name not in span.mentions)
        claims = (cues.before(self._folded, span.start, nouns_only=True) for cues in others)
        is_claimed = any(cue and cue.strength >= NAME and cue.start >= start for cue in claims)
        return self._known_words >= set(tokens(clause)[-2:]) and not is_claimed
