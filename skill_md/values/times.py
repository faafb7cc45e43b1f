"""Times of day and durations."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import pairwise

import regex

from skill_md.locales import phrases
from skill_md.values.grammar import follows, languages_in, meaning, parts_of, rule
from skill_md.values.numbers import read_number
from skill_md.values.overlaps import longest
from skill_md.values.types import Mention

# With no am or pm, 8 to 12 are taken as said, and an earlier hour could be either.
EARLIEST_PLAIN_HOUR = 8
DAY = 24 * 60  # in minutes


def find_times(folded: str) -> Iterator[Mention]:
    """Each time of day in a text, as HH:MM. One that may be morning or afternoon has both readings."""
    found = longest(
        Mention(*match.span(), "time", _minutes(language, match))
        for language in languages_in(folded)
        for match in rule(language, "time").finditer(folded)
    )
    minutes = {mention: mention.readings for mention in found}
    for first, last in pairwise(found):  # in "2 to 4pm", one end settles the other
        if not phrases("speech", "range").fullmatch(folded, first.end, last.start):
            continue
        starts, ends = minutes[first], minutes[last]
        if len(starts) == 1 and ends:
            is_settled = folded[last.start] == "0" or rule("en", "half_of_day").search(folded, last.start, last.end)
            if not is_settled:
                later = (end for end in (*ends, ends[0] + DAY // 2) if starts[0] < end < DAY)
                minutes[last] = (next(later, ends[0]),)
        elif len(ends) == 1 and (earlier := [start for start in starts if start < ends[0]]):
            minutes[first] = (earlier[-1],)
    for mention in found:
        yield mention._replace(readings=tuple(f"{each // 60:02}:{each % 60:02}" for each in minutes[mention]))


def _minutes(language: str, match: regex.Match[str]) -> tuple[int, ...]:
    """The minutes since midnight that the words could mean."""
    parts = parts_of(match)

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
        possible = [hour] if hour > 12 else range(hour % 12, 36, 12)  # a night runs past 24
        hours = [each for each in possible if earliest <= each <= latest]
    elif 0 < hour < EARLIEST_PLAIN_HOUR and not parts["hour"].startswith("0"):
        hours = [hour, hour + 12]
    else:
        hours = [hour]
    minutes = (0, 30) if "and_a_bit" in parts else (-minute if "to" in parts else minute,)  # the user picks
    return tuple((each * 60 + past) % DAY for each in hours for past in minutes)


def find_durations(folded: str) -> Iterator[Mention]:
    """Each length of time in a text, as a timedelta. A vague one has no readings."""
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
