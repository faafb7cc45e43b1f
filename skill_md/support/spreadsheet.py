"""CSV in which text stays text."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}+"
# A formula, or what would become a number, a date or a truth value. An apostrophe of the user's own would be eaten.
_CONVERTED = re.compile(
    rf"[=+\-@'#].*|true|false|(?=.*\d)(?:[\d\W]|{_MONTH}|[ap]m|[et年月日时分秒])++", re.IGNORECASE | re.DOTALL
)


def as_csv(header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> str:
    """The rows as CSV. It starts with a byte order mark, without which Excel does not read it as UTF-8."""
    out = io.StringIO()
    out.write(f"\ufeff{','.join(header)}\n")
    cells = ([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(out, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows(cells)
    return out.getvalue()


def unmarked(cell: str) -> str:
    """A cell's text, without the apostrophe that kept it text."""
    return cell[1:] if cell.startswith("'") and _would_convert(cell[1:]) else cell


def _as_text(text: str) -> str:
    """The text on one line, after an apostrophe if a spreadsheet would convert it.

    An import that ignores quotes would start a row, and perhaps a formula, at a line break.
    """
    text = " ".join("".join(" " if unicodedata.category(each) == "Cc" else each for each in text).split())
    return f"'{text}" if _would_convert(text) else text


def _would_convert(text: str) -> bool:
    seen = "".join(each for each in unicodedata.normalize("NFKC", text) if unicodedata.category(each) != "Cf")
    return bool(_CONVERTED.fullmatch(seen.strip()))
