"""Where free text stops and other values start."""

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass

from skill_md.extraction.cues import Cues
from skill_md.extraction.free_text import Passage
from skill_md.extraction.spots import DAYS, Spot
from skill_md.locales import phrases
from skill_md.values.grammar import follows
from skill_md.values.text import HAN, tokens

# These can't be mistaken for prose, so a clause that holds one is about it.
UNMISTAKABLE = ("url", "email", "shaped", "phone")
MAX_CLAUSES = 5
_CLAUSE_BREAK = re.compile(r"[,.;] |[、。;\n]")


def words_outside(folded: str, spans: Iterable[Spot | Passage], known: Set[str]) -> list[str]:
    pieces, position = [], 0
    for span in sorted(spans, key=lambda span: span.start):
        pieces.append(folded[position : span.start])
        position = max(position, span.end)
    return [word for word in tokens(" ".join([*pieces, folded[position:]])) if word not in known]


@dataclass(frozen=True)
class Cutter:
    folded: str
    spots: Sequence[Spot]
    cues: Mapping[str, Cues]
    small_words: Set[str]
    held: Set[str]

    def cut(self, passage: Passage) -> Passage:
        """Text that the user named or gave as an answer loses less than text that a trigger's mark found."""
        if not passage.open_ended:
            return passage
        passage = self._without_clauses(passage)
        if passage.by == "name":
            return passage
        edges = [
            spot for spot in self.spots if (self._is_awaited if passage.by == "answer" else self._stands_out)(spot)
        ]
        return self._without_leading(self._without_trailing(passage, edges), edges)

    def _stands_out(self, spot: Spot) -> bool:
        """The 15 of "iPhone 15" is part of the text. That of "lamps under $15" is not."""
        if spot.kind != "number":
            return spot.kind != "slip"
        return any(
            mention.money
            or self.cues[name].before(self.folded, spot.start)
            or self.cues[name].after(self.folded, spot.end)
            for name, mention in spot.mentions.items()
        )

    def _is_awaited(self, spot: Spot) -> bool:
        """A day or time that would otherwise be asked for, or that a default would stand in for."""
        open_ones = (self.cues[name].parameter for name in spot.mentions if name not in self.held)
        return spot.kind in DAYS and any(each.required or each.default for each in open_ones)

    def _without_clauses(self, passage: Passage) -> Passage:
        end = passage.end
        for comma in reversed(list(_CLAUSE_BREAK.finditer(self.folded, passage.start, end))[-MAX_CLAUSES:]):
            inside = [spot for spot in self.spots if comma.end() <= spot.start < end]
            around: list[Spot | Passage] = [Passage("", 0, comma.end()), *inside, Passage("", end, len(self.folded))]
            is_new = (spot.kind in UNMISTAKABLE and not self.held >= spot.mentions.keys() for spot in inside)
            if not (inside and (any(is_new) or not words_outside(self.folded, around, self.small_words))):
                break
            end = comma.start()
        return passage._replace(end=end)

    def _without_trailing(self, passage: Passage, edges: Sequence[Spot]) -> Passage:
        end = passage.end
        for spot in reversed([spot for spot in edges if passage.start <= spot.start < passage.end]):
            if not self.small_words >= set(tokens(self.folded[spot.end : end])):
                break
            cues = (self.cues[name].before(self.folded, spot.start) for name in spot.mentions)
            end = min([spot.start, *(cue.start for cue in cues if cue and cue.start > passage.start)])
            if joint := follows(phrases("speech", "before_value"), self.folded, end):
                end = max(joint.start(), passage.start)
        return passage._replace(end=end)

    def _without_leading(self, passage: Passage, edges: Sequence[Spot]) -> Passage:
        """In Chinese the other value comes first: 300元以内的台灯, 明天三点交周报."""
        start = passage.start
        for spot in edges:
            if spot.start <= start < spot.end < passage.end:
                cues = (self.cues[name].after(self.folded, spot.end) for name in spot.mentions)
                edge = max([spot.end, *(cue.end for cue in cues if cue)])
                if link := phrases("speech", "modifies").match(self.folded, edge, passage.end - 1):
                    start = link.end()
                elif spot.kind in DAYS and HAN.match(self.folded, spot.end):
                    start = spot.end
        return passage._replace(start=start)
