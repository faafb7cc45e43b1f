"""The values of a skill that another starts. With no one to ask, they pass its contract or it does not run."""

from collections.abc import Mapping
from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.contract.model import Contract, Parameter
from skill_md.errors import Base, SkillError
from skill_md.execution.failures import worded
from skill_md.execution.lookups import look_up
from skill_md.execution.scope import Scope
from skill_md.locales import listing, say
from skill_md.policy import binding
from skill_md.values.display import explain
from skill_md.values.types import BadValue
from skill_md.values.validation import validate


async def admitted(skill: Skill, given: Mapping[str, Any], scope: Scope) -> dict[str, Any]:
    """The values that the skill runs on: those given, validated and completed. Raises a worded error otherwise."""
    contract = skill.contract
    values = _validated(contract, given, scope)
    values |= binding.from_caller(contract, scope.user, scope.provided, scope.conventions)
    scope.redactor.learn(contract, values)
    return await _completed(skill, values, scope)


async def _completed(skill: Skill, given: Mapping[str, Any], scope: Scope) -> dict[str, Any]:
    """The values with their defaults and their looked-up rows, once they pass the contract's rules."""
    contract = skill.contract
    values = binding.with_defaults(contract, given, scope.conventions)
    absent = contract.by_name.keys() - values.keys()
    looked_up = {each.name for each in contract.parameters if each.lookup or each.fields}
    _check_rules(contract, values, scope, awaited=absent | looked_up)  # before any tool is called
    for parameter in contract.parameters:
        await _pick(skill, parameter, values, scope)
    for name in skill.records.keys() & values.keys():
        values[name] = await _completed_record(skill.records[name], values[name], values, scope)
    values = binding.with_defaults(contract, values, scope.conventions)
    _check_presence(contract, values, scope.language)
    _check_rules(contract, values, scope, awaited=set())
    return values


async def _completed_record(record: Skill, value: Any, request: Mapping[str, Any], scope: Scope) -> Any:
    """One record, or a list of them, completed. Its rules and lookups can read the values of the `request`."""
    if isinstance(value, list):
        return [await _completed_record(record, line, request, scope) for line in value]
    fields = record.contract.user_supplied.by_name
    around = {name: each for name, each in request.items() if name not in fields}
    completed = await _completed(record, around | value, scope)
    return {name: each for name, each in completed.items() if name in fields}


def _check_presence(contract: Contract, values: Mapping[str, Any], language: str) -> None:
    """Raises if a required value is lacking, or if two are given that exclude each other."""

    def refusal(reason: str, names: list[str]) -> SkillError:
        either = listing(language, (contract.by_name[name].label(language) for name in names), "or")
        return worded(Base.INVALID_PARAMS, say(language, reason, either=either))

    lacking = binding.missing(contract, values)
    if binding.is_unidentified(contract, lacking):
        raise worded(Base.PERMISSION_DENIED, say(language, "note.unidentified"))
    if clashing := [name for name in values if binding.has_rival(contract, name, values)]:
        raise refusal("problem.only_one", clashing)
    if lacking:
        raise refusal("problem.missing", [lacking[0], *binding.alternatives(contract, lacking[0])])


async def _pick(skill: Skill, parameter: Parameter, values: dict[str, Any], scope: Scope) -> None:
    """Holds a value to the rows on offer, and takes the only row for one that is needed."""
    name = parameter.name
    wanted = name in values or binding.is_required(skill.contract, parameter, values)
    if not wanted or parameter.fields or (inputs := skill.lookup_values(parameter, values)) is None:
        return
    menu = await look_up(skill, parameter, inputs, scope)
    if len(menu.values) == 1:
        values.setdefault(name, parameter.of_rows([*menu.values]))
    if name in values:
        if any(each not in menu.values for each in parameter.rows_in(values[name])):
            label = parameter.label(scope.language)
            raise worded(Base.INVALID_PARAMS, say(scope.language, "problem.not_offered", label=label))
        values[name] = menu.describe(values[name])


def _check_rules(contract: Contract, values: Mapping[str, Any], scope: Scope, awaited: set[str]) -> None:
    if rule := binding.broken_rule(contract, values, scope.conventions, awaited):
        message = binding.rule_message(contract, rule, values, scope.conventions, scope.language)
        raise worded(Base.INVALID_PARAMS, message)


def _validated(contract: Contract, given: Mapping[str, Any], scope: Scope) -> dict[str, Any]:
    values = {}
    for name, parameter in contract.user_supplied.by_name.items():
        try:
            if given.get(name) is not None:
                raw = scope.attached.referenced(given[name]) if parameter.type.has_files else given[name]
                values[name] = validate(parameter.type, raw, scope.conventions)
        except BadValue as bad:
            why = explain(bad.problem, parameter.type, parameter.label(scope.language), scope.language)
            raise worded(Base.INVALID_PARAMS, why) from None
    return values
