"""Times of day, moments and durations."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import pairwise

import regex

from skill_md.locales import phrases
from skill_md.values.dates import find_dates
from skill_md.values.grammar import follows, languages_in, meaning, rule
from skill_md.values.numbers import read_number
from skill_md.values.overlaps import longest
from skill_md.values.types import Conventions, Mention

# With no am or pm, 8 to 12 are taken as said, and an earlier hour could be either.
EARLIEST_PLAIN_HOUR = 8
DAY = 24 * 60


def find_times(folded: str) -> Iterator[Mention]:
    found = longest(
        Mention(*match.span(), "time", _minutes(language, match))
        for language in languages_in(folded)
        for match in rule(language, "time").finditer(folded)
    )
    minutes = {mention: mention.readings for mention in found}
    for first, last in pairwise(found):  # in "2 to 4pm", one end settles the other
        if phrases("speech", "range").fullmatch(folded, first.end, last.start):
            if len(minutes[first]) == 1 and minutes[last]:
                later = [each for each in (*minutes[last], minutes[last][0] + 720) if minutes[first][0] < each < DAY]
                plain = not rule("en", "half_of_day").search(folded, last.start, last.end)
                minutes[last] = (later[0],) if later and plain else minutes[last]
            elif len(minutes[last]) == 1 and (earlier := [each for each in minutes[first] if each < minutes[last][0]]):
                minutes[first] = (earlier[-1],)
    for mention in found:
        yield mention._replace(readings=tuple(f"{each // 60:02}:{each % 60:02}" for each in minutes[mention]))


def _minutes(language: str, match: regex.Match[str]) -> tuple[int, ...]:
    """The minutes since midnight that the words could mean."""
    parts = {name: text for name, text in match.groupdict().items() if text is not None}

    def number(name: str) -> int | None:
        text = parts.get(name, "0")
        value = int(text) if text.isdecimal() else meaning(language, "clock_word", text)
        value = read_number(language, text.removeprefix("零")) if value is None else value
        return None if value is None else int(value)

    hour, minute = number("hour"), number("minute")
    if hour is None or minute is None or hour > 23 or minute > 59:
        return ()
    if follows(rule(language, "time_unclear_before"), match.string, match.start()):
        return ()
    if rule(language, "time_unclear_after").match(match.string, match.end()):
        return ()
    if "period" in parts:
        earliest, latest = meaning(language, "period", parts["period"])
        hours = [each for each in ({hour} if hour > 12 else {hour % 12, hour % 12 + 12}) if earliest <= each <= latest]
    elif 0 < hour < EARLIEST_PLAIN_HOUR and not parts["hour"].startswith("0"):
        hours = [hour, hour + 12]
    else:
        hours = [hour]
    return tuple((each * 60 + (-minute if "to" in parts else minute)) % DAY for each in hours)


def find_moments(folded: str, conventions: Conventions) -> Iterator[Mention]:
    """A date next to a time, or a stretch of hours or minutes from now."""
    days, times = list(find_dates(folded, conventions)), list(find_times(folded))
    moment: Mention | None = None
    for first, last in pairwise(sorted([*days, *times], key=lambda mention: (mention.start, mention.end))):
        gap = folded[first.end : last.start]
        if first.kind != last.kind and phrases("speech", "date_with_time").fullmatch(gap):
            if moment and moment.end > first.start:
                continue
            day, time = (first, last) if first.kind == "date" else (last, first)
            moment = Mention(first.start, max(first.end, last.end), "datetime", _combine(day.readings, time.readings))
            yield moment
        elif moment and moment.end == first.end and last.kind == "time" and phrases("speech", "range").fullmatch(gap):
            same_day = tuple({reading.partition("T")[0] for reading in moment.readings})
            yield Mention(last.start, last.end, "datetime", _combine(same_day, last.readings))
    languages = languages_in(folded)
    for stretch in find_durations(folded):
        for language in languages:
            before = follows(rule(language, "from_now_before"), folded, stretch.start)
            after = rule(language, "from_now_after").match(folded, stretch.end)
            if (before or after) and stretch.readings and stretch.readings[0] < timedelta(days=1):
                then = (conventions.now + stretch.readings[0]).strftime("%Y-%m-%dT%H:%M")
                start, end = before.start() if before else stretch.start, after.end() if after else stretch.end
                yield Mention(start, end, "datetime", (then,))


def _combine(days: tuple[str, ...], times: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"{day}T{time}" for day in days for time in times)


def find_durations(folded: str) -> Iterator[Mention]:
    for language in languages_in(folded):
        for match in rule(language, "duration").finditer(folded):
            counts = [read_number(language, count) for count in match.captures("count")]
            units = [meaning(language, "duration_unit", unit) for unit in match.captures("unit")]
            vague = follows(rule(language, "vague_before"), folded, match.start())
            vague = vague or rule(language, "duration_unclear_after").match(folded, match.end())
            # A month has no fixed length, so its unit is 0.
            if vague or None in counts or not all(units) or units != sorted(set(units), reverse=True):
                yield Mention(*match.span(), "duration")
                continue
            seconds = sum(float(count or 0) * unit for count, unit in zip(counts, units, strict=True))
            seconds += units[-1] / 2 if match["half"] else 0
            readings = (timedelta(seconds=seconds),) if seconds < 10**10 else ()
            yield Mention(*match.span(), "duration", readings)
