"""Reads the lines that a message gives, adds, corrects or removes: "taxi 35 and a meal", "remove the hotel"."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from skill_md.contract.cues import cues_of
from skill_md.contract.model import Contract, Parameter
from skill_md.dialogue.reading import Extraction
from skill_md.locales import phrases
from skill_md.state import Menu, Task
from skill_md.understanding.commands import after_objection
from skill_md.understanding.extraction.scan import Scan
from skill_md.values.finding import Utterance
from skill_md.values.naming import named_in_sentence, place_in
from skill_md.values.text import fold
from skill_md.values.types import MAX_LINES, Problem

Record = dict[str, Any]
Read = Callable[[str], Extraction]
"""What a piece of the message holds for one record."""


@dataclass
class Piece:
    """What a message says of one line."""

    folded: str
    values: Record
    replaced: Record
    """Values that it says no to, or gives up for others."""
    problems: dict[str, Problem]
    place: int | None
    unexplained: list[str]

    def says(self, key: str) -> bool:
        return bool(phrases("acts", f"lines.{key}").search(self.folded))

    def __bool__(self) -> bool:
        return bool(self.values or self.replaced or self.problems or self.place is not None)


@dataclass
class Edits:
    """The lines of one parameter, as a message leaves them."""

    parameter: Parameter
    record: Contract
    held: Sequence[Task]
    offer: Menu | None
    """The rows that lines are picked from."""
    records: list[Record | None] = field(default_factory=list)
    """In the order of `held`, with None for one that is removed, and then the new ones."""
    problem: Problem | None = None
    pieces: list[Piece] = field(default_factory=list)

    def read(self, utterance: Utterance, read: Read, *, is_asked: bool) -> "Edits":
        self.records = [dict(line.values) for line in self.held]
        texts = _split(utterance, self.record) if self.parameter.type.many else [utterance.text]
        self.pieces = _joined([self._piece(text, read(text)) for text in texts])
        objects = after_objection(utterance.folded) != utterance.folded
        corrects = objects or bool(phrases("acts", "lines.corrects").search(utterance.folded))
        keeps = [self._lines_of(each) for each in self.pieces] if self.pieces and self.pieces[0].says("only") else []
        if keeps and all(keeps):
            self.records = [
                each if any(index in own for own in keeps) else None for index, each in enumerate(self.records)
            ]
            return self
        if (
            is_asked
            and self.parameter.type.many
            and not (corrects or any(p.says("adds") or p.replaced for p in self.pieces))
        ):
            self.held, self.records = (), []
        removes = False
        for piece in self.pieces:
            # In "remove the taxi and the hotel", the verb reaches both.
            removes = piece.says("removes") or (removes and not piece.says("adds") and len(piece.values) == 1)
            self._apply(piece, removes=removes or not (piece.values or piece.problems or corrects), corrects=corrects)
        return self

    @property
    def kept(self) -> list[Record]:
        return [each for each in self.records if each is not None]

    @property
    def _lead(self) -> str:
        return self.parameter.fields[0].name

    def _piece(self, text: str, found: Extraction) -> Piece:
        folded, values = fold(text), dict(found.values)
        replaced = {name: denied[0] for name, denied in found.denied.items() if denied}
        for name, (old, *new) in found.candidates.items():  # "change 380 to 400"
            if len(new) == 1 and any(line.values.get(name) == old for line in self.held):
                replaced[name], values[name] = old, new[0]
        if self.offer and (row := self._row(self._lead, self.offer, folded)) is not None:
            values[self._lead] = row
        place = phrases("acts", "lines.place").search(folded) if self.held else None
        index = place_in(place["place"], len(self.held)) if place else None
        if place and place["place"].isdecimal():
            values = {name: value for name, value in values.items() if value != int(place["place"])}
            values |= {name: each[-1] for name, each in found.candidates.items() if each[0] == int(place["place"])}
        piece = Piece(folded, values, replaced, found.problems, index, found.unexplained)
        return self._with_rows(piece)

    def _with_rows(self, piece: Piece) -> Piece:
        """With the choice that it names among a line's own: "make the lamp white"."""
        picks = [
            (index, name, row)
            for index in self._lines_of(piece) or ([] if piece.values else range(len(self.held)))
            for name, menu in self.held[index].menus.items()
            if name != self._lead and (row := self._row(name, menu, piece.folded)) is not None
        ]
        if len(picks) == 1:
            piece.place, name, row = picks[0]
            piece.values[name] = row
        return piece

    def _row(self, name: str, menu: Menu, folded: str) -> Any:
        others = (
            label for line in self.held for each in line.menus.values() if each is not menu for label in each.labels
        )
        own = {*cues_of(self.record)[name].tokens, *(word for label in others for word in fold(label).split())}
        said = phrases("acts", "lines.removes").sub(" ", after_objection(folded))
        rows = named_in_sentence(phrases("acts", "lines.only").sub(" ", said), menu.labels, own)
        return menu.values[rows[0]] if len(rows) == 1 else None

    def _lines_of(self, piece: Piece) -> list[int]:
        """The held lines that it may be about."""
        if piece.place is not None:
            return [piece.place]
        lines = [(index, line.values) for index, line in enumerate(self.held) if self.records[index] is not None]
        named = piece.replaced or {name: value for name, value in piece.values.items() if name == self._lead}
        fitting = [(index, own) for index, own in lines if named and named.items() <= own.items()] if named else []
        return [index for index, own in fitting or lines if piece.values and piece.values.items() <= own.items()] or [
            index for index, _ in fitting
        ]

    def _apply(self, piece: Piece, *, removes: bool, corrects: bool) -> None:
        lines, is_new = self._lines_of(piece), piece.says("adds") and not piece.replaced
        if removes:
            self._remove(piece, lines)
            return
        is_about_held = piece.replaced or piece.place is not None or self._lead not in piece.values
        lacking = [index for index in lines if (piece.values.keys() - {self._lead}).isdisjoint(self.held[index].values)]
        if not self.parameter.type.many:
            lines = [0] if self.held else []
        elif is_new or not self.held:
            lines = []
        elif not (corrects or is_about_held):
            lines = lacking[:1] if len(piece.values) > 1 or self.offer else []
        elif not lines and (is_about_held or len(self.held) == 1):
            lines = [*range(len(self.held))]
        self._put(piece, lines)

    def _remove(self, piece: Piece, lines: list[int]) -> None:
        are_alike = all(self.records[index] == self.records[lines[0]] for index in lines)
        if not lines or not (are_alike or piece.says("every")):
            self.problem = Problem(reason="which_line")
            return
        for index in lines if piece.says("every") else lines[-1:]:
            self.records[index] = None

    def _put(self, piece: Piece, lines: list[int]) -> None:
        if len(lines) > 1 or (not lines and len(self.kept) >= MAX_LINES):
            self.problem = Problem(reason="which_line" if lines else "too_many", facts={"limit": MAX_LINES})
            return
        if not lines:
            self.records.append({})
        index = lines[0] if lines else len(self.records) - 1
        self.records[index] = (self.records[index] or {}) | piece.values
        for name, problem in piece.problems.items():
            place = [sum(each is not None for each in self.records[:index])] if self.parameter.type.many else []
            self.problem = self.problem or problem.but(path=(*place, name))


