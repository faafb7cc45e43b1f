"""The Steps table, which chains tools and other skills."""

import json
import re
from collections.abc import Mapping
from itertools import pairwise

from skill_md.contract.columns import NamedRow, has_column, read_rows
from skill_md.contract.conditions import bare, check_comparisons, condition_in
from skill_md.contract.findings import Report
from skill_md.contract.model import Parameter, Step, skill_id
from skill_md.contract.operands import CLOCK
from skill_md.contract.sections import Section
from skill_md.contract.tools import after_tool, tool_in
from skill_md.contract.versions import read_range
from skill_md.contract.vocabulary import is_blank, unquoted
from skill_md.errors import CODE
from skill_md.locales import phrases
from skill_md.support.templates import TemplateError, names_in, names_in_expression
from skill_md.values.text import narrow

MAX_STEPS = 100
_SKILL = re.compile(r"(\w[\w-]*) ?([<>=!≥≤].*)?")
# A template or a quoted text, or else the start of the next `name=`.
_PIECE = re.compile(r"""\{\{.{0,500}?\}\}|"[^"]*"|(?:^|[,;，；、\n ]) *(?P<name>[^\W\d]\w*) ?[=＝](?!=)""")
# `id=order.id` would pass those very letters.
_LACKS_BRACES = re.compile(r"\{? ?[a-z_]+\.[a-z_]+ ?\}?|\{ ?\w+ ?\}")


def has_steps(section: Section) -> bool:
    return any(has_column(table, "step_columns", "run") for table in section.tables)


def read_steps(sections: list[Section], parameters: Mapping[str, Parameter], report: Report) -> list[Step]:
    steps: dict[str, Step] = {}
    for section in filter(has_steps, sections):
        for row in read_rows(section, "step_columns", "run", report):
            if len(steps) == MAX_STEPS:
                report.add("step-invalid", row.line, word=row.text("run"), limit=MAX_STEPS)
                break
            step = _step(row, len(steps) + 1, report)
            if step and (step.name in parameters or steps.setdefault(step.name, step) is not step):
                report.add("step-name", row.line, word=step.name)
    listed = list(steps.values())
    _check_names(listed, parameters, report)
    return listed


def _check_names(listed: list[Step], parameters: Mapping[str, Parameter], report: Report) -> None:
    """Report what a step reads or asks for that has no value there, and the comparisons that can't be meant."""
    askable = [name for name, parameter in parameters.items() if not parameter.source]
    for position, step in enumerate(listed):
        later = {each.name for each in listed[position:]}
        earlier = {each.name for each in listed[:position]}
        has_output = any(each.tool or each.skill for each in listed[:position])
        # Once something has run, an unknown name may be a field that it returned.
        unset = step.reads & later if has_output else step.reads - {*parameters, *CLOCK}
        for name in sorted(unset):
            report.add("step-reads", step.line, word=name, among={*parameters, *earlier})
        if step.asks and step.asks not in askable:
            report.add("action-parameter", step.line, word=step.asks, among=askable)
        if step.when:
            check_comparisons(step.when, step.line, parameters, report)


def _step(row: NamedRow, number: int, report: Report) -> Step | None:
    line, run = row.line, narrow(row.text("run"))
    name = narrow(row.text("name")).replace("-", "_").replace(" ", "_")
    question = phrases("format", "step_question").fullmatch(run)
    tool = tool_in(run)
    skill = None if question else _SKILL.fullmatch(run)
    versions = read_range(skill[2]) if skill and skill[2] else ""
    has_more = tool and not re.fullmatch(r" ?(\(.*\))?", after_tool(run))
    if has_more or not (tool or question or (skill and versions is not None)):
        report.add("step-invalid", line, word=run, limit=MAX_STEPS)
        return None
    if name and not (name.isidentifier() or name.isdecimal()):
        report.add("step-name", line, word=row.text("name"))
    when = condition_in(row.raw("when"))
    otherwise = narrow(row.text("else")).upper() or None
    if otherwise and not (CODE.fullmatch(otherwise) and when):
        report.add("step-else", line, word=row.text("else"))
    arguments = _arguments(row, report)
    if question and arguments:
        report.add("step-argument", line, word=arguments[0][0], other=run)
    try:
        reads = {name for _, text in arguments for name in names_in(text)}
        if when:
            reads |= names_in_expression(when)
    except TemplateError as error:
        report.add("step-expression", line, problem=error)
        return None
    return Step(
        name=name or str(number),
        tool=tool,
        skill=skill_id(skill[1]) if skill and not tool else None,
        asks=question["ask"] if question else None,
        confirms=bool(question and not question["ask"]),
        versions=versions or "",
        arguments=tuple(sorted(arguments)),
        when=when,
        otherwise=otherwise,
        reads=frozenset(reads),
        line=line,
    )


def _arguments(row: NamedRow, report: Report) -> list[tuple[str, str]]:
    """The name and template of each `name=value` in the With cell."""
    text = "" if is_blank(row.raw("with")) else bare(row.raw("with"))
    starts = [match for match in _PIECE.finditer(text) if match["name"]]
    bounds = pairwise([*(match.start() for match in starts), len(text)])
    written = [(match["name"], text[match.end() : end]) for match, (_, end) in zip(starts, bounds, strict=True)]
    pairs = [(name, _as_template(value.strip(" ,;，；、\n"))) for name, value in written]
    is_whole = starts and starts[0].start() == 0 and all(value for _, value in pairs) and len(dict(pairs)) == len(pairs)
    lacks_braces = any(_LACKS_BRACES.fullmatch(value.strip(" ,;")) for _, value in written)
    if text and (lacks_braces or not is_whole):
        report.add("step-with", row.line, word=text)
    return pairs


def _as_template(value: str) -> str:
    """A value as a template. One in quotes becomes a string literal, so that "42" stays text."""
    text = unquoted(value)
    return f"{{{{ {json.dumps(text, ensure_ascii=False)} }}}}" if text != value and "{" not in text else text
