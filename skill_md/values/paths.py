"""Addresses a value inside lists and records, as in `lines[1].amount`."""

import re

from skill_md.values.types import Path, ValueType


def parse(text: str) -> Path:
    return tuple(name or int(index) for name, index in re.findall(r"([^.\[\]]+)|\[(\d+)\]", text))


def type_at(value_type: ValueType, path: Path) -> ValueType:
    for place in path:
        value_type = value_type.item if isinstance(place, int) else dict(value_type.fields)[place]
    return value_type
