"""Compares two Questions tables. A row is known by its wordings or its answer, so their order shows nothing."""

from collections.abc import Callable, Iterable

from skill_md.authoring.diff.changes import first_line
from skill_md.authoring.diff.expressions import tokens
from skill_md.authoring.reports.model import Reporter
from skill_md.contract.model import Contract

# From the surest sign that two rows are one, to the least.
_SIGNS: tuple[Callable[[Contract], Iterable[str]], ...] = (
    lambda row: row.title.texts,
    lambda row: (each.text for each in row.triggers),
    lambda row: row.reply.texts,
)


def earlier_rows(old: Contract, new: Contract) -> dict[str, Contract]:
    """For the id of each row that was there before, that row as it was."""
    earlier: dict[str, Contract] = {}
    unmatched = {row.id: row for row in old.rows}
    for signs in _SIGNS:
        owners: dict[str, list[str]] = {}
        for row in unmatched.values():
            for sign in signs(row):
                owners.setdefault(sign, []).append(row.id)
        for row in (each for each in new.rows if each.id not in earlier):
            if name := next((each for sign in signs(row) for each in owners.get(sign, ()) if each in unmatched), None):
                earlier[row.id] = unmatched.pop(name)
    return earlier


def question_changes(old: Contract, new: Contract, report: Reporter) -> None:
    earlier = earlier_rows(old, new)
    kept = {row.id for row in earlier.values()}
    for row in (each for each in old.rows if each.id not in kept):
        report("question-removed", first_line(new.questions), question=row.question)
    for row in new.rows:
        if before := earlier.get(row.id):
            _row_changes(before, row, report)
        else:
            report("question-added", row.triggers[0].line, question=row.question)


def _row_changes(old: Contract, new: Contract, report: Reporter) -> None:
    line = new.triggers[0].line
    if old.reply != new.reply:
        was, now = ({tokens(text): text for text in each.reply.texts} for each in (old, new))
        if was.keys() != now.keys():
            old_answers = [text for key, text in was.items() if key not in now]
            new_answers = [text for key, text in now.items() if key not in was]
            report("answer-changed", line, question=new.question, old=old_answers, new=new_answers)
    if old.title != new.title:
        report("question-reworded", line, old=list(old.title.texts), new=list(new.title.texts))
    before, after = ([each.text for each in row.triggers if each.text not in row.title.texts] for row in (old, new))
    if added := [text for text in after if text not in before]:
        report("wordings-added", line, question=new.question, texts=added)
    if removed := [text for text in before if text not in after]:
        report("wordings-removed", line, question=new.question, texts=removed)
