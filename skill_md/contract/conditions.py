"""Reads and checks the conditions over the parameters: Required as an expression, and the Rules table."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from skill_md.contract.columns import read_rows
from skill_md.contract.expressions import Comparison, comparisons_in, demands_in, fields_in, has_lone_literal
from skill_md.contract.findings import Report
from skill_md.contract.model import Parameter, Rule
from skill_md.contract.operands import CLOCK, as_compared, clock_of
from skill_md.contract.replies import checked_wording
from skill_md.contract.sections import Section
from skill_md.contract.settings import ANY_DAY
from skill_md.contract.vocabulary import is_blank
from skill_md.support.templates import TemplateError, holds, names_in_expression
from skill_md.values.text import narrow
from skill_md.values.types import DATED, NUMERIC, BadValue
from skill_md.values.validation import validate

MAX_RULES = 100
_OUTSIDE_QUOTES = re.compile(r"""("[^"]*"|'[^']*')|[（），＝＜＞！≥≤≠]|&[gl]t;""")
_SIGNS = {"≥": ">=", "≤": "<=", "≠": "!=", "&gt;": ">", "&lt;": "<"}
_SAMPLES: dict[str, Any] = {
    "integer": 3, "number": 3, "boolean": True, "date": "2000-01-05", "time": "10:00", "datetime": "2000-01-05T10:00",
    "duration": "PT1H", "month": "2000-01",
}  # fmt: skip
_MOMENTS = ("date", "time", "datetime", "month")
# A day sorts just before its own moments, so only these mean what they say.
_ACROSS_KINDS = (
    "datetime gteq date",
    "datetime lt date",
    "date lteq datetime",
    "date gt datetime",
    "month lteq date",
    "month gt date",
    "date gteq month",
    "date lt month",
)


def bare(cell: str) -> str:
    """A cell without its backticks and escapes. Asterisks and underscores stay, as an expression may need them."""
    return re.sub(r"\\([_*<>\[\]])", r"\1", re.sub(r"<br ?/?>", "\n", cell).replace("`", "")).strip()


def condition_in(cell: str) -> str:
    """The condition in a cell, with plain quotes and signs, and without any braces around it."""
    text = "" if is_blank(cell) else re.sub("[‘’]", "'", re.sub("[“”]", '"', bare(cell)))
    text = _OUTSIDE_QUOTES.sub(lambda mark: mark[1] or _SIGNS.get(mark[0]) or narrow(mark[0]), text)
    return text[2:-2].strip() if text.startswith("{{") and text.endswith("}}") else text


def read_rules(sections: Sequence[Section], parameters: Mapping[str, Parameter], report: Report) -> list[Rule]:
    rules: list[Rule] = []
    for section in sections:
        prose = [text for text in section.texts if not (is_blank(text.text) or text.text.endswith((":", "：")))]
        if prose or not (section.is_empty or section.tables):
            report.add("rules-prose", (prose or section.blocks)[0].line, section=section.heading.text)
        for row in read_rows(section, "rule_columns", "check", report):
            check, line = condition_in(row.raw("check")), row.line
            message = row.wording("message" if "message" in row.cells else "description")
            if not (check and message) or len(rules) == MAX_RULES:
                report.add("rule-incomplete", line, limit=MAX_RULES)
                continue
            reads = checked_condition(check, line, parameters, report, CLOCK)
            message = checked_wording(message, line, {*parameters, *CLOCK}, True, report)
            rules.append(Rule(check=check, message=message, reads=reads, line=line))
    return rules


def with_directions(parameters: Sequence[Parameter], rules: Sequence[Rule]) -> list[Parameter]:
    """The parameters, with each date that a rule such as `day <= today` confines read toward the past or the future."""
    tests = [test for rule in rules if rule.reads for test in demands_in(rule.check) if test.orders]
    directed = []
    for each in parameters:
        sides = {test.operator[:2] for test in tests if test.name == each.name and test.other in CLOCK}
        if each.type.kind in DATED and not each.type.direction and len(sides) == 1:
            each = each.but(type=each.type.but(direction="past" if sides == {"lt"} else "future"))
        directed.append(each)
    return directed


