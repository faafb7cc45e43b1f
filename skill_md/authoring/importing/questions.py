"""An FAQ spreadsheet, as one Questions table for each sheet."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from statistics import mode

from skill_md.authoring.importing.escaping import cell, claim_name, inline, slug, template, tidy
from skill_md.authoring.importing.model import Imported, ImportedSkill, LeftOut, Options, Remarks
from skill_md.authoring.importing.specs import SkillSpec, write_skill
from skill_md.authoring.importing.workbooks import Rows, Sheet
from skill_md.authoring.skill_text import markdown_table
from skill_md.contract.questions import MAX_QUESTIONS
from skill_md.contract.vocabulary import is_blank, recognise, term
from skill_md.locales import language_of, meanings, sentence
from skill_md.support.spreadsheet import unmarked
from skill_md.support.templates import MAX_SOURCE

MAX_ROWS = 20_000
HEADER_WITHIN = 30
FRAME_BYTES = 4000  # more than the front matter and the title can take
_COLUMNS = ("question", "also", "answer")


@dataclass
class _FaqEntry:
    """A question of the sheet, with its answer, its row number and its other wordings."""

    text: str
    answer: str
    row: int
    wordings: list[str] = field(default_factory=list)

    def cells(self) -> tuple[str, str, str]:
        others = (each for each in dict.fromkeys(self.wordings) if each != self.text)
        return cell(self.text), "; ".join(map(cell, others)), template(self.answer)


@dataclass(frozen=True)
class _HeaderRow:
    """The row that names a sheet's columns, and the numbers of the columns that are read."""

    row: int
    cells: dict[int, str]
    question: int
    answer: int
    others: tuple[int, ...]
    """The columns of other wordings."""


def from_csv(text: str, stem: str, options: Options, remarks: Remarks) -> Imported:
    """Import a CSV file. Its separator is the one that parts the header into its columns."""
    for separator in ",;\t|":
        try:
            header = _header(dict(islice(_csv_rows(text, separator, remarks, strict=False), HEADER_WITHIN)))
        except csv.Error:
            continue
        if header:
            rows = dict(islice(_csv_rows(text, separator, remarks, strict=True), MAX_ROWS + 1))
            return from_sheets([Sheet("", _without_cut_rows(rows, header, remarks))], stem, options, remarks)
    raise remarks.refusal("no_header")


