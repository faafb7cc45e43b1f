"""The parameter table."""

import re
from contextlib import suppress

from skill_md.contract.blocks import Fence, Heading, Text
from skill_md.contract.columns import NamedRow, read_rows
from skill_md.contract.conditions import bare, checked_condition, condition_in
from skill_md.contract.constraints import Inferred, infer
from skill_md.contract.findings import Report
from skill_md.contract.model import Parameter, Wording, skill_id
from skill_md.contract.operands import CLOCK
from skill_md.contract.parameter_types import read_lookup, read_type, read_value_type, why_refused
from skill_md.contract.records import with_fields
from skill_md.contract.replies import checked
from skill_md.contract.sections import Section
from skill_md.contract.settings import yes_or_no
from skill_md.contract.vocabulary import MAX_TERM, bilingual, is_blank, plain, recognise, split_list, unquoted, wording
from skill_md.locales import meanings, phrases
from skill_md.support.templates import TemplateError, names_in, names_in_expression
from skill_md.values.text import narrow
from skill_md.values.types import NUMERIC, TEXTUAL, Kind, ValueType
from skill_md.values.units import Measure, measure_of

MAX_LABEL = 60
_NAME = re.compile(r"([^\W\d][\w-]{0,99}(?:\.[^\W\d][\w-]{0,99})*) ?(\*?) ?(?:\(([^()]+)\))?")
_NAME_THEN_LABEL = re.compile(r"^([A-Za-z_][\w.]*) ?([\u3400-\u9fff][^()]*)$", re.ASCII)
_LABEL_THEN_NAME = re.compile(r"^([\u3400-\u9fff][^()]*?) ?\(([A-Za-z_][\w.]*)\)$", re.ASCII)
_FIGURE = re.compile(r"[0-9]+(?:\.[0-9]+)?")


def read_parameters(sections: list[Section], report: Report) -> list[Parameter]:
    rows: list[NamedRow] = []
    for section in sections:
        if not (section.tables or section.is_empty):
            report.add("table-expected", section.blocks[0].line, section=section.heading.text)
        rows += read_rows(section, "parameter_columns", "name", report)
        _warn_of_text_around(section, report)
    # A condition or a default may name a row that is not read yet.
    names = {part for row in rows for part in re.findall(r"\w+", row.text("name"))}
    by_name: dict[str, Parameter] = {}
    for row in rows:
        parameter = _parameter(row, names, report)
        if parameter and by_name.setdefault(parameter.name, parameter) is not parameter:
            report.add("parameter-duplicate", row.line, word=parameter.name)
    parameters = with_fields(by_name, report)
    known = {parameter.name: parameter for parameter in parameters}
    for parameter in parameters:
        _check_templates(parameter, known, report)
        for field in parameter.fields:
            _check_templates(field, known | {each.name: each for each in parameter.fields}, report)
    return parameters


def _check_templates(parameter: Parameter, known: dict[str, Parameter], report: Report) -> None:
    """Check a parameter's condition, questions and default against `known`, which are it and those that it may read."""
    if not (parameter.required_when or parameter.ask.texts or parameter.is_worked_out):
        return
    others = known.copy()
    del others[parameter.name]
    if parameter.required_when:
        checked_condition(parameter.required_when, parameter.line, others, report)
    for question in parameter.ask.texts:
        checked(question, parameter.line, {*known}, False, report)
    if parameter.is_worked_out:
        checked(parameter.default or "", parameter.line, {*others, *CLOCK}, not report.failed, report)
        reads = set() if report.failed else names_in(parameter.default or "")
        for other in sorted((others[name] for name in reads if name in others), key=lambda other: other.line):
            if other.is_worked_out and other.line > parameter.line:
                report.add("default-order", parameter.line, name=parameter.name, word=other.name)


def _warn_of_text_around(section: Section, report: Report) -> None:
    for block in section.blocks:
        if isinstance(block, Fence) and section.tables:
            report.add("text-ignored", block.line, section=section.heading.text)
        # A subheading over a table can't make its rows required.
        elif isinstance(block, Heading | Text) and phrases("format", "required_heading").fullmatch(plain(block.text)):
            report.add("parameter-prose", block.line, text=block.text)


