"""A skill that was read from any source, and its SKILL.md."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from skill_md.authoring.check.portability import LONGEST
from skill_md.authoring.importing.escaping import bullet, cell, inline
from skill_md.authoring.importing.model import LeftOut, Remarks, SkillFile
from skill_md.authoring.importing.rows import parameter_table, type_word
from skill_md.authoring.importing.schemas import Field
from skill_md.authoring.skill_text import first_sentence, skill_text, table
from skill_md.contract.findings import Report, first_errors
from skill_md.contract.parser import parse
from skill_md.contract.tools import endpoint_of
from skill_md.errors import Base
from skill_md.locales import language_of, sentence

MAX_TITLE = 80


@dataclass(frozen=True)
class Outline:
    id: str
    language: str
    title: str
    description: str
    settings: Mapping[str, str] = field(default_factory=dict)
    triggers: Sequence[str] = ()
    parameters: Sequence[Field] = ()
    tool: str = ""
    output: Sequence[Field] = ()
    retries: int = 0
    questions: str = ""
    """The Questions table, as Markdown."""


def title_of(skill: str, summary: str) -> str:
    """Users read it, so a short summary is better than the id, and any is where the id is in another language."""
    opening = first_sentence(inline(summary))
    if opening and (len(opening) <= MAX_TITLE or language_of(opening) != language_of(skill)):
        return opening[:MAX_TITLE]
    return skill.replace("-", " ").capitalize()


def written(outline: Outline, remarks: Remarks) -> SkillFile:
    """Raises LeftOut in place of giving a file that would not load."""
    # In a description, a phrase in double quotes would count as a trigger.
    description = re.sub(r'["“”「」]', "'", inline(outline.description) or outline.title)
    if len(description) > LONGEST["description"]:
        remarks.add("description", count=f"{LONGEST['description']:,}")
    front = {
        "name": outline.id,
        "description": description[: LONGEST["description"]].rstrip(),
        "metadata": {"version": "1.0", **outline.settings},
    }
    text = skill_text(outline.language, front, cell(outline.title[:MAX_TITLE]), _sections(outline, remarks))
    report = Report("", remarks.language)
    parse(text, report)
    for error in first_errors(report.findings):
        raise LeftOut("invalid", problem=error.message)
    for warning in report.findings:
        remarks.add("warning", line=warning.line, problem=warning.message)
    return SkillFile(outline.id, outline.id, text, (endpoint_of(outline.tool) or [""])[0])


def _sections(outline: Outline, remarks: Remarks) -> Iterator[tuple[str, str]]:
    language = outline.language
    yield "triggers", "".join(map(bullet, {each.lower(): each for each in outline.triggers if each}.values()))
    yield "parameters", parameter_table(outline.parameters, language, remarks)
    yield "tools", outline.tool and f"- {outline.tool}\n"
    fields = [(each.name, type_word(each, language), cell(each.description)) for each in outline.output]
    yield "output", table(language, "output_columns", ("name", "type", "description"), fields)
    retry = sentence(language, "importing", "written.retry", count=outline.retries)
    errors = [(str(code), "", retry) for code in (Base.TIMEOUT, Base.UNAVAILABLE) if outline.retries]
    yield "errors", table(language, "error_columns", ("code", "message", "action"), errors, whole=True)
    yield "questions", outline.questions
