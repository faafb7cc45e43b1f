"""Dates and ranges of days. speech.toml says how each language words the parts, and this file works out the day."""

import calendar
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import pairwise
from typing import Literal

import regex

from skill_md.locales import phrases
from skill_md.values.grammar import follows, languages_in, meaning, parts_of, rule
from skill_md.values.numbers import read_number
from skill_md.values.overlaps import longest
from skill_md.values.types import Conventions, Direction, Mention

HALF_A_YEAR = timedelta(days=183)
CLAUSE = 60
"""How many characters on each side of a date are searched for a tense."""


@dataclass(frozen=True)
class DateParts:
    """The parts of a date that were said. Those named `…s_ahead` count from today."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    weekday: int | None = None
    nth: int | None = None
    days_ahead: int | None = None
    weeks_ahead: int | None = None
    months_ahead: int | None = None
    years_ahead: int | None = None
    plus_days: int = 0
    plus_months: int = 0
    past: bool = False

    @property
    def is_open(self) -> bool:
        """Whether nothing in it says which such day is meant."""
        fixed = (self.year, self.days_ahead, self.weeks_ahead, self.months_ahead, self.years_ahead)
        return not self.past and all(part is None for part in fixed)


def find_dates(folded: str, conventions: Conventions) -> Iterator[Mention]:
    """Each date in a text, as ISO days. Two dates in a range or a pair lend each other their week, month or year."""
    today = conventions.now.date()
    found = longest(
        _mention(language, match, conventions)
        for language in languages_in(folded)
        for match in rule(language, "date").finditer(folded)
    )
    days = {mention: _days(*(_resolve(spoken, today) for spoken in mention.readings)) for mention in found}
    for first, last in pairwise(found):
        if phrases("speech", "range").fullmatch(folded, first.end, last.start):
            if first.readings and last.readings and all(spoken.weekday for spoken in last.readings[1:]):
                ranges = [_range(spoken, last.readings[0], today) for spoken in first.readings]
                days[first], days[last] = (tuple(day for each in ranges for day in each[end]) for end in (0, 1))
            elif not days[first] and not any(spoken.month or spoken.days_ahead is not None for spoken in last.readings):
                days[last] = ()  # it leans on a start that is not understood
        elif phrases("speech", "joins").fullmatch(folded, first.end, last.start) and first.readings and last.readings:
            shared = _sharing(first.readings[0], last.readings[0])
            if shared:
                days[last] = _days(_resolve(shared, today))
    for mention in found:
        yield mention._replace(readings=tuple(dict.fromkeys(day.isoformat() for day in days[mention])))


def _mention(language: str, match: regex.Match[str], conventions: Conventions) -> Mention:
    """A match of the date grammar as a mention, whose readings are still DateParts."""
    start, end = match.span()
    if follows(rule(language, "date_unclear_before"), match.string, start):
        return Mention(start, end, "date")
    if rule(language, "date_unclear_after").match(match.string, end):
        return Mention(start, end, "date")
    try:
        readings = _readings(language, parts_of(match), conventions)
    except ValueError:
        return Mention(start, end, "date")
    is_open = readings and readings[0].is_open
    direction = direction_at(match.string, start, end, conventions) if is_open else "future"
    if direction != "future":
        back = [replace(spoken, past=True) for spoken in readings if spoken.is_open]
        today = readings[:1] if readings[0] == DateParts(weekday=conventions.now.isoweekday()) else ()
        readings = (*today, *back, *(readings if direction == "either" else ()))
    return Mention(start, end, "date", readings)


def direction_at(folded: str, start: int, end: int, conventions: Conventions) -> Direction | Literal["either"]:
    """Which way these words look: as their parameter says, or else by the tense of their clause."""
    return conventions.direction or tense_at(folded, start, end) or "future"


def tense_at(folded: str, start: int, end: int) -> Direction | Literal["either"] | None:
    """The tense of the clause around a date, if it shows one."""
    ends = phrases("acts", "clause_end").split
    before, after = ends(folded[max(start - CLAUSE, 0) : start])[-1], ends(folded[end : end + CLAUSE])[0]
    clause = f"{before}§{after}"
    if phrases("speech", "looks_ahead").search(clause):
        return "future"
    if phrases("speech", "past_tense").search(clause):
        return "past"
    return "either" if phrases("speech", "may_be_past").search(clause) else None


def _readings(language: str, parts: dict[str, str], conventions: Conventions) -> tuple[DateParts, ...]:
    """What the groups of a match could mean. Raises ValueError where one is no whole number."""

    def number(name: str, table: str) -> int | None:
        if name not in parts:
            return None
        value = meaning(language, table, parts[name])
        return whole_number(language, parts[name]) if value is None else int(value)

    if "unclear" in parts:
        return ()
    spoken = DateParts(
        year=read_year(language, parts, conventions.now.year) if "year" in parts else None,
        month=number("month", "month_name"),
        day=number("day", "ordinal"),
        weekday=number("weekday", "weekday_name"),
        nth=number("nth", "ordinal") if "final" not in parts else -1,
        days_ahead=number("days_ahead", "near_day"),
        weeks_ahead=number("weeks_ahead", "shift"),
        months_ahead=number("months_ahead", "shift"),
        years_ahead=number("years_ahead", "shift"),
        past="past" in parts,
    )
    if "holiday" in parts:
        month, day = meaning(language, "holiday", parts["holiday"])
        spoken = replace(spoken, month=month, day=day)
    if "count" in parts:
        count = whole_number(language, parts["count"]) * (-1 if "back" in parts else 1)
        days, months = meaning(language, "calendar_unit", parts["unit"])
        spoken = replace(spoken, plus_days=count * days, plus_months=count * months)
        if "from_today" in parts:
            spoken = replace(spoken, days_ahead=0)
    if "or_week_before" in parts:  # on a Thursday, "last Wednesday" is yesterday to some, and a week earlier to others
        return spoken, replace(spoken, past=False, weeks_ahead=-1)
    if "or_week_after" in parts and spoken == DateParts(weekday=conventions.now.isoweekday()):
        return spoken, replace(spoken, weeks_ahead=1)
    if "first" not in parts:
        return (spoken,)
    first, second = int(parts["first"]), int(parts["second"])
    orders = {"mdy": replace(spoken, month=first, day=second), "dmy": replace(spoken, month=second, day=first)}
    return (orders[conventions.date_order],) if conventions.date_order else tuple(dict.fromkeys(orders.values()))


def whole_number(language: str, text: str) -> int:
    value = int(text) if text.isdecimal() else read_number(language, text)
    if value is None or value != int(value):
        raise ValueError(text)
    return int(value)


def read_year(language: str, parts: dict[str, str], this_year: int) -> int:
    """The year that a match names. Two digits mean the nearer of 19xx and 20xx."""
    text = parts["year"]
    if "century" in parts:
        return whole_number(language, parts["century"]) * 100 + whole_number(language, text)
    digits = [meaning(language, "small_number", character) for character in text]
    if all(digit is not None and digit < 10 for digit in digits):  # 二〇二六
        text = "".join(map(str, digits))
    year = whole_number(language, text)
    if len(text) > 2 or year > 99:
        return year
    return min((1900 + year, 2000 + year), key=lambda full: abs(full - this_year))


def _resolve(spoken: DateParts, today: date) -> date | None:
    """The day meant, or None when there is no such day or the parts disagree."""
    try:
        day = _anchor(spoken, today)
        day = _add_months(day, spoken.plus_months) + timedelta(days=spoken.plus_days)
    except (ValueError, OverflowError, StopIteration, IndexError):
        return None
    shifted_weekday = spoken.day is None and spoken.days_ahead is None
    return day if spoken.weekday in (None, day.isoweekday()) or shifted_weekday else None


def _anchor(spoken: DateParts, today: date) -> date:
    """The day that the parts name, before any days or months are added to it."""
    if spoken.day is not None or spoken.nth is not None:
        days = _calendar_days(spoken, today)
        if spoken.days_ahead is not None:  # "tomorrow, the 24th" must agree with itself
            return next(day for day in days if (day - today).days == spoken.days_ahead)
        if spoken.weekday and spoken.day and not spoken.year:  # "Friday the 15th" may be the one just gone
            near = [*_calendar_days(spoken, today), *_calendar_days(replace(spoken, past=not spoken.past), today)]
            reach = HALF_A_YEAR * 2 if spoken.month else timedelta(days=31)
            return next(day for day in near if day.isoweekday() == spoken.weekday and abs(day - today) <= reach)
        return next(days)
    if spoken.days_ahead is not None:
        return today + timedelta(days=spoken.days_ahead)
    if spoken.weekday is None:
        raise ValueError("no day was said")
    ahead = spoken.weekday - today.isoweekday()
    if spoken.weeks_ahead is not None:
        return today + timedelta(days=ahead + 7 * spoken.weeks_ahead)
    return today + timedelta(days=-(-ahead % 7 or 7) if spoken.past else ahead % 7)


def _calendar_days(spoken: DateParts, today: date) -> Iterator[date]:
    """The days that fit, the nearest first."""
    year = spoken.year if spoken.years_ahead is None else today.year + spoken.years_ahead
    step = -1 if spoken.past else 1
    if spoken.months_ahead is not None:
        first = _add_months(today.replace(day=1), spoken.months_ahead)
        months = [(year or first.year, first.month)]
    elif spoken.month is not None:
        years = [today.year + step * offset for offset in range(9)] if year is None else [year]
        months = [(each, spoken.month) for each in years]
    elif year is None:
        firsts = [_add_months(today.replace(day=1), step * offset) for offset in range(3)]
        months = [(first.year, first.month) for first in firsts]
    else:
        return
    for year, month in months:
        days = [date(year, month, day) for day in range(1, calendar.monthrange(year, month)[1] + 1)]
        if spoken.nth is None:
            days = [day for day in days if day.day == spoken.day]
        else:
            days = [day for day in days if spoken.weekday in (None, day.isoweekday())]
            days = days[-1:] if spoken.nth < 0 else days[spoken.nth - 1 : spoken.nth]
        yield from (day for day in days if len(months) == 1 or step * (day - today).days >= 0)


def _add_months(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def _sharing(first: DateParts, second: DateParts) -> DateParts | None:
    """The second day in the first one's week or month, as in 下周二或周三 and 3月2号或9号. None if it has its own."""
    second = replace(second, past=False)
    if first.weeks_ahead is not None and second == DateParts(weekday=second.weekday):
        return replace(first, weekday=second.weekday)
    if first.day and (first.month or first.months_ahead is not None) and second == DateParts(day=second.day):
        return replace(first, day=second.day, weekday=None)
    return None


