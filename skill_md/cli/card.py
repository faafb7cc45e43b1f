"""`skill-md show`: a contract as the engine understood it, so that an author can see a misreading."""

import textwrap

from skill_md.catalog.skills import Skill
from skill_md.cli.views import columns
from skill_md.contract.model import ErrorRule, Parameter, Step, Trigger
from skill_md.review.site import terms

# The language of the headings. Only the author's own words follow the project's.
TERMS = "en"


def card(skill: Skill, language: str) -> str:
    contract = skill.contract
    rules = [terms.one_of(rule, TERMS) for rule in contract.one_of]
    inferred = [f"{each.name}: {', '.join(each.inferred)}" for each in contract.parameters if each.inferred]
    sections = {
        "Description": contract.description.texts,
        "Settings": [columns(terms.settings(skill, TERMS))],
        "Triggers": map(_marked, contract.triggers),
        "Not for": map(_marked, contract.not_for),
        "Parameters": [columns(_parameter(each, language) for each in contract.parameters), *rules],
        "Rules": [terms.rule(rule, TERMS, language) for rule in contract.rules],
        "Inferred from descriptions": inferred,
        "Tools": [tool.name + " (for choices)" * (tool not in skill.chain) for tool in skill.tools],
        "Steps": [columns(map(_step, contract.steps))],
        **{f"Confirmation ({code})": [text] for code, text in contract.confirmation.versions},
        "Output": [columns([field.name, field.type or "any"] for field in contract.output)],
        **{f"Reply ({code})": [text] for code, text in contract.reply.versions},
        "Errors": [columns(_error(rule, language) for rule in contract.errors)],
        "Notes for people, not enforced": contract.notes,
    }
    bodies = {heading: "\n".join(filter(None, lines)) for heading, lines in sections.items()}
    parts = (f"{heading}\n{textwrap.indent(body, '  ')}" for heading, body in bodies.items() if body)
    return "\n\n".join([f"{contract.name(language)} ({skill.id}, {contract.kind})\n{skill.path}", *parts])


def _marked(trigger: Trigger) -> str:
    text = trigger.text
    for mark in reversed(trigger.marks):
        text = f"{text[: mark.start]}[{text[mark.start : mark.end]}]({mark.parameter}){text[mark.end :]}"
    return text


def _parameter(parameter: Parameter, language: str) -> list[str]:
    return [
        parameter.name,
        terms.type_name(parameter),
        terms.need(parameter, TERMS),
        parameter.label(language),
        terms.constraints(parameter, TERMS),
    ]


def _step(step: Step) -> list[str]:
    name, run, values, when, otherwise = terms.step_cells(step, TERMS)
    return [name, run, values and f"with {values}", when and f"when {when}", otherwise and f"else {otherwise}"]


def _error(rule: ErrorRule, language: str) -> list[str]:
    return [rule.code, rule.base, terms.actions(rule, TERMS), rule.message.pick(language)]
