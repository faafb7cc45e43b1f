"""The values of a skill that another starts. With no one to ask, they pass its contract or it does not run."""

from collections.abc import Mapping
from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.contract.model import Contract
from skill_md.contract.obligations import broken_rule, from_caller, is_required, rule_message
from skill_md.errors import Base
from skill_md.execution.failures import worded
from skill_md.execution.lookups import look_up
from skill_md.execution.scope import Scope
from skill_md.locales import listing, say
from skill_md.values.display import explain
from skill_md.values.types import BadValue
from skill_md.values.validation import validate


async def admitted(skill: Skill, given: Mapping[str, Any], scope: Scope) -> dict[str, Any]:
    contract, language = skill.contract, scope.language
    values = _valid(contract, given, scope)
    scope.log.secrets.add(values.get(name) for name in contract.secrets)
    _check_rules(contract, values, scope, awaited=contract.by_name.keys() - values.keys())
    for parameter in contract.parameters:
        wanted = parameter.name in values or is_required(contract, parameter, values)
        if wanted and (inputs := skill.lookup_values(parameter, values)) is not None:
            menu = await look_up(skill, parameter, inputs, scope)
            if len(menu.values) == 1:
                values.setdefault(parameter.name, menu.values[0])
            if parameter.name in values and values[parameter.name] not in menu.values:
                raise worded(Base.INVALID_PARAMS, say(language, "problem.not_offered", label=parameter.label(language)))
    demands = [
        *((rule.names, rule.exactly) for rule in contract.one_of),
        *(((each.name,), False) for each in contract.parameters if is_required(contract, each, values)),
    ]
    for names, exactly in demands:
        if (count := len(values.keys() & names)) == 0 or (exactly and count > 1):
            if contract.by_name[names[0]].source:
                raise worded(Base.PERMISSION_DENIED, say(language, "note.unidentified"))
            either = listing(language, (contract.by_name[name].label(language) for name in names), "or")
            reason = "problem.only_one" if count else "problem.missing"
            raise worded(Base.INVALID_PARAMS, say(language, reason, either=either))
    _check_rules(contract, values, scope, awaited=set())
    return values


def _check_rules(contract: Contract, values: Mapping[str, Any], scope: Scope, awaited: set[str]) -> None:
    if rule := broken_rule(contract, values, scope.conventions, awaited):
        raise worded(Base.INVALID_PARAMS, rule_message(contract, rule, values, scope.conventions, scope.language))


def _valid(contract: Contract, given: Mapping[str, Any], scope: Scope) -> dict[str, Any]:
    given = {name: given.get(name) for name in contract.user_supplied.by_name}
    given |= from_caller(contract, scope.user, scope.conventions)
    values = {}
    for name, parameter in contract.by_name.items():
        rivals = (other for rule in contract.one_of if rule.exactly and name in rule.names for other in rule.names)
        raw = given.get(name)
        raw = parameter.default if raw is None and all(given.get(other) is None for other in rivals) else raw
        try:
            if raw is not None:
                values[name] = validate(parameter.type, raw, scope.conventions)
        except BadValue as bad:
            why = explain(bad.problem, parameter.type, parameter.label(scope.language), scope.language)
            raise worded(Base.INVALID_PARAMS, why) from None
    return values
