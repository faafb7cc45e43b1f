"""Which of a tool's rows a message picks: by its place in the list, or by its words."""

from collections.abc import Sequence, Set
from dataclasses import replace
from datetime import datetime
from typing import Any

from skill_md.contract.cues import cues_of, own_words
from skill_md.contract.model import Contract, Parameter
from skill_md.dialogue.reading import Extraction, Reading
from skill_md.locales import DEFAULT_LANGUAGE, lookup, phrases
from skill_md.state import Menu, Task
from skill_md.understanding.commands import after_objection
from skill_md.values.finding import Utterance
from skill_md.values.naming import (
    named_among,
    named_in_sentence,
    named_words,
    place_in,
    several_named,
    without_replacements,
)
from skill_md.values.overlaps import longest
from skill_md.values.patterns import shape_of
from skill_md.values.text import fold, tokens
from skill_md.values.types import Conventions, Problem

# Words that fit more rows than this narrow nothing down.
MAX_NARROWED = 9
# Labels are only compared with each other, so any day will do for today.
_ANY_DAY = Conventions(datetime(2000, 1, 1))


def answered(task: Task, contract: Contract, folded: str) -> Extraction | None:
    """Read the answer to a question that offered rows. Words that fit several rows narrow the choice down."""
    name = task.asking or ""
    menu = task.menus[name]
    parameter = contract.by_name[name]
    labelled = [value for value, label in zip(menu.values, menu.labels, strict=True) if _is_label(folded, label)]
    if len(labelled) == 1:
        return Extraction({name: parameter.of_rows(labelled)})
    if labelled:
        return Extraction(candidates={name: tuple(labelled)})
    if not menu.is_numbered and folded.strip(" .!。").isdecimal():  # it is a value, and no place
        return None
    if rows := _by_place(folded, task, parameter, menu):
        return Extraction({name: parameter.of_rows(rows)})
    return _several(folded, contract, parameter, menu) if parameter.type.many else _one(folded, contract, task, menu)


def as_reading(picked: Extraction, task: Task) -> Reading:
    """A pick as a reading. If "not the mug" leaves one row, that is taken, though not as the user's own words."""
    name = task.asking or ""
    left, menu = picked.candidates.get(name, ()), task.menus.get(name)
    saw_all = menu and (name in task.candidates or len(task.options) == len(menu.values))
    if len(left) == 1 and saw_all:
        return Reading(found=Extraction({name: left[0]}), sources={name: "tool"})
    return Reading(found=picked)


def _by_place(folded: str, task: Task, parameter: Parameter, menu: Menu) -> list[Any]:
    """The one row that "2", "the last one", "the cheapest" or "the $86 one" picks, or none."""
    every = task.options if parameter.name in task.candidates else menu.values
    # A number counts through all the rows, also those that are not listed now.
    counted = every if any(map(str.isdecimal, folded)) else task.options
    if (index := place_in(folded, len(counted))) is not None:
        return [counted[index]]
    if phrases("speech", "denial").search(folded):
        return []
    if not parameter.type.many and (index := place_in(folded, len(counted), within_sentence=True)) is not None:
        return [counted[index]]
    labels = [menu.label(option) for option in every]
    index = _extreme(folded, labels)
    index = _with_figure(folded, labels) if index is None else index
    return [] if index is None else [every[index]]


def _several(folded: str, contract: Contract, parameter: Parameter, menu: Menu) -> Extraction | None:
    """The rows that an answer picks, for a parameter that takes several."""
    by_value, parts = {str(each): each for each in menu.values}, phrases("acts", "rows.between").split(folded)
    if not menu.is_numbered and all(part in by_value for part in parts):  # then "3, 1" are values, and no places
        return Extraction({parameter.name: parameter.of_rows([by_value[part] for part in dict.fromkeys(parts)])})
    rows = _rows_in_answer(folded, contract, parameter, menu)
    return Extraction({parameter.name: parameter.of_rows([menu.values[row] for row in rows])}) if rows else None


def is_unclear(task: Task, contract: Contract, folded: str) -> bool:
    """Whether the answer to a question for several rows picks some, and it is not clear which."""
    parameter, menu = contract.by_name.get(task.asking or ""), task.menus.get(task.asking or "")
    if not (parameter and parameter.type.many and menu and menu.is_numbered and task.options):
        return False
    return _rows_in_answer(folded, contract, parameter, menu) is None


