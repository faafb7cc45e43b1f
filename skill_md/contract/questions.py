"""The Questions section: a table of questions, other ways to ask them, and answers."""

import re
from collections.abc import Sequence
from dataclasses import replace

from skill_md.contract.columns import NamedRow, has_column, read_rows
from skill_md.contract.findings import MISSPELT, Report, closest
from skill_md.contract.model import QuestionRow, Wording
from skill_md.contract.replies import checked
from skill_md.contract.sections import NOTES, Document, Section
from skill_md.contract.table_rule import Row, Table
from skill_md.contract.vocabulary import is_blank, plain, recognise, term, unquoted, vocabulary, wording
from skill_md.values.text import fold, tokens

MAX_QUESTIONS = 5000
# A spreadsheet may have a title above its header.
HEADER_WITHIN = 3
COLUMNS = "question_columns"
_BREAK = re.compile(r"(?i)<br */?>")
OTHER_WAYS_TO_RUN = ("reply", "prompt", "tools", "steps")


def question_sections(document: Document) -> list[Section]:
    """The notes that are tables of questions. Their heading alone does not make them a section."""
    return [each for each in document.of(NOTES) if _kind(each) and any(map(_is_of_questions, each.tables))]


def runs_another_way(document: Document) -> bool:
    """Whether the file has a Reply, a Prompt, Tools or Steps. If so, its table of questions may be a private note."""
    return any(map(document.of, OTHER_WAYS_TO_RUN))


def is_for_questions(document: Document, is_agent_skill: bool) -> bool:
    """Whether the table is what the file is for. Other people's skills have an FAQ among their instructions."""
    sections = question_sections(document)
    if not sections or runs_another_way(document):
        return False
    if any(has_column(table, COLUMNS, "also") for section in sections for table in section.tables):
        return True
    rest = [each for each in document.of(NOTES) if each not in sections and not recognise("remarks", each.heading.text)]
    opening = len(document.preamble.blocks)
    if not (is_agent_skill or document.of("description")):
        opening -= 1  # the first block is the description
    if all(_kind(each) == "faq" for each in sections):
        return not (rest or opening > 0 or document.of("output"))
    return not (is_agent_skill and (rest or opening > 1 or document.of("output")))


def warn_of_unread_questions(document: Document, is_likely: bool, report: Report) -> None:
    """Warn once of a table of questions in a free-form file.

    Unless the file is likely to be meant for this engine, an FAQ is taken for its own business.
    """
    for section in [document.preamble, *document.sections]:
        for table in section.tables:
            is_meant = is_likely or _kind(section) == "questions" or has_column(table, COLUMNS, "also")
            if is_meant and any(map(_is_header, table.rows[:HEADER_WITHIN])):
                report.add("questions-unread", table.line)
                return


def read_questions(sections: Sequence[Section], known: set[str], report: Report) -> list[QuestionRow]:
    rows: list[QuestionRow] = []
    lines: dict[tuple[str, ...], int] = {}
    tables = (_without_other_tables(section, report) for section in sections)
    for row in (each for section in tables for each in read_rows(section, COLUMNS, "question", report)):
        question, answer = _on_one_line(row.wording("question")), _answer(row, known, report)
        if not (question and answer) or len(rows) == MAX_QUESTIONS:
            report.add("question-incomplete", row.line, limit=MAX_QUESTIONS)
            continue
        cells = (plain(_BREAK.sub(";", cell)) for _, cell in row.cells.get("also", ()) if not is_blank(cell))
        also = tuple(filter(None, (unquoted(each) for cell in cells for each in re.split("[;；\n]", cell))))
        for text in (*question.texts, *also):
            if (first := lines.setdefault(tuple(tokens(fold(text))), row.line)) != row.line:
                report.add("question-duplicate", row.line, word=text, other=first)
        rows.append(QuestionRow(question=question, also=also, answer=answer, line=row.line))
    return rows


def _kind(section: Section) -> str | None:
    return recognise("question_headings", section.heading.text)


def _is_of_questions(table: Table) -> bool:
    return _is_header(table.rows[0])


def _is_header(row: Row) -> bool:
    """Whether a row names a Question and an Answer column. Either may be misspelt, as in any other table."""
    known, header = vocabulary(COLUMNS), row.cells
    meant = {recognise(COLUMNS, cell) or known.get(closest(term(cell), known, MISSPELT) or "") for cell in header}
    return meant >= {"question", "answer"}


def _without_other_tables(section: Section, report: Report) -> Section:
    """The section with only its tables of questions. The rest is reported.

    A table with no header goes on from the one above it, and a header that is repeated is no question.
    """
    kept, is_ours = [], False
    ends = {table.rows[-1].line for table in section.tables}
    for text in (each for each in section.texts if each.line - 1 in ends):  # the rest of an answer, as pasted
        report.add("question-wrapped", text.line)
    for table in section.tables:
        is_ours = _is_of_questions(table) or (is_ours and not table.headed)
        if is_ours:
            header = table.rows[0]
            rows = (row for row in table.rows[1:] if not (table.headed and row.cells == header.cells))
            kept.append(replace(table, rows=[header, *rows]))
        else:
            report.add("text-ignored", table.line, section=section.heading.text)
    return replace(section, blocks=[*kept])


def _answer(row: NamedRow, known: set[str], report: Report) -> Wording:
    """A row's answer, which keeps its Markdown as a Reply does.

    A <br> becomes a break last, so that findings stay on the row's line.
    """
    cells = ((heading, cell) for heading, cell in row.cells.get("answer", ()) if cell.strip(" -—–"))
    texts = ((heading, checked(cell, row.line, known, not report.failed, report)) for heading, cell in cells)
    return wording((heading, _BREAK.sub("\n", text).strip()) for heading, text in texts)


def _on_one_line(question: Wording) -> Wording:
    return Wording(versions=tuple((language, " ".join(text.split())) for language, text in question.versions))
