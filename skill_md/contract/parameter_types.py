"""The cells of a parameter's row that say which values it takes: Type, Values and Pattern."""

import re
from typing import Any

from skill_md.contract.choice_lists import choice_list_in
from skill_md.contract.columns import NamedRow
from skill_md.contract.conditions import bare
from skill_md.contract.constraints import Inferred, infer, read_choices
from skill_md.contract.findings import Report
from skill_md.contract.model import Lookup
from skill_md.contract.replies import checked
from skill_md.contract.settings import ANY_DAY
from skill_md.contract.tools import after_tool, tool_in
from skill_md.contract.vocabulary import is_blank, plain, recognise
from skill_md.locales import phrases
from skill_md.values.display import explain
from skill_md.values.files import read_endings
from skill_md.values.patterns import PatternError, check_pattern
from skill_md.values.text import fold, narrow
from skill_md.values.types import DATED, NUMERIC, BadValue, Kind, ValueType
from skill_md.values.validation import validate

_DATE_LAYOUT = re.compile(r"(?i)[ymdhs/:. t-]+")
_LIST = re.compile(r"(?:list|array|列表|数组)(?: of | ?[\[<(] ?)(.+?) ?[\]>)]?|(.+?) ?(?:\[\]|列表|数组| list| array)")
# Without its "from" or a colon, it would pass for a list of choices.
_MEANT_AS_LOOKUP = re.compile(r": ?\{\{|\bGET /")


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


def read_value_type(row: NamedRow, kind: Kind, many: bool, inferred: Inferred, report: Report) -> ValueType:
    """The row's type, with the constraints of its columns and those of its description that they leave standing."""
    line, values = row.line, plain(row.raw("values"))
    if kind == "file":
        if (endings := read_endings(row.text("values"))) is None or row.text("pattern"):
            report.add("endings-invalid", line, word=row.text("pattern") or values)
        return ValueType(kind=kind, many=many, endings=endings or ())
    stated: dict[str, Any] = {}
    if phrases("format", "lookup").match(narrow(values)) or _MEANT_AS_LOOKUP.search(narrow(values)):
        kind = "string" if kind == "enum" else kind
    elif not is_blank(values):
        stated = _values(plain(row.raw("values").replace("` `", "`, `")), kind, line, report)
    if not is_blank(row.raw("pattern")):
        stated |= _pattern(row.raw("pattern"), kind, line, report)
    implied = _not_overruled(inferred.constraints, stated)
    if inferred.constraints and not implied:
        inferred.words.clear()
    value_type = ValueType.model_validate({"kind": kind, "many": many} | implied | stated)
    if value_type.kind == "enum" and not value_type.choices:
        lists = filter(None, map(choice_list_in, row.wording("description").texts))
        if listed := next((each for each in lists if each.is_readable), None):
            inferred.take(listed.words)
            return value_type.but(choices=listed.choices)
        report.add("values-missing", line)
    if value_type.minimum is not None and value_type.maximum is not None and value_type.minimum > value_type.maximum:
        report.add("range-invalid", line)
    return value_type


def _not_overruled(implied: dict[str, Any], stated: dict[str, Any]) -> dict[str, Any]:
    """The description's constraints, without its choices or length where a column says what a value looks like."""
    if stated.keys().isdisjoint({"choices", "pattern", "digits", "characters"}):
        return implied
    overruled = {"digits", "characters", "choices"}
    if "choices" in implied:
        overruled.add("kind")  # which only those choices made enum
    return {name: value for name, value in implied.items() if name not in overruled}


def read_lookup(row: NamedRow, report: Report) -> Lookup | None:
    """The tool that supplies the choices, where Values says `from TOOL: LABEL`."""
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


def why_refused(value_type: ValueType, text: str, name: str, report: Report) -> str | None:
    """The sentence that says why a written value breaks its type, or None when it is valid."""
    try:
        validate(value_type, text, ANY_DAY)
    except BadValue as bad:
        # With date_order set, 3/7 is not ambiguous. But a contract means the same under every config.
        return explain(bad.problem, value_type, name, report.language)
    return None


def _pattern(cell: str, kind: Kind, line: int, report: Report) -> dict[str, Any]:
    """The fields of a ValueType that a Pattern cell gives."""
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
    """The fields of a ValueType that a Values cell gives: choices, a range, or the direction of a date."""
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
