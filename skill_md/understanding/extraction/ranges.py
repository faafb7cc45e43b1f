"""Values that lean on one another: the end of a range on its start."""

from datetime import date, datetime, timedelta
from typing import Any

from skill_md.locales import phrases
from skill_md.understanding.extraction.neighbours import doubts
from skill_md.understanding.extraction.scan import Scan
from skill_md.understanding.extraction.spans import DAYS, Span, overlaps_any
from skill_md.values.finding import Utterance
from skill_md.values.grammar import follows
from skill_md.values.moments import later
from skill_md.values.overlaps import longest

MAX_LISTED_DAYS = 62


def start_of(scan: Scan, name: str) -> Any:
    """The start of the range that this parameter ends, where that is known."""
    value_type = scan.cues[name].parameter.type
    if value_type.kind not in DAYS or not scan.cues[name].is_end:
        return None
    pair = [each.name for each in scan.contract.parameters if each.type.kind == value_type.kind and not each.type.many]
    return {**scan.held, **scan.found.values}.get(pair[0]) if pair[1:] == [name] else None


def after_start(scan: Scan, name: str, words: str) -> tuple[Any, ...] | None:
    """What "the 15th" means as the end of a range whose start is held. None where it is no such end."""
    if (start := start_of(scan, name)) is None:
        return None
    as_range = Utterance(f"{start.replace('T', ' ')} to {words}", scan.utterance.conventions)
    mentions = longest(as_range.of_kind(scan.cues[name].parameter.type.kind))
    return mentions[1].readings if len(mentions) == 2 else None


def take_length(scan: Scan) -> list[Span]:
    """Set the end of a range from "for two hours", and return where that is said."""
    kinds = {name: cues.parameter.type.kind for name, cues in scan.cues.items()}
    ends = [name for name, kind in kinds.items() if kind in ("time", "datetime") and name not in scan.found.values]
    ends = [name for name in ends if start_of(scan, name)]
    lengths = longest(scan.utterance.of_kind("duration")) if ends and "duration" not in kinds.values() else []
    lengths = [each for each in lengths if not overlaps_any(each, scan.utterance.of_kind("time"))]
    if len(lengths) != 1 or len(lengths[0].readings) != 1 or lengths[0].readings[0] >= timedelta(days=1):
        return []
    name, length, folded = ends[0], lengths[0], scan.folded
    span = Span(length.start, length.end, {name: length})
    is_meant = follows(phrases("speech", "lasts"), folded, length.start) or name == scan.asking
    if not is_meant or span.is_relative(folded) or span.is_negated(folded) or doubts(scan, {span: name}, []):
        return []
    start = start_of(scan, name)
    if kinds[name] == "time":
        scan.take(name, (datetime.strptime(start[:5], "%H:%M") + length.readings[0]).time())
    else:
        scan.take(name, later(datetime.fromisoformat(start), length.readings[0], scan.utterance.conventions.zone))
    scan.found.problems.pop(name, None)
    return [span]


def days_between(first: str, last: str) -> list[str]:
    """The days strictly between two. Raises ValueError when they are in the wrong order or too many to list."""
    start, count = date.fromisoformat(first), (date.fromisoformat(last) - date.fromisoformat(first)).days
    if not 0 < count <= MAX_LISTED_DAYS:
        raise ValueError(count)
    return [(start + timedelta(days=offset)).isoformat() for offset in range(1, count)]


def length_between(first: str, last: str) -> timedelta:
    """How long it is from one time of day to the next, past midnight if need be."""
    return (datetime.strptime(last, "%H:%M") - datetime.strptime(first, "%H:%M")) % timedelta(days=1)
