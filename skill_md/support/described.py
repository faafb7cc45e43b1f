"""A value that a template can ask more of: the fields of the row that it was picked from, and its label."""

from collections.abc import Mapping
from typing import Any


class Described:
    """It is the value in every other way, and is pickled and copied as the plain one."""

    row: Mapping[str, Any]
    label: str

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return type(self).__bases__[1], (plain(self),)


class _Text(Described, str):
    pass


class _Integer(Described, int):
    pass


class _Number(Described, float):
    pass


_BY_TYPE: dict[type, Any] = {str: _Text, int: _Integer, float: _Number}


def described(value: Any, label: str, row: Mapping[str, Any] | None = None) -> Any:
    if not (kind := _BY_TYPE.get(type(plain(value)))):
        return value
    value = kind(plain(value))
    value.label, value.row = label, row or {}
    return value


def plain(value: Any) -> Any:
    """With nothing described in it, at any depth."""
    if isinstance(value, list):
        return [*map(plain, value)]
    if isinstance(value, dict):
        return {name: plain(each) for name, each in value.items()}
    return type(value).__bases__[1](value) if isinstance(value, Described) else value
