"""The one gate that every value passes, whoever supplied it.

A valid value is held as JSON: a date as 2026-12-26, a time as 18:30, a duration as PT1H30M, a phone as digits.
"""

import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from skill_md.locales import meanings
from skill_md.support.described import plain
from skill_md.values.choices import near_choices, spellings
from skill_md.values.files import valid_file
from skill_md.values.finding import Utterance
from skill_md.values.numbers import as_number, is_comma_list
from skill_md.values.overlaps import longest
from skill_md.values.patterns import fits, shape_of
from skill_md.values.phones import phone_digits
from skill_md.values.text import fold, narrow
from skill_md.values.types import MAX_LINES, NUMERIC, TEXTUAL, BadValue, Conventions, ValueType

# A whole value is surely meant as a choice, so a shorter word may have a slip than in a sentence.
NEAR_ANSWER_LETTERS = 5
_ISO = {
    "date": r"\d{4}-\d\d-\d\d",
    "time": r"\d\d:\d\d(:\d\d)?",
    "datetime": r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?",
    "duration": r"P[\d.WDTHMSY]+",
}


@cache
def _durations() -> TypeAdapter[timedelta]:
    return TypeAdapter(timedelta)


_PYTHON_TYPES: dict[str, Callable[[Any], Any]] = {
    "number": float,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "datetime": datetime.fromisoformat,
    "duration": lambda text: _durations().validate_python(text),
}


def to_python(value_type: ValueType, value: Any) -> Any:
    """A valid value as a tool receives it."""
    if value_type.many:
        return [to_python(value_type.item, item) for item in value]
    if value_type.fields:
        return {name: to_python(each, value[name]) for name, each in value_type.fields if name in value}
    return _PYTHON_TYPES[value_type.kind](value) if value_type.kind in _PYTHON_TYPES else plain(value)


def validate(value_type: ValueType, raw: Any, conventions: Conventions) -> Any:
    """The value in its JSON form. Raises BadValue when it breaks the contract."""
    if value_type.many:
        if not (items := _items(value_type, raw)):
            raise BadValue("empty")
        if value_type.fields and len(items) > MAX_LINES:
            raise BadValue("too_many", limit=MAX_LINES)
        return [_inner(place, value_type.item, item, conventions) for place, item in enumerate(items)]
    if value_type.kind == "object":
        return _record(value_type, _object(raw), conventions) if value_type.fields else _object(raw)
    if value_type.kind == "file":
        return valid_file(value_type, raw, conventions)
    if isinstance(raw, bool) and value_type.kind == "boolean":
        return raw
    if value_type.kind in NUMERIC and isinstance(raw, int | float | Decimal) and not isinstance(raw, bool):
        return _number(value_type, raw, conventions)
    return _from_text(value_type, _as_text(raw, value_type.kind), conventions)


def each_file(name: str, value_type: ValueType, raw: Any, convert: Callable[[str, ValueType, Any], Any]) -> Any:
    """A value that is yet to be validated, with whatever stands in a file's place converted."""
    if raw is None or not value_type.has_files:
        return raw
    if value_type.many:
        return [each_file(name, value_type.item, item, convert) for item in _items(value_type, raw)]
    if not value_type.fields:
        return convert(name, value_type, raw)
    with suppress(BadValue):
        record, fields = raw if isinstance(raw, dict) else _object(raw), dict(value_type.fields)
        return {key: each_file(key, fields[key], it, convert) if key in fields else it for key, it in record.items()}
    return raw


def _inner(place: str | int, value_type: ValueType, raw: Any, conventions: Conventions) -> Any:
    """Validate an item or a field, and add its place to any refusal."""
    try:
        return validate(value_type, raw, conventions)
    except BadValue as bad:
        raise bad.inside(place) from None


def _record(value_type: ValueType, raw: dict[str, Any], conventions: Conventions) -> dict[str, Any]:
    fields = dict(value_type.fields)
    if unknown := raw.keys() - fields.keys():
        raise BadValue("field", name=min(unknown)[:100])
    return {
        name: _inner(name, each, raw[name], conventions) for name, each in fields.items() if raw.get(name) is not None
    }


def _items(value_type: ValueType, raw: Any) -> list[Any]:
    """The items of a list that is given as a list, as JSON, or as text with separators."""
    if isinstance(raw, str):
        with suppress(ValueError, RecursionError):
            if isinstance(parsed := json.loads(raw), list):
                return parsed
        if value_type.kind != "object":
            comma = r",(?!\d{3}(?!\d))" if value_type.kind in NUMERIC and not is_comma_list(raw) else ","
            return [item for item in re.split(rf"[，、;；\n]|{comma}", raw.strip("[]")) if item.strip()]
    return list(raw) if isinstance(raw, list | tuple) else [raw]


