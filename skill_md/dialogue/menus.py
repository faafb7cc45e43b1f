"""Choices that a tool supplies: when to look them up, and what they make of a task's values."""

from collections.abc import Sequence

from skill_md.catalog.skills import Skill
from skill_md.dialogue import filling
from skill_md.locales import phrases
from skill_md.policy.binding import alternatives
from skill_md.state import Menu, Task
from skill_md.values.naming import named_among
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


def finders(complete: Task, skill: Skill, name: str) -> list[str]:
    """What a user who does not know this value could give, to pick it from a list."""
    return [
        each for each in skill.finders(skill.contract.by_name[name], complete.values) if each not in complete.skipped
    ]


def with_menu(task: Task, skill: Skill, name: str, menu: Menu, words: Sequence[str]) -> Task:
    """`words` are those of the message that nothing else accounts for, which may name a row."""
    held, old = task.values.get(name), task.menus.get(name)
    is_repeat = old and old.given == menu.given  # then a pick that has gone is refused, never swapped for another
    if not is_repeat and (task.sources.get(name) == "tool" or (old and held in old.values and held not in menu.values)):
        task = filling.without(task, [name])  # it was picked for values that have changed since
    fitting = [each for each in task.candidates.get(name, ()) if each in menu.values]
    task = task.but(
        menus=task.menus | {name: menu},
        candidates={each: values for each, values in task.candidates.items() if each != name},
        skipped=tuple(each for each in task.skipped if each != name),
    )
    named = [menu.values[index] for index in named_among(words, menu.labels)]
    if name in task.values or (skill.contract.by_name[name].default in menu.values and not named):
        return task
    if len(named) == 1 or len(fitting) == 1:
        return _filled(task, name, named[0] if len(named) == 1 else fitting[0])
    if len(menu.values) == 1 and name not in task.doubted:
        return _filled(task, name, menu.values[0])
    parameter = skill.contract.by_name[name]
    is_asked_anyway = parameter.required and not parameter.default and not alternatives(skill.contract, name)
    return task if is_asked_anyway else filling.doubting(task, [name])


def by_label(task: Task, menus: dict[str, Menu]) -> Task:
    """With the row that "room: calder" names. A caller's own value has to be exact."""
    for name, menu in menus.items():
        if name in task.values and task.values[name] not in menu.values and task.sources[name] != "user":
            said = fold(str(task.values[name]))
            named = [] if phrases("speech", "denial").search(said) else named_among(tokens(said), menu.labels)
            task = _filled(task, name, menu.values[named[0]]) if len(named) == 1 else task
    return task


def unoffered(complete: Task, menus: dict[str, Menu]) -> str | None:
    held = (name for name in menus if name in complete.values)
    return next((name for name in held if complete.values[name] not in menus[name].values), None)


def _filled(task: Task, name: str, value: object) -> Task:
    """Unlike an answer, it leaves the values that found it in place."""
    task = filling.without(task, [name])
    return task.but(values=task.values | {name: value}, sources=task.sources | {name: "tool"})


def _stands_in(task: Task, skill: Skill, name: str) -> bool:
    """As an order number does, when the phone that finds it would have been enough."""
    contract = skill.contract
    inclusive = set(alternatives(contract, name)) - set(alternatives(contract, name, exclusive=True))
    declined = name in task.skipped and name in task.menus  # a skip before any list only says "I don't know it"
    return bool(inclusive) and not declined and name not in filling.deferred(task, contract)
