"""Which of a tool's rows a message picks: by its place in the list, or by its words."""

from collections.abc import Sequence, Set

from skill_md.contract.cues import cues_of
from skill_md.contract.model import Contract
from skill_md.dialogue.reading import Extraction
from skill_md.locales import phrases
from skill_md.state import Task
from skill_md.understanding.commands import after_objection, pick_in
from skill_md.values.naming import named_among
from skill_md.values.text import tokens
from skill_md.values.types import Problem

MAX_NARROWED = 9


def answered(task: Task, contract: Contract, folded: str) -> Extraction | None:
    """The answer to the question that offered the rows. Words that fit several narrow it down."""
    name = task.asking or ""
    menu = task.menus[name]
    is_place = menu.is_numbered or not folded.strip(" .!。").isdecimal()
    if is_place and (index := pick_in(folded, len(task.options))) is not None:
        return Extraction({name: task.options[index]})
    if not is_place:
        return None
    if phrases("speech", "each_of").search(folded):
        return Extraction(problems={name: Problem(reason="one_row")})
    rest, denials = phrases("speech", "denial").subn(" ", after_objection(folded))
    rows = [menu.values[index] for index in _named(tokens(rest), menu.labels, cues_of(contract)[name].tokens)]
    if denials:  # "not the lamp" leaves the others, and is no pick of one
        others = tuple(option for option in task.options if option not in rows)
        return Extraction(candidates={name: others}) if rows and others and denials == 1 else None
    if len(rows) == 1:
        return Extraction({name: rows[0]})
    return Extraction(candidates={name: tuple(rows)}) if 1 < len(rows) <= MAX_NARROWED else None


def add_correction(found: Extraction, task: Task, contract: Contract, folded: str) -> None:
    """A row that is named after the question has passed: "no, the kettle", 换成第三个 or "not the lamp"."""
    if found.answer or found.denied:
        return
    rest, denials = phrases("speech", "denial").subn(" ", after_objection(folded))
    said = set(tokens(rest))
    words = [word for word in found.unexplained if word in said]
    for name, menu in task.menus.items():
        rows = _named(words, menu.labels, cues_of(contract)[name].tokens)
        if not (rows or found or task.asking) and len(task.menus) == 1:
            index = pick_in(rest, len(menu.values), within_sentence=True)
            rows = [] if index is None else [index]
        if len(rows) != 1 or name in found.values:
            continue
        value = menu.values[rows[0]]
        if denials and value == task.values.get(name):
            found.denied[name], found.unexplained = [value], []
        elif not denials:
            found.values[name], found.unexplained = value, []
        return


def _named(words: Sequence[str], labels: Sequence[str], own: Set[str]) -> list[int]:
    """`own` are the parameter's words, such as "room", which a label may or may not have."""
    whole = named_among(words, labels)
    return whole if len(whole) == 1 else named_among([word for word in words if word not in own], labels)