def _range(first: DateParts, last: DateParts, today: date) -> tuple[tuple[date, ...], tuple[date, ...]]:
    """The days that a range may start on, and those that it may end on.

    Each end of "March 2 to 9" or "2 to 9 March 2027" borrows what only the other says.
    """
    if first.day and last.day and first.year is None and first.years_ahead is None:
        if first.month is None and first.months_ahead is None and (last.month or last.months_ahead is not None):
            end = _resolve(last, today)
            # In "the 22nd to 6 July" the start is not in July, so it may as well be the next 22nd.
            soonest = _resolve(first, today) if first.day > last.day else None
            return _days(end and _resolve(replace(first, past=True), end), soonest), _days(end)
        if last.year and (end := _resolve(last, today)):
            before = _resolve(replace(first, past=True), end)
            near = before and end - before <= HALF_A_YEAR
            return _days(before if near else _resolve(replace(first, year=last.year), today)), _days(end)
    start = _resolve(first, today)
    counts_from_today = (last.days_ahead, last.weeks_ahead, last.months_ahead, last.years_ahead, last.year)
    if start is None or any(part is not None for part in counts_from_today):
        return _days(start), _days(_resolve(last, today) if start or last.month else None)
    are_bare_days = first == DateParts(day=first.day) and last == DateParts(day=last.day)
    if are_bare_days and first.day and last.day and first.day < today.day <= last.day:
        # Today lies between the two days, so it may be this month or the next.
        starts, ends = ([_resolve(replace(spoken, months_ahead=n), today) for n in (0, 1)] for spoken in (first, last))
        return _days(*starts), _days(*ends)
    end = _resolve(replace(last, past=False), start if last.day else start + timedelta(days=1))
    if end and end - start > HALF_A_YEAR and end.year > start.year:  # more likely a slip than a stay of a year
        end = _resolve(replace(last, year=start.year), today)
    return _days(start), _days(end)


def _days(*days: date | None) -> tuple[date, ...]:
    return tuple(filter(None, days))
