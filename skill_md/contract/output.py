"""The Output section: a JSON example, a table or list of fields, or a sentence that names them."""

import json
import re
from collections.abc import Iterator, Set
from typing import Any

from skill_md.contract.blocks import Text
from skill_md.contract.columns import NamedRow, read_rows
from skill_md.contract.constraints import read_choices
from skill_md.contract.findings import Report
from skill_md.contract.model import JsonType, OutputField, Wording
from skill_md.contract.parameter_types import read_type
from skill_md.contract.replies import checked_wording
from skill_md.contract.sections import Section
from skill_md.contract.vocabulary import is_blank, plain, split_list
from skill_md.locales import meanings, phrases
from skill_md.values.text import fold, narrow
from skill_md.values.types import ValueType

RESULT = "result"
"""The field that holds what a tool returns, when that is not a dict."""

MAX_SENTENCE = 1000

_JSON_PIECE = re.compile(
    r'(?P<string>"(?:\\.|[^"\\\n])*+"?)|[\'“](?P<quoted>[^\'“”\n]{0,500})[\'”]|(?P<comment>//.*|#.*|/\*(?s:.*?)(?:\*/|\Z))'
    r"|(?P<more>\.{3,}|…+)|(?P<word>[^\W\d]\w*)|[-+.\d][-+.\deE]*|\S"
)
_BARE_JSON = re.compile(r"(?m)(?:^|[:：] ?)`?(?=\{)")
_WORDS = {"true": "true", "false": "false", "null": "null", "none": "null"}
# A field's name, the path inside it, a bracket, and a remark: `items[].sku (string): the article`.
_FIELD = re.compile(
    r"([A-Za-z_]\w*)((?:\[\]|\.\w+)*) ?(?:\(([^()]*)\))? ?(?:$|[:,—-] ?(.*)|(?=[\u3400-\u9fff]))", re.ASCII
)


def json_type(value: Any) -> JsonType | None:
    kinds: dict[type, JsonType] = {
        bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object",
    }  # fmt: skip
    return kinds.get(type(value))


def read_output(sections: list[Section], parameters: Set[str], report: Report) -> list[OutputField]:
    """The fields that may leave the skill. One that is given two different types has none."""
    types: dict[str, set[JsonType]] = {}
    for section in sections:
        reported = len(report.findings)
        for name, kind in _fields(section, report):
            types.setdefault(name, set()).update([kind] if kind else [])
        if not types and len(report.findings) == reported and not section.is_empty:
            report.add("output-unclear", section.blocks[0].line)
    fields = {
        name: OutputField(name=name, type=kinds.pop() if len(kinds) == 1 else None) for name, kinds in types.items()
    }
    for section in sections:
        for row in read_rows(section, "output_columns", "name", report):
            named = _FIELD.fullmatch(narrow(row.text("name")))
            field = fields[named[1]] if named and not named[2] else None
            if field and (stated := _with_columns(field, row, {*parameters, *fields}, report)):
                fields[field.name] = stated
            elif row.text("values") or row.text("tell"):
                report.add("text-ignored", row.line, section=section.heading.text)
        _warn_of_unread_fields(section, fields.keys(), report)
    return [*fields.values()]


def _warn_of_unread_fields(section: Section, fields: Set[str], report: Report) -> None:
    """Warn of the fields that only a sentence names. Beside a table or an example, a sentence adds none."""
    reported = {finding.line for finding in report.findings}
    for block in section.texts if section.tables or section.fences else ():
        named = [name for name, _ in _prose(block, Report(""), alone=True)]
        # "It comes with pagination" names no field.
        is_list = len(named) > 1 or phrases("format", "output_subject").search(plain(block.text))
        lost = [name for name in named if name not in fields]
        if lost and is_list and block.line not in reported:
            report.add("output-sentence", block.line, word=", ".join(lost))


def _with_columns(field: OutputField, row: NamedRow, known: set[str], report: Report) -> OutputField | None:
    """The field with its row's Description, Values and Tell. None where the Values can't be its choices."""
    if row.text("values"):
        choices = read_choices(row.text("values"))
        values = tuple(choice.value for choice in choices)
        if _typed(row.text("type")) not in (None, "string") or len(values) < 2 or not all(values):
            return None
        field = field.but(type="string", choices=values, words=ValueType(kind="enum", choices=choices))
    # A Tell cell holds yes, no, or a template for the answer.
    tell = row.wording("tell")
    answers = {text: meanings("format", "yes_no").get(fold(text).strip(" .。")) for text in tell.texts}
    templates = Wording(versions=tuple((language, text) for language, text in tell.versions if not answers[text]))
    return field.but(
        description=row.wording("description"),
        is_told=bool(answers) and "no" not in answers.values(),
        tell=checked_wording(templates, row.line, known, True, report),
    )


def _fields(section: Section, report: Report) -> Iterator[tuple[str, JsonType | None]]:
    """The name and type of each field that a section's examples, tables and prose give."""
    examples = [(fence.text, fence.line + 1) for fence in section.fences] or _unfenced_examples(section)
    for text, line in examples:
        yield from _example(text, line, report)
    for row in read_rows(section, "output_columns", "name", report):
        if field := _FIELD.fullmatch(narrow(row.text("name"))):
            if row.text("type") and not read_type(row.text("type")):
                report.add("output-unclear", row.line)
            stated = _typed(row.text("type")) or ("string" if read_type(row.text("type")) else None)
            yield field[1], None if field[2] else stated
        else:
            report.add("output-unclear", row.line)
    alone = not (examples or section.tables)
    for block in section.texts:
        if not is_blank(block.text):
            yield from _prose(block, report, alone=alone)


