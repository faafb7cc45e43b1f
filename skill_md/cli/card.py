"""`skill-md show`: a contract as the engine understood it, so that an author can see a misreading."""

import textwrap

from skill_md.authoring.reports.outline import word
from skill_md.authoring.site import terms
from skill_md.catalog.skills import Skill
from skill_md.cli.views import columns
from skill_md.contract.model import ErrorRule, OutputField, QuestionRow, Step, Trigger
from skill_md.locales import lookup, sentence


def card(skill: Skill, language: str) -> str:
    """Return a skill's contract as text, with a heading for each part that it has."""
    contract = skill.contract

    def catalog_word(key: str) -> str:
        return word(language, f"catalog.{key}")

    def show_word(key: str, **facts: object) -> str:
        return sentence(language, "cli", f"show.{key}", **facts)

    settings = ([word(language, f"setting.{name}"), value] for name, value in terms.settings(skill, language))
    parameters = (terms.parameter_cells(each, each.label(language), language) for each in contract.by_path.values())
    rules = [terms.one_of(rule, language) for rule in contract.one_of]
    inferred = [f"{each.name}: {', '.join(each.inferred)}" for each in contract.by_path.values() if each.inferred]
    tools = [tool.name if tool in skill.chain else show_word("for_choices", tool=tool.name) for tool in skill.tools]
    fields = (terms.output_cells(field, "", _told(field, language), language) for field in contract.output)
    sections = {
        show_word("description"): contract.description.texts,
        catalog_word("settings"): [columns(settings)],
        catalog_word("triggers"): map(_marked, contract.triggers),
        catalog_word("not_for"): map(_marked, contract.not_for),
        catalog_word("questions"): [_question(row, language) for row in contract.questions],
        catalog_word("parameters"): [columns(parameters), *rules],
        catalog_word("rules"): [terms.rule(rule, language) for rule in contract.rules],
        show_word("inferred"): inferred,
        catalog_word("tools"): tools,
        catalog_word("steps"): [columns(_step(step, language) for step in contract.steps)],
        **{show_word("confirmation", code=code): [text] for code, text in contract.confirmation.versions},
        catalog_word("output"): [columns(fields)],
        **{show_word("reply", code=code): [text] for code, text in contract.reply.versions},
        catalog_word("errors"): [columns(_error(rule, language) for rule in contract.errors)],
        show_word("notes"): contract.notes,
    }
    head = show_word(
        "head", name=contract.name(language), id=skill.id, kind=lookup(language, "cli", f"kind.{contract.kind}")
    )
    bodies = {heading: "\n".join(filter(None, lines)) for heading, lines in sections.items()}
    parts = (f"{heading}\n{textwrap.indent(body, '  ')}" for heading, body in bodies.items() if body)
    return "\n\n".join([f"{head}\n{skill.path}", *parts])


def _marked(trigger: Trigger) -> str:
    """Return a trigger as it is written, with each marked value as `[text](parameter)`."""
    text = trigger.text
    for mark in reversed(trigger.marks):
        text = f"{text[: mark.start]}[{text[mark.start : mark.end]}]({mark.parameter}){text[mark.end :]}"
    return text


def _told(field: OutputField, language: str) -> str:
    """Say whether an output field is told to a user who asks about it, and in which words."""
    if not field.is_told:
        return ""
    template = field.tell.pick(language)
    return sentence(language, "cli", "show.told_as" if template else "show.told", fact=template)


def _question(row: QuestionRow, language: str) -> str:
    question, also, answer = terms.question_cells(row, language)
    lines = [also and sentence(language, "cli", "show.also", fact=also), answer]
    return "\n".join([question, *(textwrap.indent(each, "  ") for each in lines if each)])


def _step(step: Step, language: str) -> list[str]:
    name, run, values, when, otherwise = terms.step_cells(step, language)
    facts = {"with": values, "when": when, "else": otherwise}
    return [name, run, *(fact and sentence(language, "cli", f"show.{key}", fact=fact) for key, fact in facts.items())]


def _error(rule: ErrorRule, language: str) -> list[str]:
    return [rule.code, rule.base, terms.actions(rule, language), rule.message.pick(language)]
