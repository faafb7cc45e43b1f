"""Reads one SKILL.md."""

import re
from dataclasses import replace
from typing import Any

from skill_md.contract.choice_lists import report_unread_choices
from skill_md.contract.conditions import read_rules, with_directions
from skill_md.contract.conversations import read_tests
from skill_md.contract.error_rules import read_errors
from skill_md.contract.findings import Report
from skill_md.contract.front_matter import split_front_matter
from skill_md.contract.lost_tools import report_lost_tools
from skill_md.contract.meant import as_if_meant, with_meant_sayings, with_meant_sections
from skill_md.contract.model import Contract, ErrorRule, Parameter, ToolRef, is_skill_id, skill_id
from skill_md.contract.near_misses import report_misplaced_front_matter, warn_if_almost_contract, warn_of_lost_sections
from skill_md.contract.one_of import read_one_of
from skill_md.contract.output import read_output
from skill_md.contract.parameters import read_parameters
from skill_md.contract.questions import (
    is_for_questions,
    question_sections,
    read_questions,
    runs_another_way,
    warn_of_unread_questions,
)
from skill_md.contract.records import check_field_reads
from skill_md.contract.replies import body_of, checked, checked_wording, read_reply
from skill_md.contract.sections import NOTES, Document, Outline, Section
from skill_md.contract.settings import GivenSettings
from skill_md.contract.steps import has_steps, read_steps
from skill_md.contract.tools import names_only_tools, read_tools
from skill_md.contract.triggers import Purpose, read_purpose
from skill_md.contract.vocabulary import bilingual, own_word, plain, recognise
from skill_md.support.yaml_text import YamlNode

MAX_OUTPUT_EXAMPLE = 400
# Editors and web pages leave these behind, and none can be seen.
_INVISIBLE = re.compile(
    "[\0-\x08\x0b\x0e-\x1f\x7f-\x9f\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff\ufffe\uffff\ud800-\udfff]"
)
_SPACES = re.compile("[\u00a0\u202f\u3000\x0c\u2028\u2029]")


def parse(text: str, report: Report, folder: str = "skill", group: str = "") -> Contract | None:
    """The contract in a SKILL.md that lies in `folder`, or None when the report holds an error. Never raises."""
    # UTF-16 with no byte-order mark passes for UTF-8 that is full of NULs.
    if text.startswith("{\\rtf") or "\0" in text[:100]:
        report.add("file-encoding", 1)
        return None
    text = _SPACES.sub(" ", _INVISIBLE.sub("", re.sub(r"\r\r?\n|\r", "\n", text)))
    front, body = split_front_matter(text, report)
    before = len(report.findings)
    contract = _read(front, body, report, folder, group, guessing=True)
    # What could be a note must not keep a skill out. So if reading it fails, it stays a note and gets a warning.
    if report.failed and not any(each.rule == "write-lost" for each in report.findings):
        literal = Report(report.file, report.language)
        literal.findings += report.findings[:before]
        if (contract := _read(front, body, literal, folder, group, guessing=False)) and contract.kind == "contract":
            report.findings[:] = literal.findings
    return None if report.failed else contract