def _rows_in_answer(folded: str, contract: Contract, parameter: Parameter, menu: Menu) -> list[int] | None:
    """The places of the rows that an answer names, or None if it is unclear which."""
    labels, skill_words = _labels(parameter, menu), own_words(contract)
    folded = without_replacements(folded, labels, skill_words) if parameter.fields else folded
    return several_named(folded, labels, skill_words, is_answer=True)


def _labels(parameter: Parameter, menu: Menu) -> Sequence[str]:
    """The rows' labels, each with its id if that has a form in which users type it."""
    pairs = zip(menu.labels, menu.values, strict=True)
    return [f"{label} {value}" for label, value in pairs] if shape_of(parameter.row.type) else menu.labels


def _one(folded: str, contract: Contract, task: Task, menu: Menu) -> Extraction | None:
    """The row that an answer names by its words, or those that it narrows the choice down to."""
    name = task.asking or ""
    if phrases("speech", "each_of").search(folded):
        return Extraction(problems={name: Problem(reason="one_row")})
    rest, denials = phrases("speech", "denial").subn(" ", after_objection(folded))
    rows = [menu.values[index] for index in _named(tokens(rest), menu.labels, cues_of(contract)[name].tokens)]
    if not rows and (meant := named_in_sentence(folded, menu.labels, cues_of(contract)[name].tokens)):
        rows, denials = [menu.values[index] for index in meant], 0
    if denials:  # "not the lamp" leaves the others, and is no pick of one
        others = tuple(option for option in task.options if option not in rows)
        return Extraction(candidates={name: others}) if rows and others and denials == 1 else None
    rows = [each for each in rows if each in task.candidates.get(name, ())] or rows  # "red", and then "large"
    if len(rows) == 1:
        return Extraction({name: rows[0]})
    return Extraction(candidates={name: tuple(rows)}) if 1 < len(rows) <= MAX_NARROWED else None


def add_correction(found: Extraction, task: Task, contract: Contract, folded: str) -> None:
    """Add to `found` a row that is named after its question has passed: "no, the kettle", 换成第三个."""
    if found.answer or found.denied.keys() - contract.records.keys():
        return
    words = found.unexplained
    lists = {name for name in task.menus if contract.by_name[name].type.many}
    if found.values.keys() <= lists:
        for name in (lists & task.values.keys()) - contract.records.keys():
            _edit_rows(found, contract.by_name[name], task, own_words(contract), folded)
    _change_row(found, task, contract, folded, words, lists)


def _change_row(
    found: Extraction, task: Task, contract: Contract, folded: str, left: list[str], lists: Set[str]
) -> None:
    """Set or deny the row of a parameter that takes one.

    `left` are the words that no pattern explained, and `lists` the parameters that take several rows.
    """
    rest, denials = phrases("speech", "denial").subn(" ", after_objection(folded))
    rest_words = set(tokens(rest))
    words = [word for word in left if word in rest_words]
    has_other = bool(replace(found, values={name: each for name, each in found.values.items() if name not in lists}))
    for name, menu in (each for each in task.menus.items() if each[0] not in lists):
        parameter_words = cues_of(contract)[name].tokens
        for other in found.guessed.keys() & found.values.keys():
            if _named(tokens(fold(str(found.values[other]))), menu.labels, parameter_words):
                del found.values[other], found.guessed[other]  # the reader took a row's words for another value
        if rows := [] if has_other and found else named_in_sentence(folded, menu.labels, parameter_words):
            denials = 0
        rows = rows or _named(words, menu.labels, parameter_words)
        if not (rows or found or task.asking) and len(task.menus) == 1:
            index = place_in(rest, len(menu.values), within_sentence=True)
            index = _with_figure(rest, menu.labels) if index is None else index
            rows = [] if index is None else [index]
        if len(rows) != 1 or name in found.values:
            continue
        value = menu.values[rows[0]]
        if denials and value == task.values.get(name):
            found.denied[name], found.unexplained = [value], []
        elif not denials:
            found.values[name], found.unexplained = value, []
        if denials or value != task.values.get(name):  # to name the row that is held leaves room for a change
            return


