"""The values of a skill that another starts. With no one to ask, they pass its contract or it does not run."""

from collections.abc import Mapping
from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.contract.model import Contract
from skill_md.errors import Base
from skill_md.execution.failures import worded
from skill_md.execution.lookups import look_up
from skill_md.execution.scope import Scope
from skill_md.locales import listing, say
from skill_md.policy import binding
from skill_md.values.display import explain
from skill_md.values.types import BadValue
from skill_md.values.validation import validate


async def admitted(skill: Skill, given: Mapping[str, Any], scope: Scope) -> dict[str, Any]:
    contract, language = skill.contract, scope.language
    values = _valid(contract, given, scope) | binding.from_caller(contract, scope.user, scope.conventions)
    values = binding.with_defaults(contract, values, scope.conventions)
    scope.redactor.learn(contract, values)
    _check_rules(contract, values, scope, awaited=contract.by_name.keys() - values.keys())
    for parameter in contract.parameters:
        wanted = parameter.name in values or binding.is_required(contract, parameter, values)
        if wanted and (inputs := skill.lookup_values(parameter, values)) is not None:
            menu = await look_up(skill, parameter, inputs, scope)
            if len(menu.values) == 1:
                values.setdefault(parameter.name, menu.values[0])
            if parameter.name in values and values[parameter.name] not in menu.values:
                raise worded(Base.INVALID_PARAMS, say(language, "problem.not_offered", label=parameter.label(language)))
    lacking = binding.missing(contract, values)
    if binding.is_unidentified(contract, lacking):
        raise worded(Base.PERMISSION_DENIED, say(language, "note.unidentified"))
    clashing = [name for name in values if binding.has_rival(contract, name, values)]
    if clashing or lacking:
        names = clashing or [lacking[0], *binding.alternatives(contract, lacking[0])]
        either = listing(language, (contract.by_name[name].label(language) for name in names), "or")
        reason = "problem.only_one" if clashing else "problem.missing"
        raise worded(Base.INVALID_PARAMS, say(language, reason, either=either))
    _check_rules(contract, values, scope, awaited=set())
    return values


def _check_rules(contract: Contract, values: Mapping[str, Any], scope: Scope, awaited: set[str]) -> None:
    if rule := binding.broken_rule(contract, values, scope.conventions, awaited):
        message = binding.rule_message(contract, rule, values, scope.conventions, scope.language)
        raise worded(Base.INVALID_PARAMS, message)


def _valid(contract: Contract, given: Mapping[str, Any], scope: Scope) -> dict[str, Any]:
    values = {}
    for name, parameter in contract.user_supplied.by_name.items():
        try:
            if given.get(name) is not None:
                values[name] = validate(parameter.type, given[name], scope.conventions)
        except BadValue as bad:
            why = explain(bad.problem, parameter.type, parameter.label(scope.language), scope.language)
            raise worded(Base.INVALID_PARAMS, why) from None
    return values
