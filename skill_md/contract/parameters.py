"""The parameter table."""

import re
from contextlib import suppress
from typing import Any

from skill_md.contract.blocks import Fence, Heading, Text
from skill_md.contract.choice_lists import choice_list_in
from skill_md.contract.columns import NamedRow, read_rows
from skill_md.contract.conditions import bare, checked_condition, condition_in
from skill_md.contract.constraints import Inferred, infer, read_choices
from skill_md.contract.findings import Report
from skill_md.contract.model import Lookup, Parameter, Wording, skill_id
from skill_md.contract.operands import CLOCK
from skill_md.contract.records import with_fields
from skill_md.contract.replies import checked
from skill_md.contract.sections import Section
from skill_md.contract.settings import ANY_DAY, yes_or_no
from skill_md.contract.tools import after_tool, tool_in
from skill_md.contract.vocabulary import MAX_TERM, bilingual, is_blank, plain, recognise, split_list, unquoted, wording
from skill_md.locales import meanings, phrases
from skill_md.support.templates import TemplateError, names_in, names_in_expression
from skill_md.values.display import explain
from skill_md.values.files import read_endings
from skill_md.values.patterns import PatternError, check_pattern
from skill_md.values.text import fold, narrow
from skill_md.values.types import DATED, NUMERIC, TEXTUAL, BadValue, Kind, ValueType
from skill_md.values.units import Measure, measure_of
from skill_md.values.validation import validate

MAX_LABEL = 60
_NAME = re.compile(r"([^\W\d][\w-]{0,99}(?:\.[^\W\d][\w-]{0,99})*) ?(\*?) ?(?:\(([^()]+)\))?")
_NAME_THEN_LABEL = re.compile(r"^([A-Za-z_][\w.]*) ?([\u3400-\u9fff][^()]*)$", re.ASCII)
_LABEL_THEN_NAME = re.compile(r"^([\u3400-\u9fff][^()]*?) ?\(([A-Za-z_][\w.]*)\)$", re.ASCII)
_FIGURE = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_DATE_LAYOUT = re.compile(r"(?i)[ymdhs/:. t-]+")
_LIST = re.compile(r"(?:list|array|列表|数组)(?: of | ?[\[<(] ?)(.+?) ?[\]>)]?|(.+?) ?(?:\[\]|列表|数组| list| array)")
# Without its "from" or a colon, it would pass for a list of choices.
_MEANT_AS_LOOKUP = re.compile(r": ?\{\{|\bGET /")


def read_parameters(sections: list[Section], report: Report) -> list[Parameter]:
    rows: list[NamedRow] = []
    for section in sections:
        if not (section.tables or section.is_empty):
            report.add("table-expected", section.blocks[0].line, section=section.heading.text)
        rows += read_rows(section, "parameter_columns", "name", report)
        _warn_of_text_around(section, report)
    names, by_name = {part for row in rows for part in re.findall(r"\w+", row.text("name"))}, dict[str, Parameter]()
    for row in rows:
        parameter = _parameter(row, names, report)
        if parameter and by_name.setdefault(parameter.name, parameter) is not parameter:
            report.add("parameter-duplicate", row.line, word=parameter.name)
    parameters = with_fields(by_name, report)
    for parameter in parameters:
        _check_templates(parameter, parameters, report)
        for each in parameter.fields:
            _check_templates(each, [*parameters, *parameter.fields], report)
    return parameters


def _check_templates(parameter: Parameter, around: list[Parameter], report: Report) -> None:
    others = {each.name: each for each in around if each.name != parameter.name}
    if parameter.required_when:
        checked_condition(parameter.required_when, parameter.line, others, report)
    for question in parameter.ask.texts:
        checked(question, parameter.line, {parameter.name, *others}, False, report)
    if parameter.is_worked_out:
        checked(parameter.default or "", parameter.line, {*others, *CLOCK}, not report.failed, report)
        reads = set() if report.failed else names_in(parameter.default or "")
        for each in (each for name, each in others.items() if name in reads):
            if each.is_worked_out and each.line > parameter.line:
                report.add("default-order", parameter.line, name=parameter.name, word=each.name)


def _warn_of_text_around(section: Section, report: Report) -> None:
    for block in section.blocks:
        if isinstance(block, Fence) and section.tables:
            report.add("text-ignored", block.line, section=section.heading.text)
        # A subheading over a table can't make its rows required.
        elif isinstance(block, Heading | Text) and phrases("format", "required_heading").fullmatch(plain(block.text)):
            report.add("parameter-prose", block.line, text=block.text)