def _read(
    front: dict[str, YamlNode], body: str, report: Report, folder: str, group: str, *, guessing: bool
) -> Contract | None:
    """Read a file once, as a contract or as a free-form skill.

    With `guessing`, rows with tabs and headings that resemble a section's are read too.
    """
    outline = Outline(body, report, pasted=guessing)
    report.written_in = outline.language
    document = outline.strictly()
    # A free-form file is somebody else's Markdown, so what can't be read in it is not reported.
    unheard = Report(report.file)
    settings = GivenSettings(front, document, unheard)
    is_agent_skill = "name" in front and "description" in front
    is_ours = bool(document.of("triggers")) or not front
    runs = _says_how_it_runs(document) or (guessing and is_ours and _says_how_it_runs(as_if_meant(document)))
    enforced = settings.values.get("contract", runs or is_for_questions(document, is_agent_skill))
    if enforced:
        document = with_meant_sections(outline.forgivingly(report), report, guessing=guessing)
        settings = GivenSettings(front, document, report)
        if not front:
            report_misplaced_front_matter(document, report)
    elif "contract" not in settings.values:
        warn_if_almost_contract(document, bool(front), report)
        warn_of_unread_questions(document, is_ours, report)
        document = with_meant_sayings(document, report)
    purpose = read_purpose(front, document, report if enforced else unheard)
    if not report.failed:
        _report_missing_purpose(purpose, body, document, report)
    name = front.get("name", YamlNode(None, 1))
    contract = Contract(
        id=_id(name, folder, report),
        kind="contract" if enforced else "free-form",
        title=bilingual(document.title),
        description=purpose.description,
        settings=settings.build(group),
        triggers=purpose.triggers,
        not_for=purpose.not_for,
        lines=(
            ("name", name.line),
            *settings.lines.items(),
            *(("confirmation", section.line) for section in document.of("confirmation")[:1]),
        ),
        **(_contract_fields(document, purpose, report) if enforced else {"prompt": body.strip()}),
    )
    if not report.failed and (enforced or "contract" not in settings.values):
        report_lost_tools(contract, document, report)
    if enforced:
        contract = _finished(contract, document, report)
    return None if report.failed else contract


def _finished(contract: Contract, document: Document, report: Report) -> Contract:
    """Check a contract as a whole, and add the parts that can be read only against all the rest."""
    _report_what_does_not_run(contract, document, report)
    if not report.failed:
        check_field_reads(contract, report)
        report_unread_choices(contract.parameters, report)
    if not report.failed and document.of("tests"):
        contract = contract.model_copy(update={"tests": read_tests(document.of("tests"), contract, report)})
    return contract


def _report_missing_purpose(purpose: Purpose, body: str, document: Document, report: Report) -> None:
    if purpose.description:
        return
    if not body.strip():
        report.add("file-empty", 1)
    elif not (purpose.triggers or question_sections(document) or _only_denies(document)):
        report.add("description-missing", 1)


def _only_denies(document: Document) -> bool:
    """Whether the file only lists what the whole assistant is not for."""
    return bool(document.sections) and all(
        section.kind == "not_for" and not section.is_empty for section in document.sections
    )


def _says_how_it_runs(document: Document) -> bool:
    return (
        any(map(names_only_tools, document.of("tools")))
        or any(map(has_steps, document.of("steps")))
        or bool(document.of("reply") or document.of("prompt"))
    )


def _id(name: YamlNode, folder: str, report: Report) -> str:
    """The skill's id, from `name` or else from its folder without a suffix such as _v2."""
    written = name.value if name.value is not None else re.sub(r"(?i)_v\d+(\.\d+)*$", "", folder)
    identifier = skill_id(written) if isinstance(written, str) else ""
    if not is_skill_id(identifier):
        report.add("id-invalid", name.line, word=written if isinstance(written, str) else name.plain())
    elif " " in str(written).strip():
        report.add("id-spelling", name.line, word=written, meant=identifier)
    return identifier


