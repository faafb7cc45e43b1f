"""What a condition compares: the clock, and the parameters' values."""

from collections.abc import Mapping
from typing import Any

from skill_md.contract.model import Parameter
from skill_md.values.types import Conventions
from skill_md.values.validation import to_python

CLOCK = ("today", "now")


def clock_of(conventions: Conventions) -> dict[str, str]:
    """The values of `today` and `now`."""
    return {"today": conventions.now.date().isoformat(), "now": conventions.now.isoformat(timespec="minutes")}


def as_compared(parameters: Mapping[str, Parameter], values: Mapping[str, Any]) -> dict[str, Any]:
    """The values as a condition sees them. A duration is its minutes, since as text PT10H sorts before PT2H."""
    compared = dict(values)
    for name, value in values.items():
        parameter = parameters.get(name)
        if parameter and parameter.type.kind == "duration" and not parameter.type.many:
            compared[name] = to_python(parameter.type, value).total_seconds() / 60
    return compared