def _split(utterance: Utterance, record: Contract) -> Iterator[str]:
    """At each comma or "and", and where a field comes a second time, as in 打车35住宿380."""
    folded, spans = utterance.folded, Scan(record, utterance, None, {}, None).spans
    joints = phrases("acts", "rows.between").finditer(folded)
    cuts = [each.span() for each in joints if not any(s.start < each.end() and each.start() < s.end for s in spans)]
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


def _joined(pieces: list[Piece]) -> list[Piece]:
    """ "taxi, 35" is one line, and so is "not 380, 400"."""
    joined: list[Piece] = []
    for piece in filter(None, pieces):
        last = joined[-1] if joined else None
        is_more = last and {*piece.values, *piece.problems}.isdisjoint([*last.values, *last.problems])
        is_apart = (
            piece.says("adds")
            or piece.says("removes")
            or piece.place is not None
            or (last and last.says("removes") and not piece.values.keys() <= last.replaced.keys())
        )
        if last and is_more and not is_apart:
            last.values, last.problems = last.values | piece.values, last.problems | piece.problems
            last.replaced, last.unexplained = last.replaced | piece.replaced, last.unexplained + piece.unexplained
            last.folded = f"{phrases('acts', 'lines.removes').sub(' ', last.folded)}, {piece.folded}"
        else:
            joined.append(piece)
    return joined
