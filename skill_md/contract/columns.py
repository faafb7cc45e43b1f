"""Reads a section's tables by column name, in any order and either language."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from skill_md.contract.findings import MISSPELT, Report, closest
from skill_md.contract.model import Wording
from skill_md.contract.sections import Section
from skill_md.contract.table_rule import Row, Table
from skill_md.contract.vocabulary import is_blank, own_word, plain, recognise, term, vocabulary, wording
from skill_md.locales import language_of

# Users read these, so each may be given once a language.
BILINGUAL = ("description", "ask", "message", "label", "tell", "question", "also", "answer")
Header = list[tuple[str | None, str]]
"""For each cell of a header row, the column that it names, if any, and its text."""


@dataclass(frozen=True)
class NamedRow:
    """A table's row, whose cells are found by the name of their column."""

    line: int
    cells: dict[str, list[tuple[str, str]]]
    """Column -> (heading, cell) for each time that the table has it."""

    def raw(self, column: str) -> str:
        """The cell as it was typed, or "" where the table has no such column."""
        return next((cell for _, cell in self.cells.get(column, ())), "")

    def text(self, column: str) -> str:
        """The cell without its Markdown. It is "" where the cell says "none" or the like."""
        return "" if is_blank(self.raw(column)) else plain(self.raw(column))

    def wording(self, column: str) -> Wording:
        """The cells of a column that may be given once in each language."""
        return wording((heading, plain(cell)) for heading, cell in self.cells.get(column, ()) if not is_blank(cell))


def read_rows(section: Section, columns: str, key: str, report: Report) -> Iterator[NamedRow]:
    """The rows of a section's tables. `columns` names a table in format.toml, and `key` the column that is needed."""
    header: Header = []
    for table in section.tables:
        rows = table.rows
        if table.headed or not header:  # else a blank line or a comment has split one table
            header, rows = _header(rows[0], columns, report), rows[1:]
            if not table.well_drawn:
                report.add("table-drawing", table.line)
        if all(column != key for column, _ in header):
            report.add("column-missing", table.line, column=own_word(key, report.written_in, columns))
            continue
        for row in rows:
            if any(row.cells[len(header) :]):
                report.add("table-extra-cells", row.line, cells=len(row.cells), columns=len(header))
            elif not all(map(is_blank, row.cells)):
                yield _named(row, header, section, report)


def _named(row: Row, header: Header, section: Section, report: Report) -> NamedRow:
    if len(row.cells) < len(header):
        report.add("table-short-row", row.line, cells=len(row.cells), columns=len(header))
    cells: dict[str, list[tuple[str, str]]] = {}
    for (column, heading), cell in zip(header, row.cells, strict=False):
        if not heading and re.search(r"[^\W\d]", cell):
            report.add("text-ignored", row.line, section=section.heading.text)
        cells.setdefault(column or "", []).append((heading, cell))
    return NamedRow(row.line, cells)


def has_column(table: Table, columns: str, column: str) -> bool:
    """Whether a table's first row names this column. `columns` names a table in format.toml."""
    return any(recognise(columns, cell) == column for cell in table.rows[0].cells)


def _header(row: Row, columns: str, report: Report) -> Header:
    header: Header = []
    seen = set()
    for heading in row.cells:
        column = recognise(columns, heading)
        if column is None and term(heading) and not recognise("index_column", heading):
            column = _misspelt_column(heading, row.line, columns, report)
        identity = column, _variant(column, heading)
        if column and identity in seen:
            report.add("column-duplicate", row.line, word=heading)
        seen.add(identity)
        header.append((column, heading))
    return header


def _misspelt_column(heading: str, line: int, columns: str, report: Report) -> str | None:
    """The column that an unknown heading is a slip for, if any. The heading is reported either way."""
    known = vocabulary(columns)
    if meant := closest(term(heading), known, MISSPELT):
        report.add("column-spelling", line, word=heading, meant=own_word(known[meant], language_of(meant), columns))
        return known[meant]
    names = dict.fromkeys(own_word(column, language_of(heading), columns) for column in known.values())
    report.add("column-unknown", line, word=heading, known=", ".join(names))
    return None


def _variant(column: str | None, heading: str) -> str | None:
    """What tells two columns of one kind apart, where a table may have both."""
    if column == "description":  # Description next to Notes is two descriptions, and both are read
        return term(heading)
    return language_of(heading) if column in BILINGUAL else None
