"""How a task's values change, and what the parameter table still wants."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.contract.model import Contract
from skill_md.dialogue import lines
from skill_md.dialogue.reading import Extraction, Reading
from skill_md.policy import binding
from skill_md.policy.binding import alternatives
from skill_md.policy.consent import PRESUMED
from skill_md.state import Source, State, Task
from skill_md.support.described import plain
from skill_md.values.types import BadValue, Conventions, Problem
from skill_md.values.validation import validate

# An optional value that the message gives with this chance, in words that were not read, is asked for.
PROBABLE = 0.4


def without(task: Task, names: Iterable[str]) -> Task:
    """Forget these parameters' values, and every doubt about them."""
    gone = set(names)
    return task.but(
        values={name: value for name, value in task.values.items() if name not in gone},
        sources={name: source for name, source in task.sources.items() if name not in gone},
        candidates={name: each for name, each in task.candidates.items() if name not in gone},
        halves={name: each for name, each in task.halves.items() if name not in gone},
        doubted=tuple(name for name in task.doubted if name not in gone),
    )


def doubting(task: Task, names: Iterable[str]) -> Task:
    """Put these parameters first among those to ask for."""
    return task.but(doubted=tuple(dict.fromkeys([*names, *task.doubted])))


def with_value(task: Task, contract: Contract, name: str, value: Any, source: Source) -> Task:
    """Set a value. That settles the doubts about its alternatives, and drops any that it excludes."""
    unfilled = [other for other in alternatives(contract, name) if other not in task.values]
    task = without(task, [name, *unfilled, *alternatives(contract, name, exclusive=True)])
    return task.but(values=task.values | {name: value}, sources=task.sources | {name: source})


def without_defaults(task: Task) -> Task:
    """The task as it is stored: with plain values, and none that is a default."""
    task = without(task, [name for name, source in task.sources.items() if source == "default"])
    return lines.as_lines_say(task.but(values=plain(task.values)))


def identified(task: Task, contract: Contract, user: Mapping[str, Any], state: State, conventions: Conventions) -> Task:
    """Fill in the values that come from who is calling, as of this message."""
    if contract.user_supplied is contract:
        return task
    task = without(task, contract.by_name.keys() - contract.user_supplied.by_name.keys())
    values = binding.from_caller(contract, user, state.provided, conventions)
    return task.but(values=task.values | values, sources=task.sources | dict.fromkeys(values, "user"))


def merged(
    task: Task, contract: Contract, reading: Reading, conventions: Conventions
) -> tuple[Task, dict[str, Problem]]:
    """The task with a message's values, and why any were refused. A bad value replaces nothing."""
    found, problems = reading.found, dict(reading.found.problems)
    values, named = dict(found.values), found.named
    if named in task.undecided:
        values[named], named = task.undecided[named], None
    task, instead = _without_denied(task, contract, found, conventions)
    values = instead | values
    if values:  # the user has moved on, so a good value that was in doubt stands
        settled = {*task.values, task.demanded}  # a rule that still wants its value says so again
        task = task.but(doubted=tuple(name for name in task.doubted if name not in settled), demanded=None)
    candidates = {name: each for name, each in found.candidates.items() if name not in contract.secrets}
    problems |= {name: Problem(reason="ambiguous") for name in found.candidates.keys() & contract.secrets}
    for name, half in found.halves.items():
        moments = _moments(half, task.halves.get(name) or str(task.values.get(name, "")).split("T"))
        if len(moments) == 1:
            values[name] = validate(contract.by_name[name].type, moments[0], conventions)
        elif moments:
            candidates[name] = moments
        else:
            task = doubting(task.but(halves=task.halves | {name: half}), [name])
    for name, value in values.items():
        if binding.has_rival(contract, name, values):
            problems[name] = Problem(reason="only_one")
        else:
            task = with_value(task, contract, name, value, _source(task, contract, reading, name))
    task = task.but(candidates=task.candidates | candidates, undecided={} if values else found.undecided)
    problems = {name: problems[name] for name in contract.by_name if name in problems}
    task = without(task, found.cleared).but(skipped=tuple(dict.fromkeys([*task.skipped, *found.cleared])))
    probable = _probably_said(task, contract, found)
    task, of_lines = _with_doubted_lines(lines.synced(task, contract), found, problems)
    refused = [name for name in problems if name not in of_lines]
    return doubting(task, [*refused, *filter(None, [named]), *probable]), problems