def read_type(text: str) -> tuple[Kind, bool] | None:
    """The kind that a type word names, and whether it is a list of them."""
    word = fold(text[:100]).strip()
    if recognise("several", word):
        return "enum", True
    if recognise("list", word) and not _LIST.fullmatch(word):
        return "string", True
    listed = _LIST.fullmatch(word)
    word = (listed[1] or listed[2]) if listed else word
    if "(" in word:  # `string(18)` may be a length or a limit
        return None
    kind: Any = recognise("types", word) or recognise("types", word.removesuffix("s"))
    return (kind, bool(listed) or (kind == "file" and word.endswith("s"))) if kind else None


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
    value_type = _value_type(row, kind, many, inferred, report)
    is_worked_out = _is_worked_out(row, value_type, names, report)
    default = bare(row.raw("default")) if is_worked_out else _default(row, name, value_type, inferred, report)
    example = _example(row, name, value_type, report)
    said_required = any(map(phrases("format", "required_remark").search, row.wording("description").texts))
    required = _required(row, names, report, implied=bool(star or marked or said_required))
    source, lookup = _source(row, report), _lookup(row, report)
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
        default, words = more.default or inferred.default, more.words + inferred.words
        inferred = Inferred(
            inferred.constraints | more.constraints, default, words, unread=more.unread or inferred.unread
        )
    return inferred


def _is_stated(clause: str, row: NamedRow, others: Inferred) -> bool:
    """Whether its numbers are the row's default or example, or were reported for its other language."""
    stated = " ".join([row.text("default"), row.text("example"), others.unread])
    return set() < set(_FIGURE.findall(clause)) <= set(_FIGURE.findall(stated))


def _differ(one: Inferred, other: Inferred) -> bool:
    """A limit that only one language gives holds for both."""
    shared = one.constraints.keys() & other.constraints.keys() & {"minimum", "maximum", "digits", "characters"}
    defaults = {float(each) for each in (one.default, other.default) if each and _FIGURE.fullmatch(each)}
    return len(defaults) > 1 or any(one.constraints[name] != other.constraints[name] for name in shared)


def _admit_default(row: NamedRow, inferred: Inferred, report: Report) -> None:
    """A default of 0 beside "5 to 100 yuan" stands for none, and must not stop the file. The least gives way to it."""
    default = unquoted(row.text("default"))
    if _FIGURE.fullmatch(default) and float(default) < inferred.constraints.get("minimum", 0):
        inferred.constraints["minimum"] = float(default)
        report.add("limit-unenforced", row.line, text=", ".join(inferred.words))


def _is_worked_out(row: NamedRow, value_type: ValueType, names: set[str], report: Report) -> bool:
    """A text's default may hold braces that are meant for its tool: `Dear {{ customer }}`."""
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
    """Yes, no or a condition."""
    column = "required" if row.text("required") else "optional"
    if not (text := row.text(column)):
        return implied
    try:
        return yes_or_no(text) == (column == "required")
    except ValueError:
        condition = phrases("format", "around_condition").sub("", condition_in(row.raw(column)))
        is_expression = re.search(r"[=<>]| in |^not \w+$|^[a-z]+(?:_[a-z]+)+$", condition) or _reads_only(
            condition, names
        )
        if column == "required" and is_expression:
            return condition
        report.add("required-unclear", row.line, word=text)
        return False


def _reads_only(condition: str, names: set[str]) -> bool:
    try:
        return set() < names_in_expression(condition) <= names
    except TemplateError:
        return False


def _source(row: NamedRow, report: Report) -> str:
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


def _lookup(row: NamedRow, report: Report) -> Lookup | None:
    cell = bare(row.raw("values"))
    if not (start := phrases("format", "lookup").match(narrow(cell))):
        if _MEANT_AS_LOOKUP.search(narrow(cell)):
            report.add("lookup-invalid", row.line, word=cell)
        return None
    tool, rest = tool_in(cell[start.end() :]), after_tool(cell[start.end() :])
    label = re.fullmatch(r"|(?:\([^()]*\))? ?: ?(.*\{\{.*)", rest, re.DOTALL)
    if not (tool and label):
        report.add("lookup-invalid", row.line, word=cell)
        return None
    written = cell[-len(label[1]) :] if label[1] else ""  # with its own punctuation
    return Lookup(tool=tool, label=checked(written, row.line, set(), False, report))


