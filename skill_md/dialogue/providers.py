"""Values that another skill provides, such as who the customer is: when it must run, and what rests on its result."""

from collections.abc import Iterator, Mapping
from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.contract.model import file_id
from skill_md.policy import binding
from skill_md.state import State, Task
from skill_md.values.types import Conventions


def due(
    task: Task, skills: Mapping[str, Skill], user: Mapping[str, Any], state: State, conventions: Conventions
) -> str | None:
    """The skill that has to run first, for this task or for one of its steps."""
    for contract in (each.contract for each in _with_steps(skills[task.skill], skills)):
        if not any(each.provider for each in contract.parameters):
            continue
        given = binding.from_caller(contract, user, state.provided, conventions)
        held = task.values if contract.id == task.skill else {}
        values = binding.with_defaults(contract, held | given, conventions)
        lacking = (contract.by_name[name] for name in binding.missing(contract, values))
        for parameter in lacking:
            if parameter.provider and binding.is_unidentified(contract, [parameter.name]):
                return parameter.provider[0]
    return None


def with_result(state: State, provider: str, fields: dict[str, Any], skills: Mapping[str, Skill]) -> State:
    """Remember a provider's result.

    A different one means another customer, so all that rested on the last is dropped.
    """
    state = state if state.provided.get(provider) == fields else without_result(state, provider, skills)
    return state.but(provided=state.provided | {provider: fields})


def without_result(state: State, provider: str, skills: Mapping[str, Skill]) -> State:
    """Forget the provider's result, if there is one, and all that rested on it."""
    if provider not in state.provided:
        return state
    gone = {provider, *(name for name in state.provided if rests_on(name, provider, skills))}
    return state.but(
        tasks=tuple(each for each in state.tasks if each.awaits or not rests_on(each.skill, provider, skills)),
        provided={name: each for name, each in state.provided.items() if name not in gone},
        result=None,
        thread=None,
        recent={},
        listed=(),
        history=(),
    )


def rests_on(name: str, provider: str, skills: Mapping[str, Skill]) -> bool:
    """Whether a skill takes a value from this provider, by itself, in a step or through another provider."""
    reached = _with_steps(skills[file_id(name)], skills) if name in skills else ()
    named = {each.provider[0] for skill in reached for each in skill.contract.parameters if each.provider}
    return provider in named or any(rests_on(each, provider, skills) for each in named - {name})


def _with_steps(skill: Skill, skills: Mapping[str, Skill]) -> Iterator[Skill]:
    """The skill, and every skill that its steps run, however deep."""
    waiting, seen = [skill], {skill.id}
    while waiting:
        yield (current := waiting.pop())
        names = {step.skill for step in current.contract.steps if step.skill and step.skill in skills} - seen
        waiting += [skills[name] for name in sorted(names)]
        seen |= names
