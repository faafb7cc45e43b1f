"""The lines of a request. Each is a task of its own, for a skill whose parameters are the record's fields."""

import re
from collections.abc import Mapping
from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.contract.model import Contract, Parameter, Rule
from skill_md.policy import binding
from skill_md.policy.consent import PRESUMED
from skill_md.state import Menu, Task
from skill_md.support.described import plain
from skill_md.values.types import Conventions, Problem


def records_in(parameter: Parameter, value: Any) -> list[dict[str, Any]]:
    """A value's records as a list, whether the parameter takes one or many."""
    if value is None:
        return []
    return value if parameter.type.many else [value]


def synced(task: Task, contract: Contract) -> Task:
    """Give the task a line for each record that it holds. A line that is unchanged keeps its menus and doubts."""
    if not (contract.records or task.lines):
        return task
    lines = {}
    for name in contract.records:
        parameter, spare = contract.by_name[name], [*task.lines.get(name, ())]
        synced_lines = []
        for record in plain(records_in(parameter, task.values.get(name))):
            kept = next((each for each in spare if each.values == record), None)
            spare = [each for each in spare if each is not kept]
            sources = dict.fromkeys(record, task.sources[name])
            line = kept or Task(skill=task.skill, digest="", values=record, sources=sources)
            synced_lines.append(_with_offer(line, parameter, task.menus.get(name)))
        lines[name] = tuple(synced_lines)
    return task.but(lines={name: each for name, each in lines.items() if each})


def _with_offer(line: Task, parameter: Parameter, offer: Menu | None) -> Task:
    """Give a line the menu that the lines were picked from, as that of its first field."""
    return line.but(menus=line.menus | {parameter.fields[0].name: offer}) if offer and not offer.is_stale else line


def in_context(task: Task, contract: Contract, name: str, index: int) -> Task:
    """A line, with the request's other values, which its lookups and conditions may read."""
    line, record = task.lines[name][index], contract.records[name]
    around = {
        each: value for each, value in task.values.items() if each in record.by_name and record.by_name[each].source
    }
    return line.but(values=around | line.values, sources=dict.fromkeys(around, "user") | line.sources)


def focused(task: Task, skill: Skill) -> tuple[Task, Skill]:
    """The line that the open question or lookup is about, and its skill.

    If it is about none, the task and skill given.
    """
    if task.line is None or not task.asking:
        return task, skill
    return in_context(task, skill.contract, task.asking, task.line), skill.records[task.asking]


def with_line(task: Task, contract: Contract, name: str, index: int, line: Task) -> Task:
    """Put a line back in its request, less the defaults and the context that it was decided with."""
    fields = contract.records[name].user_supplied.by_name
    given = [each for each in fields if each in line.values and line.sources[each] != "default"]
    line = line.but(
        values={each: plain(line.values[each]) for each in given}, sources={each: line.sources[each] for each in given}
    )
    task = task.but(lines=task.lines | {name: (*task.lines[name][:index], line, *task.lines[name][index + 1 :])})
    # One value that is not in the user's own words makes the whole list so.
    presumed = (source for source in line.sources.values() if source in PRESUMED)
    return as_lines_say(task.but(sources=task.sources | {name: next(presumed, task.sources[name])}))


def as_lines_say(task: Task) -> Task:
    """Rewrite each record from its line, which holds no defaults."""
    values = dict(task.values)
    for name in task.lines.keys() & values.keys():
        records = [line.values for line in task.lines[name]]
        values[name] = records if isinstance(values[name], list) else records[0]
    return task.but(values=values) if task.lines else task


def to_blame(
    contract: Contract, name: str, rule: Rule, values: Mapping[str, Any], conventions: Conventions
) -> tuple[int, str] | None:
    """The first line that breaks a rule by itself, or else the last, and the last of its fields that the rule reads.

    None where that is no field, or is the row that the line was picked as.
    """
    parameter, named = contract.by_name[name], set(re.findall(r"""(?<=[."'])\w+""", rule.check))
    changeable = parameter.fields[1:] if parameter.lookup else parameter.fields
    fields = [each.name for each in changeable if each.name in named]
    if not (fields and name in values):
        return None
    records = records_in(parameter, values[name])
    alone = ({**values, name: [each] if parameter.type.many else each} for each in records)
    broken = (index for index, each in enumerate(alone) if binding.is_broken(contract, rule, each, conventions))
    return next(broken, len(records) - 1), fields[-1]


def lifted(refused: tuple[str, Problem] | None, task: Task, contract: Contract) -> tuple[str, Problem] | None:
    """Restate a refusal within the line that is asked about as one of the whole parameter, with a path to the field."""
    if not (refused and task.asking) or task.line is None:
        return refused
    place = [task.line] if contract.by_name[task.asking].type.many else []
    return task.asking, refused[1].but(path=(*place, refused[0]))


def path_of(task: Task, contract: Contract) -> str | None:
    """The path of what is asked for, as in `lines[1].amount`."""
    if task.line is None or not task.asking:
        return task.asking
    place = f"[{task.line}]" if contract.by_name[task.asking].type.many else ""
    return f"{task.asking}{place}.{task.lines[task.asking][task.line].asking}"
