"""An .xlsx file's cells, as the text that its owner sees in them."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context
from typing import TYPE_CHECKING, Any, NamedTuple

from skill_md.authoring.importing.model import Remarks
from skill_md.errors import ProjectError

if TYPE_CHECKING:
    from openpyxl.worksheet.worksheet import Worksheet

MAX_XML_MEGABYTES = 20
MAX_COVERED = 200_000
DIGITS = 15  # as many as Excel keeps
_RANGE = re.compile(rb"""<(?:\w+:)?(?:mergeCell|hyperlink)\s[^<>]*?\bref=["']([^"']+)""")
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >]")
_FORMAT_PIECE = re.compile(r'"(?P<a>[^"]*)"|\\(?P<b>.)|\[\$(?P<c>[^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].')

Rows = dict[int, dict[int, str]]
"""Row number -> column number -> text, counted from 1 and without the empty cells."""


class Sheet(NamedTuple):
    name: str
    rows: Rows


def read_workbook(content: bytes, remarks: Remarks) -> list[Sheet]:
    """The workbook's visible sheets. A merged cell's text stands in each cell that it covers."""
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that it would not save
            has_formulas = _survey(content, remarks)
            book = openpyxl.load_workbook(io.BytesIO(content), data_only=True, keep_links=False)
            as_typed = openpyxl.load_workbook(io.BytesIO(content), keep_links=False) if has_formulas else book
    except ProjectError:
        raise
    except Exception:  # a damaged file fails in zipfile, the XML parser or any of openpyxl's classes
        raise remarks.refusal("workbook") from None
    sheets = []
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            sheets.append(Sheet(sheet.title, _rows(sheet, as_typed[sheet.title], remarks.at(sheet.title))))
        else:
            remarks.at(sheet.title).add("sheet.hidden")
    return sheets


def _survey(content: bytes, remarks: Remarks) -> bool:
    """Refuses a workbook that would take long to load, and says whether it has formulas."""
    from openpyxl.utils import range_boundaries

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = [each for each in archive.infolist() if not each.filename.startswith("xl/media/")]
        if sum(each.file_size for each in parts) > MAX_XML_MEGABYTES * 1024 * 1024:
            raise remarks.refusal("unpacked", megabytes=MAX_XML_MEGABYTES)
        xml = b"".join(map(archive.read, parts))
    # openpyxl makes an object for each cell under a merge or a link.
    ranges: list[Any] = [range_boundaries(each.decode()) for each in _RANGE.findall(xml)]
    if sum((right - left + 1) * (bottom - top + 1) for left, top, right, bottom in ranges) > MAX_COVERED:
        raise remarks.refusal("merged", count=f"{MAX_COVERED:,}")
    if any(each.filename.startswith("xl/media/") for each in archive.infolist()):
        remarks.add("sheet.pictures")
    return bool(_FORMULA.search(xml))


def _rows(sheet: "Worksheet", as_typed: "Worksheet", remarks: Remarks) -> Rows:
    rows: Rows = {}
    for row, column, text in _texts(sheet, as_typed, remarks):
        if text.strip():
            rows.setdefault(row, {})[column] = text
    for merged in sheet.merged_cells.ranges:
        if text := rows.get(merged.min_row, {}).get(merged.min_col, ""):
            for row, column in merged.cells:
                rows.setdefault(row, {})[column] = text
    return {number: dict(sorted(cells.items())) for number, cells in sorted(rows.items())}


def _texts(sheet: "Worksheet", as_typed: "Worksheet", remarks: Remarks) -> Iterator[tuple[int, int, str]]:
    """Each cell's row, column and text. `as_typed` is the same sheet with its formulas in place of their results."""
    from openpyxl.utils.escape import unescape

    # iter_rows() would make every cell up to the last that has a style, which may be in row 1,048,576.
    for (row, column), cell in vars(sheet)["_cells"].items():
        text = ""
        if cell.data_type == "e":
            remarks.add("sheet.error", cell=cell.coordinate, text=cell.value)
        elif cell.value is not None:
            text = unescape(cell.value) if cell.data_type == "s" else _shown(cell.value, cell.number_format)
        elif cell.data_type == "n" and isinstance(formula := as_typed.cell(row, column).value, str):
            remarks.add("sheet.formula", cell=cell.coordinate)
            text = formula
        link = cell.hyperlink and cell.hyperlink.target
        if text and link and link.partition(":")[2].strip("/") not in text:
            text = f"{text} ({link})"
        yield row, column, text


def _shown(value: Any, layout: str) -> str:
    """A value that is not text, as text. A date is in ISO order, which no reader can take for another day."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, layout)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}".removesuffix(":00")
    if isinstance(value, datetime):
        return str(value.date()) if value.time() == time() else f"{value.date()} {_shown(value.time(), layout)}"
    if isinstance(value, time):
        return value.isoformat("seconds").removesuffix(":00")
    return value.isoformat() if isinstance(value, date) else str(value)


def _number(value: float, layout: str) -> str:
    """A number with its format's decimals, leading zeros, percent sign and currency: 0.15 may stand for 15%."""
    exact = Context(DIGITS).create_decimal(str(value))
    literals: list[str] = []

    def set_aside(piece: re.Match[str]) -> str:
        literals.append("".join(piece.groups("")))
        return "\0"

    bare = _FORMAT_PIECE.sub(set_aside, layout.split(";")[0])
    figure = re.fullmatch(r"[^0#?@]*?([#,]*0[0,]*(?<!,))(?:\.(0{1,9}))?([^0#?@,.E]*)", bare)
    pieces = iter(literals)
    if not figure:
        around = bare if "General" in bare else "General"
        return re.sub("\0", lambda _: next(pieces), around.replace("General", f"{exact.normalize():f}"))
    decimals = len(figure[2] or "")
    scale = decimals + 2 if "%" in bare else decimals
    rounded = abs(exact).scaleb(scale).to_integral_value(ROUND_HALF_UP).scaleb(-decimals)
    width = figure[1].count("0") + (decimals + 1 if decimals else 0)
    grouping = "," if "," in figure[1] else ""
    digits = format(rounded, f"0{width}{grouping}.{decimals}f")
    text = re.sub("\0", lambda _: next(pieces), f"{bare[: figure.start(1)]}{digits}{figure[3]}")
    return f"-{text.strip()}" if value < 0 else text.strip()
