"""Reads the lines that a message gives, adds, corrects or removes: "taxi 35 and a meal", "remove the hotel"."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from skill_md.contract.cues import LABEL, cues_of, own_words
from skill_md.contract.model import Contract, Parameter
from skill_md.dialogue.reading import Extraction
from skill_md.locales import phrases
from skill_md.state import Menu, Task
from skill_md.understanding.commands import after_objection, opens_with_objection
from skill_md.understanding.line_pieces import Piece, Record, in_order, joined, split
from skill_md.values.finding import Utterance
from skill_md.values.naming import named_in_sentence, parted_at_row, place_in
from skill_md.values.text import fold, tokens
from skill_md.values.types import MAX_LINES, Problem

Read = Callable[[Contract, str], Extraction]
"""What a piece of the message holds for one record."""
WHICH_LINE = Problem(reason="which_line")
# The chance that a text which only its place assigns to a field is that field's.
BY_PLACE = 0.9


@dataclass
class Edits:
    """The lines of one parameter, as a message leaves them. An edit that fits no line, or several, changes none."""

    parameter: Parameter
    record: Contract
    held: Sequence[Task]
    offer: Menu | None
    """The rows that lines are picked from."""
    read_piece: Read
    focus: int | None = None
    """The line that the open question is about, or that the user has named when asked which."""
    records: list[Record | None] = field(default_factory=list)
    """The lines' values in the order of `held`, with None for one that is removed, and then the new ones."""
    problem: Problem | None = None
    doubted: list[tuple[int, str]] = field(default_factory=list)
    """The fields to ask for, each with its place in `records`."""
    pieces: list[Piece] = field(default_factory=list)
    unexplained: set[str] = field(default_factory=set)
    chance: float = 1
    """The chance of the least sure value."""

    def read(self, utterance: Utterance, *, is_asked: bool = False) -> "Edits":
        """Apply a message to the held lines. `is_asked` says that it answers the question for the whole parameter."""
        self.records = [dict(line.values) for line in self.held]
        folded = utterance.folded
        texts = split(utterance, self.record) if self.parameter.type.many else [utterance.text]
        self.pieces = joined([*map(self._piece, texts)])
        if self.parameter.type.many:
            corrects = opens_with_objection(folded) or bool(phrases("acts", "lines.corrects").search(folded))
            self._edit_list(corrects=corrects, is_asked=is_asked)
        elif self.pieces:
            self._apply(self.pieces[0], [0] if self.held else [])
        if self.problem == WHICH_LINE:
            self.records, self.doubted = [dict(line.values) for line in self.held], []
        return self

    @property
    def kept(self) -> list[Record]:
        return [each for each in self.records if each is not None]

    @property
    def is_idle(self) -> bool:
        """Whether the message leaves all as it was."""
        return self.records == [line.values for line in self.held] and not (self.problem or self.doubted)

    @property
    def is_more_than_answer(self) -> bool:
        """Whether it says which line it is about, or gives several fields of a record, unlike a plain answer."""
        asking = self.held[self.focus].asking if self.focus is not None else None
        if not self.parameter.type.many:
            return any(asking in each.values and len(each.values) > 1 for each in self.pieces)
        return any(
            (self._lead in {*each.values, *each.replaced} and (asking != self._lead or self._is_edit(each)))
            or ((each.place is not None or each.replaced) and (each.values or each.says("removes")))
            for each in self.pieces
        )

    def line_named(self, folded: str) -> int | None:
        """The line that a message names, if it does nothing else."""
        if (place := place_in(folded, len(self.held))) is not None:
            return place
        piece = self.pieces[0] if len(self.pieces) == 1 else None
        if not piece or self._is_edit(piece) or piece.says("changes"):
            return None
        fitting = [index for index, line in enumerate(self.held) if piece.values.items() <= line.values.items()]
        fitting = [index for index in fitting if piece.place in (None, index)]
        return fitting[0] if len(fitting) == 1 else None

    def place_of(self, index: int) -> int:
        """The place that one of `records` has once the removed lines are gone."""
        return sum(each is not None for each in self.records[:index])

    def _edit_list(self, *, corrects: bool, is_asked: bool) -> None:
        if self._keep_only():
            return
        if is_asked and not (corrects or any(map(self._is_edit, self.pieces))):  # a plain answer replaces the list
            self.held, self.records = (), []
        removes = False
        for piece in self.pieces:
            # In "remove the taxi and the hotel", the verb reaches both.
            is_bare = len(piece.fields) <= 1 and not (piece.says("adds") or piece.says("corrects"))
            is_denied = not piece.fields and [*piece.replaced] == [self._lead] and not piece.says("wrong")
            removes = piece.says("removes") or (removes and is_bare)
            if removes or is_denied:
                self._remove(piece)
            else:
                self._apply(piece, self._targets(piece, corrects))

    @property
    def _lead(self) -> str:
        """The first field, by which a line is known: the "taxi" of "taxi 35"."""
        return self.parameter.fields[0].name

    @staticmethod
    def _is_edit(piece: Piece) -> bool:
        return bool(piece.replaced) or piece.says("adds") or piece.says("removes")

    def _piece(self, text: str) -> Piece:
        """Read what one stretch of the message says of a line."""
        folded = fold(text)
        if phrases("acts", "lines.spares").search(folded):
            return Piece(folded, {})
        place = phrases("acts", "lines.place").search(folded) if self.held and self.parameter.type.many else None
        found = self._found(f"{text[: place.start()]} {text[place.end() :]}" if place else text)
        # A row is named by its label, of which the reader knows nothing.
        looked_up = {name for name in found.guessed if self.record.by_name[name].lookup}
        piece = Piece(folded, {name: each for name, each in found.values.items() if name not in looked_up})
        piece.replaced = {name: denied[0] for name, denied in found.denied.items() if denied}
        piece.problems, piece.doubted = found.problems, set(found.candidates)
        self.chance = min([self.chance, *(each for name, each in found.guessed.items() if name not in looked_up)])
        self.unexplained |= set(found.unexplained)
        if not self.parameter.type.many:
            self._add_texts(piece, text)
        if self.offer:
            self._add_row(piece, self.offer)
        if place:
            piece.place = self._place(place["place"], piece, is_of_kind=not place["whole"])
        self._add_choice(piece)
        if self.held and (piece.says("wrong") or piece.says("corrects")):
            named = {name for name, cues in cues_of(self.record).items() if any(cues.anywhere(folded, LABEL))}
            piece.doubted |= named - {self._lead} if piece.values else named
            piece.doubted -= {*piece.values, *piece.problems} if piece.values.keys() <= {self._lead} else named
        return piece

    def _found(self, text: str) -> Extraction:
        """Extract a piece's values.

        The two sides of "change 380 to 400" are read apart, as they give one field twice.
        """
        if self.held and (link := phrases("acts", "lines.turns_into").search(fold(text))):
            old, new = (self.read_piece(self.record, each) for each in (text[: link.start()], text[link.end() :]))
            if shared := old.values.keys() & {*new.values, *new.problems}:
                new.denied = {name: [old.values[name]] for name in shared}
                new.values = {name: each for name, each in old.values.items() if name not in shared} | new.values
                return new
        return self.read_piece(self.record, text)

    def _add_texts(self, piece: Piece, text: str) -> None:
        """Add the texts that only their order assigns to fields, as in an address."""
        asking = self.held[0].asking if self.focus is not None else None
        if texts := in_order(text, self.record, piece.values, asking):
            piece.values, self.chance = piece.values | texts, min(self.chance, BY_PLACE)
            self.unexplained -= set(tokens(fold(" ".join(texts.values()))))

    def _add_row(self, piece: Piece, offer: Menu) -> None:
        """Add the offered row that the piece names or denies, as its first field."""
        denial = phrases("acts", "lines.denies")
        row = self._row(self._lead, offer, denial.sub(" ", piece.folded))
        if row is not None:
            is_denied = denial.search(after_objection(piece.folded, is_set_off=True))
            (piece.replaced if is_denied else piece.values)[self._lead] = row

    def _place(self, words: str, piece: Piece, *, is_of_kind: bool) -> int:
        """The line that a place means. "The second taxi" counts only the taxis, and one past the end fits no line."""
        kind = piece.values.get(self._lead) if is_of_kind else None
        alike = [index for index, line in enumerate(self.held) if kind in (None, line.values.get(self._lead))]
        if (place := place_in(words, len(alike))) is not None:
            return alike[place]
        place = place_in(words, len(self.held))
        return place if place is not None and place in alike else len(self.held)

    def _add_choice(self, piece: Piece) -> None:
        """Add the row that the piece names in one line's own menus: "make the lamp white"."""
        unnamed = range(len(self.held)) if not piece and self.focus is None else ()
        picks = [
            (index, name, row)
            for index in self._lines_of(piece) or unnamed
            for name, menu in self.held[index].menus.items()
            if menu != self.offer and (row := self._row(name, menu, piece.folded)) is not None
        ]
        if len(picks) == 1:
            piece.place, name, row = picks[0]
            piece.values[name] = row

    def _row(self, name: str, menu: Menu, folded: str) -> Any:
        """The value of the one row that a piece names in this field's menu, or None."""
        labels = (label for line in self.held for each in line.menus.values() if each != menu for label in each.labels)
        other_words = {*own_words(self.record), *tokens(fold(" ".join(labels)))}
        text = after_objection(folded)
        for key in ("removes", "only", "adds"):
            text = phrases("acts", f"lines.{key}").sub(" ", text)
        if self.offer and (parted := parted_at_row(text, self.offer.labels, other_words)):
            text = parted.before if name == self._lead else parted.after
        rows = named_in_sentence(text, menu.labels, other_words)
        if len(rows) != 1:
            return None
        self.unexplained -= set(tokens(fold(menu.labels[rows[0]])))
        return menu.values[rows[0]]

    def _lines_of(self, piece: Piece) -> list[int]:
        """The held lines that a piece may be about."""
        lines = {index: line.values for index, line in enumerate(self.held) if self.records[index] is not None}
        if piece.place is not None:
            return [piece.place] if piece.place in lines else []
        named = piece.replaced or {name: value for name, value in piece.values.items() if name == self._lead}
        fitting = [index for index, values in lines.items() if named and named.items() <= values.items()]
        exact = [index for index in fitting or lines if piece.values and piece.values.items() <= lines[index].items()]
        return exact or fitting

    def _keep_only(self) -> bool:
        """Remove all other lines for a message such as "only the kettle", and return whether it is one."""
        if not (self.pieces and self.pieces[0].says("only")):
            return False
        keeps = [
            [index for index in self._lines_of(each) if each.values.items() <= self.held[index].values.items()]
            for each in self.pieces
        ]
        if all(keeps):
            kept = {index for indexes in keeps for index in indexes}
            self.records = [each if index in kept else None for index, each in enumerate(self.records)]
        return all(keeps)

    def _targets(self, piece: Piece, corrects: bool) -> list[int] | None:
        """The lines that a piece changes: none for a new line, and None where it names one that is not there."""
        lines, is_pointed = self._lines_of(piece), bool(piece.replaced) or piece.place is not None
        if not self.held or (piece.says("adds") and not is_pointed):
            return []
        if is_pointed:
            return lines or None
        if self._lead not in piece.values:
            goes_on = len(self.records) > len(self.held) and not piece.says("corrects")  # "add taxis, 20 and 30"
            return [] if goes_on else [index for index in range(len(self.held)) if self.records[index] is not None]
        if corrects or piece.says("wrong"):
            return lines or ([0] if len(self.held) == 1 else [])
        given = piece.fields - {self._lead}
        lacking = [index for index in lines if given.isdisjoint(self.records[index] or ())]
        return lacking[:1] if given or self.offer else []

    def _remove(self, piece: Piece) -> None:
        lines = self._lines_of(piece)
        if self.focus is not None and self.focus in lines and not piece.says("every"):
            lines = [self.focus]
        are_alike = all(self.records[index] == self.records[lines[0]] for index in lines)
        # "Remove the taxi for 40" must not take one for 35.
        if not lines or not (are_alike or piece.says("every")) or not self._fits(piece, lines[0]):
            self.problem = WHICH_LINE
            return
        for index in lines if piece.says("every") else lines[-1:]:
            self.records[index] = None

    def _fits(self, piece: Piece, index: int) -> bool:
        """Whether none of the piece's values contradicts this line's."""
        values = self.held[index].values
        return all(values.get(name, value) == value for name, value in piece.values.items())

    def _apply(self, piece: Piece, lines: list[int] | None) -> None:
        """Put a piece into the lines that `_targets` gave, or into a new one."""
        if lines and len(lines) > 1 and not piece.says("every"):
            lines = [self.focus] if self.focus is not None and self.focus in lines else None
        if lines is None:
            self.problem = WHICH_LINE
        elif lines:
            for index in lines:
                self._put(piece, index)
        elif len(self.kept) < MAX_LINES:
            self.records.append({})
            self._put(piece, len(self.records) - 1)
        else:
            self.problem = self.problem or Problem(reason="too_many", facts={"limit": MAX_LINES})

    def _put(self, piece: Piece, index: int) -> None:
        """Write a piece's values into one line, and note the fields to ask for."""
        before = self.records[index] or {}
        denied = {name for name in piece.replaced.keys() - piece.values.keys() if name != self._lead}
        self.records[index] = {name: each for name, each in before.items() if name not in denied} | piece.values
        doubted = [*piece.problems, *piece.doubted, *denied]
        only_names_it = before and piece.fields <= {self._lead} and before == self.records[index]
        if only_names_it and not doubted and (piece.says("wrong") or piece.says("changes")):  # "the hotel is wrong"
            doubted = [each.name for each in self.parameter.fields[1:] if each.required][:1]
        self.doubted += [(index, name) for name in doubted]
        for name, problem in piece.problems.items():
            place = [self.place_of(index)] if self.parameter.type.many else []
            self.problem = self.problem or problem.but(path=(*place, name))
