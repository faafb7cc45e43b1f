"""The catalog's pages: an index by group, and a card for each skill."""

import hashlib
import re
from collections.abc import Iterable
from html import escape
from urllib.parse import quote

from skill_md.authoring.reports.escaping import code, literal, one_line
from skill_md.authoring.reports.outline import word
from skill_md.authoring.reports.page import element, escaped, page, rendered, table
from skill_md.authoring.site import terms
from skill_md.catalog.skills import Skill
from skill_md.contract.model import OutputField, Parameter, Trigger
from skill_md.locales import language_of, lookup, say

GENERATOR = "skill-md docs"
INDEX = "index.html"
# A folder of their own, because a skill may be called index.
CARDS = "cards"
MAX_NAME = 60
MAX_SUMMARY = 160
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d")


def pages(skills: Iterable[Skill], language: str) -> dict[str, str]:
    """Each page by its path in the catalog's folder."""
    ordered = sorted(skills, key=lambda skill: skill.id)
    users: dict[str, list[str]] = {}
    for skill in ordered:
        for used in skill.uses:
            users.setdefault(used, []).append(skill.id)
    cards = {_path(skill): _card(skill, users.get(skill.id, []), language) for skill in ordered}
    return {INDEX: _index(ordered, language)} | cards


def _path(skill: Skill) -> str:
    """The path of a skill's card. An id that is no safe file name gets a hash, so that it stays unique."""
    name = re.sub(r"[^\w-]", "-", skill.id)[:MAX_NAME]
    if name != skill.id or _WINDOWS_DEVICE.fullmatch(name):
        name += f"-{hashlib.sha256(skill.id.encode(errors='replace')).hexdigest()[:8]}"
    return f"{CARDS}/{name}.html"


def _index(skills: list[Skill], language: str) -> str:
    title = word(language, "catalog.title")
    parts = [element("header", "top", rendered(f"# {title}", word(language, "catalog.count", count=len(skills))))]
    groups: dict[str, list[str]] = {}
    for skill in skills:
        groups.setdefault(skill.contract.settings.group, []).append(_tile(skill, language))
    for group in sorted(groups, key=lambda group: (not group, group)):
        heading = group or (word(language, "catalog.ungrouped") if len(groups) > 1 else "")
        parts += [rendered(f"## {literal(heading)}") if heading else "", element("div", "tiles", *groups[group])]
    return page(title, language, GENERATOR, *parts)


def _tile(skill: Skill, language: str) -> str:
    summary = one_line(skill.contract.description.pick(language), MAX_SUMMARY)
    text = rendered(f"### {literal(skill.contract.name(language))}", code(skill.id), literal(summary))
    return f'<a class="tile" href="{quote(_path(skill))}">{text}{_badges(skill, language)}</a>\n'


def _badges(skill: Skill, language: str) -> str:
    traits = {
        "writes": ("warning", skill.writes),
        "reads": ("good", not skill.writes),
        "confirms": ("info", skill.confirms),
        "free_form": ("accepted", skill.contract.kind == "free-form"),
    }
    badges = (
        element("span", f"badge {tone}", word(language, f"catalog.{trait}"))
        for trait, (tone, holds) in traits.items()
        if holds
    )
    return element("div", "badges", element("span", "badge", escaped(f"v{skill.contract.settings.version}")), *badges)


def _card(skill: Skill, users: list[str], language: str) -> str:
    contract = skill.contract

    def tabled(name: str, rows: Iterable[list[str]]) -> str:
        return table(lookup(language, "reports", f"catalog.{name}_columns"), rows)

    errors = ([rule.code, rule.message.pick(language), terms.actions(rule, language)] for rule in contract.errors)
    output = (_output_cells(field, language) for field in contract.output)
    settings = ([word(language, f"setting.{name}"), value] for name, value in terms.settings(skill, language))
    rules = [terms.one_of(rule, language) for rule in contract.one_of]
    rules += [terms.rule(rule, language) for rule in contract.rules]
    question = contract.confirmation.pick(language)
    sections = {
        "triggers": _phrases(contract.triggers, language),
        "not_for": _phrases(contract.not_for, language),
        "questions": tabled("question", (terms.question_cells(row, language) for row in contract.questions)),
        "parameters": tabled("parameter", (_parameter_cells(each, language) for each in contract.by_path.values())),
        "rules": _list("list", map(literal, rules)),
        "steps": tabled("step", (terms.step_cells(step, language) for step in contract.steps)),
        "confirmation": question and rendered(literal(question)),
        "prompt": _verbatim(contract.prompt),
        "reply_text": _verbatim(contract.reply.pick(language)),
        "output": tabled("output", output),
        "errors": tabled("error", errors),
        "tools": _list("list", (literal(tool.name) for tool in contract.tools)),
        "used_by": _list("list", map(literal, users)),
        "settings": tabled("setting", settings),
    }
    top = element(
        "header",
        "top",
        f'<nav><a href="../{INDEX}">← {word(language, "catalog.title")}</a></nav>\n',
        rendered(f"# {literal(contract.name(language))}", f"{code(skill.id)} · {code(skill.path)}"),
        _badges(skill, language),
        rendered(*map(literal, contract.description.pick(language).split("\n\n"))),
    )
    body = (
        element("section", name, rendered(f"## {word(language, f'catalog.{name}')}"), html)
        for name, html in sections.items()
        if html
    )
    return page(contract.name(language), language, GENERATOR, top, *body)


def _verbatim(text: str) -> str:
    lines = (" " * (len(line) - len(line.lstrip(" "))) + escape(one_line(line, len(line))) for line in text.split("\n"))
    return text and element("pre", "verbatim", "\n".join(lines))


def _output_cells(field: OutputField, language: str) -> list[str]:
    told = field.tell.pick(language) or say(language, "value.yes" if field.is_told else "value.no")
    return terms.output_cells(field, field.description.pick(language), told, language)


def _parameter_cells(parameter: Parameter, language: str) -> list[str]:
    if parameter.type.kind == "secret":  # a catalog has more readers than the repository
        parameter = parameter.model_copy(update={"default": None})
    return terms.parameter_cells(parameter, parameter.description.pick(language) or parameter.label(language), language)


def _phrases(triggers: Iterable[Trigger], language: str) -> str:
    readable_first = sorted(triggers, key=lambda trigger: language_of(trigger.text) != language)
    return _list("phrases", map(_marked, readable_first))


def _marked(trigger: Trigger) -> str:
    """A trigger as Markdown, with each marked value as a link that the page's renderer highlights."""
    parts, end = [], 0
    for mark in trigger.marks:
        value = literal(trigger.text[mark.start : mark.end])
        parts += [literal(trigger.text[end : mark.start]), f'[{value}](value "{literal(mark.parameter)}")']
        end = mark.end
    return "".join([*parts, literal(trigger.text[end:])])


def _list(style: str, items: Iterable[str]) -> str:
    markdown = "\n".join(f"- {item}" for item in items)
    return markdown and element("div", style, rendered(markdown))
