"""A value that a template can ask more of: the fields of the row that it was picked from, and its label."""

from collections.abc import Mapping
from typing import Any


class Described:
    """A text or number with a `row` and a `label`. In every other way it is the plain value, also when pickled."""

    row: Mapping[str, Any]
    label: str

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        value = plain(self)
        return type(value), (value,)


class _Text(Described, str):
    pass


class _Integer(Described, int):
    pass


class _Number(Described, float):
    pass


_BY_TYPE: dict[type, Any] = {str: _Text, int: _Integer, float: _Number}


def described(value: Any, label: str, row: Mapping[str, Any] | None = None) -> Any:
    """The value with a label and a row. One that is no text or number is returned as it is."""
    if not (kind := _BY_TYPE.get(type(plain(value)))):
        return value
    value = kind(plain(value))
    value.label, value.row = label, row or {}
    return value


def plain(value: Any) -> Any:
    """The value with nothing described in it, at any depth."""
    if isinstance(value, list):
        return [*map(plain, value)]
    if isinstance(value, dict):
        return {name: plain(each) for name, each in value.items()}
    return type(value).__bases__[1](value) if isinstance(value, Described) else value