def _csv_rows(text: str, separator: str, remarks: Remarks, *, strict: bool) -> Iterator[tuple[int, dict[int, str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)
    number = 0
    try:
        for number, row in enumerate(reader, 1):
            if cells := {column: unmarked(each) for column, each in enumerate(row, 1) if each.strip()}:
                yield number, cells
    except csv.Error as error:
        if not strict:
            raise
        raise remarks.refusal("csv", row=number + 1, problem=error) from None


def _without_cut_rows(rows: Rows, header: _HeaderRow, remarks: Remarks) -> Rows:
    """The rows, without those in which a separator with no quotes around it may have cut the answer short."""
    last = max(header.cells)
    cut = {number for number, cells in rows.items() if number > header.row and max(cells) > last}
    if last in header.others:  # people go on to the right with more wordings
        return rows
    for number in sorted(cut):
        remarks.add("sheet.cut", row=number)
    return {number: cells for number, cells in rows.items() if number not in cut}


def from_sheets(sheets: list[Sheet], stem: str, options: Options, remarks: Remarks) -> Imported:
    """Import each sheet that has a header as one skill, or as several if one would be too large."""
    if sum(len(sheet.rows) for sheet in sheets) > MAX_ROWS:
        raise remarks.refusal("rows", count=f"{MAX_ROWS:,}")
    read: dict[str, list[_FaqEntry]] = {}
    for name, rows in sheets:
        if header := _header(rows):
            read[name] = _questions(rows, header, remarks.at(name))
        elif rows:
            remarks.at(name).add("sheet.no_header")
    if not read:
        raise remarks.refusal("no_header")
    filled = {name: questions for name, questions in read.items() if questions}
    files = []
    taken: set[str] = set()
    for name, questions in filled.items():
        title = inline(" ".join([options.name or stem, name if len(filled) > 1 else ""]))
        language = mode(language_of(f"{each.text} {each.answer}") or options.language for each in questions[:100])
        for part in _split_into_files(questions, options.skill_bytes - FRAME_BYTES):
            try:
                files.append(_file(claim_name(slug(title) or "faq", taken), title, part, language, remarks))
            except LeftOut as why:
                remarks.at(name).leave_out(why)
    return Imported(tuple(files))


def _file(skill: str, title: str, rows: list[tuple[str, str, str]], language: str, remarks: Remarks) -> ImportedSkill:
    questions = markdown_table(language, "question_columns", _COLUMNS, rows, keep_empty=True)
    description = sentence(language, "importing", "written.questions", title=title)
    return write_skill(SkillSpec(skill, language, title, description, questions=questions), remarks.at(skill))


def _split_into_files(questions: list[_FaqEntry], room: int) -> Iterator[list[tuple[str, str, str]]]:
    """The rows of each file, so that none is too large to load."""
    part, size = list[tuple[str, str, str]](), 0
    for row in (each.cells() for each in questions):
        needed = len(f"| {' | '.join(row)} |\n".encode())
        if part and (size + needed > room or len(part) == MAX_QUESTIONS):
            yield part
            part, size = [], 0
        part.append(row)
        size += needed
    yield part


def _role(heading: str) -> str | None:
    """Whether a heading is that of a question, an answer or other wordings, if of any.

    Digits and later lines are passed over, as people number columns that repeat, and mark those to fill in.
    """
    word = term(re.sub(r"\d+", "", tidy(heading).split("\n")[0]))
    return _headings().get(word) or recognise("question_columns", word)


@cache
def _headings() -> dict[str, str]:
    return {term(each): role for each, role in meanings("importing", "read.columns").items()}


def _header(rows: Rows) -> _HeaderRow | None:
    for number, cells in islice(rows.items(), HEADER_WITHIN):
        roles = {column: _role(text) for column, text in cells.items()}
        questions, answers = ([at for at in roles if roles[at] == role] for role in ("question", "answer"))
        if not (questions and answers):
            continue
        # A heading that was merged across columns is left in only the first of them in a CSV file.
        others, role = [], None
        for column in range(1, max(map(max, rows.values())) + 1):
            role = roles.get(column, role if role == "also" else None)
            if role == "also" or column in questions[1:]:
                others.append(column)
        return _HeaderRow(number, cells, questions[0], answers[0], tuple(others))
    return None


def _questions(rows: Rows, header: _HeaderRow, remarks: Remarks) -> list[_FaqEntry]:
    body = {number: cells for number, cells in rows.items() if number > header.row}
    _remark_on_other_columns(body, header, remarks)
    questions: dict[str, _FaqEntry] = {}
    last = None
    for number, cells in body.items():
        text, answer = inline(cells.get(header.question, "")), tidy(cells.get(header.answer, ""))
        parts = (part for at, each in cells.items() if at in header.others for part in re.split("[;；\n]", tidy(each)))
        wordings = [each.strip() for each in parts if not is_blank(each)]
        if (_role(text), _role(answer)) == ("question", "answer"):  # the header has two rows, or is repeated
            continue
        if text or answer:
            last = _add_entry(_FaqEntry(text, answer, number), questions, remarks)
        elif wordings and not last:
            remarks.add("sheet.no_question", row=number)
        if last:  # a row with only wordings goes on with the row above
            last.wordings += [each for each in wordings if each != answer]
    return list(questions.values())


def _add_entry(new: _FaqEntry, questions: dict[str, _FaqEntry], remarks: Remarks) -> _FaqEntry | None:
    """Add a row's entry, or remark on why not. Return the entry that the row's other wordings belong to."""
    old = questions.get(new.text.casefold())
    if old and new.answer in ("", old.answer):
        return old
    if old:
        remarks.add("sheet.twice", row=new.row, other=old.row, text=new.text)
    elif is_blank(cell(new.text)):
        remarks.add("sheet.no_question", row=new.row)
    elif not new.answer.strip(" -") or new.answer == new.text:  # a merged subheading fills both
        remarks.add("sheet.no_answer", row=new.row, text=new.text)
    elif len(template(new.answer)) > MAX_SOURCE:
        remarks.add("sheet.too_long", row=new.row, count=f"{MAX_SOURCE:,}")
    else:
        return questions.setdefault(new.text.casefold(), new)
    return None


def _remark_on_other_columns(body: Rows, header: _HeaderRow, remarks: Remarks) -> None:
    read = {header.question, header.answer, *header.others}
    unread = {
        column
        for cells in body.values()
        for column, text in cells.items()
        if column not in read and text != cells.get(header.answer)
    }
    names = [inline(header.cells.get(column, f"#{column}")) for column in sorted(unread)]
    if names := [name for name in names if not recognise("index_column", name)]:
        remarks.add("sheet.columns", names=", ".join(names))