def checked_condition(
    condition: str, line: int, parameters: Mapping[str, Parameter], report: Report, others: Sequence[str] = ()
) -> frozenset[str]:
    """Check a condition, and return the parameters that it reads. It may also read the names in `others`.

    A condition that could never hold, or never be worked out, is an error.
    """
    try:
        reads = names_in_expression(condition)
        unknown = reads - {*parameters, *others}
        for name in sorted(unknown):
            report.add("condition-name", line, word=name, among=parameters)
        if not unknown:
            if reads.isdisjoint(parameters):
                raise TemplateError("it names no parameter")
            reported = len(report.findings)
            check_comparisons(condition, line, parameters, report)
            if len(report.findings) == reported:
                _try_on_samples(condition, {name: each for name, each in parameters.items() if name in reads})
    except TemplateError as error:
        if not isinstance(error.__cause__, ArithmeticError | ValueError):  # which only the samples may have caused
            report.add("condition-invalid", line, word=condition, problem=error)
        return frozenset()
    return frozenset(reads & parameters.keys())


def _try_on_samples(condition: str, read: Mapping[str, Parameter]) -> None:
    """Work a condition out on a sample of each parameter that it reads. Raises TemplateError."""
    with_fields = read.keys() if "attr" in condition else {name for name, _ in fields_in(f"{{{{ {condition} }}}}")}
    # No sample has the fields of a record, a file or a row.
    for name, parameter in read.items():
        if parameter.type.kind in ("object", "file") or (parameter.lookup and name in with_fields):
            return
    samples = {name: _sample(parameter) for name, parameter in read.items()}
    holds(condition, clock_of(ANY_DAY) | as_compared(read, samples), strict=True)


def check_comparisons(condition: str, line: int, parameters: Mapping[str, Parameter], report: Report) -> None:
    """Report the comparisons that are valid and never say what was meant.

    Such are `kind == "Company"` for the choice `company`, `start > "9:00"`, and a time against a day.
    """
    kinds = {"today": "date", "now": "datetime"} | {name: each.type.kind for name, each in parameters.items()}
    if has_lone_literal(condition):
        report.add("condition-lone", line, word=condition)
    for test in comparisons_in(condition):
        kind, other = kinds.get(test.name), kinds.get(test.other or "")
        unlike = kind in _MOMENTS and other in _MOMENTS and kind != other
        if (kind == "enum" and test.orders) or (unlike and f"{kind} {test.operator} {other}" not in _ACROSS_KINDS):
            report.add("condition-types", line, word=condition)
        elif not test.other and test.name in parameters and (meant := _respelled(test, parameters[test.name])):
            report.add("condition-value", line, name=test.name, word=test.literal, meant=meant)


def _respelled(test: Comparison, parameter: Parameter) -> str | None:
    """How a comparison's literal should be written, or None when it is right as it is."""
    value_type, literal = parameter.type.item, test.literal
    if value_type.kind in ("string", "secret", "phone"):
        return None if isinstance(literal, str) else f'"{literal}"'
    if value_type.kind not in ("enum", "boolean", *_MOMENTS, *NUMERIC) or literal == "24:00":
        return None
    try:
        meant = validate(value_type, literal, ANY_DAY)
    except BadValue:
        first = value_type.choices[0].value if value_type.kind == "enum" and value_type.choices else literal
        meant = _SAMPLES[value_type.kind] if value_type.kind in (*_MOMENTS, "boolean") else first
    if meant == literal:
        return None
    return f'"{meant}"' if isinstance(meant, str) else str(meant).lower()


def _sample(parameter: Parameter) -> Any:
    sample = _SAMPLES.get(parameter.type.kind, "text")
    return [sample] if parameter.type.many else sample
