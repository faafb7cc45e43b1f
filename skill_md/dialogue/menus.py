"""Choices that a tool supplies: when to look them up, and what they make of a task's values."""

from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.contract.cues import own_words
from skill_md.contract.model import Parameter
from skill_md.dialogue import filling, lines
from skill_md.locales import phrases
from skill_md.policy.binding import alternatives
from skill_md.state import Menu, Task
from skill_md.support.described import plain
from skill_md.values.naming import named_among, named_in_sentence, parted_at_row, several_named, without_replacements
from skill_md.values.text import fold, tokens


def current(task: Task, complete: Task, skill: Skill) -> dict[str, Menu]:
    """The menus that were looked up with the values as they are now."""
    parameters = skill.contract.by_name
    return {
        name: menu
        for name, menu in task.menus.items()
        if not menu.is_stale and menu.given == skill.lookup_values(parameters[name], complete.values)
    }


def due(complete: Task, skill: Skill) -> str | None:
    """A parameter whose choices are needed, and can be looked up now."""
    contract = skill.contract
    offered = [parameter for parameter in contract.parameters if parameter.lookup]
    unsettled = set(filling.open_questions(complete, skill)) if offered else set()
    for parameter in offered:
        name = parameter.name
        if (
            (name in complete.values or name in unsettled or _stands_in(complete, skill, name))
            and name not in current(complete, complete, skill)
            and unsettled.isdisjoint(skill.lookup_inputs(parameter))
            and skill.lookup_values(parameter, complete.values) is not None
        ):
            return name
    return None


def unread(complete: Task, skill: Skill) -> set[str]:
    """The values whose rows are yet to be looked up, and so can't be read by a rule."""
    held = (each for each in skill.contract.parameters if each.lookup and each.name in complete.values)
    possible = {each.name for each in held if skill.lookup_values(each, complete.values) is not None}
    return possible - current(complete, complete, skill).keys()


def finders(complete: Task, skill: Skill, name: str) -> list[str]:
    """The parameters that a user who does not know this value could give, to pick it from a list."""
    return [
        each for each in skill.finders(skill.contract.by_name[name], complete.values) if each not in complete.skipped
    ]


def with_menu(complete: Task, skill: Skill, name: str, menu: Menu, said: list[str]) -> Task:
    """Give a task the rows of a lookup, and pick one where the user's words or a lone row settle it.

    `said` are the user's messages that may name a row, the latest first. The task comes back without its defaults.
    """
    task = filling.without_defaults(complete)
    parameter, old = skill.contract.by_name[name], task.menus.get(name)
    default = parameter.rows_in(complete.values[name]) if name in complete.values else None
    held = parameter.rows_in(task.values[name]) if name in task.values else []
    is_repeat = old and old.given == menu.given  # then a pick that has gone is refused, never swapped for another
    is_gone = old and any(each in old.values and each not in menu.values for each in held)
    # An edited line has lost its menus, and its values are held to the new ones.
    is_found = task.sources.get(name) == "tool" and (old or not (parameter.type.many or skill.contract.is_record))
    if not is_repeat and (is_gone or is_found):
        task = filling.without(task, [name])  # it was picked for values that have changed since
    fitting = [each for each in task.candidates.get(name, ()) if each in menu.values]
    task = task.but(
        menus=task.menus | {name: menu},
        candidates={each: values for each, values in task.candidates.items() if each != name},
        skipped=tuple(each for each in task.skipped if each != name),
    )
    # The request may name a row of the first menu only.
    texts = said[:1] if old else said
    named = next(filter(None, (_named(text, skill, parameter, menu) for text in texts)), [])
    if name in task.values or (default and all(each in menu.values for each in default) and not named):
        return task
    if named or len(fitting) == 1:
        return _filled(task, name, parameter.of_rows(named or fitting))
    if len(menu.values) == 1 and name not in task.doubted:
        return _filled(task, name, parameter.of_rows([*menu.values]))
    is_asked_anyway = parameter.required and not parameter.default and not alternatives(skill.contract, name)
    return task if is_asked_anyway else filling.doubting(task, [name])


def _named(text: str, skill: Skill, parameter: Parameter, menu: Menu) -> list[Any]:
    """The values of the rows that a text clearly names."""
    skill_words, folded = own_words(skill.contract), fold(text)
    if parameter.type.many:
        folded = without_replacements(folded, menu.labels, skill_words) if parameter.fields else folded
        return [menu.values[index] for index in several_named(folded, menu.labels, skill_words) or ()]
    rows = [] if phrases("speech", "denial").search(folded) else named_in_sentence(folded, menu.labels, skill_words)
    return [menu.values[rows[0]]] if len(rows) == 1 else []


def said_of_line(text: str, task: Task, skill: Skill) -> str:
    """The words after a line's own row: the "for the black one" of "the lamp for the black one, and the kettle"."""
    assert task.asking and task.line is not None
    parameter, line = skill.contract.by_name[task.asking], task.lines[task.asking][task.line]
    offer, lead = line.menus.get(parameter.row.name), line.values.get(parameter.row.name)
    if not (offer and parameter.lookup):
        return text if len(task.lines[task.asking]) == 1 else ""
    for part in phrases("acts", "rows.between").split(fold(text)):
        parted = parted_at_row(part, offer.labels, own_words(skill.contract))
        if parted and offer.values[parted.row] == lead:
            return parted.after
    return ""


def by_label(task: Task, skill: Skill, menus: dict[str, Menu]) -> Task:
    """Replace a label, as in "room: calder", by the value of its row. A caller's own value has to be exact."""
    for name, menu in menus.items():
        parameter = skill.contract.by_name[name]
        if name not in task.values or task.sources[name] == "user":
            continue
        held = parameter.rows_in(task.values[name])
        meant = [_labelled(each, menu) for each in held]
        if meant != held and parameter.fields:
            rows, lead = iter(meant), parameter.row.name
            records = [each | {lead: next(rows)} if lead in each else each for each in task.values[name]]
            task = _filled(task, name, records)
        elif meant != held:
            task = _filled(task, name, parameter.of_rows(meant))
    return lines.synced(task, skill.contract)


def _labelled(value: Any, menu: Menu) -> Any:
    """The value of the one row that this names by its label, or else the value as it is."""
    folded = fold(str(value))
    is_settled = value in menu.values or phrases("speech", "denial").search(folded)
    named = [] if is_settled else named_among(tokens(folded), menu.labels)
    return menu.values[named[0]] if len(named) == 1 else value


def unoffered(complete: Task, skill: Skill, menus: dict[str, Menu]) -> str | None:
    """The first parameter that holds a value which its menu does not offer."""
    held = {
        name: skill.contract.by_name[name].rows_in(complete.values[name]) for name in menus if name in complete.values
    }
    return next((name for name, rows in held.items() if any(each not in menus[name].values for each in rows)), None)


def _filled(task: Task, name: str, value: object) -> Task:
    """Set a value that a lookup settled. Unlike an answer, it leaves the values that found it in place."""
    task = filling.without(task, [name])
    return task.but(values=task.values | {name: plain(value)}, sources=task.sources | {name: "tool"})


def _stands_in(task: Task, skill: Skill, name: str) -> bool:
    """Whether to look a value up although an alternative would do, as an order number is by its phone."""
    contract = skill.contract
    inclusive = set(alternatives(contract, name)) - set(alternatives(contract, name, exclusive=True))
    declined = name in task.skipped and name in task.menus  # a skip before any list only says "I don't know it"
    return bool(inclusive) and not declined and name not in filling.deferred(task, contract)
