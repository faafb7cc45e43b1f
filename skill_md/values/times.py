"""Times of day and durations."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import pairwise

import regex

from skill_md.locales import phrases
from skill_md.values.grammar import follows, languages_in, meaning, rule
from skill_md.values.numbers import read_number
from skill_md.values.overlaps import longest
from skill_md.values.types import Mention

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
                if not (folded[last.start] == "0" or rule("en", "half_of_day").search(folded, last.start, last.end)):
                    minutes[last] = (*later, *minutes[last])[:1]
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
    if hour is None or minute is None or hour > (24 if "period" in parts and not minute else 23) or minute > 59:
        return ()
    if follows(rule(language, "time_unclear_before"), match.string, match.start()):
        return ()
    if rule(language, "time_unclear_after").match(match.string, match.end()):
        return ()
    if "period" in parts:
        earliest, latest = meaning(language, "period", parts["period"])
        said = [hour] if hour > 12 else range(hour % 12, 36, 12)  # a night runs past 24
        hours = [each for each in said if earliest <= each <= latest]
    elif 0 < hour < EARLIEST_PLAIN_HOUR and not parts["hour"].startswith("0"):
        hours = [hour, hour + 12]
    else:
        hours = [hour]
    return tuple((each * 60 + (-minute if "to" in parts else minute)) % DAY for each in hours)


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
            seconds = round(sum(float(count or 0) * unit for count, unit in zip(counts, units, strict=True)), 6)
            seconds += units[-1] / 2 if match["half"] else 0
            readings = (timedelta(seconds=seconds),) if seconds < 10**10 else ()
            yield Mention(*match.span(), "duration", readings)
