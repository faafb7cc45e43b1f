"""The Questions section: a table of questions, other ways to ask them, and answers."""

import re
from collections.abc import Sequence

from skill_md.contract.columns import has_column, read_rows
from skill_md.contract.findings import Report
from skill_md.contract.model import QuestionRow, Wording
from skill_md.contract.replies import checked_wording
from skill_md.contract.sections import NOTES, Document, Section
from skill_md.contract.vocabulary import is_blank, plain, recognise, unquoted, wording
from skill_md.values.text import fold, tokens

MAX_QUESTIONS = 5000
COLUMNS = "question_columns"


def question_sections(document: Document) -> list[Section]:
    """The heading was once a note like any other, so only its table makes it a section.

    Other people's skills have an "FAQ" among their instructions, so that word counts only where it is the one note.
    """
    notes = document.of(NOTES)
    meant = ("questions", "faq") if len(notes) == 1 else ("questions",)
    return [
        section
        for section in notes
        if recognise("question_headings", section.heading.text) in meant
        if any(
            has_column(table, COLUMNS, "question") and has_column(table, COLUMNS, "answer") for table in section.tables
        )
    ]


def read_questions(sections: Sequence[Section], known: set[str], report: Report) -> list[QuestionRow]:
    rows: list[QuestionRow] = []
    lines: dict[tuple[str, ...], int] = {}
    for row in (each for section in sections for each in read_rows(section, COLUMNS, "question", report)):
        question = row.wording("question")
        answer = wording(
            (heading, _as_written(cell)) for heading, cell in row.cells.get("answer", ()) if cell.strip(" -")
        )
        if not (question and answer) or len(rows) == MAX_QUESTIONS:
            report.add("question-incomplete", row.line, limit=MAX_QUESTIONS)
            continue
        cells = (plain(cell) for _, cell in row.cells.get("also", ()) if not is_blank(cell))
        also = tuple(filter(None, (unquoted(each) for cell in cells for each in re.split("[;；\n]", cell))))
        for text in (*question.texts, *also):
            if (first := lines.setdefault(tuple(tokens(fold(text))), row.line)) != row.line:
                report.add("question-duplicate", row.line, word=text, other=first)
        answer = checked_wording(answer, row.line, known, not report.failed, report)
        rows.append(QuestionRow(question=_on_one_line(question), also=also, answer=answer, line=row.line))
    return rows


def _as_written(cell: str) -> str:
    """An answer keeps its Markdown, as a Reply does."""
    return re.sub(r"<br ?/?>", "\n", cell).strip()


def _on_one_line(question: Wording) -> Wording:
    return Wording(versions=tuple((language, " ".join(text.split())) for language, text in question.versions))