def _parameter(row: NamedRow, names: set[str], report: Report) -> Parameter | None:
    line = row.line
    written = narrow(plain(row.raw("name")))[:MAX_TERM].replace("[].", ".")
    named = _NAME.fullmatch(_LABEL_THEN_NAME.sub(r"\2 (\1)", _NAME_THEN_LABEL.sub(r"\1 (\2)", written)))
    if not named or named[1] == "ctx":
        report.add("parameter-name", line, word=row.raw("name"))
        return None
    name, star, bracket = named[1].replace("-", "_"), named[2], named[3] or ""
    kind, many = read_type(row.text("type") or "string") or (None, False)
    if kind is None:
        report.add("type-unknown", line, word=row.text("type"), among=meanings("format", "types"))
        kind = "string"

    marked = phrases("format", "required_heading").fullmatch(bracket)
    labels = _labels(row, "" if marked or recognise("optional", bracket) else bracket)
    aliases = tuple(split_list(row.text("aliases"), ",，、;；/／\n"))
    measure = Measure()
    if kind in NUMERIC:
        hints = (*row.wording("description").texts, row.text("values"), *row.wording("ask").texts)
        measure = measure_of((name, *labels.texts, *aliases), hints, is_integer=kind == "integer")

    inferred = _inferred(row, kind, many, measure, report)
    _admit_default(row, inferred, report)
    value_type = read_value_type(row, kind, many, inferred, report)
    is_worked_out = _is_worked_out(row, value_type, names, report)
    default = bare(row.raw("default")) if is_worked_out else _default(row, name, value_type, inferred, report)
    example = _example(row, name, value_type, report)
    is_described_as_required = any(map(phrases("format", "required_remark").search, row.wording("description").texts))
    required = _required(row, names, report, implied=bool(star or marked or is_described_as_required))
    source, lookup = _source(row, report), read_lookup(row, report)
    if lookup and (source or kind in ("secret", "object")):
        report.add("lookup-invalid", line, word=row.text("values"))
    if source and kind == "file":
        report.add("source-invalid", line, word=row.text("source"))
    return Parameter(
        name=name,
        type=value_type,
        required=required is True,
        required_when=required if isinstance(required, str) else "",
        source=source,
        lookup=lookup,
        default=default,
        is_worked_out=is_worked_out,
        labels=labels,
        description=row.wording("description"),
        ask=row.wording("ask"),
        example=example,
        aliases=aliases,
        measure=measure,
        inferred=tuple(dict.fromkeys(inferred.words)),
        line=line,
    )


def _inferred(row: NamedRow, kind: Kind, many: bool, measure: Measure, report: Report) -> Inferred:
    """What a row's descriptions say together. The first outranks the others, and what is not enforced is reported."""
    inferred = Inferred()
    for _, cell in reversed(row.cells.get("description", [])):
        more = infer(plain(cell), kind, measure, many=many)
        if is_blank(row.raw("values")) and is_blank(row.raw("pattern")):  # a column outranks the description
            for limit in more.unenforced:
                report.add("limit-unenforced", row.line, text=limit)
            if more.unread and not _is_stated(more.unread, row, inferred):
                report.add("number-unread", row.line, text=more.unread)
            if _differ(more, inferred):
                report.add("limits-differ", row.line, word=", ".join(more.words), other=", ".join(inferred.words))
        inferred = Inferred(
            constraints=inferred.constraints | more.constraints,
            default=more.default or inferred.default,
            words=more.words + inferred.words,
            unread=more.unread or inferred.unread,
        )
    return inferred


def _is_stated(clause: str, row: NamedRow, others: Inferred) -> bool:
    """Whether its numbers are the row's default or example, or were reported for its other language."""
    stated = " ".join([row.text("default"), row.text("example"), others.unread])
    figures = set(_FIGURE.findall(clause))
    return bool(figures) and figures <= set(_FIGURE.findall(stated))


def _differ(one: Inferred, other: Inferred) -> bool:
    """Whether two descriptions give different figures for one thing. A limit that only one gives holds for both."""
    shared = one.constraints.keys() & other.constraints.keys() & {"minimum", "maximum", "digits", "characters"}
    defaults = {float(each) for each in (one.default, other.default) if each and _FIGURE.fullmatch(each)}
    return len(defaults) > 1 or any(one.constraints[name] != other.constraints[name] for name in shared)


def _admit_default(row: NamedRow, inferred: Inferred, report: Report) -> None:
    """Lower an inferred minimum to the default. A default of 0 beside "5 to 100 yuan" must not stop the file."""
    default = unquoted(row.text("default"))
    if _FIGURE.fullmatch(default) and float(default) < inferred.constraints.get("minimum", 0):
        inferred.constraints["minimum"] = float(default)
        report.add("limit-unenforced", row.line, text=", ".join(inferred.words))


