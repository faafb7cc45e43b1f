"""What a condition compares: the clock, and the parameters' values."""

from collections.abc import Mapping
from typing import Any

from skill_md.contract.model import Parameter
from skill_md.values.types import Conventions
from skill_md.values.validation import to_python

CLOCK = ("today", "now")


def clock_of(conventions: Conventions) -> dict[str, str]:
    return {"today": conventions.now.date().isoformat(), "now": conventions.now.isoformat(timespec="minutes")}


def as_compared(parameters: Mapping[str, Parameter], values: Mapping[str, Any]) -> dict[str, Any]:
    """A duration is its minutes, since as text PT10H would sort before PT2H."""
    lengths = (each for name in values if (each := parameters.get(name)) and each.type.kind == "duration")
    return dict(values) | {
        each.name: to_python(each.type, values[each.name]).total_seconds() / 60
        for each in lengths
        if not each.type.many
    }
