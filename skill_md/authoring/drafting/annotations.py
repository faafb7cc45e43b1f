"""Python's annotations, in the types of a SKILL.md."""

import dataclasses
import inspect
from collections import abc
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from types import NoneType
from typing import Any, Literal, NamedTuple, get_args, get_origin, get_type_hints, is_typeddict

from pydantic import BaseModel

from skill_md.authoring.check.signatures import ARRIVES_AS, Key, items_of, keys_of, options_of

_KINDS: dict[Any, str] = {given: kind for kind, given in ARRIVES_AS.items()} | {str: "string", abc.Mapping: "object"}
_LISTS = (list, abc.Sequence, abc.Iterable, abc.Collection, set, frozenset, tuple)


class Typed(NamedTuple):
    kind: str = ""
    """Empty where the annotation says nothing."""
    many: bool = False
    choices: tuple[str, ...] = ()
    is_exact: bool = True
    """Whether the value will arrive as what the annotation names."""

    @property
    def word(self) -> str:
        return f"list[{self.kind or 'string'}]" if self.many else self.kind


def typed(annotation: Any) -> Typed:
    options = [_typed(each) for each in options_of(annotation) if each is not NoneType]
    # Of `int | str`, the one that holds the most.
    widest = (each for kind in ("string", "number") for each in options if each == Typed(kind))
    return next(widest, None) or next(iter(options), Typed())


def fields_of(annotation: Any) -> dict[str, Typed]:
    """Those of a TypedDict, a dataclass, a NamedTuple or a pydantic model."""
    record, *others = [each for each in options_of(annotation) if each is not NoneType] or [NoneType]
    if others or not inspect.isclass(record):
        return {}
    if issubclass(record, BaseModel):
        hints = {name: each.annotation for name, each in record.model_fields.items()}
        return {name: _returned(hints.get(name, Any)) for name in (*hints, *record.model_computed_fields)}
    names = [each.name for each in dataclasses.fields(record)] if dataclasses.is_dataclass(record) else []
    names = names or list(record.__annotations__ if is_typeddict(record) else getattr(record, "_fields", ()))
    hints = {}
    with suppress(Exception):  # a name that is imported only for type checkers
        hints = get_type_hints(record)
    return {name: _returned(hints.get(name, Any)) for name in names}


def record_keys(annotation: Any) -> dict[str, Key]:
    """What a TypedDict, a dataclass or a pydantic model is made from, also in a list."""
    record, *others = items_of(annotation) or [Any]
    if others or not inspect.isclass(record):
        return {}
    if issubclass(record, BaseModel):
        return {name: Key(each.annotation, each.is_required()) for name, each in record.model_fields.items()}
    if not dataclasses.is_dataclass(record):
        return keys_of(record)
    with suppress(Exception):  # a name that is imported only for type checkers
        hints, made_from = get_type_hints(record), inspect.signature(record).parameters
        return {name: Key(hints[name], each.default is each.empty) for name, each in made_from.items()}
    return {}


def _returned(annotation: Any) -> Typed:
    """Output is enforced, so a field that may have several types gets none."""
    only, *others = [each for each in options_of(annotation) if each is not NoneType] or [Any]
    found = _typed(only)
    return found if not others and (found.is_exact or found.many) else Typed()


def _typed(annotation: Any) -> Typed:
    origin, inner = get_origin(annotation) or annotation, get_args(annotation)
    if origin is Any:
        return Typed()
    if origin is Literal:
        return _choices(inner)
    if origin in _LISTS:
        item = typed(inner[0]) if inner else Typed()
        return item._replace(many=True, is_exact=item.is_exact and not item.many)
    if not inspect.isclass(origin):  # a NewType or a `type` statement
        named = getattr(origin, "__supertype__", None) or getattr(origin, "__value__", None)
        return typed(named) if inspect.isclass(named) or get_origin(named) is Literal else Typed()
    if origin in _KINDS or is_typeddict(origin):
        return Typed(_KINDS.get(origin, "object"))
    if issubclass(origin, Enum):
        return _choices(tuple(each.value for each in origin))._replace(is_exact=False)
    is_record = dataclasses.is_dataclass(origin) or issubclass(origin, BaseModel)
    return Typed("object" if is_record else "number" if origin is Decimal else "string", is_exact=False)


def _choices(values: tuple[Any, ...]) -> Typed:
    values = tuple(value for value in values if value is not None)
    kinds = {type(value) for value in values}
    if kinds in ({str}, {int}):
        return Typed("enum" if kinds == {str} else "integer", choices=tuple(map(str, values)))
    return Typed("boolean" if kinds == {bool} else "")
