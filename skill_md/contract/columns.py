"""Reads a section's tables by column name, in any order and either language."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from skill_md.contract.findings import Report, closest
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
        return next((cell for _, cell in self.cells.get(column, ())), "")

    def text(self, column: str) -> str:
        return "" if is_blank(self.raw(column)) else plain(self.raw(column))

    def wording(self, column: str) -> Wording:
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
    return any(recognise(columns, cell) == column for cell in table.rows[0].cells)


def _header(row: Row, columns: str, report: Report) -> Header:
    header: Header = []
    seen = set()
    for heading in row.cells:
        column = recognise(columns, heading)
        if column is None and term(heading) and not recognise("index_column", heading):
            if meant := closest(term(heading), vocabulary(columns), 0.8):
                column = vocabulary(columns)[meant]
                report.add(
                    "column-spelling", row.line, word=heading, meant=own_word(column, language_of(meant), columns)
                )
            else:
                language = language_of(heading)
                known = ", ".join(
                    dict.fromkeys(own_word(each, language, columns) for each in vocabulary(columns).values())
                )
                report.add("column-unknown", row.line, word=heading, known=known)
        # Description next to Notes is two descriptions, and both are read.
        identity = column, column in BILINGUAL and (term(heading) if column == "description" else language_of(heading))
        if column and identity in seen:
            report.add("column-duplicate", row.line, word=heading)
        seen.add(identity)
        header.append((column, heading))
    return header
