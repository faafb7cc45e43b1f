"""A skill's tools as the LLM sees them, and the check on what it calls them with."""

import inspect
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter, ValidationError

from skill_md.catalog.skills import Skill
from skill_md.catalog.tools import CONTEXT, RestTool, Tool
from skill_md.llm.protocol import ToolSpec, portable, wire_name

MAX_DESCRIPTION = 1000
MAX_ARGUMENTS = 10_000


@dataclass(frozen=True)
class OfferedTool:
    """A tool with its description for the LLM, and the type of each argument that the LLM may set."""

    tool: Tool
    offer: ToolSpec
    types: Mapping[str, TypeAdapter[Any]]

    def arguments(self, text: str) -> dict[str, Any]:
        """The LLM's arguments as the function takes them. Raises ValueError with what the model should mend."""
        if len(text) > MAX_ARGUMENTS:
            raise ValueError(f"the arguments are longer than {MAX_ARGUMENTS} characters")
        given = json.loads(text or "{}")
        if not isinstance(given, dict):
            raise ValueError("the arguments should be a JSON object")
        names = {portable(name): name for name in self.types}
        given = {names.get(name, name): value for name, value in given.items() if value is not None}
        needed = {names[name] for name in self.offer.schema["required"]}
        if unknown := given.keys() - self.types.keys():
            raise ValueError(f"{portable(min(unknown))} is not yours to set")
        if lacking := needed - given.keys():
            raise ValueError(f"{portable(min(lacking))} is needed")
        arguments = {}
        for name, value in given.items():
            try:
                arguments[name] = _validated(self.types[name], value)
            except ValidationError as invalid:
                raise ValueError(f"{portable(name)}: {invalid.errors()[0]['msg']}") from None
        return arguments


def as_listed(value: Any, choices: Sequence[str]) -> Any:
    """The one choice that differs from the value only in case, which Claude does not keep to. Or else the value."""
    alike = {each for each in choices if isinstance(value, str) and each.casefold() == value.casefold()}
    return alike.pop() if len(alike) == 1 else value


def _validated(adapter: TypeAdapter[Any], value: Any) -> Any:
    """The value as its type takes it. A choice in the wrong case is put right first."""
    try:
        return adapter.validate_python(value)
    except ValidationError as invalid:
        slips = {error["input"] for error in invalid.errors() if isinstance(error["input"], str)}
        choices = [*_choices_in(adapter.json_schema())]
        return adapter.validate_python(_replaced(value, {each: as_listed(each, choices) for each in slips}))


def _choices_in(schema: Any) -> Iterator[str]:
    """The texts under `enum` and `const`, at any depth of a JSON Schema."""
    if isinstance(schema, dict):
        yield from (each for each in (*schema.get("enum", ()), schema.get("const")) if isinstance(each, str))
        yield from _choices_in(list(schema.values()))
    elif isinstance(schema, list):
        for inner in schema:
            yield from _choices_in(inner)


def _replaced(value: Any, texts: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {name: _replaced(each, texts) for name, each in value.items()}
    if isinstance(value, list):
        return [_replaced(each, texts) for each in value]
    return texts.get(value, value) if isinstance(value, str) else value


def offered_tools(skill: Skill, *, with_writes: bool) -> dict[str, OfferedTool]:
    """The tools that the LLM may call, by the names that it calls them."""
    offered: dict[str, OfferedTool] = {}
    for tool, declared in zip(skill.tools, skill.contract.tools, strict=True):
        if declared.only_looks_up or (skill.may_write(tool) and not with_writes):
            continue
        name = wire_name(declared.name)
        if name in offered:
            name += f"_{len(offered)}"
        # The contract's parameters are the user's, and not for the LLM to set.
        free = (each for each in tool.arguments if each != CONTEXT and each not in skill.contract.by_name)
        types = {argument: _type_of(tool, argument) for argument in free}
        docstring = "" if isinstance(tool, RestTool) else inspect.getdoc(tool.function) or ""
        offer = ToolSpec(name, docstring[:MAX_DESCRIPTION] or declared.name, _input_schema(tool, types))
        offered[name] = OfferedTool(tool, offer, types)
    return offered


def _input_schema(tool: Tool, types: Mapping[str, TypeAdapter[Any]]) -> dict[str, Any]:
    properties = {portable(name): _schema_of(name, adapter) for name, adapter in types.items()}
    definitions = {key: value for each in properties.values() for key, value in each.pop("$defs", {}).items()}
    without_default = {*tool.needs, *(name for name, default in tool.defaults.items() if not default.is_stated)}
    required = [portable(name) for name in types if name in without_default]
    schema = {"type": "object", "properties": properties, "required": required}
    return schema | ({"$defs": definitions} if definitions else {})


def _schema_of(name: str, adapter: TypeAdapter[Any]) -> dict[str, Any]:
    """One argument's JSON Schema. If it is offered under another name, its own goes into the description."""
    schema = adapter.json_schema()
    if portable(name) != name:
        schema["description"] = f"{name}. {schema['description']}" if "description" in schema else name
    return schema


def _type_of(tool: Tool, name: str) -> TypeAdapter[Any]:
    if isinstance(tool, RestTool):
        return TypeAdapter(str | int)
    with suppress(Exception):  # an annotation may be anything, and one that can't be checked constrains nothing
        adapter = TypeAdapter(inspect.get_annotations(inspect.unwrap(tool.function), eval_str=True)[name])
        adapter.json_schema()
        return adapter
    return TypeAdapter(Any)