def _probably_said(task: Task, contract: Contract, found: Extraction) -> list[str]:
    """The optional parameters that the message seems to give. They are asked for, rather than guessed or dropped."""
    probable = (name for name, chance in found.unsure.items() if chance >= PROBABLE and name not in task.skipped)
    return [name for name in probable if name not in task.values and not contract.by_name[name].required]


def _source(task: Task, contract: Contract, reading: Reading, name: str) -> Source:
    """Where a new value came from. An edit of some rows or lines does not make the others the user's own words."""
    parameter, before = contract.by_name[name], task.sources.get(name)
    is_edit = parameter.fields or (parameter.lookup and parameter.type.many and name != task.asking)
    if is_edit and before and before in PRESUMED:
        return before
    if name in reading.sources:
        return reading.sources[name]
    if name in reading.found.guessed:
        return "reader"
    return "answer" if name == task.asking else "pattern"


def _with_doubted_lines(task: Task, found: Extraction, problems: Mapping[str, Problem]) -> tuple[Task, set[str]]:
    """Doubt the bad fields within lines, rather than the whole list. Also returns the parameters so dealt with."""
    own = dict(task.lines)
    settled = {name for name, each in problems.items() if name in own and each.reason in ("which_line", "too_many")}
    for name, index, field in reversed(found.doubted_fields):
        if index < len(own.get(name, ())):
            own[name] = (*own[name][:index], doubting(own[name][index], [field]), *own[name][index + 1 :])
            settled.add(name)
            task = task if task.undecided else task.but(asking=name, line=index)
    return task.but(lines=own), settled


def _without_denied(
    task: Task, contract: Contract, found: Extraction, conventions: Conventions
) -> tuple[Task, dict[str, Any]]:
    """The task less the values that the message says no to, and what takes their place."""
    if not found.denied:
        return task, {}
    instead: dict[str, Any] = {}
    for name, current in with_defaults(task, contract, conventions).values.items():
        denied = found.denied.get(name, [])
        if isinstance(current, list) and (kept := [item for item in current if [item] not in denied]) != current:
            task = without(task, [name])
            if kept:
                instead[name] = kept
            elif contract.by_name[name].default:
                task = doubting(task, [name])
        elif current in denied:
            task = doubting(without(task, [name]), [name])
            if name in found.undecided:  # "not the 12th, the 11th"
                instead[name] = found.undecided[name]
    return task, instead


def _moments(half: Sequence[str], earlier: Sequence[str]) -> tuple[str, ...]:
    """Join a day to the time that was said earlier, or a time to the day, in each way that they can be read."""
    if ":" in half[0]:
        return tuple(f"{day}T{time}" for day in earlier if day and ":" not in day for time in half)
    return tuple(f"{day}T{time}" for day in half for time in earlier if ":" in time)


def _recalled(task: Task, contract: Contract, recent: Mapping[str, Any], conventions: Conventions) -> Task:
    """Fill what is required and missing from earlier in the conversation."""
    for parameter in contract.user_supplied.parameters:
        name = parameter.name
        lacking = missing(with_defaults(task, contract, conventions), contract)
        if name in recent and name in lacking and name not in (*task.doubted, *task.candidates, *contract.secrets):
            with suppress(BadValue):
                task = with_value(task, contract, name, validate(parameter.type, recent[name], conventions), "history")
    return task