def _from_text(value_type: ValueType, text: str, conventions: Conventions) -> Any:
    kind = value_type.kind
    if not text.strip():
        raise BadValue("empty")
    if kind in TEXTUAL:
        return _shaped(value_type, text if kind == "text" else text.strip(), conventions)
    if kind == "boolean":
        answer = meanings("format", "yes_no").get(fold(text).strip())
        if answer is None:
            raise BadValue("boolean")
        return answer == "yes"
    if kind == "enum":
        return _choice(value_type, text)
    if kind == "phone" and value_type.pattern and re.fullmatch(r"\+?\d+", digits := phone_digits(narrow(text))):
        _shaped(value_type, text if fits(value_type.pattern, text, conventions) else digits, conventions)
        return digits
    value = _read(value_type, text.strip(), conventions)
    if kind in NUMERIC:
        return _number(value_type, Decimal(value) if isinstance(value, str) else value, conventions)
    if kind == "phone" and value_type.digits:  # "11位手机号" counts no country code
        value = re.sub(rf"^\+?86(?=\d{{{value_type.digits}}}$)", "", value)
    return _shaped(value_type, _as_text(value, kind), conventions)


def _as_text(raw: Any, kind: str) -> str:
    if isinstance(raw, datetime | time):
        return raw.isoformat(timespec="seconds" if raw.second else "minutes")
    if isinstance(raw, timedelta):
        return str(_durations().dump_python(raw, mode="json"))
    if isinstance(raw, bool) or not isinstance(raw, str | int | float | date):
        raise BadValue(kind)
    return str(raw)


def _read(value_type: ValueType, text: str, conventions: Conventions) -> Any:
    """The one value that the whole text names."""
    kind = value_type.kind
    if kind in _ISO and re.fullmatch(_ISO[kind], text, re.ASCII):
        with suppress(ValueError):
            return _PYTHON_TYPES[kind](text)
    mentions = longest(Utterance(text, conventions).mentions(value_type))
    if len(mentions) != 1 or (mentions[0].start, mentions[0].end) != (0, len(text)) or not mentions[0].readings:
        raise BadValue(kind)
    if len(mentions[0].readings) > 1:
        raise BadValue("ambiguous")
    return mentions[0].readings[0]


def _number(value_type: ValueType, raw: int | float | Decimal, conventions: Conventions) -> int | float:
    if not isinstance(raw, int) and not math.isfinite(raw):
        raise BadValue(value_type.kind)
    if abs(Decimal(raw)) >= (2**63 if value_type.kind == "integer" else 2**53):
        raise BadValue("too_large")
    number = as_number(Decimal(str(raw)))
    if value_type.kind == "integer" and not isinstance(number, int):
        raise BadValue("integer")
    low, high = value_type.minimum, value_type.maximum
    if (low is not None and number < low) or (high is not None and number > high):
        one_sided = "at_most" if low is None else "at_least"
        raise BadValue(one_sided if None in (low, high) else "range", low=low, high=high)
    if value_type.choices and all(float(choice.value) != number for choice in value_type.choices):
        raise BadValue("enum")
    _shaped(value_type, str(number), conventions)
    return number


def _choice(value_type: ValueType, text: str) -> str:
    if any(choice.value == text for choice in value_type.choices):
        return text
    word = fold(text).strip()
    meant = spellings(value_type.choices).get(word) or near_choices(value_type.choices, word, NEAR_ANSWER_LETTERS)
    if len(meant) != 1:
        raise BadValue("enum")
    return meant[0]


def _shaped(value_type: ValueType, text: str, conventions: Conventions) -> str:
    """The first form of the text that has the type's pattern or length. Raises BadValue when none has."""
    shape = shape_of(value_type)
    if shape is None:
        return text
    narrowed = narrow(text)
    for form in (narrowed, text, narrowed.upper(), re.sub("[ -]", "", narrowed) if value_type.digits else text):
        if fits(shape, form, conventions):
            return form
    if value_type.digits or value_type.characters:
        reason = "digits" if value_type.digits else "characters"
        raise BadValue(reason, count=value_type.digits or value_type.characters)
    raise BadValue("pattern")


def _object(raw: Any) -> dict[str, Any]:
    with suppress(ValueError, TypeError, RecursionError):
        value = json.loads(json.dumps(json.loads(raw) if isinstance(raw, str) else raw, allow_nan=False))
        if isinstance(value, dict):
            return value
    raise BadValue("object")
