"""Compares what two contracts accept. Where it can't prove that every old input still passes, it says breaking."""

import math
import re
from contextlib import suppress
from typing import Any

from skill_md.authoring.diff.changes import first_line
from skill_md.authoring.diff.expressions import tokens
from skill_md.authoring.reports.model import Reporter
from skill_md.contract.model import Contract, OneOf, Parameter
from skill_md.contract.settings import ANY_DAY
from skill_md.values.files import has_ending
from skill_md.values.patterns import shape_of
from skill_md.values.types import NUMERIC, BadValue, ValueType
from skill_md.values.validation import validate

# A value of any other kind is also good as text.
NOT_SPELLED = ("boolean", "object", "file")


def input_changes(old: Contract, new: Contract, report: Reporter) -> None:
    """Report the changes to the parameters: which there are, which are required, their types and their words."""
    for name in old.by_name:
        if name not in new.by_name:
            report("input-removed", first_line(new.parameters), name=name)
    for parameter in new.parameters:
        name, line = parameter.name, parameter.line
        before = old.by_name.get(name)
        if _may_be_needed(parameter, new) and not (before and _was_needed(before, parameter, old, new)):
            report("input-required", line, name=name)
        elif not before and not parameter.required_when:
            report("input-added", line, name=name)
        elif before and _became_optional(before, parameter):
            report("input-optional", line, name=name)
        if before:
            _type_changes(before, parameter, report)
            _word_changes(before, parameter, report)
    _one_of_changes(old, new, report)


def _one_of_changes(old: Contract, new: Contract, report: Reporter) -> None:
    line = new.parameters[-1].line if new.parameters else 0
    for rule in new.one_of:
        if not _was_met(rule, old, new):
            report("rule-added", line, rule=rule)
    for rule in old.one_of:
        if _rule_meaning(rule) not in map(_rule_meaning, new.one_of) and set(rule.names) <= new.by_name.keys():
            report("rule-removed", line, rule=rule)


def is_always_needed(parameter: Parameter) -> bool:
    return parameter.required and parameter.default is None


def _may_be_needed(parameter: Parameter, contract: Contract) -> bool:
    """Whether some caller has to give it. Under "exactly one", a default is withheld if the caller gives the other."""
    has_rival = any(rule.exactly and parameter.name in rule.names for rule in contract.one_of)
    return parameter.required and (parameter.default is None or has_rival)


def _was_needed(before: Parameter, after: Parameter, old: Contract, new: Contract) -> bool:
    """Whether every caller who has to give the parameter now had to give it before."""
    return is_always_needed(before) or (_may_be_needed(before, old) and _same_rules(old, new) and bool(after.default))


def _became_optional(before: Parameter, after: Parameter) -> bool:
    return not after.required and bool(before.required or (before.required_when and not after.required_when))


def _rule_meaning(rule: OneOf) -> tuple[frozenset[str], bool]:
    return frozenset(rule.names), rule.exactly


def _same_rules(old: Contract, new: Contract) -> bool:
    return {*map(_rule_meaning, old.one_of)} == {*map(_rule_meaning, new.one_of)}


def _was_met(rule: OneOf, old: Contract, new: Contract) -> bool:
    """Whether every caller of the old contract meets this rule of the new one."""
    names = set(rule.names)
    given = [{each.name} for each in old.parameters if is_always_needed(each)]
    given += [set(each.names) for each in old.one_of if all(old.by_name[name].default is None for name in each.names)]
    defaulted = any(new.by_name[name].default is not None for name in names)
    at_least = any(each <= names for each in given) or (defaulted and (len(new.one_of) == 1 or _same_rules(old, new)))
    known = names & old.by_name.keys()
    at_most = len(known) <= 1 or any(each.exactly and known <= set(each.names) for each in old.one_of)
    return at_least and (at_most or not rule.exactly)


def _type_changes(before: Parameter, after: Parameter, report: Reporter) -> None:
    old, new, line = _unmasked(before.type), _unmasked(after.type), after.line
    facts = {"name": after.name, "old": old, "new": new}
    if _type_meaning(old) == _type_meaning(new):
        if bool(old.fields) != bool(new.fields):  # an object with no fields takes any
            report("input-narrowed" if new.fields else "input-widened", line, **facts)
        return
    widens = old.kind == new.kind or (old.kind, new.kind) == ("integer", "number")
    widens |= old.kind not in NOT_SPELLED and new.kind in ("string", "text")
    if old.many != new.many or not widens:
        report("input-retyped", line, **facts)
    elif old.kind == "file":
        keeps = all(has_ending(new, f".{each}") for each in old.endings) if old.endings else not new.endings
        report("input-widened" if keeps else "input-narrowed", line, **facts)
    elif old.choices:
        lost = [choice.value for choice in old.choices if not _choice_passes(choice.value, old, new)]
        narrowing = "choice-removed" if new.choices else "input-narrowed"
        report(narrowing if lost else "input-widened", line, choices=lost, **facts)
    else:
        narrows = new.choices or not _bounds_hold(old, new) or not _shape_holds(old, new)
        report("input-narrowed" if narrows else "input-widened", line, **facts)
        if not narrows and old.pattern and _shape(old) != _shape(new):  # it also found the value in a message
            report("pattern-changed", line, name=after.name, old=old.pattern, new=new.pattern)


