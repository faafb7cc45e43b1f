"""The Parameters table against the annotations of the tools. An annotation that can't be judged passes."""

import dataclasses
import inspect
import re
from collections import abc
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from types import NoneType, SimpleNamespace, UnionType
from typing import Any, Literal, NamedTuple, NotRequired, Union, get_args, get_origin, get_type_hints, is_typeddict

from pydantic import BaseModel

from skill_md.authoring.check.rule import rule
from skill_md.authoring.project import Project
from skill_md.authoring.reports.model import Reporter
from skill_md.catalog.modules import PREFIX
from skill_md.catalog.skills import Skill
from skill_md.catalog.tools import Tool
from skill_md.contract.model import Parameter
from skill_md.support.files import File
from skill_md.values.types import ValueType

# Every other kind arrives as a str.
ARRIVES_AS: dict[str, type] = {
    "integer": int, "number": float, "boolean": bool, "date": date, "time": time, "datetime": datetime,
    "duration": timedelta, "object": dict, "file": File,
}  # fmt: skip
_JUDGED = (*ARRIVES_AS.values(), str, bytes, list, tuple, set, Decimal, NoneType)


class Key(NamedTuple):
    """Of a TypedDict."""

    annotation: Any
    is_required: bool


class Argument(NamedTuple):
    skill: Skill
    tool: Tool
    parameter: Parameter
    annotation: Any
    parent: str = ""
    """The record that it is a field of."""

    def report_to(self, report: Reporter, **facts: object) -> None:
        annotation = re.sub(rf"datetime\.|{PREFIX}\d+\.", "", inspect.formatannotation(self.annotation))
        names = {
            "tool": self.tool.name,
            "name": f"{self.parent}.{self.parameter.name}".lstrip("."),
            "annotation": annotation,
        }
        report(self.skill.path, self.parameter.line, **names, **facts)


@rule("argument-type", "warning")
def argument_type(project: Project, report: Reporter) -> None:
    for argument in _arguments(project):
        value_type = argument.parameter.type
        given = ARRIVES_AS.get(value_type.kind, str)
        is_built = value_type.fields and any(map(_is_built_from_fields, items_of(argument.annotation)))
        if is_built or not _accepts(argument.annotation, given, value_type.many):
            argument.report_to(report, given=f"list[{given.__name__}]" if value_type.many else given.__name__)


@rule("argument-none", "warning")
def argument_none(project: Project, report: Reporter) -> None:
    for argument in _arguments(project):
        skill, tool, parameter, annotation, parent = argument
        # A record leaves out a field that has no value, and a lookup waits for those that it needs.
        may_lack = not (parameter.required or parent) and parameter.default is None
        gets_none = may_lack and parameter.name in tool.needs and (_runs_first(tool, skill) or parameter.source)
        if gets_none and not _accepts(annotation, NoneType):
            argument.report_to(report)


@rule("argument-choice", "warning")
def argument_choice(project: Project, report: Reporter) -> None:
    for argument in _arguments(project):
        value_type = argument.parameter.type
        if allowed := _literals(argument.annotation, value_type):
            for choice in value_type.choices:
                if choice.value not in allowed:
                    argument.report_to(report, word=choice.value, among=allowed)


def _arguments(project: Project) -> Iterator[Argument]:
    """With each field of a record, where a TypedDict types it or a lookup takes it."""
    for skill in project.catalog.loaded:
        for argument in arguments_of(skill):
            yield argument
            parent, keys = argument.parameter, keys_of(argument.annotation)
            yield from (
                Argument(skill, argument.tool, f, keys[f.name].annotation, parent.name)
                for f in parent.fields
                if f.name in keys
            )
        for parent in skill.contract.parameters:
            names = dict.fromkeys(each.lookup.tool for each in parent.fields if each.lookup)
            for tool in filter(None, map(skill.tool, names)):
                for field in (each for each in parent.fields if each.name in tool.arguments):
                    annotation = annotation_of(tool, tool.arguments[field.name].annotation)
                    yield Argument(skill, tool, field, annotation, parent.name)


