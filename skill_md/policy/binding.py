"""What a contract demands of a whole set of values: defaults, one-of rules, conditions and Rules.

The dialogue asks for what is lacking, and a step fails for it. Both go by this.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from skill_md.contract.expressions import excluded_fields
from skill_md.contract.model import Contract, Parameter, Rule
from skill_md.contract.operands import as_compared, clock_of
from skill_md.errors import Base, SkillError
from skill_md.policy.redaction import as_shown
from skill_md.support.templates import TemplateError, evaluate, holds, render
from skill_md.values.types import BadValue, Conventions
from skill_md.values.validation import validate


def alternatives(contract: Contract, name: str, *, exclusive: bool = False) -> list[str]:
    """The parameters that can stand in for this one. With `exclusive`, those that it can't be given with."""
    rules = [rule for rule in contract.one_of if name in rule.names and (rule.exactly or not exclusive)]
    return [other for rule in rules for other in rule.names if other != name]


def has_rival(contract: Contract, name: str, given: Collection[str]) -> bool:
    return any(other in given for other in alternatives(contract, name, exclusive=True))


def with_defaults(
    contract: Contract, given: Mapping[str, Any], conventions: Conventions, withheld: Collection[str] = ()
) -> dict[str, Any]:
    """The values in the table's order, with each default that no value or earlier default excludes."""
    values: dict[str, Any] = {}
    for name, parameter in contract.by_name.items():
        if name in given:
            values[name] = given[name]
        elif parameter.default is not None and not (name in withheld or has_rival(contract, name, {*given, *values})):
            with suppress(BadValue):  # a default such as "Friday the 13th" has no day in most months
                values[name] = validate(parameter.type, parameter.default, conventions)
    return values


def from_caller(contract: Contract, user: Mapping[str, Any], conventions: Conventions) -> dict[str, Any]:
    """The values under Source. An attribute that breaks the contract counts as absent."""
    values = {}
    for parameter in contract.parameters:
        with suppress(BadValue):
            if parameter.source and user.get(parameter.source) is not None:
                values[parameter.name] = validate(parameter.type, user[parameter.source], conventions)
    return values


def is_required(contract: Contract, parameter: Parameter, values: Mapping[str, Any]) -> bool:
    if parameter.required_when:
        return bool(holds(parameter.required_when, as_compared(contract.by_name, values)))
    return parameter.required


def missing(contract: Contract, values: Mapping[str, Any], deferred: Collection[str] = ()) -> list[str]:
    """The parameters that keep a skill from running, in the table's order. Of a one-of rule, all of them."""
    excused = {*values, *deferred}
    unmet = {name for rule in contract.one_of if excused.isdisjoint(rule.names) for name in rule.names}
    return [
        name
        for name, each in contract.by_name.items()
        if name in unmet or (name not in excused and is_required(contract, each, values))
    ]


def is_unidentified(contract: Contract, lacking: Collection[str]) -> bool:
    """Whether something of the caller is lacking, for which no answer can stand in."""
    askable = contract.user_supplied.by_name.keys()
    return any(
        each.source and (each.required or askable.isdisjoint(alternatives(contract, each.name)))
        for each in map(contract.by_name.__getitem__, lacking)
    )


def broken_rule(
    contract: Contract, values: Mapping[str, Any], conventions: Conventions, awaited: Collection[str] = ()
) -> Rule | None:
    """A rule waits for the `awaited` parameters, and does not apply when its answer rests on one that was left out."""
    for rule in contract.rules:
        if not rule.reads.isdisjoint(awaited):
            continue
        answer = holds(rule.check, clock_of(conventions) | as_compared(contract.by_name, values))
        if answer is False or (answer is None and rule.reads <= values.keys()):
            return rule
    return None


def is_due(step: str, when: str, names: Mapping[str, Any], by_step: Mapping[str, Mapping[str, Any]]) -> bool:
    """Whether a step's When holds. A field that was never returned must not pass for one that differs."""
    for name, field in excluded_fields(when) if when else ():
        if field not in by_step.get(name, [field]):
            raise SkillError(Base.INVALID_OUTPUT, f"step {step}: {name} returned no {field}")
    return not when or bool(evaluate(when, names))


def rule_message(contract: Contract, rule: Rule, values: Mapping[str, Any], now: Conventions, language: str) -> str:
    try:
        return render(rule.message.pick(language), clock_of(now) | as_shown(contract, values))
    except TemplateError:
        return rule.check