def _unfenced_examples(section: Section) -> list[tuple[str, int]]:
    """The JSON that stands in a section with no fence around it, if any, and its line."""
    in_tables = {row.line for table in section.tables for row in table.rows}
    rows = enumerate(section.source.split("\n"), section.line + 1)
    source = "\n".join("" if line in in_tables else row for line, row in rows)
    end = source.rfind("}") + 1
    opening = _BARE_JSON.search(source, 0, end)
    if not opening:
        return []
    return [(source[opening.end() : end], section.line + 1 + source.count("\n", 0, opening.end()))]


def _prose(block: Text, report: Report, *, alone: bool) -> Iterator[tuple[str, JsonType | None]]:
    """The fields that a bullet or a sentence names. `alone` says that the section has no example or table.

    Beside one of those, prose is a remark, unless it adds fields.
    """
    text = narrow(plain(re.sub(r"^(`\w+`) (?=\w)", r"\1: ", block.text)))
    # In "returns a and b, never c", c must stay inside the skill.
    if denial := phrases("format", "output_denial").search(text):
        text = text[: denial.start()].removesuffix("but ")
    listed = phrases("format", "output_fields").search(text[:MAX_SENTENCE])
    if block.bullet and block.depth == 1 and (field := _FIELD.match(text)) and (field[4] or not listed):
        if alone or field[3] or field[4]:
            stated = re.split("[,;]", field[3] or field[4] or "")[0]
            yield field[1], None if field[2] else _typed(stated)
        if alone and re.fullmatch(r"\w+(?:[,、] ?\w+)+", text, re.ASCII):
            yield from ((name, None) for name in split_list(text))
    elif text.endswith(":"):  # it introduces the list
        return
    elif listed or (alone and re.fullmatch(r"\w+(?:[,、] ?\w+)+[.。]?", text, re.ASCII)):
        names = re.split(r"[。;]|\.(?:\s|$)", text[listed.end() if listed else 0 :])[0]
        items = split_list(phrases("format", "and").sub(",", names))
        fields = [_FIELD.match(item) for item in items]
        if alone and all(fields):
            yield from ((field[1], _typed(field[3] or "")) for field in fields if field)
        elif items and (alone or phrases("format", "output_addition").search(text)):
            report.add("output-unclear", block.line)
    elif alone and block.bullet and block.depth == 1:
        report.add("output-unclear", block.line)


def _typed(word: str) -> JsonType | None:
    """The JSON type that a type word names, if it surely names one."""
    kind, many = read_type(word) or (None, False)
    if many:
        return "array"
    named: dict[str, JsonType] = {"integer": "number", "number": "number", "boolean": "boolean", "object": "object"}
    # "amount" and "电话" are type words, but more likely describe the field.
    return named.get(kind or "") or ("string" if kind in ("string", "date", "month", "time", "datetime") else None)


def _example(text: str, line: int, report: Report) -> Iterator[tuple[str, JsonType | None]]:
    """The fields of each JSON value in an example."""
    strict, decoder = strict_json(text), json.JSONDecoder()
    position = len(strict) - len(strict.lstrip())
    while position < len(strict):
        try:
            example, end = decoder.raw_decode(strict, position)
        except (ValueError, RecursionError) as error:
            report.add(
                "output-invalid", line + getattr(error, "lineno", 1) - 1, problem=getattr(error, "msg", "too big")
            )
            return
        if not isinstance(example, dict | list) and strict[end:].strip():  # a sentence, or JSON with no braces
            report.add("output-invalid", line, problem="it should start with {")
            return
        if not isinstance(example, dict):
            yield RESULT, json_type(example)
        elif example.get("success") is not False:  # an example of a failure is not output
            # In {"count": "integer"} the string names a type.
            described = {name for name, value in example.items() if isinstance(value, str) and _typed(value)}
            yield from ((name, None if name in described else json_type(value)) for name, value in example.items())
        position = next((at for at in range(end, len(strict)) if not strict[at].isspace()), len(strict))


def strict_json(text: str) -> str:
    """An example without its comments, ellipses and trailing commas, on the same lines."""
    pieces: list[str] = []
    marks: list[int] = []  # where in `pieces` the JSON tokens are
    end = 0
    for match in _JSON_PIECE.finditer(text):
        pieces.append("\n" * text.count("\n", end, match.start()) + " ")
        end = match.start()
        previous = pieces[marks[-1]] if marks else ""
        piece = narrow(match[0]) if match.lastgroup is None else match[0]
        if match.lastgroup == "quoted":
            piece = json.dumps(match["quoted"])
        elif match.lastgroup == "word":
            piece = _WORDS.get(piece.lower()) or json.dumps(piece)
        elif match.lastgroup == "more" and previous == ":":
            piece = "null"
        elif match.lastgroup in ("comment", "more") or (piece == "," and previous in ("{", "[", ",")):
            continue
        elif piece in "]}" and previous == ",":
            pieces[marks.pop()] = ""
        marks.append(len(pieces))
        pieces.append(piece)
    return "".join(pieces)
