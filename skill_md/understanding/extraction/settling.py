"""Turns the spans that one parameter was given into its value, its candidates, or a problem."""

from itertools import pairwise
from typing import Any

from skill_md.locales import phrases
from skill_md.understanding.extraction.ranges import after_start, days_between, length_between
from skill_md.understanding.extraction.scan import Scan
from skill_md.understanding.extraction.spans import Span
from skill_md.values.types import NUMERIC, Problem
from skill_md.values.units import Measure

MAX_CANDIDATES = 9


def settle(scan: Scan, name: str, spans: list[Span]) -> None:
    """Record in `scan.found` what a parameter's spans come to."""
    value_type, found = scan.contract.by_name[name].type, scan.found
    readings = [_readings(scan, name, span) for span in spans]
    every = [reading for each in readings for reading in each]
    if not (value_type.many and value_type.kind in NUMERIC):  # in a list of sums, equal ones all count
        every = [*dict.fromkeys(every)]
    is_clear = all(len(each) == 1 for each in readings)
    ranges = _ranges(scan, name, spans) if is_clear else []
    if problem := _problem(scan, name, spans, is_read=all(readings)):
        found.problems[name] = problem
    elif value_type.many:
        _settle_list(scan, name, every, ranges, is_clear)
    elif value_type.kind == "datetime" and any("T" not in each for each in every):
        if len({span.mentions[name].kind for span in spans}) == 1:
            found.halves[name] = tuple(every[:MAX_CANDIDATES])
        else:
            found.problems[name] = Problem(reason="datetime")
    elif value_type.kind == "time" and len(spans) == 2 and ranges and _is_start(scan, name):
        scan.take(name, ranges[0][0])
        lengths = [each.name for each in scan.contract.parameters if each.type.kind == "duration"]
        if len(lengths) == 1 and ranges[0][0] != ranges[0][1]:
            scan.take(lengths[0], length_between(*ranges[0]))
    elif len(valid := scan.valid(name, every[:MAX_CANDIDATES])) > 1:
        found.candidates[name] = tuple(valid)
    else:
        scan.take(name, valid[0] if valid else every[0])


def _is_start(scan: Scan, name: str) -> bool:
    """Whether "2pm to 4pm" gives this time its start. To any other, it is a window in which the user must pick."""
    return scan.cues[name].is_start or any(each.type.kind == "duration" for each in scan.contract.parameters)


def unit_problem(measure: Measure) -> Problem:
    """The refusal of a number whose unit the parameter does not take."""
    return Problem(reason="unit", facts={"unit": [*measure.units[0]]}) if measure.units else Problem(reason="measure")


def _problem(scan: Scan, name: str, spans: list[Span], *, is_read: bool) -> Problem | None:
    """Why the spans give no value, if they don't. `is_read` says that each of them has a reading."""
    value_type, measure = scan.contract.by_name[name].type, scan.cues[name].measure
    if any(unit and measure.fit(unit) == "other_unit" for unit in (span.mentions[name].unit for span in spans)):
        return unit_problem(measure)
    if not is_read:
        return Problem(reason=value_type.kind)
    gaps = (scan.folded[first.end : last.start] for first, last in pairwise(spans))
    if scan.cues[name].counts_people and any(map(phrases("speech", "and_also").fullmatch, gaps)):
        return Problem(reason="total")  # "2 adults and 2 kids"
    if name in scan.held and not value_type.many and any(span.is_relative(scan.folded) for span in spans):
        return Problem(reason="relative")
    return None


def _ranges(scan: Scan, name: str, spans: list[Span]) -> list[tuple[Any, Any]]:
    """The two ends of each range that neighbouring spans make."""
    return [
        (first.mentions[name].readings[0], last.mentions[name].readings[0])
        for first, last in pairwise(spans)
        if phrases("speech", "range").fullmatch(scan.folded, first.end, last.start)
        and not phrases("speech", "joins").fullmatch(scan.folded, first.end, last.start)
    ]


def _settle_list(scan: Scan, name: str, items: list[Any], ranges: list[tuple[Any, Any]], is_clear: bool) -> None:
    """Set a list from its items. Only a range of dates is filled in, and any other is ambiguous."""
    try:
        if not is_clear or (ranges and scan.contract.by_name[name].type.kind != "date"):
            raise ValueError(name)
        items = sorted({*items, *(day for ends in ranges for day in days_between(*ends))}) if ranges else items
    except ValueError:
        scan.found.problems[name] = Problem(reason="ambiguous")
        return
    earlier = scan.held.get(name, []) if _adds(scan, name, items) else []
    kept = [item for item in earlier if [item] not in scan.found.denied.get(name, [])]
    scan.take(name, kept + [item for item in items if item not in kept or scan.cues[name].is_number])


def _adds(scan: Scan, name: str, items: list[Any]) -> bool:
    """Whether the items join those that are held. A bare list, a correction or a new telling replaces them."""
    if phrases("speech", "only").search(scan.folded):
        return False
    if name in scan.found.denied or phrases("speech", "adds").search(scan.folded):
        return True
    is_retold = name == scan.asking or any(item in scan.held.get(name, []) for item in items)
    return not (is_retold or scan.is_bare or phrases("speech", "change").search(scan.folded))


def _readings(scan: Scan, name: str, span: Span) -> tuple[Any, ...]:
    """A span's readings. A lone one that ends a range is read in the light of that range's start."""
    readings = span.mentions[name].readings
    if readings and len(scan.spans) == 1:
        words = scan.folded[span.start : span.end]
        return after_start(scan, name, words) or readings
    return readings
