"""`skill-md show`: a contract as the engine understood it, so that an author can see a misreading."""

import textwrap
from collections.abc import Iterator

from skill_md.catalog.skills import Skill
from skill_md.cli.views import columns
from skill_md.contract.model import ErrorRule, Parameter, Trigger
from skill_md.values.types import ValueType


def card(skill: Skill, language: str) -> str:
    contract = skill.contract
    rules = [f"{'Exactly' if rule.exactly else 'At least'} one of {', '.join(rule.names)}." for rule in contract.one_of]
    inferred = [f"{each.name}: {', '.join(each.inferred)}" for each in contract.parameters if each.inferred]
    sections = {
        "Description": contract.description.texts,
        "Settings": [columns(_settings(skill))],
        "Triggers": map(_marked, contract.triggers),
        "Not for": map(_marked, contract.not_for),
        "Parameters": [columns(_parameter(each, language) for each in contract.parameters), *rules],
        "Inferred from descriptions": inferred,
        "Tools": [tool.name for tool in skill.tools],
        "Output": [columns([field.name, field.type or "any"] for field in contract.output)],
        **{f"Reply ({code})": [text] for code, text in contract.reply.versions},
        "Errors": [columns(_error(rule, language) for rule in contract.errors)],
        "Notes for people, not enforced": contract.notes,
    }
    bodies = {heading: "\n".join(filter(None, lines)) for heading, lines in sections.items()}
    parts = (f"{heading}\n{textwrap.indent(body, '  ')}" for heading, body in bodies.items() if body)
    return "\n\n".join([f"{contract.name(language)} ({skill.id}, {contract.kind})\n{skill.path}", *parts])


def _settings(skill: Skill) -> Iterator[list[str]]:
    settings = skill.contract.settings
    effective = settings.model_dump(exclude_defaults=True) | {
        "version": settings.version,
        "writes": skill.writes,
        "confirm": skill.confirms,
        "timeout": f"{settings.timeout:g}s",
    }
    for name, value in effective.items():
        text = (
            ", ".join(value) if isinstance(value, tuple) else ("no", "yes")[value] if isinstance(value, bool) else value
        )
        yield [name, str(text)]


def _marked(trigger: Trigger) -> str:
    text = trigger.text
    for mark in reversed(trigger.marks):
        text = f"{text[: mark.start]}[{text[mark.start : mark.end]}]({mark.parameter}){text[mark.end :]}"
    return text


def _parameter(parameter: Parameter, language: str) -> list[str]:
    kind = f"list[{parameter.type.kind}]" if parameter.type.many else parameter.type.kind
    terms = [*_constraints(parameter.type)]
    terms += [f"default {parameter.default}"] * (parameter.default is not None)
    terms += [f"aliases {', '.join(parameter.aliases)}"] * bool(parameter.aliases)
    return [
        parameter.name,
        kind,
        "required" if parameter.required else "optional",
        parameter.label(language),
        "; ".join(terms),
    ]


def _constraints(value_type: ValueType) -> Iterator[str]:
    if value_type.choices:
        yield ", ".join(
            each.value + f" ({', '.join(each.synonyms)})" * bool(each.synonyms) for each in value_type.choices
        )
    for template, fact in (
        ("{} digits", value_type.digits),
        ("{} letters or digits", value_type.characters),
        ("pattern {}", value_type.pattern),
        ("at least {:.15g}", value_type.minimum),
        ("at most {:.15g}", value_type.maximum),
    ):
        if fact is not None:
            yield template.format(fact)


def _error(rule: ErrorRule, language: str) -> list[str]:
    actions = {
        f"retry {rule.retries}": rule.retries,
        f"ask {rule.ask}": rule.ask,
        f"fallback {rule.fallback}": rule.fallback,
        "handoff": rule.handoff,
    }
    return [
        rule.code,
        rule.base,
        ", ".join(text for text, given in actions.items() if given),
        rule.message.pick(language),
    ]
