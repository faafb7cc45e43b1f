"""Calls the tool that supplies a parameter's choices, and holds its rows to the contract."""

import json
from collections.abc import Mapping
from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.contract.model import Parameter
from skill_md.contract.output import RESULT
from skill_md.errors import Base, SkillError
from skill_md.execution.output import NOT_JSON, as_json, too_large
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
    """The rows on offer for a parameter, from its tool called with `given`. Raises NOT_FOUND if there are none."""
    assert parameter.lookup
    tool = skill.tool(parameter.lookup.tool)
    assert tool
    arguments = {name: to_python(skill.contract.by_name[name].type, value) for name, value in given.items()}
    fields = await call_tool(skill, tool, arguments, scope, _refuse)
    item = parameter.row
    labels: dict[Any, str] = {}
    rows: dict[Any, dict[str, Any]] = {}
    try:
        limit = scope.config.limits.result_bytes
        if too_large(fields, limit):
            raise ValueError(f"they are over limits.result_bytes, {limit}")
        for row in _rows(as_json(fields), item.name):
            row = row if isinstance(row, dict) else {item.name: row}
            value = validate(item.type, _value_in(row, item.name, is_plural=parameter.type.many), scope.conventions)
            label = render(parameter.lookup.label, row) or display(item.type, value, scope.language)
            labels.setdefault(value, " ".join(scope.redactor.for_user(label).split())[:MAX_LABEL])
            rows.setdefault(value, {name: each for name, each in row.items() if name in skill.contract.names_used})
        if len(json.dumps([*rows.values()])) > MAX_KEPT_CHARACTERS:
            raise ValueError(f"the fields that are read are longer than {MAX_KEPT_CHARACTERS:,} characters")
    except (KeyError, BadValue):
        raise SkillError(Base.INVALID_OUTPUT, f"a row of {tool.name} has no valid {item.name}") from None
    except (*NOT_JSON, TemplateError) as error:
        raise SkillError(Base.INVALID_OUTPUT, f"the rows of {tool.name} can't be used: {error}") from None
    if not labels:
        raise SkillError(Base.NOT_FOUND, f"{tool.name} returned no rows")
    return Menu(given=dict(given), values=tuple(labels), labels=tuple(labels.values()), rows=tuple(rows.values()))


def _value_in(row: Mapping[str, Any], name: str, *, is_plural: bool) -> Any:
    """The row's field for a parameter. A row of `orders` may hold one `order`. Raises KeyError."""
    return row[name.removesuffix("s") if is_plural and name not in row else name]


def _rows(fields: dict[str, Any], name: str) -> list[Any]:
    """The rows in a result, which is a list, one row with the field `name`, or an envelope around either."""
    fields = _without_envelope(fields, name)
    if name in fields and not isinstance(fields[name], list):
        return [fields]
    if not fields or fields == {RESULT: None}:
        return []
    lists = [each for each in fields.values() if isinstance(each, list)]
    if len(lists) != 1:
        raise ValueError("it should return one list")
    if len(lists[0]) > MAX_ROWS:
        raise ValueError(f"there are more than {MAX_ROWS}")
    return lists[0]


def _without_envelope(fields: dict[str, Any], name: str) -> dict[str, Any]:
    """The object that holds the rows, where a REST service has put it inside others, as in `{"data": {…}}`."""
    if name in fields or any(isinstance(each, list) for each in fields.values()):
        return fields
    inner = [each for each in fields.values() if isinstance(each, dict)]
    return _without_envelope(inner[0], name) if len(inner) == 1 else fields


async def _refuse(name: str, values: Mapping[str, Any]) -> dict[str, Any]:
    raise SkillError(Base.INTERNAL_ERROR, f"ctx.run: a tool that supplies choices can't run {name}")
