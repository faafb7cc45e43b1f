"""A skill that was read from any source, and its SKILL.md."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from skill_md.authoring.agent_skills import LONGEST
from skill_md.authoring.importing.escaping import bullet, cell, inline
from skill_md.authoring.importing.model import ImportedSkill, LeftOut, Remarks
from skill_md.authoring.importing.rows import parameter_table, type_word
from skill_md.authoring.importing.schemas import SchemaField
from skill_md.authoring.skill_text import first_sentence, markdown_table, skill_text
from skill_md.contract.findings import Report, first_errors
from skill_md.contract.parser import parse
from skill_md.contract.tools import endpoint_of
from skill_md.errors import Base
from skill_md.locales import language_of, sentence

MAX_TITLE = 80


@dataclass(frozen=True)
class SkillSpec:
    """What an importer read of one skill, in the same shape for every kind of source."""

    id: str
    language: str
    title: str
    description: str
    settings: Mapping[str, str] = field(default_factory=dict)
    triggers: Sequence[str] = ()
    parameters: Sequence[SchemaField] = ()
    tool: str = ""
    output: Sequence[SchemaField] = ()
    retries: int = 0
    questions: str = ""
    """The Questions table, as Markdown."""


def title_of(skill: str, summary: str) -> str:
    """A skill's title. Users read it, so a short summary beats the id, as does any in another language than the id."""
    opening = first_sentence(inline(summary))
    if opening and (len(opening) <= MAX_TITLE or language_of(opening) != language_of(skill)):
        return opening[:MAX_TITLE]
    return skill.replace("-", " ").capitalize()


def write_skill(spec: SkillSpec, remarks: Remarks) -> ImportedSkill:
    """Make the SKILL.md for a skill. Raises LeftOut in place of giving a file that would not load."""
    # In a description, a phrase in double quotes would count as a trigger.
    description = re.sub(r'["“”「」]', "'", inline(spec.description) or spec.title)
    if len(description) > LONGEST["description"]:
        remarks.add("description", count=f"{LONGEST['description']:,}")
    front = {
        "name": spec.id,
        "description": description[: LONGEST["description"]].rstrip(),
        "metadata": {"version": "1.0", **spec.settings},
    }
    text = skill_text(spec.language, front, cell(spec.title[:MAX_TITLE]), _sections(spec, remarks))
    report = Report("", remarks.language)
    parse(text, report)
    if errors := first_errors(report.findings):
        raise LeftOut("invalid", problem=errors[0].message)
    for warning in report.findings:
        remarks.add("warning", line=warning.line, problem=warning.message)
    return ImportedSkill(spec.id, spec.id, text, (endpoint_of(spec.tool) or [""])[0])


def _sections(spec: SkillSpec, remarks: Remarks) -> Iterator[tuple[str, str]]:
    language = spec.language
    yield "triggers", "".join(map(bullet, {each.lower(): each for each in spec.triggers if each}.values()))
    yield "parameters", parameter_table(spec.parameters, language, remarks)
    yield "tools", spec.tool and f"- {spec.tool}\n"
    fields = [(each.name, type_word(each, language), cell(each.description)) for each in spec.output]
    yield "output", markdown_table(language, "output_columns", ("name", "type", "description"), fields)
    retry = sentence(language, "importing", "written.retry", count=spec.retries)
    errors = [(str(code), "", retry) for code in (Base.TIMEOUT, Base.UNAVAILABLE) if spec.retries]
    yield "errors", markdown_table(language, "error_columns", ("code", "message", "action"), errors, keep_empty=True)
    yield "questions", spec.questions