def arguments_of(skill: Skill) -> Iterator[Argument]:
    for tool in skill.tools:
        steps = [step for step in skill.contract.steps if skill.tool(step.tool or "") is tool]
        # What supplies a field's choices gets that record's fields in place of any namesakes.
        own = () if tool in skill.chain else [name.partition(".")[2] for name in skill.contract.by_path]
        for parameter in skill.contract.parameters:
            replaced = steps and all(parameter.name in dict(step.arguments) for step in steps)
            if parameter.name in tool.arguments and not (replaced or parameter.name in own):
                yield Argument(skill, tool, parameter, annotation_of(tool, tool.arguments[parameter.name].annotation))


def _runs_first(tool: Tool, skill: Skill) -> bool:
    """A later tool may get a value from an earlier one, and a When may wait for it."""
    if steps := [step for step in skill.contract.steps if step.tool or step.skill]:
        return skill.tool(steps[0].tool or "") is tool and not steps[0].when
    return any(tool is first for first in skill.chain[:1])


def annotation_of(tool: Tool, written: Any) -> Any:
    if written is inspect.Parameter.empty:
        return Any
    # One at a time, so that a name imported only for type checkers doesn't hide the other arguments.
    scope = getattr(inspect.unwrap(tool.function), "__globals__", {})
    try:
        return get_type_hints(SimpleNamespace(__annotations__={"it": written}), scope)["it"]
    except Exception:
        return Any


def options_of(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def items_of(annotation: Any) -> list[Any]:
    """What it may be, or what a list of it may hold, apart from None."""
    lists = (list, tuple, abc.Sequence, abc.Iterable, abc.Collection)
    options = (each for each in options_of(annotation) if each is not NoneType)
    return [item for each in options for item in (get_args(each)[:1] or [Any] if get_origin(each) in lists else [each])]


def keys_of(annotation: Any) -> dict[str, Key]:
    """Of a TypedDict, or of a list of one."""
    record, *others = items_of(annotation) or [Any]
    if others or not is_typeddict(record):
        return {}
    try:
        hints, marked = get_type_hints(record), get_type_hints(record, include_extras=True)
    except Exception:  # a name that is imported only for type checkers
        return {}
    # Where annotations are postponed, __required_keys__ overlooks NotRequired.
    required = {name for name in record.__required_keys__ if get_origin(marked[name]) is not NotRequired}
    return {name: Key(hint, name in required) for name, hint in hints.items()}


def _is_built_from_fields(annotation: Any) -> bool:
    """A tool gets plain dicts, which have no attributes."""
    is_class = inspect.isclass(annotation) and not get_origin(annotation)
    return is_class and (dataclasses.is_dataclass(annotation) or issubclass(annotation, BaseModel))


def _accepts(annotation: Any, given: type, many: bool = False) -> bool:
    def fits(option: Any) -> bool:
        wanted, inner = get_origin(option) or option, get_args(option)
        if wanted is Literal:
            return not many and any(_accepts(type(value), given) for value in inner)
        if many and is_typeddict(wanted):
            return False
        if wanted not in _JUDGED:
            return True
        if many:
            return wanted is list and (not inner or _accepts(inner[0], given))
        return issubclass(given, wanted) or (given, wanted) == (int, float)

    return any(map(fits, options_of(annotation)))


def _literals(annotation: Any, value_type: ValueType) -> list[str]:
    """The only texts that the annotation allows, if it lists them."""
    options = [option for option in options_of(annotation) if option is not NoneType]
    if value_type.many:
        options = [inner for option in options for inner in get_args(option) or (Any,)]
    if any(get_origin(option) is not Literal for option in options):
        return []
    return [value for option in options for value in get_args(option) if isinstance(value, str)]
