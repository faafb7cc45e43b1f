"""Holds what tools return to the Output section, and to a size."""

import dataclasses
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from itertools import chain
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from skill_md.contract.model import Contract
from skill_md.contract.output import RESULT, json_type
from skill_md.errors import Base, SkillError
from skill_md.support.files import File, reference_to

NOT_JSON = (TypeError, ValueError, RecursionError)
"""What `as_json` raises for a value that JSON can't hold."""


def fields_of(result: Any) -> dict[str, Any]:
    """What a tool returned, as named fields. Anything that has no names becomes the one field `result`."""
    if result is None:
        return {}
    if isinstance(result, BaseModel):
        return result.model_dump()
    if dataclasses.is_dataclass(result) and not isinstance(result, type):
        return {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
    if hasattr(result, "_asdict"):
        return dict(result._asdict())
    return dict(result) if hasattr(result, "keys") else {RESULT: result}  # a database row has keys too


def leaving(contract: Contract, fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that may leave the skill: those of its Output section, or all if it has none."""
    named = [field.name for field in contract.output]
    return {name: fields[name] for name in named or fields if name in fields}


def checked_output(contract: Contract, fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that may leave the skill, as JSON. Raises INVALID_OUTPUT where they break the Output section."""
    types = {field.name: field.type for field in contract.output}
    if types and RESULT not in types and set(fields) == {RESULT}:
        raise SkillError(Base.INVALID_OUTPUT, f"the tool returned a {type(fields[RESULT]).__name__}, not named fields")
    try:
        output: dict[str, Any] = as_json(leaving(contract, fields))
    except NOT_JSON as error:
        raise SkillError(Base.INVALID_OUTPUT, f"the result is not JSON: {error}") from None
    for name, value in output.items():
        if value is not None and types.get(name) not in (None, json_type(value)):
            raise SkillError(Base.INVALID_OUTPUT, f"{name} is {json_type(value)}, and Output says {types[name]}")
    for field in contract.output:
        if field.choices and output.get(field.name) not in (None, *field.choices):
            raise SkillError(Base.INVALID_OUTPUT, f"{field.name} should be one of {', '.join(field.choices)}")
    return output


def too_large(fields: Mapping[str, Any], limit: int) -> set[str]:
    """The largest fields, which have to go for the rest to fit in about `limit` bytes of JSON."""
    sizes = {}
    for name, value in fields.items():
        with suppress(*NOT_JSON):  # the output check says what is not JSON
            sizes[name] = _size(name, limit) + _size(value, limit)
    excess = sum(sizes.values()) - limit
    over = set()
    for name in sorted(sizes, key=sizes.__getitem__, reverse=True):
        if excess > 0:
            over.add(name)
            excess -= sizes[name]
    return over


def _size(value: Any, limit: int) -> int:
    """About how many bytes a value takes as JSON, with its quotes or brackets and a comma.

    It stops counting once past the limit, as encoding a huge value would hold up every other turn.
    """
    if isinstance(value, str):
        return 3 + len(value if len(value) > limit else value.encode(errors="replace"))
    if value is None or isinstance(value, int | float):
        return 1 + len(str(value))
    if isinstance(value, bytes | bytearray):
        return 3 + len(value)
    if not isinstance(value, dict | list | tuple | set | frozenset):
        return _size(_simpler(value), limit)
    if 2 * len(value) > limit:  # each item takes a character and a comma at least
        return 2 * len(value)
    size = 3
    for each in chain.from_iterable(value.items()) if isinstance(value, dict) else value:
        size += _size(each, limit - size)
        if size > limit:
            break
    return size


def as_json(value: Any) -> Any:
    """A copy of the value that holds only JSON's own types. Raises one of NOT_JSON."""
    return json.loads(json.dumps(value, default=_simpler, allow_nan=False, ensure_ascii=False).encode())


def _simpler(value: Any) -> Any:
    """What stands in JSON for a value of a type that it lacks."""
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, File):
        return reference_to(value)
    if isinstance(value, Iterator):  # reading it would run the tool's code on the engine's loop, with no timeout
        raise TypeError(f"a {type(value).__name__} should be made a list")
    fields = fields_of(value)
    return to_jsonable_python(value) if fields.get(RESULT) is value else fields
