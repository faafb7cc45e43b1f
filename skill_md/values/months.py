"""Months, as in 2026-11."""

from collections.abc import Iterator

import regex

from skill_md.values.dates import direction_at, read_year, whole_number
from skill_md.values.grammar import languages_in, meaning, parts_of, rule
from skill_md.values.types import Conventions, Mention


def find_months(folded: str, conventions: Conventions) -> Iterator[Mention]:
    for language in languages_in(folded):
        for match in rule(language, "whole_month").finditer(folded):
            try:
                counts = _counts(language, match, conventions)
            except ValueError:
                counts = ()
            yield Mention(*match.span(), "month", tuple(f"{each // 12:04}-{each % 12 + 1:02}" for each in counts))


def _counts(language: str, match: regex.Match[str], conventions: Conventions) -> tuple[int, ...]:
    """The months that it could mean, counted from the year 0."""
    parts, today = parts_of(match), conventions.now
    now = today.year * 12 + today.month - 1
    if "months_ahead" in parts:
        return (now + meaning(language, "shift", parts["months_ahead"]),)
    if "count" in parts:
        return (now + whole_number(language, parts["count"]) * (-1 if "back" in parts else 1),)
    month = (meaning(language, "month_name", parts["month"]) or whole_number(language, parts["month"])) - 1
    if not 0 <= month < 12:
        raise ValueError(month)
    if "year" in parts:
        return (read_year(language, parts, today.year) * 12 + month,)
    if "years_ahead" in parts:
        return ((today.year + meaning(language, "shift", parts["years_ahead"])) * 12 + month,)
    last, coming = now - (now - month) % 12, now + (month - now) % 12
    if "which" in parts:
        shift = meaning(language, "shift", parts["which"])
        if shift == 0:
            return (today.year * 12 + month,)
        if last == now:  # in March, "last March" is a year ago
            return (now + 12 * shift,)
        return (last if shift < 0 else coming,)
    direction = direction_at(match.string, *match.span(), conventions)
    return tuple(dict.fromkeys({"past": [last], "future": [coming], "either": [last, coming]}[direction]))
