"""Reads the annotations of tools, and says them in the types of a SKILL.md. `check` and `new` share this."""

import dataclasses
import inspect
from collections import abc
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, NotRequired, Union, get_args, get_origin, get_type_hints, is_typeddict

from pydantic import BaseModel

from skill_md.support.files import File

# The Python type in which each kind of value reaches a tool. Every other kind arrives as a str.
ARRIVES_AS: dict[str, type] = {
    "integer": int, "number": float, "boolean": bool, "date": date, "time": time, "datetime": datetime,
    "duration": timedelta, "object": dict, "file": File,
}  # fmt: skip
LIST_TYPES = (list, abc.Sequence, abc.Iterable, abc.Collection)
"""The annotations that a list satisfies as it is."""
_KINDS: dict[Any, str] = {given: kind for kind, given in ARRIVES_AS.items()} | {str: "string", abc.Mapping: "object"}


class RecordField(NamedTuple):
    """A field of a TypedDict, a dataclass or a pydantic model."""

    annotation: Any
    is_required: bool


class SkillType(NamedTuple):
    """An annotation as the Type and Values cells of a SKILL.md would say it."""

    kind: str = ""
    """Empty where the annotation says nothing."""
    many: bool = False
    choices: tuple[str, ...] = ()
    is_exact: bool = True
    """Whether the value will arrive as what the annotation names."""

    @property
    def word(self) -> str:
        """The text of the Type cell."""
        return f"list[{self.kind or 'string'}]" if self.many else self.kind


def options_of(annotation: Any) -> tuple[Any, ...]:
    """The members of a union, or else the annotation alone."""
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def options_but_none(annotation: Any) -> list[Any]:
    return [option for option in options_of(annotation) if option is not NoneType]


def items_of(annotation: Any) -> list[Any]:
    """The types that a value may have apart from None, with each list replaced by the type of its items."""
    items = []
    for option in options_but_none(annotation):
        if get_origin(option) in (*LIST_TYPES, tuple):
            items.append(next(iter(get_args(option)), Any))
        else:
            items.append(option)
    return items


def skill_type(annotation: Any) -> SkillType:
    """The type that a parameter should have for an argument with this annotation."""
    options = [_option_type(each) for each in options_but_none(annotation)]
    # Of `int | str`, the one that holds the most.
    widest = (each for kind in ("string", "number") for each in options if each == SkillType(kind))
    return next(widest, None) or next(iter(options), SkillType())


def output_fields(annotation: Any) -> dict[str, SkillType]:
    """The Output fields for a returned TypedDict, dataclass, NamedTuple or pydantic model."""
    record = _only_class(options_but_none(annotation))
    if record is None:
        return {}
    if issubclass(record, BaseModel):
        hints = {name: each.annotation for name, each in record.model_fields.items()}
        return {name: _output_type(hints.get(name, Any)) for name in (*hints, *record.model_computed_fields)}
    names = [each.name for each in dataclasses.fields(record)] if dataclasses.is_dataclass(record) else []
    names = names or list(record.__annotations__ if is_typeddict(record) else getattr(record, "_fields", ()))
    hints = {}
    with suppress(Exception):  # a name that is imported only for type checkers
        hints = get_type_hints(record)
    return {name: _output_type(hints.get(name, Any)) for name in names}


def typed_dict_fields(annotation: Any) -> dict[str, RecordField]:
    """The fields of a TypedDict, or of a list of one. Any other annotation has none."""
    record = _only_class(items_of(annotation))
    if not is_typeddict(record):
        return {}
    try:
        hints, marked = get_type_hints(record), get_type_hints(record, include_extras=True)
    except Exception:  # a name that is imported only for type checkers
        return {}
    # Where annotations are postponed, __required_keys__ overlooks NotRequired.
    required = {name for name in record.__required_keys__ if get_origin(marked[name]) is not NotRequired}
    return {name: RecordField(hint, name in required) for name, hint in hints.items()}


def record_fields(annotation: Any) -> dict[str, RecordField]:
    """The fields that a TypedDict, a dataclass or a pydantic model is made from, also in a list."""
    record = _only_class(items_of(annotation))
    if record and issubclass(record, BaseModel):
        return {name: RecordField(each.annotation, each.is_required()) for name, each in record.model_fields.items()}
    if not (inspect.isclass(record) and dataclasses.is_dataclass(record)):
        return typed_dict_fields(record)
    with suppress(Exception):  # a name that is imported only for type checkers
        hints, arguments = get_type_hints(record), inspect.signature(record).parameters
        return {name: RecordField(hints[name], each.default is each.empty) for name, each in arguments.items()}
    return {}


def _only_class(options: list[Any]) -> Any:
    """The one option if it is a class, or else None."""
    return options[0] if len(options) == 1 and inspect.isclass(options[0]) else None


def _output_type(annotation: Any) -> SkillType:
    """The type of an Output field. Output is enforced, so a field that may have several types gets none."""
    only, *others = options_but_none(annotation) or [Any]
    found = _option_type(only)
    return found if not others and (found.is_exact or found.many) else SkillType()


def _option_type(annotation: Any) -> SkillType:
    """The type for one member of a union."""
    origin, inner = get_origin(annotation) or annotation, get_args(annotation)
    if origin is Any:
        return SkillType()
    if origin is Literal:
        return _choices(inner)
    if origin in (*LIST_TYPES, set, frozenset, tuple):
        item = skill_type(inner[0]) if inner else SkillType()
        return item._replace(many=True, is_exact=item.is_exact and not item.many)
    if not inspect.isclass(origin):  # a NewType or a `type` statement
        named = getattr(origin, "__supertype__", None) or getattr(origin, "__value__", None)
        return skill_type(named) if inspect.isclass(named) or get_origin(named) is Literal else SkillType()
    if origin in _KINDS or is_typeddict(origin):
        return SkillType(_KINDS.get(origin, "object"))
    if issubclass(origin, Enum):
        return _choices(tuple(each.value for each in origin))._replace(is_exact=False)
    if dataclasses.is_dataclass(origin) or issubclass(origin, BaseModel):
        return SkillType("object", is_exact=False)
    return SkillType("number" if origin is Decimal else "string", is_exact=False)


def _choices(values: tuple[Any, ...]) -> SkillType:
    values = tuple(value for value in values if value is not None)
    kinds = {type(value) for value in values}
    if kinds in ({str}, {int}):
        return SkillType("enum" if kinds == {str} else "integer", choices=tuple(map(str, values)))
    return SkillType("boolean" if kinds == {bool} else "")
