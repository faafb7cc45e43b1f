"""Calls the tool that supplies a parameter's choices, and holds its rows to the contract."""

import json
from collections.abc import Mapping
from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.contract.model import Parameter
from skill_md.contract.output import RESULT
from skill_md.errors import Base, SkillError
from skill_md.execution.output import as_json, too_large
from skill_md.execution.scope import Scope
from skill_md.execution.tool_calls import call_tool
from skill_md.state import MAX_KEPT_CHARACTERS, Menu
from skill_md.support.templates import TemplateError, render
from skill_md.values.display import display
from skill_md.values.types import BadValue
from skill_md.values.validation import to_python, validate

MAX_ROWS = 1000
MAX_LABEL = 200


async def look_up(skill: Skill, parameter: Parameter, given: Mapping[str, Any], scope: Scope) -> Menu:
    assert parameter.lookup
    tool = skill.tool(parameter.lookup.tool)
    assert tool
    arguments = {name: to_python(skill.contract.by_name[name].type, value) for name, value in given.items()}
    fields = await call_tool(skill, tool, arguments, scope, _refuse)
    labels, rows, item = dict[Any, str](), dict[Any, dict[str, Any]](), parameter.row
    try:
        if too_large(fields, limit := scope.config.limits.result_bytes):
            raise ValueError(f"they are over limits.result_bytes, {limit}")
        for row in _rows(as_json(fields), item.name):
            row = row if isinstance(row, dict) else {item.name: row}
            # A row of `orders` is one `order`.
            name = item.name if item.name in row or not parameter.type.many else item.name.removesuffix("s")
            value = validate(item.type, row[name], scope.conventions)
            label = render(parameter.lookup.label, row) or display(item.type, value, scope.language)
            labels.setdefault(value, " ".join(scope.redactor.for_user(label).split())[:MAX_LABEL])
            rows.setdefault(value, {name: each for name, each in row.items() if name in skill.contract.names_used})
        if len(json.dumps([*rows.values()])) > MAX_KEPT_CHARACTERS:
            raise ValueError(f"the fields that are read are longer than {MAX_KEPT_CHARACTERS:,} characters")
    except (KeyError, BadValue):
        raise SkillError(Base.INVALID_OUTPUT, f"a row of {tool.name} has no valid {item.name}") from None
    except (TypeError, ValueError, RecursionError, TemplateError) as error:
        raise SkillError(Base.INVALID_OUTPUT, f"the rows of {tool.name} can't be used: {error}") from None
    if not labels:
        raise SkillError(Base.NOT_FOUND, f"{tool.name} returned no rows")
    return Menu(given=dict(given), values=tuple(labels), labels=tuple(labels.values()), rows=tuple(rows.values()))


def _rows(fields: dict[str, Any], name: str) -> list[Any]:
    """A list, one row, or an envelope around one list, as REST services answer."""
    while name not in fields and len(inner := [each for each in fields.values() if isinstance(each, dict)]) == 1:
        if any(isinstance(each, list) for each in fields.values()):
            break
        fields = inner[0]
    lists = [each for each in fields.values() if isinstance(each, list)]
    if name in fields and not isinstance(fields[name], list):
        return [fields]
    if len(lists) != 1 and fields and fields != {RESULT: None}:
        raise ValueError("it should return one list")
    if lists and len(lists[0]) > MAX_ROWS:
        raise ValueError(f"there are more than {MAX_ROWS}")
    return lists[0] if lists else []


async def _refuse(name: str, values: Mapping[str, Any]) -> dict[str, Any]:
    raise SkillError(Base.INTERNAL_ERROR, f"ctx.run: a tool that supplies choices can't run {name}")