def _value_type(row: NamedRow, kind: Kind, many: bool, inferred: Inferred, report: Report) -> ValueType:
    line, stated = row.line, dict[str, Any]()
    values = plain(row.raw("values"))
    if kind == "file":
        if (endings := read_endings(row.text("values"))) is None or row.text("pattern"):
            report.add("endings-invalid", line, word=row.text("pattern") or values)
        return ValueType(kind=kind, many=many, endings=endings or ())
    if phrases("format", "lookup").match(narrow(values)) or _MEANT_AS_LOOKUP.search(narrow(values)):
        kind = "string" if kind == "enum" else kind
    elif not is_blank(values):
        stated = _values(plain(row.raw("values").replace("` `", "`, `")), kind, line, report)
    if not is_blank(row.raw("pattern")):
        stated |= _pattern(row.raw("pattern"), kind, line, report)
    # A column outranks the description.
    overruled = (
        {"digits", "characters", "choices"} if {"choices", "pattern", "digits", "characters"} & stated.keys() else set()
    )
    overruled |= {"kind"} if overruled and "choices" in inferred.constraints else set()
    implied = {name: value for name, value in inferred.constraints.items() if name not in overruled}
    if overruled & inferred.constraints.keys() and not implied:
        inferred.words.clear()
    value_type = ValueType.model_validate({"kind": kind, "many": many} | implied | stated)
    if value_type.kind == "enum" and not value_type.choices:
        lists = filter(None, map(choice_list_in, row.wording("description").texts))
        if listed := next((each for each in lists if each.has_slashes), None):
            inferred.take(listed.words)
            return value_type.but(choices=listed.choices)
        report.add("values-missing", line)
    if value_type.minimum is not None and value_type.maximum is not None and value_type.minimum > value_type.maximum:
        report.add("range-invalid", line)
    return value_type


def _pattern(cell: str, kind: Kind, line: int, report: Report) -> dict[str, Any]:
    # Backslashes and asterisks are the pattern's own, so only what is around it goes.
    pattern = re.sub(r"^/(\^.*\$)/$", r"\1", cell.strip("`").strip()).replace("｛", "{").replace("｝", "}")
    if not cell.startswith("`") and "\\" not in pattern.replace("\\\\", ""):  # escaped for Markdown
        pattern = pattern.replace("\\\\", "\\")
    if kind in (*DATED, "time") and _DATE_LAYOUT.fullmatch(pattern):
        return {}
    # 格式 also means "format", so people describe one there.
    if phrases("format", "pattern_in_words").search(pattern) or not re.search(r"[\\\[{|*+?^$.]", pattern):
        inferred = infer(pattern, kind)
        if inferred.constraints and "".join(inferred.words) == narrow(pattern):
            return inferred.constraints
        report.add("pattern-in-words", line, word=pattern)
        return {}
    try:
        check_pattern(pattern)
    except PatternError as error:
        report.add("pattern-invalid", line, word=pattern, problem=error)
        return {}
    return {"pattern": pattern}


def _values(text: str, kind: Kind, line: int, report: Report) -> dict[str, Any]:
    if kind in DATED and (direction := recognise("directions", text)):
        return {"direction": direction}
    if kind in NUMERIC and not re.search(r",(?!\d{3})|[，、(（/]", text):
        bounds = infer(text, kind).constraints
        if {"minimum", "maximum"} & bounds.keys():
            return bounds
    choices = read_choices(text)
    values = {choice.value for choice in choices}
    complete = "" not in values and not any(map(phrases("format", "open_ended").search, values))
    # A lone "any" or "1-20" on a string describes its values.
    if complete and len(values) == len(choices) and (kind == "enum" or (kind == "string" and len(values) > 1)):
        return {"kind": "enum", "choices": choices}
    if kind in NUMERIC and all(re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", choice.value) for choice in choices):
        return {"choices": choices}
    if kind != "boolean":  # whose values can only be yes and no
        report.add("values-invalid", line, word=text, kind=kind)
    return {}


def why_refused(value_type: ValueType, text: str, name: str, report: Report) -> str | None:
    """The sentence that says why a written value breaks its type, or None when it is valid."""
    try:
        validate(value_type, text, ANY_DAY)
    except BadValue as bad:
        # With date_order set, 3/7 is not ambiguous. But a contract means the same under every config.
        return explain(bad.problem, value_type, name, report.language)
    return None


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
