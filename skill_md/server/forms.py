"""A skill's form, as the page draws it, and the choices and problems that a run of it comes back with."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from skill_md.authoring.site import terms
from skill_md.catalog.skills import Catalog, Skill
from skill_md.contract.model import Contract, Parameter
from skill_md.contract.settings import ANY_DAY
from skill_md.dialogue.sentences import refusal
from skill_md.locales import lookup, say
from skill_md.policy.consent import needs_conversation
from skill_md.turn.model import Turn
from skill_md.values.display import choice_name, display, display_json
from skill_md.values.types import BadValue, Conventions, Problem, ValueType
from skill_md.values.validation import validate


def form(skill: Skill, catalog: Catalog, language: str) -> dict[str, Any] | None:
    """Return the fields and rules of a skill's form, or None for a skill that runs only in a chat."""
    contract = skill.contract.user_supplied
    must_be_provided = any(each.required and each.provider and not each.attribute for each in skill.contract.parameters)
    if must_be_provided or needs_conversation(skill, catalog) or (contract.prompt and not contract.parameters):
        return None
    labelled = (
        rule.model_copy(update={"names": tuple(contract.by_name[name].label(language) for name in rule.names)})
        for rule in contract.one_of
    )
    question = [_question_field(contract, language)] if contract.questions else []
    return {
        "fields": [*question, *(_field(each, language) for each in contract.parameters)],
        "rules": [terms.one_of(rule, language) for rule in labelled],
    }


def choices(turn: Turn, asked: Parameter | None, language: str) -> tuple[str, list[dict[str, str]]]:
    """Turn the options of a run that lacks a value into buttons.

    Returns its reply less the rows that list them, and each option's `value` and `label`.
    """
    if not asked or turn.question:
        return turn.reply, []
    reply, offered = turn.reply, []
    for option in turn.options:
        value = option if isinstance(option, str) else display_json(option, language)
        before, is_listed, rest = reply.partition(f"\n- {option}: ")
        if is_listed:
            label, *after = rest.split("\n")
            reply = "\n".join([before, *after])
        else:
            label = display(asked.row.type, option, language)
        offered.append({"value": value, "label": label})
    return reply, offered


def problems(
    contract: Contract, given: Mapping[str, Any], conventions: Conventions, language: str, at: str = ""
) -> Iterator[tuple[str, str]]:
    """Yield each path whose value is bad or lacking, and why, where a run names only the first.

    `at` is the path of the record that `given` fills.
    """
    for name, parameter in contract.user_supplied.by_name.items():
        value = given.get(name)
        if value is None:
            if parameter.must_be_given and not parameter.row.lookup:
                yield at + name, refusal(contract, name, Problem(reason="missing"), conventions, language)
        elif name in contract.records:
            lines = {f"[{n}]": each for n, each in enumerate(value)} if isinstance(value, list) else {"": value}
            for place, line in lines.items():
                if isinstance(line, dict):
                    yield from problems(contract.records[name], line, conventions, language, f"{at}{name}{place}.")
        elif not parameter.type.has_files:  # only a run takes files in
            try:
                validate(parameter.type, value, conventions)
            except BadValue as bad:
                yield at + name, refusal(contract, name, bad.problem, conventions, language)


def _question_field(contract: Contract, language: str) -> dict[str, Any]:
    """Return the field in which a skill with a Questions table takes its question."""
    example = contract.questions[0].question.pick(language)
    label = lookup(language, "web", "page.form.question")
    return {"name": "question", "label": label, "kind": "string", "required": True, "choices": [], "example": example}


def _field(parameter: Parameter, language: str) -> dict[str, Any]:
    kind, label = parameter.type.kind, parameter.label(language)
    description = parameter.description.pick(language)
    options = [(each.value, choice_name(each, language)) for each in parameter.type.choices]
    if kind == "boolean":
        options = [(word, say(language, f"value.{word}")) for word in ("yes", "no")]
    default = None if kind == "secret" or parameter.is_worked_out else parameter.default
    example = None if kind == "secret" else parameter.example
    return {
        "name": parameter.name,
        "label": label[:1].upper() + label[1:],
        "hint": "" if description.lower() == label.lower() else description,
        "kind": kind,
        "many": parameter.type.many,
        "required": parameter.must_be_given,
        "choices": options,
        "is_looked_up": bool(parameter.lookup and parameter.required),
        "is_worked_out": parameter.is_worked_out,
        "default": default and _in_words(parameter.type, default, language),
        "example": example and _in_words(parameter.type, example, language),
        "endings": parameter.type.endings,
        "fields": [_field(each, language) for each in parameter.fields],
    }


def _in_words(value_type: ValueType, written: str, language: str) -> str:
    """Return a default or an example as a user would say it, such as "1 hour" for PT1H."""
    with suppress(BadValue):
        if value_type.choices or value_type.kind in ("boolean", "duration"):
            return display(value_type, validate(value_type, written, ANY_DAY), language)
    return written
