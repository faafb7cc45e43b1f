"""Where free text stops and other values start."""

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass

from skill_md.contract.cues import Cues
from skill_md.locales import phrases
from skill_md.understanding.extraction.free_text import Passage
from skill_md.understanding.extraction.spans import DAYS, Span
from skill_md.values.grammar import follows
from skill_md.values.text import HAN, tokens

# These can't be mistaken for prose, so a clause that holds one is about it.
UNMISTAKABLE = ("url", "email", "shaped", "phone")
MAX_CLAUSES = 5
_CLAUSE_BREAK = re.compile(r"[,.;] |[、。;\n]")


def words_outside(folded: str, spans: Iterable[Span | Passage], known: Set[str]) -> list[str]:
    """The message's words that are in none of these stretches, and are not `known`."""
    pieces, position = [], 0
    for span in sorted(spans, key=lambda span: span.start):
        pieces.append(folded[position : span.start])
        position = max(position, span.end)
    return [word for word in tokens(" ".join([*pieces, folded[position:]])) if word not in known]


@dataclass(frozen=True)
class Boundaries:
    """Cuts other parameters' values off the ends of a passage of free text."""

    folded: str
    spans: Sequence[Span]
    cues: Mapping[str, Cues]
    small_words: Set[str]
    held: Set[str]

    def cut(self, passage: Passage) -> Passage:
        """The passage without those values. One that the user named or gave as an answer loses less than a mark's."""
        if not passage.open_ended:
            return passage
        passage = self._without_clauses(passage)
        if passage.by == "name":
            return passage
        is_edge = self._is_awaited if passage.by == "answer" else self._stands_out
        edges = [span for span in self.spans if is_edge(span)]
        return self._without_leading(self._without_trailing(passage, edges), edges)

    def _stands_out(self, span: Span) -> bool:
        """Whether a span is a value of its own. The 15 of "lamps under $15" is, and that of "iPhone 15" is not."""
        if span.kind != "number":
            return span.kind != "slip"
        return any(
            mention.money
            or self.cues[name].before(self.folded, span.start)
            or self.cues[name].after(self.folded, span.end)
            for name, mention in span.mentions.items()
        )

    def _is_awaited(self, span: Span) -> bool:
        """Whether a span is a day or time that would otherwise be asked for, or get a default."""
        open_ones = (self.cues[name].parameter for name in span.mentions if name not in self.held)
        return span.kind in DAYS and any(each.required or each.default for each in open_ones)

    def _without_clauses(self, passage: Passage) -> Passage:
        """Cut off the last clauses, as long as each is about another value."""
        end = passage.end
        for comma in reversed(list(_CLAUSE_BREAK.finditer(self.folded, passage.start, end))[-MAX_CLAUSES:]):
            inside = [span for span in self.spans if comma.end() <= span.start < end]
            around: list[Span | Passage] = [Passage("", 0, comma.end()), *inside, Passage("", end, len(self.folded))]
            is_new = (span.kind in UNMISTAKABLE and not self.held >= span.mentions.keys() for span in inside)
            if not (inside and (any(is_new) or not words_outside(self.folded, around, self.small_words))):
                break
            end = comma.start()
        return passage._replace(end=end)

    def _without_trailing(self, passage: Passage, edges: Sequence[Span]) -> Passage:
        """Cut off the values at the end, with the words that lead to them."""
        end = passage.end
        for span in reversed([span for span in edges if passage.start <= span.start < passage.end]):
            if not self.small_words >= set(tokens(self.folded[span.end : end])):
                break
            cues = (self.cues[name].before(self.folded, span.start) for name in span.mentions)
            end = min([span.start, *(cue.start for cue in cues if cue and cue.start > passage.start)])
            if joint := follows(phrases("speech", "before_value"), self.folded, end):
                end = max(joint.start(), passage.start)
        return passage._replace(end=end)

    def _without_leading(self, passage: Passage, edges: Sequence[Span]) -> Passage:
        """Cut off the values at the start, where Chinese puts them: 300元以内的台灯, 明天三点交周报."""
        start = passage.start
        for span in edges:
            if span.start <= start < span.end < passage.end:
                cues = (self.cues[name].after(self.folded, span.end) for name in span.mentions)
                edge = max([span.end, *(cue.end for cue in cues if cue)])
                if link := phrases("speech", "modifies").match(self.folded, edge, passage.end - 1):
                    start = link.end()
                elif span.kind in DAYS and HAN.match(self.folded, span.end):
                    start = span.end
        return passage._replace(start=start)