def _is_worked_out(row: NamedRow, value_type: ValueType, names: set[str], report: Report) -> bool:
    """Whether the default is a template. A text's braces may be meant for its tool instead: `Dear {{ customer }}`."""
    if "{{" not in (template := bare(row.raw("default"))):
        return False
    with suppress(TemplateError):
        if value_type.kind not in (*TEXTUAL, "object") or names_in(template) <= {*names, *CLOCK}:
            return True
    if why_refused(value_type, template, "", report):
        return True  # so that its slip is reported as a template's
    report.add("default-verbatim", row.line, word=template)
    return False


def _default(row: NamedRow, name: str, value_type: ValueType, inferred: Inferred, report: Report) -> str | None:
    default = unquoted(row.text("default")) or None
    if default is None and any(choice.value == plain(row.raw("default")) for choice in value_type.choices):
        default = plain(row.raw("default"))  # a choice named "none"
    if default is None and inferred.default:
        if not why_refused(value_type, inferred.default, name, report):
            return inferred.default
        report.add("parameter-prose", row.line, text=inferred.words[0])
    elif default and (why := why_refused(value_type, default, name, report)):
        report.add("default-invalid", row.line, word=default, why=why)
    return default


def _example(row: NamedRow, name: str, value_type: ValueType, report: Report) -> str | None:
    example = "" if value_type.kind == "file" else unquoted(row.text("example"))  # no file can be typed
    if not (example and (why := why_refused(value_type, example, name, report))):
        return example or None
    if (several := split_list(example)) and not why_refused(value_type, several[0], name, report):
        return several[0]
    report.add("example-invalid", row.line, word=row.text("example"), why=why)
    return None


def _required(row: NamedRow, names: set[str], report: Report, *, implied: bool) -> bool | str:
    """Whether the parameter is required, or the condition under which it is. `implied` stands for an empty cell."""
    column = "required" if row.text("required") else "optional"
    if not (text := row.text(column)):
        return implied
    try:
        return yes_or_no(text) == (column == "required")
    except ValueError:
        condition = phrases("format", "around_condition").sub("", condition_in(row.raw(column)))
        if column == "required" and _is_expression(condition, names):
            return condition
        report.add("required-unclear", row.line, word=text)
        return False


def _is_expression(condition: str, names: set[str]) -> bool:
    """Whether the text is meant as a condition: it looks like code, or reads only the table's parameters."""
    if re.search(r"[=<>]| in |^not \w+$|^[a-z]+(?:_[a-z]+)+$", condition):
        return True
    try:
        reads = names_in_expression(condition)
    except TemplateError:
        return False
    return bool(reads) and reads <= names


def _source(row: NamedRow, report: Report) -> str:
    """The Source cell in the form that `Parameter.source` holds."""
    text = narrow(row.text("source"))
    if not text or recognise("chat_source", text):
        return ""
    parts = [each.strip().rpartition(".") for each in re.split(r" or |或者?", re.sub(r"^\{\{|\}\}$", "", text))]
    owners = [skill_id(owner) for owner, _, _ in parts]
    is_valid = all(re.fullmatch(r"\w[\w.-]*", owner) and re.fullmatch(r"\w+", field) for owner, _, field in parts)
    if not is_valid or (len(parts) > 1 and [each == "user" for each in owners] != [True, False]):
        report.add("source-invalid", row.line, word=text)
        return ""
    fields = (field for _, _, field in parts)
    return " or ".join(
        re.sub("(?i)^id$", "id", field) if owner == "user" else f"{owner}.{field}"
        for owner, field in zip(owners, fields, strict=True)
    )


def _opening_words(description: str) -> str:
    first, *rest = re.split(r"[,，:：;；。(（\n]|\. |\.$| - ", description[:MAX_TERM])
    if rest and (recognise("optional", first) or phrases("format", "required_heading").fullmatch(first)):
        first = rest[0].strip()
    return phrases("format", "not_in_label").sub("", first).strip()


def _labels(row: NamedRow, bracket: str) -> Wording:
    """From Name's bracket or a Label column, else from the start of the description."""
    stated = [*split_list(bracket, ",，、/"), *row.wording("label").texts]
    starts = [each for text in row.wording("description").texts for each in bilingual(_opening_words(text)).texts]
    usable = [
        start for start in starts if re.search(r"[^\W\d]", start) and len(start) <= MAX_LABEL and "/" not in start
    ]
    versions = dict(version for label in reversed([*stated, *usable]) for version in wording([("", label)]).versions)
    return Wording(versions=tuple(sorted(versions.items())))
