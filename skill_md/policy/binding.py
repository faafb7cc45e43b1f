"""What a contract demands of a whole set of values: defaults, one-of rules, conditions and Rules.

The dialogue asks for what is lacking, and a step fails for it. Both go by this.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import timedelta
from typing import Any

from skill_md.contract.expressions import excluded_fields, fields_in
from skill_md.contract.model import Contract, Parameter, Rule
from skill_md.contract.operands import as_compared, clock_of
from skill_md.errors import Base, SkillError
from skill_md.policy.redaction import for_template
from skill_md.support.described import Described
from skill_md.support.templates import TemplateError, evaluate, fill, holds, names_in, render
from skill_md.values.types import BadValue, Conventions
from skill_md.values.validation import validate


def alternatives(contract: Contract, name: str, *, exclusive: bool = False) -> list[str]:
    """The parameters that can stand in for this one. With `exclusive`, those that it can't be given with."""
    rules = [rule for rule in contract.one_of if name in rule.names and (rule.exactly or not exclusive)]
    return [other for rule in rules for other in rule.names if other != name]


def has_rival(contract: Contract, name: str, given: Collection[str]) -> bool:
    """Whether a parameter that excludes this one is among those given."""
    return any(other in given for other in alternatives(contract, name, exclusive=True))


def with_defaults(
    contract: Contract, given: Mapping[str, Any], conventions: Conventions, withheld: Collection[str] = ()
) -> dict[str, Any]:
    """The values in the table's order, with each default that no value or earlier default excludes.

    The `withheld` parameters get no default.
    """
    values = dict(given)
    for parameter in sorted(contract.parameters, key=lambda each: each.is_worked_out):  # those may read the others
        name = parameter.name
        if name in values:
            if name in contract.records:
                values[name] = _with_field_defaults(contract.records[name], values[name], values, conventions)
        elif parameter.default is not None and name not in withheld and not has_rival(contract, name, values):
            with suppress(BadValue, TemplateError):  # a default such as "Friday the 13th" has no day in most months
                values[name] = validate(parameter.type, _default(contract, parameter, values, conventions), conventions)
    return {name: values[name] for name in contract.by_name if name in values}


def _default(contract: Contract, parameter: Parameter, values: Mapping[str, Any], conventions: Conventions) -> Any:
    """A parameter's default, not yet validated. Raises BadValue while a required value that it reads is lacking."""
    if not parameter.is_worked_out:
        return parameter.default
    template = parameter.default or ""
    names = clock_of(conventions) | as_compared(contract.by_name, values)
    if any(name not in names and contract.by_name[name].required for name in names_in(template)):
        raise BadValue("empty")
    value = fill(template, names)
    if parameter.type.kind == "duration" and isinstance(value, int | float):
        return timedelta(minutes=value)
    return round(value, 9) if isinstance(value, float) else value  # 0.1 + 0.2 is 0.3


def _with_field_defaults(record: Contract, value: Any, request: Mapping[str, Any], conventions: Conventions) -> Any:
    """One record, or a list of them, with its fields' defaults. Those can read the values of the `request`."""
    if isinstance(value, list):
        return [_with_field_defaults(record, line, request, conventions) for line in value]
    fields = record.user_supplied.by_name
    around = {name: each for name, each in request.items() if name not in fields}
    completed = with_defaults(record, around | value, conventions)
    return {name: each for name, each in completed.items() if name in fields}


def from_caller(
    contract: Contract, user: Mapping[str, Any], provided: Mapping[str, Mapping[str, Any]], conventions: Conventions
) -> dict[str, Any]:
    """The values under Source: the caller's own, or else another skill's. One that breaks the contract is absent."""
    values: dict[str, Any] = {}
    for parameter in (each for each in contract.parameters if each.source):
        skill, field = parameter.provider or ("", "")
        for value in (user.get(parameter.attribute or ""), provided.get(skill, {}).get(field)):
            with suppress(BadValue):
                if value is not None and parameter.name not in values:
                    values[parameter.name] = validate(parameter.type, value, conventions)
    return values


def is_required(contract: Contract, parameter: Parameter, values: Mapping[str, Any]) -> bool:
    """Whether a parameter needs a value, given the others' values."""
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
    """The first rule that the values break. A rule that reads one of the `awaited` parameters is not checked yet."""
    due = (rule for rule in contract.rules if rule.reads.isdisjoint(awaited))
    return next((rule for rule in due if is_broken(contract, rule, values, conventions)), None)


def is_broken(contract: Contract, rule: Rule, values: Mapping[str, Any], conventions: Conventions) -> bool:
    """Whether the values break a rule.

    A check that can't be worked out counts as broken, unless its answer rests on a parameter that was left out.
    """
    with_fields = {name for name, _ in fields_in(f"{{{{ {rule.check} }}}}")} & rule.reads
    if any(name not in values and contract.by_name[name].lookup for name in with_fields):
        return False  # no row was picked
    answer = holds(rule.check, clock_of(conventions) | as_compared(contract.by_name, values))
    fails_on_given_values = answer is None and rule.reads <= values.keys()
    return answer is False or fails_on_given_values or _lacks_field(contract, rule, values)


def _lacks_field(contract: Contract, rule: Rule, values: Mapping[str, Any]) -> bool:
    """Whether the rule excludes values of a field that the picked row lacks, which must not pass as differing."""
    picked = (
        (values[name], field)
        for name, field in excluded_fields(rule.check)
        if name in values and contract.by_name[name].lookup
    )
    return any(not isinstance(value, Described) or field not in value.row for value, field in picked)


def is_due(step: str, when: str, names: Mapping[str, Any], by_step: Mapping[str, Mapping[str, Any]]) -> bool:
    """Whether a step's When holds. A field that was never returned must not pass for one that differs."""
    for name, field in excluded_fields(when) if when else ():
        if field not in by_step.get(name, [field]):
            raise SkillError(Base.INVALID_OUTPUT, f"step {step}: {name} returned no {field}")
    return not when or bool(evaluate(when, names))


def rule_message(contract: Contract, rule: Rule, values: Mapping[str, Any], now: Conventions, language: str) -> str:
    """What the user is told of a broken rule: its message, or its check if the message can't be filled in."""
    try:
        return render(rule.message.pick(language), clock_of(now) | for_template(contract, values, language))
    except TemplateError:
        return rule.check
