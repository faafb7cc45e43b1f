"""A markdown-it block rule for tables as people type them.

The built-in rule cuts a cell at a pipe inside backticks, drops surplus cells, makes a row of the text under a table,
misses a table under a list item, and reads one with ｜ or a wrong delimiter row as a paragraph.
"""

import re
from dataclasses import dataclass

from markdown_it.rules_block import StateBlock

from skill_md.contract.pasted_rows import pasted_rows, starts_pasted_table

_DELIMITER = re.compile(r"(?=.*[-—–－=])[-—–－=:：|｜+\s]+")
_CELL_PIECE = re.compile(r"\\.|(?<!`)(`{1,3})(?!`)[^`]{1,2000}\1|\{\{.{0,500}?\}\}|\{%.{0,500}?%\}|[^\\`{|｜]+|.")
_PIPE_ENTITY = re.compile(r"(?i)&(?:#124|#x7c|vert);")
_STARTS_A_BLOCK = re.compile(r"#|[-*+>] |```|~~~|\d+[.)] ")


@dataclass(frozen=True)
class Row:
    cells: list[str]
    line: int


@dataclass(frozen=True)
class Table:
    rows: list[Row]
    headed: bool
    """Whether a delimiter row follows the first row. Without one, these may be more rows of the table above."""
    well_drawn: bool
    """Whether other Markdown tools would show it as a table too."""
    pasted_to: int = 0
    """The last line of a table that is drawn with tabs."""

    @property
    def line(self) -> int:
        return self.rows[0].line


def table_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """The block rule for a table that is drawn with pipes."""

    def text(line: int) -> str:
        return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].strip() if line < end else ""

    first = text(start)
    if not _has_pipe(first) or _STARTS_A_BLOCK.match(first):
        return False
    headed = _has_pipe(text(start + 1)) and bool(_DELIMITER.fullmatch(text(start + 1)))
    bordered = first[0] in "|｜"
    if not (headed or bordered):
        return False
    if silent:
        return True
    rows = [Row(_cells(first), start + 1)]
    well_drawn = headed and len(_cells(text(start + 1))) == len(rows[0].cells)
    line = start + 1
    while _has_pipe(row := text(line)) and not _STARTS_A_BLOCK.match(row):
        cells = _cells(row)
        if row[0] not in "|｜" and len(cells) < 2:
            break
        if not _DELIMITER.fullmatch(row):
            rows.append(Row(cells, line + 1))
        well_drawn &= not row.startswith("｜") and not (line == start + 1 and re.search("[^-:|\\s]", row))
        line += 1
    token = state.push("table", "", 0)
    token.map = [start, line]
    token.meta = {"table": Table(rows, headed, well_drawn and not first.startswith("｜"))}
    state.line = line
    return True


def pasted_table_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """The block rule for rows with tabs, as they are pasted from a spreadsheet."""

    def text(line: int) -> str:
        return state.src[state.bMarks[line] : state.eMarks[line]] if line < end else ""

    first = text(start)
    if "\t" not in first or not state.env.get("pasted") or _has_pipe(first) or re.match(r"\s*(?:[-*+>]|##+)\s", first):
        return False
    if not (starts_pasted_table(first) and (rows := [*pasted_rows(text, start)])):
        return False
    if not silent:
        state.line = rows[-1][2] + 1
        numbered = [Row(cells, line + 1) for cells, line, _ in rows]
        table = Table(numbered, headed=True, well_drawn=False, pasted_to=state.line)
        token = state.push("table", "", 0)
        token.map, token.meta = [start, state.line], {"table": table}
    return True


def _has_pipe(text: str) -> bool:
    return "|" in text or "｜" in text


def _cells(row: str) -> list[str]:
    cells: list[list[str]] = [[]]
    for piece in _CELL_PIECE.finditer(row):
        if piece[0] in ("|", "｜"):
            cells.append([])
        else:
            cells[-1].append(piece[0].replace("\\|", "|"))
    texts = [_PIPE_ENTITY.sub("|", "".join(cell)).strip() for cell in cells]
    if len(texts) > 1 and not texts[-1]:
        texts.pop()
    return texts[1:] if row[0] in "|｜" else texts
