"""A day together with a time: the hours after midnight, ranges over it, named time zones and daylight saving."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, timedelta, tzinfo
from itertools import pairwise

from skill_md.locales import phrases
from skill_md.values.grammar import follows, languages_in, rule
from skill_md.values.times import find_durations
from skill_md.values.types import Conventions, Mention
from skill_md.values.zones import NamedZone, find_zone

DAWN = "05:00"
ONE_DAY, ONE_WEEK = timedelta(days=1), timedelta(weeks=1)


def find_moments(
    folded: str, days: Sequence[Mention], times: Sequence[Mention], conventions: Conventions
) -> Iterator[Mention]:
    """Each datetime in a text: a date next to a time, or a stretch of hours or minutes from now."""
    zone = find_zone(folded, times)
    for moment in _as_said(folded, days, times, conventions):
        local = [_local(each, zone, conventions.zone) for each in moment.readings]
        readings = () if None in local else tuple(f"{each:%Y-%m-%dT%H:%M}" for each in local)
        yield (zone.around(moment) if zone else moment)._replace(readings=readings)
    yield from _from_now(folded, conventions)


def local_times(folded: str, times: Sequence[Mention], conventions: Conventions) -> Iterator[Mention]:
    """The times, with no readings if the text names another zone. Without its day, a time can't be converted."""
    zone, now = find_zone(folded, times), conventions.now
    is_ours = not zone or _local(now, zone, conventions.zone) == now
    for time in times:
        yield (zone.around(time) if zone else time)._replace(readings=time.readings if is_ours else ())


def days_of_times(
    folded: str, days: Sequence[Mention], times: Sequence[Mention], conventions: Conventions
) -> list[Mention]:
    """The dates, each as the day of the time beside it: "tonight at 2am" is tomorrow."""
    timed = {day: _days(day, time, folded, conventions) for day, time in _pairs(folded, days, times)}
    return [
        day._replace(readings=tuple(each.isoformat() for each in timed[day])) if day in timed else day for day in days
    ]


def later(moment: datetime, length: timedelta, zone: tzinfo | None) -> datetime:
    """The time on the zone's clock after so long. Hours pass in UTC, whatever the clocks do meanwhile."""
    return _on_clock(moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC) + length, zone)


def _pairs(folded: str, days: Sequence[Mention], times: Sequence[Mention]) -> Iterator[tuple[Mention, Mention]]:
    """Each date with the time that stands beside it."""
    taken = 0
    for first, last in pairwise(sorted([*days, *times], key=lambda mention: (mention.start, mention.end))):
        is_pair = first.kind != last.kind and first.start >= taken
        if is_pair and phrases("speech", "date_with_time").fullmatch(folded[first.end : last.start]):
            taken = max(first.end, last.end)
            yield (first, last) if first.kind == "date" else (last, first)


def _as_said(
    folded: str, days: Sequence[Mention], times: Sequence[Mention], conventions: Conventions
) -> Iterator[Mention]:
    """Each date with its time, as datetimes on the clock of whatever zone was meant."""
    pairs = [*_pairs(folded, days, times)]
    following = dict(pairwise(times))
    with_own_day = {time for _, time in pairs}
    latest = Mention(0, 0, "datetime")
    for day, time in pairs:
        start, end = min(day.start, time.start), max(day.end, time.end)
        moments = [_at(each, clock) for each in _days(day, time, folded, conventions) for clock in time.readings]
        if len(latest.readings) == 1 and phrases("speech", "range").fullmatch(folded[latest.end : start]):
            moments = _after(latest.readings[0], moments, folded[day.start : day.end])
        latest = Mention(start, end, "datetime", tuple(moments))
        yield latest
        if (last := following.get(time)) and last not in with_own_day:
            yield from _end_of(latest, last, folded)


def _after(start: datetime, ends: list[datetime], words: str) -> list[datetime]:
    """The ends of a range, with a bare weekday moved to the first after the start: "next Tuesday until Thursday"."""
    if not any(rule(language, "weekday").fullmatch(words) for language in languages_in(words)):
        return ends
    return [*dict.fromkeys(start + ((end - start) % ONE_WEEK or ONE_WEEK) for end in ends)]


def _end_of(start: Mention, time: Mention, folded: str) -> Iterator[Mention]:
    """The datetime of a bare time that ends a range. It is on the day of the start, or else on the next."""
    gap, is_next_day = phrases("speech", "next_day").subn(" ", folded[start.end : time.start])
    after = phrases("speech", "next_day").match(folded, time.end)
    if phrases("speech", "range").fullmatch(gap.replace("  ", " ")):
        ends = ((begun, _at(begun.date(), clock)) for begun in start.readings for clock in time.readings)
        moments = (each + ONE_DAY if each <= begun or is_next_day or after else each for begun, each in ends)
        first = next(phrases("speech", "next_day").finditer(folded, start.end, time.start), None)
        span = first.start() if first else time.start, after.end() if after else time.end
        yield Mention(*span, "datetime", tuple(dict.fromkeys(moments)))


def _days(day: Mention, time: Mention, folded: str, conventions: Conventions) -> list[date]:
    """The days that a date may mean beside this time. They differ from its own only around midnight."""
    days, now = [*map(date.fromisoformat, day.readings)], conventions.now
    words = folded[min(day.start, time.start) : max(day.end, time.end)]
    if len(days) != 1 or len(time.readings) != 1 or not date.min < days[0] < date.max:
        return days
    clock = time.readings[0]
    is_small_hours = "00:00" < f"{now:%H:%M}" < DAWN
    if clock < DAWN and phrases("speech", "night").search(words):
        is_under_way = is_small_hours and days[0] == now.date() and _at(days[0], clock) > now
        return days if is_under_way else [days[0] + ONE_DAY]
    if clock == "00:00" and phrases("speech", "midnight").search(words):  # a day has one at each end
        return [days[0] + ONE_DAY] if days[0] == now.date() else [days[0], days[0] + ONE_DAY]
    # To someone who has not been to bed, tomorrow morning is the one to come.
    if is_small_hours and clock < "12:00" and phrases("speech", "tomorrow").search(words):
        return [each for each in (days[0] - ONE_DAY, days[0]) if _at(each, clock) > now]
    return days


def _at(day: date, clock: str) -> datetime:
    return datetime.fromisoformat(f"{day}T{clock}")


def _local(moment: datetime, named: NamedZone | None, ours: tzinfo | None) -> datetime | None:
    """A moment of the named zone on our clock. None for a zone that is not known, or a time that the clocks skip."""
    if named and not named.zone:
        return None
    zone = named.zone if named else ours
    try:
        instant = moment.replace(tzinfo=zone).astimezone(UTC)
        return _on_clock(instant, ours) if _on_clock(instant, zone) == moment else None
    except (OverflowError, ValueError, OSError):
        return None


def _on_clock(instant: datetime, zone: tzinfo | None) -> datetime:
    return instant.astimezone(zone).replace(tzinfo=None)


def _from_now(folded: str, conventions: Conventions) -> Iterator[Mention]:
    languages = languages_in(folded)
    for stretch in find_durations(folded):
        for language in languages:
            before = follows(rule(language, "from_now_before"), folded, stretch.start)
            after = rule(language, "from_now_after").match(folded, stretch.end)
            if (before or after) and stretch.readings and stretch.readings[0] < ONE_DAY:
                then = later(conventions.now, stretch.readings[0], conventions.zone)
                start, end = before.start() if before else stretch.start, after.end() if after else stretch.end
                yield Mention(start, end, "datetime", (f"{then:%Y-%m-%dT%H:%M}",))
