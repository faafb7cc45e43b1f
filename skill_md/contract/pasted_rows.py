"""Rows as a spreadsheet puts them on the clipboard: tabs between cells, and quotes around a cell of several lines."""

import re
from collections.abc import Callable, Iterator

from skill_md.contract.vocabulary import recognise

MAX_CELL_LINES = 50
_COLUMNS = [f"{name}_columns" for name in ("parameter", "output", "error", "rule", "step", "test", "question")]
_OPEN_CELL = re.compile(r'(?:^|\t)"(?:[^"\t]|"")*+$')
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*+)"')


def starts_pasted_table(line: str) -> bool:
    """Whether a line is a header of known columns, or a setting. No other starts a table, as prose has tabs too."""
    cells = line.split("\t")[:50]
    if len(cells) < 2:
        return False
    is_header = any(len({recognise(columns, cell) for cell in cells} - {None}) > 1 for columns in _COLUMNS)
    return is_header or bool(recognise("settings", cells[0]) and cells[1].strip() and not re.search("[:：]", cells[0]))


def pasted_rows(text: Callable[[int], str], start: int) -> Iterator[tuple[list[str], int, int]]:
    """Each row's cells, with its first and last line. `text` gives a line, and nothing past the end."""
    line, width = start, text(start).count("\t") + 1
    while True:
        if not text(line).strip() and text(line + 1).count("\t") == width - 1:
            if starts_pasted_table(text(line + 1)):
                return
            line += 1  # an empty row
        row, last = _whole_row(text, line)
        if "\t" not in row or (line > start and re.match(r"#+\s|```", row)):
            return
        cells = [*map(_unquoted, row.split("\t"))]
        yield cells + [""] * (width - len(cells)), line, last  # editors cut the tabs at a line's end
        line = last + 1


def _whole_row(text: Callable[[int], str], line: int) -> tuple[str, int]:
    """A row with the further lines of its quoted cells, and the last of those lines."""
    row = text(line)
    for last in range(line, line + MAX_CELL_LINES):
        if not _OPEN_CELL.search(row):
            return row, last
        row = row.rstrip(" ") + "<br>" + text(last + 1)
    return text(line), line


def _unquoted(cell: str) -> str:
    quoted = _QUOTED_CELL.fullmatch(cell.strip())
    return (quoted[1].replace('""', '"') if quoted and re.search('""|<br>', quoted[1]) else cell).strip()
