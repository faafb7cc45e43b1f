"""A skill's tools as the LLM sees them, and the check on what it calls them with."""

import inspect
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter, ValidationError

from skill_md.catalog.skills import Skill
from skill_md.catalog.tools import CONTEXT, RestTool, Tool
from skill_md.llm.protocol import Offer, wire_name

MAX_DESCRIPTION = 1000
MAX_ARGUMENTS = 10_000


@dataclass(frozen=True)
class OfferedTool:
    tool: Tool
    offer: Offer
    types: Mapping[str, TypeAdapter[Any]]

    def arguments(self, text: str) -> dict[str, Any]:
        """As the function takes them. Raises ValueError with what the model should mend."""
        if len(text) > MAX_ARGUMENTS:
            raise ValueError(f"the arguments are longer than {MAX_ARGUMENTS} characters")
        given = json.loads(text or "{}")
        if not isinstance(given, dict):
            raise ValueError("the arguments should be a JSON object")
        given = {name: value for name, value in given.items() if value is not None}
        if wrong := sorted(given.keys() - self.types.keys() or set(self.offer.schema["required"]) - given.keys()):
            raise ValueError(f"{wrong[0]} is {'needed' if wrong[0] in self.types else 'not yours to set'}")
        arguments = {}
        for name, value in given.items():
            try:
                arguments[name] = self.types[name].validate_python(value)
            except ValidationError as invalid:
                raise ValueError(f"{name}: {invalid.errors()[0]['msg']}") from None
        return arguments


def offered_tools(skill: Skill, *, with_writes: bool) -> dict[str, OfferedTool]:
    """By the names that the LLM calls them. The contract's parameters are the user's, and not for it to set."""
    offered: dict[str, OfferedTool] = {}
    for tool, named in zip(skill.tools, skill.contract.tools, strict=True):
        if named.only_looks_up or (skill.may_write(tool) and not with_writes):
            continue
        name = wire_name(named.name) + (f"_{len(offered)}" if wire_name(named.name) in offered else "")
        free = [each for each in tool.arguments if each != CONTEXT and each not in skill.contract.by_name]
        types = {each: _type_of(tool, each) for each in free}
        properties = {each: adapter.json_schema() for each, adapter in types.items()}
        shared = {key: value for each in properties.values() for key, value in each.pop("$defs", {}).items()}
        schema = {"type": "object", "properties": properties, "required": [each for each in free if each in tool.needs]}
        description = "" if isinstance(tool, RestTool) else inspect.getdoc(tool.function) or ""
        offer = Offer(name, description[:MAX_DESCRIPTION] or named.name, schema | ({"$defs": shared} if shared else {}))
        offered[name] = OfferedTool(tool, offer, types)
    return offered


def _type_of(tool: Tool, name: str) -> TypeAdapter[Any]:
    if isinstance(tool, RestTool):
        return TypeAdapter(str | int)
    with suppress(Exception):  # an annotation may be anything, and one that can't be checked constrains nothing
        adapter = TypeAdapter(inspect.get_annotations(inspect.unwrap(tool.function), eval_str=True)[name])
        adapter.json_schema()
        return adapter
    return TypeAdapter(Any)
