"""What a contract demands of a whole set of values. The dialogue and steps both go by this."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from skill_md.contract.model import Contract, Parameter, Rule
from skill_md.support.masking import MASK
from skill_md.support.templates import TemplateError, holds, render
from skill_md.values.types import BadValue, Conventions
from skill_md.values.validation import to_python, validate

CLOCK = ("today", "now")


def clock_of(conventions: Conventions) -> dict[str, str]:
    return {"today": conventions.now.date().isoformat(), "now": conventions.now.isoformat(timespec="minutes")}


def as_compared(parameters: Mapping[str, Parameter], values: Mapping[str, Any]) -> dict[str, Any]:
    """A duration is its minutes, since as text PT10H would sort before PT2H."""
    lengths = (each for name in values if (each := parameters.get(name)) and each.type.kind == "duration")
    return dict(values) | {
        each.name: to_python(each.type, values[each.name]).total_seconds() / 60
        for each in lengths
        if not each.type.many
    }


def as_shown(contract: Contract, values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: MASK if name in contract.secrets and value is not None else value for name, value in values.items()}


def is_required(contract: Contract, parameter: Parameter, values: Mapping[str, Any]) -> bool:
    if parameter.required_when:
        return bool(holds(parameter.required_when, as_compared(contract.by_name, values)))
    return parameter.required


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


def rule_message(contract: Contract, rule: Rule, values: Mapping[str, Any], now: Conventions, language: str) -> str:
    try:
        return render(rule.message.pick(language), clock_of(now) | as_shown(contract, values))
    except TemplateError:
        return rule.check


def from_caller(contract: Contract, user: Mapping[str, Any], conventions: Conventions) -> dict[str, Any]:
    """The values under Source. An attribute that breaks the contract counts as absent."""
    values = {}
    for parameter in contract.parameters:
        with suppress(BadValue):
            if parameter.source and user.get(parameter.source) is not None:
                values[parameter.name] = validate(parameter.type, user[parameter.source], conventions)
    return values
