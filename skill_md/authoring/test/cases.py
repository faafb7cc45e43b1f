"""Labelled messages, from a CSV file as spreadsheets save it or from JSON lines."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from skill_md.contract.model import skill_id
from skill_md.contract.vocabulary import is_blank, recognise
from skill_md.errors import ProjectError
from skill_md.support.spreadsheet import unmarked

MAX_BYTES = 50_000_000
DELIMITERS = ",;\t"
# A title or a remark may stand above the header.
HEADER_WITHIN = 10


@dataclass(frozen=True)
class LabelledMessage:
    """A message, and the skill that should take it."""

    line: int
    text: str
    skill: str | None
    """None for a message that no skill should take."""
    error: str | None = None
    """Why the row can't be judged."""


def read_messages(path: Path) -> list[str]:
    """The texts of a file whose messages need no label. A .txt file holds one a line."""
    cases = read_cases(path, ("text",))
    if broken := next((case for case in cases if case.error and case.text), None):
        raise ProjectError(f"{path}:{broken.line}: {broken.error}.")
    if not (texts := [case.text for case in cases if case.text]):
        raise ProjectError(f"{path} holds no messages: its text column is empty.")
    return texts


def read_cases(path: Path, needed: Sequence[str] = ("text", "skill")) -> list[LabelledMessage]:
    """The rows of a file that has the `needed` columns. Raises ProjectError if it can't be read at all."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ProjectError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes.")
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise ProjectError(f'{path} is not UTF-8 text. In a spreadsheet, save it as "CSV UTF-8".') from None
    except OSError as error:
        raise ProjectError(f"{path} can't be read: {error.strerror}.") from None
    if text.lstrip().startswith("[") and path.suffix.lower().startswith(".json"):
        raise ProjectError(f"{path} holds a JSON array. Write one object a line.")
    is_json = text.lstrip().startswith("{") or path.suffix.lower().startswith((".json", ".ndjson"))
    if "skill" not in needed and path.suffix.lower() == ".txt":
        cases = [
            LabelledMessage(line, row.strip(), None) for line, row in enumerate(text.split("\n"), 1) if row.strip()
        ]
    else:
        cases = list(_from_json(text, needed) if is_json else _from_csv(text, path, needed))
    if not cases:
        raise ProjectError(f"{path} holds no messages.")
    return cases


def _from_json(text: str, needed: Sequence[str]) -> Iterator[LabelledMessage]:
    for line, row in enumerate(text.split("\n"), 1):
        if not row.strip():
            continue
        try:
            fields = {recognise("case_columns", key): value for key, value in json.loads(row).items()}
            yield _case(line, fields["text"].strip(), (fields["skill"] or "").strip() if "skill" in needed else "")
        except (ValueError, AttributeError, KeyError, RecursionError):
            yield LabelledMessage(line, row, None, f"it is not a JSON object with {' and '.join(needed)}")


def _from_csv(text: str, path: Path, needed: Sequence[str]) -> Iterator[LabelledMessage]:
    lines = text.split("\n")
    headers = (
        (number, delimiter, columns)
        for number, line in enumerate(lines[:HEADER_WITHIN], 1)
        for delimiter in DELIMITERS
        if set(needed) <= set(columns := _columns(line, delimiter))
    )
    start, delimiter, columns = next(headers, (0, "", []))
    if not start or any(columns.count(name) > 1 for name in needed):
        raise ProjectError(f"{path} needs a header row with one column named {' and one named '.join(needed)}.")
    rows = csv.reader(io.StringIO("\n".join(lines[start:])), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for row in rows:
            cells = dict(zip(columns, map(str.strip, row), strict=False))
            if any(map(str.strip, row[len(columns) :])):
                error = f"it has too many cells: put quotes around text with {delimiter!r}"
                yield LabelledMessage(line, cells["text"], None, error)
            elif any(cells.values()) and not cells.keys() >= set(needed):
                yield LabelledMessage(line, cells.get("text", ""), None, "it has too few cells")
            elif any(cells.values()) and _columns(delimiter.join(row), delimiter) != columns:
                yield _case(line, unmarked(cells["text"]), cells.get("skill", ""))
            line = start + rows.line_num + 1
    except csv.Error as error:
        raise ProjectError(f"{path}:{line}: {error}. Is a quote left open?") from None


def _columns(line: str, delimiter: str) -> list[str | None]:
    return [recognise("case_columns", cell) for cell in line.split(delimiter)]


def _case(line: int, text: str, skill: str) -> LabelledMessage:
    return LabelledMessage(
        line, text, None if is_blank(skill) else skill_id(skill), None if text else "its text is empty"
    )