def _contract_fields(document: Document, purpose: Purpose, report: Report) -> dict[str, Any]:
    """The fields of a Contract that a free-form skill lacks."""
    parameters = read_parameters(document.of("parameters"), report)
    by_name = {parameter.name: parameter for parameter in parameters}
    names = set(by_name)
    askable = {parameter.name for parameter in parameters if not parameter.source}
    rules = [] if report.failed else read_rules(document.of("rules"), by_name, report)
    tools = read_tools(document.of("tools"), report)
    steps = read_steps(document.of("steps"), by_name, report)
    for step in steps:
        if step.tool and all(step.tool != tool.name for tool in tools):
            tools.append(ToolRef(name=step.tool, line=step.line))
    output = read_output(document.of("output"), names, report)
    known = names | {field.name for field in output}
    # Without Output, a tool's fields are unknown. After an error, so is part of the contract.
    reply_closed = bool(output or not (tools or steps)) and not (report.failed or document.of("prompt"))
    # A Confirmation that is shown part way may also read what the steps before it return.
    confirmation_closed = not (report.failed or any(step.asks or step.confirms for step in steps))
    if not report.failed:
        _check_marks(purpose, askable, report)
    tables = _tables_of_questions(document, report)
    document = replace(document, sections=[each for each in document.sections if each not in tables])
    warn_of_lost_sections(document, report)
    prompts = document.of("prompt")
    shown = [*document.of("output"), *(each for each in document.of(NOTES) if recognise("examples", each.heading.text))]
    examples = shown if prompts else []
    for section in prompts:
        if section.is_empty:
            report.add("section-empty", section.line, section=section.heading.text)
    return {
        "parameters": tuple(with_directions(parameters, rules)),
        "one_of": tuple(read_one_of(document.of("parameters"), parameters, report)),
        "rules": tuple(rules),
        "tools": _with_lookups(tools, parameters),
        "steps": tuple(steps),
        "output": tuple(output),
        "output_example": _output_example(document),
        "reply": read_reply(document.of("reply"), known, reply_closed, report),
        "confirmation": read_reply(document.of("confirmation"), names, confirmation_closed, report),
        "errors": tuple(
            _checked_rule(rule, names, askable, report) for rule in read_errors(document.of("errors"), report)
        ),
        "questions": tuple(read_questions(tables, names, report)),
        "prompt": "\n\n".join(checked(*body_of(each), names, not (steps or report.failed), report) for each in prompts),
        "examples": "\n\n".join(f"## {plain(each.heading.text)}\n{each.source.strip()}" for each in examples),
        "notes": tuple(plain(section.heading.text) for section in document.of(NOTES) if section not in examples),
    }


def _check_marks(purpose: Purpose, askable: set[str], report: Report) -> None:
    for trigger in purpose.triggers:
        for mark in trigger.marks:
            if mark.parameter not in askable:
                report.add("mark-unknown", trigger.line, word=mark.parameter, among=askable)


def _with_lookups(tools: list[ToolRef], parameters: list[Parameter]) -> tuple[ToolRef, ...]:
    """The tools that run, and then those that only supply choices."""
    by_name = {tool.name: tool for tool in tools}
    for parameter in (each for parent in parameters for each in (*parent.fields, parent)):
        if lookup := parameter.lookup:
            by_name.setdefault(lookup.tool, ToolRef(name=lookup.tool, only_looks_up=True, line=parameter.line))
    return tuple(by_name.values())


def _output_example(document: Document) -> str:
    """The start of the Output section, on one line."""
    text = " ".join(section.source[: 5 * MAX_OUTPUT_EXAMPLE] for section in document.of("output"))
    return " ".join(text.split())[:MAX_OUTPUT_EXAMPLE]


def _tables_of_questions(document: Document, report: Report) -> list[Section]:
    """The sections whose questions are answered. In a file that runs another way, they are reported instead."""
    tables = question_sections(document)
    if not runs_another_way(document):
        return tables
    for section in tables:
        report.add("questions-ignored", section.line)
    return []


def _checked_rule(rule: ErrorRule, names: set[str], askable: set[str], report: Report) -> ErrorRule:
    if rule.ask and rule.ask not in askable:
        report.add("action-parameter", rule.line, word=rule.ask, among=askable)
    # A tool may add facts of its own to an error, so the names are open.
    return rule.model_copy(update={"message": checked_wording(rule.message, rule.line, names, False, report)})


def _report_what_does_not_run(contract: Contract, document: Document, report: Report) -> None:
    for section in document.of("steps"):
        if not (has_steps(section) or section.is_empty):
            report.add("rules-prose", section.blocks[0].line, section=section.heading.text)
    runs_tools = any(not tool.only_looks_up for tool in contract.tools)
    if not (report.failed or runs_tools or contract.steps or contract.reply or contract.prompt or contract.questions):
        report.add("section-empty", contract.line_of("contract"), section=own_word("tools", report.written_in))
