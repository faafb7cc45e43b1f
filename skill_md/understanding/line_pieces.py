"""Cuts a message into what it says of each line: "taxi 35 and a meal" has two pieces, and "taxi, 35" one."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from skill_md.contract.cues import cues_of
from skill_md.contract.model import Contract
from skill_md.locales import phrases
from skill_md.understanding.commands import after_objection
from skill_md.understanding.extraction.free_text import Passage
from skill_md.understanding.extraction.phrases import is_plain, without_frame
from skill_md.understanding.extraction.scan import Scan
from skill_md.values.finding import Utterance, is_free_text
from skill_md.values.text import fold
from skill_md.values.types import Problem

Record = dict[str, Any]


@dataclass
class Piece:
    """What a message says of one line."""

    folded: str
    values: Record
    replaced: Record = field(default_factory=dict)
    """Values that it says no to, or gives up for others."""
    problems: dict[str, Problem] = field(default_factory=dict)
    doubted: set[str] = field(default_factory=set)
    """The fields to ask for: it gives several values for them, or says only that they are wrong."""
    place: int | None = None
    """The line that it names by number."""

    def says(self, key: str) -> bool:
        """Whether it has a phrase of this table under [lines] in acts.toml."""
        return bool(phrases("acts", f"lines.{key}").search(self.folded))

    @property
    def fields(self) -> set[str]:
        """The fields that it says anything of."""
        return {*self.values, *self.problems, *self.doubted}

    def __bool__(self) -> bool:
        return bool(self.fields or self.replaced or self.place is not None)


def split(utterance: Utterance, record: Contract) -> Iterator[str]:
    """Cut a message at each comma or "and", and where a field comes a second time, as in 打车35住宿380."""
    folded, spans = utterance.folded, Scan(record, utterance, None, {}, None).spans
    joints = phrases("acts", "rows.between").finditer(folded)
    cuts = [each.span() for each in joints if not any(s.start < each.end() and each.start() < s.end for s in spans)]
    places = [each.span() for each in phrases("acts", "lines.place").finditer(folded)]
    spans = [each for each in spans if not any(start <= each.start < end for start, end in places)]
    kinds: list[str] = []
    for before, span in zip([None, *spans], spans, strict=False):
        gap = folded[before.end : span.start] if before else ""
        if before and any(before.end <= start < span.start for start, _ in cuts):
            kinds = []
        elif kinds.count(span.kind) >= len(span.mentions) and not phrases("acts", "lines.becomes").search(gap):
            cuts.append((span.start, span.start))
            kinds = []
        kinds.append(span.kind)
    edges = [0, *(edge for cut in sorted(cuts) for edge in cut), len(folded)]
    return (
        utterance.text[start:end]
        for start, end in zip(edges[::2], edges[1::2], strict=True)
        if folded[start:end].strip()
    )


def joined(pieces: list[Piece]) -> list[Piece]:
    """Merge the neighbouring pieces that are about one line, as in "taxi, 35" and "not 380, 400"."""
    whole: list[Piece] = []
    for piece in pieces:
        last = whole[-1] if whole else None
        if last is not None and not (last and piece):  # "also, a meal": the verb is for what follows
            if not last and last.says("adds") and not last.says("spares"):
                piece.folded = f"{last.folded}, {piece.folded}"
            whole[-1:] = [last or piece]
        elif last and _goes_on(last, piece):
            last.values, last.problems = last.values | piece.values, last.problems | piece.problems
            last.replaced, last.doubted = last.replaced | piece.replaced, last.doubted | piece.doubted
            last.folded = f"{phrases('acts', 'lines.removes').sub(' ', last.folded)}, {piece.folded}"
        else:
            whole.append(piece)
    return [each for each in whole if each]


def _goes_on(last: Piece, piece: Piece) -> bool:
    """Whether a piece only adds other fields to the one before it."""
    if piece.says("adds") or piece.says("removes") or piece.place is not None:
        return False
    if last.says("removes") and not (piece.values and piece.values.keys() <= last.replaced.keys()):
        return False
    return piece.fields.isdisjoint(last.fields) and piece.replaced.keys().isdisjoint(last.replaced)


def in_order(text: str, record: Contract, found: Record, asking: str | None) -> Record:
    """Read a record's texts as an address gives them: parted by commas, in the table's order.

    They start at the field that is asked for, or at the first one if that was `found`. Else none is read.
    """
    free = [each for each in record.parameters if is_free_text(each.type) and not each.lookup]
    names = [each.name for each in free]
    first = asking if asking in names else next(iter(names), "")
    folded = fold(text)
    if first in found and str(found[first]) in text and not asking:
        start = text.index(str(found[first]))
    elif asking == first or after_objection(folded) != folded:
        start = without_frame(Passage("", len(folded) - len(after_objection(folded)), len(folded)), folded).start
    else:
        return {}
    text = text[start : without_frame(Passage("", start, len(folded)), folded).end]
    shaped = {name: str(value) for name, value in found.items() if name not in names and str(value) in text}
    for name, value in shaped.items():
        before, _, after = text.rpartition(value)
        cue = cues_of(record)[name].before(fold(text), len(before), nouns_only=True)
        text = f"{before[: cue.start] if cue else before},{after}"
    parts = [each.strip() for each in phrases("acts", "lines.in_order").split(text) if each.strip()]
    wanted = [each for each in free[names.index(first) :] if each.required] if first else []
    if not (wanted and parts) or len(parts) + len(shaped) < 2 or not all(is_plain(fold(each)) for each in parts):
        return {}
    spare = max(len(parts) - len(wanted), 0)  # "Flat 2, 5 Mill Road" is one street
    pairs = [*zip(wanted, [", ".join(parts[: spare + 1]), *parts[spare + 1 :]], strict=False)]
    is_misplaced = any(_has_digit(part) and not _has_digit(each.example or "") for each, part in pairs[1:])
    return {} if is_misplaced else {each.name: part for each, part in pairs}


def _has_digit(text: str) -> bool:
    return any(map(str.isdecimal, text))