def _unmasked(value_type: ValueType) -> ValueType:
    """The type with a secret taken for a string, since both accept the same values."""
    return value_type.model_copy(update={"kind": "string"}) if value_type.kind == "secret" else value_type


def _type_meaning(value_type: ValueType) -> tuple[Any, ...]:
    """All that decides which values a type accepts, in a form that can be compared."""
    choices = {float(each.value) if value_type.kind in NUMERIC else each.value for each in value_type.choices}
    return value_type.kind, value_type.many, choices, _shape(value_type), _bounds(value_type), {*value_type.endings}


def _choice_passes(choice: str, old: ValueType, new: ValueType) -> bool:
    """Whether a choice of the old type is still valid, and as the same choice."""
    value = float(choice) if old.kind in NUMERIC else choice
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    # A near spelling would pass too, but as another choice.
    with suppress(BadValue):
        valid = validate(new.model_copy(update={"many": False}), value, ANY_DAY)
        return new.kind != "enum" or any(
            choice in (each.value, *each.synonyms) and each.value == valid for each in new.choices
        )
    return False


def _bounds(value_type: ValueType) -> tuple[float, float]:
    low = -math.inf if value_type.minimum is None else value_type.minimum
    high = math.inf if value_type.maximum is None else value_type.maximum
    if value_type.kind == "integer":
        return math.ceil(low) if math.isfinite(low) else low, math.floor(high) if math.isfinite(high) else high
    return low, high


def _bounds_hold(old: ValueType, new: ValueType) -> bool:
    (old_low, old_high), (new_low, new_high) = _bounds(old), _bounds(new)
    return new_low <= old_low and old_high <= new_high


def _shape(value_type: ValueType) -> str | None:
    """The pattern, without the differences that are only spelling."""
    shape = shape_of(value_type)
    return shape and re.sub(r"^\^|(?<!\\)\$$", "", re.sub(r"(?<!\\)\\d(?![^\[]*\])", "[0-9]", shape))


def _shape_holds(old: ValueType, new: ValueType) -> bool:
    """Whether the new type's pattern surely takes every value that the old one took."""
    if _shape(new) is None:
        # Without its pattern, a phone must be a real number.
        return not (new.kind == "phone" and old.pattern)
    same = _shape(old) == _shape(new) or (old.digits is not None and old.digits == new.characters)
    return same and old.kind == new.kind


def _word_changes(before: Parameter, after: Parameter, report: Reporter) -> None:
    name, line = after.name, after.line
    if _default(before) != _default(after):
        report("default-changed", line, name=name, old=before.default, new=after.default)
    if before.type.direction != after.type.direction and before.type.kind == after.type.kind:
        report("direction-changed", line, name=name, new=after.type.direction or "future")
    shared = {choice.value for choice in before.type.choices} & {choice.value for choice in after.type.choices}
    old_words, new_words = _words(before, shared), _words(after, shared)
    if lost := {word for word, _ in old_words} - {word for word, _ in new_words}:
        report("words-removed", line, name=name, words=sorted(lost))
    if new_words - old_words:
        report("words-added", line, name=name, words=sorted({word for word, _ in new_words - old_words}))
    # Where a description carries a new constraint or default, that is the change.
    same_terms = _type_meaning(before.type) == _type_meaning(after.type) and _default(before) == _default(after)
    reworded = (before.labels, before.ask, before.example) != (after.labels, after.ask, after.example)
    if reworded or (same_terms and before.description != after.description):
        report("wording-changed", line, part=name)


def _words(parameter: Parameter, choices: set[str]) -> set[tuple[str, str]]:
    """Its aliases, and the synonyms of those choices, each with the choice that it stands for."""
    synonyms = {
        (word, each.value) for each in parameter.type.choices if each.value in choices for word in each.synonyms
    }
    return synonyms | {(alias, "") for alias in parameter.aliases}


def _default(parameter: Parameter) -> Any:
    """The default's meaning, for comparing. `today` and 今天 are one default, and so are yes and true."""
    if parameter.is_worked_out:
        return tokens(parameter.default or "")
    with suppress(BadValue):
        return None if parameter.default is None else validate(parameter.type, parameter.default, ANY_DAY)
    return parameter.default