def _edit_rows(found: Extraction, parameter: Parameter, task: Task, skill_words: Set[str], folded: str) -> None:
    """Edit a list of picked rows: "also the mug", "not the lamp", "only the kettle", "the mug instead"."""
    name, edit = parameter.name, after_objection(folded, is_set_off=True)
    menu, added, removed = task.menus[name], list[Any](), list[Any]()
    removes = False
    parts = phrases("acts", "rows.between").split(phrases("acts", "lines.in_place_of").sub(r", \g<0>", edit))
    for part in (each for each in parts if not _says("spares", each)):
        is_out = any(_says(key, part) for key in ("removes", "denies", "in_place_of"))
        removes = is_out or (removes and not (_says("adds", part) or _says("corrects", folded)))
        for key in ("in_place_of", "removes", "denies", "adds", "only"):
            part = phrases("acts", f"lines.{key}").sub(" ", part)
        if (rows := several_named(part, _labels(parameter, menu), skill_words)) is None:
            found.problems[name] = Problem(reason="which_rows")
            return
        (removed if removes else added).extend(menu.values[row] for row in rows)
    replaces = _says("only", edit) or phrases("acts", "instead").search(edit) or edit != folded
    held = [] if added and replaces and not (removed or _says("adds", edit)) else task.values[name]
    kept = [each for each in dict.fromkeys([*held, *added]) if each not in removed]
    if not kept:
        found.values.pop(name, None)
        found.cleared.append(name)
    elif kept != task.values[name]:
        found.values[name], found.unexplained = kept, []


def _says(key: str, folded: str) -> bool:
    return bool(phrases("acts", f"lines.{key}").search(folded))


def _is_label(folded: str, label: str) -> bool:
    """Whether the message is a row's label, or its first parts. These may hold any word, "not" included."""
    parts = fold(label).split(",")
    starts = (" ".join(parts[:count]) for count in range(min(2, len(parts)), len(parts) + 1))
    return not folded.strip().isdecimal() and any(tokens(folded) == tokens(each) for each in starts)


def _extreme(folded: str, labels: Sequence[str]) -> int | None:
    """The row that "the cheapest" or 最大的 means, where the labels differ in one such figure."""
    for key in lookup(DEFAULT_LANGUAGE, "acts", "extremes"):
        if not (match := phrases("acts", f"extremes.{key}").search(folded)):
            continue
        if named_words(tokens(folded[: match.start()] + " " + folded[match.end() :])):
            return None  # "the cheapest black one" says more
        figures = [_figures(label, key) for label in labels]
        columns = [each for each in zip(*figures, strict=False) if len(set(each)) > 1]
        if len(columns) == 1 and len({*map(len, figures)}) == 1:
            best = (min if key.startswith(("least", "earliest")) else max)(columns[0])
            return columns[0].index(best) if columns[0].count(best) == 1 else None
    return None


def _with_figure(folded: str, labels: Sequence[str]) -> int | None:
    """The one row whose label has the price that the message names: "the 86 dollar one", 八十六块那个."""
    folded = phrases("acts", "rows.that_one").sub("", folded)
    numbers = longest(Utterance(folded, _ANY_DAY).of_kind("number"))
    prices = [each for each in numbers if each.money and each.readings]
    if len(prices) != 1 or named_words(tokens(folded[: prices[0].start] + " " + folded[prices[0].end :])):
        return None  # "under $86" says more
    figures = [_figures(label, "money") or _figures(label, "number") for label in labels]
    rows = [index for index, each in enumerate(figures) if prices[0].readings[0] in each]
    return rows[0] if len(rows) == 1 else None


def _figures(label: str, key: str) -> list[Any]:
    """The dates, prices or other numbers in a label, whichever this kind of extreme compares."""
    text = Utterance(label, _ANY_DAY)
    if key in ("earliest", "latest"):
        return [each.readings[0] for kind in ("date", "time") for each in text.of_kind(kind) if each.readings]
    numbers = longest(text.of_kind("number"))
    return [each.readings[0] for each in numbers if each.readings and each.money == key.endswith("money")]


def _named(words: Sequence[str], labels: Sequence[str], parameter_words: Set[str]) -> list[int]:
    """The places of the labels that these words name.

    `parameter_words` are such as "room", which a label may or may not have.
    """
    whole = named_among(words, labels)
    return whole if len(whole) == 1 else named_among([word for word in words if word not in parameter_words], labels)
