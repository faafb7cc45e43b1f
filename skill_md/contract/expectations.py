"""The Expect cell of a test: how the turn ends, then any values and any words of the reply."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, get_args

from skill_md.contract.expected import Ending
from skill_md.contract.findings import Report
from skill_md.contract.model import Contract, skill_id
from skill_md.contract.output import strict_json
from skill_md.contract.settings import ANY_DAY
from skill_md.locales import phrases, words
from skill_md.values.types import BadValue, Conventions, ValueType
from skill_md.values.validation import validate

OUTPUT = "output"
"""`output.amount` names the output's field where a parameter has the same name."""
MAX_CELL = 5000

_QUOTED = r'"[^"]*"|“[^”]*”|「[^」]*」|\'[^\']*\''
_BRACKETED = r"\[[^\[\]]*\]|\{(?:[^{}]|\{[^{}]*\})*\}"
_VALUE = re.compile(rf"([^\W\d]\w*(?:\.\w+|\[\d+\])*) ?[=＝] ?({_QUOTED}|{_BRACKETED}|[^\s,，;；。\"“=]++(?![=\"“]))")
_WORDS = re.compile(rf"[ :：]*({_QUOTED})")
_SUBJECT = re.compile(r"[ :：]*([A-Za-z0-9_][\w.-]*+(?:\[\d+\]\.\w++)?+)(?! ?[=＝]|\[)")
_GAP = re.compile(r"[\s,，;；、:：。.]*")
# Any day and any order will do to tell whether a value is of its type.
_ANY_DAY = replace(ANY_DAY, date_order="mdy")


def read_expect(cell: str, line: int, contract: Contract, report: Report) -> dict[str, Any]:
    """The fields of an Expectation that the cell gives."""
    values: dict[str, str | None] = {}
    quotes: list[str] = []
    keywords: dict[str, str] = {}
    for kind, name, text in _clauses(cell):
        if kind == "value" and name not in values:
            values[name] = None if text.lower() in words("format", "no_value") else _bare(text)
        elif kind == "words" and _bare(text).strip():
            quotes.append(_bare(text))
        elif kind in (*get_args(Ending), "in") and kind not in keywords:
            keywords[kind] = text
        else:
            report.add("test-expect", line, text=name or text)
            return {}
    # An error that the Errors section answers with a question is both.
    endings = keywords.keys() - {"in"} - ({"error"} if "ask" in keywords else set())
    if len(endings) != 1:
        report.add("test-ending", line)
        return {}
    if keywords.get("error") == "" and "ask" in keywords:
        report.add("test-expect", line, text=cell)
    ending, skill = endings.pop(), skill_id(keywords.get("in", ""))
    if ending == "elsewhere" and values and not skill:
        report.add("test-expect", line, text=next(iter(values)))
    elif skill in ("", contract.id):  # another skill's names are known only when the test runs
        _check_names(keywords.get("ask", ""), values, line, contract, report)
    return {
        "ending": ending,
        "skill": skill,
        "asking": keywords.get("ask", ""),
        "error": keywords.get("error", "").upper(),
        "values": tuple(values.items()),
        "words": tuple(quotes),
    }


def path_of(name: str) -> list[str]:
    """The steps of a name: `orders[0].status` gives orders, 0 and status."""
    return re.findall(r"\w+", name)


def type_at(contract: Contract, path: list[str]) -> ValueType | None:
    """The type of a parameter or of a part of one. `lines[0].amount` is a number, and `lines.amount` a list of them."""
    value_type = contract.by_name[path[0]].type if path[0] in contract.by_name else None
    for step in path[1:]:
        if value_type and value_type.many and step.isdecimal():
            value_type = value_type.item
        elif value_type and (field := dict(value_type.fields).get(step)) and not (value_type.many and field.many):
            value_type = field.but(many=value_type.many or field.many)
        else:
            return None
    return value_type


def value_in(text: str, value_type: ValueType, conventions: Conventions) -> Any:
    """The valid value that a test writes as this text. Raises BadValue.

    A record's JSON may be as loose as under Output, and a list's items may be in quotes or not.
    """
    is_json = value_type.fields or (value_type.many and re.search("['“]", text) and text.startswith("["))
    return validate(value_type, strict_json(text) if is_json else text, conventions)


def _clauses(cell: str) -> Iterator[tuple[str, str, str]]:
    """(kind, name, text) for each clause, and then the kind "" for what is not understood."""
    at = 0
    while (gap := _GAP.match(cell, at)) and (at := gap.end()) < len(cell) <= MAX_CELL:
        kind, end = _keyword(cell, at)
        # 完成order_id=42 needs no space, and `confirm=yes` is a value.
        may_be_value = not kind or re.match(" ?[=＝]", cell[end : end + 2])
        if may_be_value and (value := _VALUE.match(cell, at)):
            yield "value", value[1], value[2]
            at = value.end()
        elif kind in ("says", "") and (quote := _WORDS.match(cell, end)):
            yield "words", "", quote[1]
            at = quote.end()
        elif (
            kind in ("ask", "error", "in")
            and (subject := _SUBJECT.match(cell, end))
            and not _starts_a_clause(cell, subject)
        ):
            yield kind, "", subject[1].rstrip(".")
            at = subject.end()
        elif kind in get_args(Ending):
            yield kind, "", ""
            at = end
        else:
            break
    if at < len(cell):
        yield "", "", cell[at:]


def _keyword(cell: str, at: int) -> tuple[str, int]:
    """The kind of the keyword at a position and where it ends, or "" and the position."""
    for kind in (*get_args(Ending), "says", "in"):
        if match := phrases("format", f"expect.{kind}").match(cell, at):
            return kind, match.end()
    return "", at


def _starts_a_clause(cell: str, subject: re.Match[str]) -> bool:
    """Whether the word after a keyword opens the next clause, as in `ask says "why"` but not in `ask reply`."""
    kind, end = _keyword(cell, subject.start(1))
    return bool((kind == "says" and _WORDS.match(cell, end)) or (kind == "in" and _SUBJECT.match(cell, end)))


def _bare(text: str) -> str:
    return text[1:-1] if re.fullmatch(_QUOTED, text) else text


def _check_names(asking: str, values: dict[str, str | None], line: int, contract: Contract, report: Report) -> None:
    if asking and re.sub(r"\[\d+\]", "", asking) not in contract.by_path:
        report.add("test-ask", line, word=asking, among=contract.by_path)
    fields = {field.name for field in contract.output}
    for name, text in values.items():
        first, *rest = path = path_of(name)
        if first == OUTPUT and rest and OUTPUT not in fields:
            first, known = rest[0], fields
        else:
            known = fields | contract.by_name.keys()
        # Without Output, a tool's fields are unknown.
        if first not in known and (fields or not (contract.tools or contract.steps)):
            report.add("test-name", line, word=first, among=known)
        elif path[0] in contract.by_name and path[0] not in fields:
            _check_value(name, text, line, contract, report)


def _check_value(name: str, text: str | None, line: int, contract: Contract, report: Report) -> None:
    path = path_of(name)
    dotted = ".".join([step for step in path if not step.isdecimal()][:2])
    if contract.by_name[path[0]].fields and dotted not in contract.by_path:
        report.add("test-name", line, word=dotted, among=contract.by_path)
    elif text is not None and (value_type := type_at(contract, path)) and not value_type.has_files:
        try:
            value_in(text, value_type, _ANY_DAY)
        except BadValue as bad:
            if bad.problem.reason != "ambiguous":  # that depends on the day
                report.add("test-value", line, word=text, name=name)
