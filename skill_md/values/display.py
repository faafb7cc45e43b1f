"""Values and refusals as a person would write them."""

import json
from datetime import date, datetime
from typing import Any

from skill_md.locales import language_of, listing, lookup, say
from skill_md.support.described import described
from skill_md.support.files import is_reference
from skill_md.values.files import size_in_words
from skill_md.values.types import NUMERIC, Choice, Problem, ValueType
from skill_md.values.units import Unit
from skill_md.values.validation import to_python


def display(value_type: ValueType, value: Any, language: str) -> str:
    """A valid value as users read it."""
    if value_type.many and isinstance(value, list):
        return say(language, "list.comma").join(display(value_type.item, item, language) for item in value)
    if value_type.fields:
        return " ".join(display(each, value[name], language) for name, each in value_type.fields if name in value)
    if value_type.kind == "enum":
        return next((choice_name(each, language) for each in value_type.choices if each.value == value), str(value))
    if value_type.kind == "file":
        return say(language, "value.file", name=value["name"], size=size_in_words(value["size"], language))
    if value_type.kind == "date":
        return _day(date.fromisoformat(value), language)
    if value_type.kind == "month":
        year, month = map(int, value.split("-"))
        return say(language, "value.month", year=year, month=lookup(language, "chat", "value.months")[month - 1])
    if value_type.kind == "datetime":
        return f"{_day(datetime.fromisoformat(value), language)} {value.partition('T')[2]}"
    if value_type.kind == "duration":
        return _duration(to_python(ValueType(kind="duration"), value).total_seconds(), language)
    if value_type.kind in NUMERIC and abs(value) >= 10_000 and not value_type.digits:
        return f"{value:,}"
    return display_json(value, language)


def labelled(value_type: ValueType, value: Any, language: str) -> Any:
    """The value with each choice in it carrying its word, for the `label` filter.

    A file becomes its name, which carries its other facts.
    """
    if isinstance(value, list) and value_type.many:
        return [labelled(value_type.item, item, language) for item in value]
    if isinstance(value, dict) and (fields := dict(value_type.fields)):
        return {
            name: labelled(fields[name], each, language) if name in fields else each for name, each in value.items()
        }
    if value_type.kind == "file" and is_reference(value):
        return described(value["name"], display(value_type.item, value, language), value)
    is_choice = value_type.kind == "enum" and isinstance(value, str)
    return described(value, display(value_type.item, value, language)) if is_choice else value


def display_json(value: Any, language: str) -> str:
    """A value of no known type as users read it. A list or an object stays JSON."""
    if isinstance(value, bool):
        return say(language, "value.yes" if value else "value.no")
    if isinstance(value, float):
        return f"{value:.15g}"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else str(value)


def display_inline(value: Any, language: str) -> str:
    """Any JSON value in words, on one line."""
    if isinstance(value, dict):
        present = ((name.replace("_", " "), item) for name, item in value.items() if item is not None)
        value = [say(language, "pair", label=label, value=display_inline(item, language)) for label, item in present]
    if isinstance(value, list):
        items = say(language, "list.comma").join(display_inline(item, language) for item in value)
        return items or say(language, "value.none")
    return display_json(value, language)


def choice_name(choice: Choice, language: str) -> str:
    """The first of a choice's words that is in this language, or else its value."""
    names = (choice.value.replace("_", " "), *choice.synonyms)
    return next((name for name in names if language_of(name) == language), names[0])


def explain(problem: Problem, value_type: ValueType, label: str, language: str) -> str:
    """The sentence that tells a user why a value was refused."""
    facts = {name: display_json(fact, language) for name, fact in problem.facts.items()}
    if problem.reason == "unit":
        facts["unit"] = Unit(*problem.facts["unit"]).word(language)
    refusing = value_type.at(problem.path)
    words = [*(choice_name(each, language) for each in refusing.choices), *(f".{each}" for each in refusing.endings)]
    choices = listing(language, words, "or")
    return say(language, f"problem.{problem.reason}", label=label, choices=choices, **facts)


def _day(day: date, language: str) -> str:
    names = lookup(language, "chat", "value")
    month, weekday = names["months"][day.month - 1], names["weekdays"][day.weekday()]
    return say(language, "value.date", year=day.year, month=month, day=day.day, weekday=weekday)


def _duration(seconds: float, language: str) -> str:
    parts: list[str] = []
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1)):
        count, seconds = divmod(seconds, size) if size > 1 else (seconds, 0)
        if count or (size == 1 and not parts):
            parts.append(say(language, f"value.{unit}{'' if count == 1 else 's'}", count=f"{count:g}"))
    return " ".join(parts)
