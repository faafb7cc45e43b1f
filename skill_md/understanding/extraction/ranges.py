"""Values that lean on one another: the end of a range on its start, and half of a moment on the other half."""

from collections.abc import Mapping
from datetime import date, datetime, timedelta
from typing import Any

from skill_md.contract.cues import Cues
from skill_md.values.finding import Utterance
from skill_md.values.overlaps import longest
from skill_md.values.types import Conventions

MAX_LISTED_DAYS = 62


def after_start(
    words: str, name: str, cues: Mapping[str, Cues], held: Mapping[str, Any], conventions: Conventions
) -> tuple[Any, ...] | None:
    """What "the 15th" means as the end of a range whose start is held. None where it is no such end."""
    kind = cues[name].parameter.type.kind
    pair = [other for other, each in cues.items() if each.parameter.type.kind == kind and not each.parameter.type.many]
    if (
        kind not in ("date", "time")
        or len(pair) != 2
        or pair[1] != name
        or pair[0] not in held
        or not cues[name].is_end
    ):
        return None
    mentions = longest(Utterance(f"{held[pair[0]]} to {words}", conventions).of_kind(kind))
    return mentions[1].readings if len(mentions) == 2 else None


def days_between(first: str, last: str) -> list[str]:
    """Those strictly between. Raises ValueError when they are in the wrong order or too many to list."""
    start, count = date.fromisoformat(first), (date.fromisoformat(last) - date.fromisoformat(first)).days
    if not 0 < count <= MAX_LISTED_DAYS:
        raise ValueError(count)
    return [(start + timedelta(days=offset)).isoformat() for offset in range(1, count)]


def length_between(first: str, last: str) -> timedelta:
    return datetime.strptime(last, "%H:%M") - datetime.strptime(first, "%H:%M")