def with_earlier(task: Task, contract: Contract, reading: Reading, state: State, conventions: Conventions) -> Task:
    """Fill in what the message points back at, and what it takes over from the request before."""
    if reading.points_back:
        task = _recalled(task, contract, state.recalled(reading.row), conventions)
    for name, value in reading.carried.items():
        spoken_for = {*task.values, *task.doubted, *task.candidates, *task.skipped, *task.halves}
        if name in contract.by_name and spoken_for.isdisjoint([name, *alternatives(contract, name)]):
            with suppress(BadValue):
                valid = validate(contract.by_name[name].type, value, conventions)
                task = with_value(task, contract, name, valid, "history")
    return task


def rechecked(task: Task, skill: Skill, conventions: Conventions) -> Task:
    """Fit a task to its edited contract. It keeps the values that are still valid, and any confirmation is void."""
    if task.digest == skill.digest:
        return task
    contract = skill.contract.user_supplied
    asking = task.asking if task.asking in contract.by_name else None
    fresh = Task(skill=task.skill, digest=skill.digest, origin=task.origin, asking=asking)
    fresh = fresh.but(awaits=task.awaits)
    if task.pause and task.pause.wrote:
        return fresh.but(pause=task.pause, is_orphan=True)
    for name in task.values.keys() & contract.by_name.keys():
        try:
            value = validate(contract.by_name[name].type, task.values[name], conventions)
            fresh = with_value(fresh, contract, name, value, task.sources[name])
        except BadValue:
            fresh = doubting(fresh, [name])
    return lines.synced(fresh, contract)


def with_defaults(task: Task, contract: Contract, conventions: Conventions) -> Task:
    """Complete a task: fill in its defaults, and give each picked value its row and its label."""
    values = _described(task, contract) if task.menus or task.lines else task.values
    values = binding.with_defaults(contract, values, conventions, (*task.doubted, *task.candidates))
    values |= {
        name: menu.describe(values[name])
        for name, menu in task.menus.items()
        if name in values.keys() - task.values.keys()
    }
    return task.but(values=values, sources={name: task.sources.get(name, "default") for name in values})


def _described(task: Task, contract: Contract) -> dict[str, Any]:
    """The task's values, each picked one with its row and its label, also within lines."""
    values = dict(task.values)
    for name, value in task.values.items():
        if name in task.lines and name in contract.records:
            held = lines.records_in(contract.by_name[name], value)
            pairs = zip(held, task.lines[name], strict=False)
            records = [_described(line.but(values=record), contract.records[name]) for record, line in pairs]
            if len(records) == len(held):
                values[name] = records if isinstance(value, list) else records[0]
        elif name in task.menus and name not in contract.records:
            values[name] = task.menus[name].describe(value)
    return values


def deferred(task: Task, contract: Contract) -> set[str]:
    """The parameters that a step will ask for, when the run gets there."""
    reached = {task.pause.asking, *task.pause.values} if task.pause else set()
    return {step.asks for step in contract.steps if step.asks and step.asks not in {*reached, *task.values}}


def missing(task: Task, contract: Contract) -> list[str]:
    """The parameters that are needed now and have no value."""
    return binding.missing(contract, task.values, deferred(task, contract))


def open_questions(task: Task, skill: Skill) -> list[str]:
    """The parameters to ask for, in order, of a task that has its defaults.

    Doubts come first. What depends on other answers is asked after them.
    """
    contract = skill.contract
    lacking = [name for name in missing(task, contract) if not contract.by_name[name].source]

    def rank(name: str) -> tuple[bool, bool]:
        parameter, others = contract.by_name[name], alternatives(contract, name)
        depends = (
            parameter.required_when
            or parameter.is_worked_out
            or any(each in lacking for each in skill.lookup_inputs(parameter))
        )
        return name in task.skipped and bool(others), bool(depends) and not others

    return [*task.doubted, *task.candidates, *sorted(lacking, key=rank)]
