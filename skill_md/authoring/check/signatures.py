"""The Parameters table against the annotations of the tools. An annotation that can't be judged passes."""

import dataclasses
import inspect
import re
from collections import abc
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, NotRequired, Union, get_args, get_origin, get_type_hints, is_typeddict
from uuid import UUID

from pydantic import BaseModel, ValidationError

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
_LISTS = (list, abc.Sequence, abc.Iterable, abc.Collection)
_JUDGED = (*ARRIVES_AS.values(), str, bytes, list, tuple, set, frozenset, NoneType)
# What `convert=True` can make, and from which plain values.
_MADE_FROM: dict[type, tuple[type, ...]] = {
    Enum: (str, int, float), Decimal: (str, int, float), UUID: (str,), PurePath: (str,), BaseModel: (dict,),
    date: (str,), time: (str,), timedelta: (str,),
}  # fmt: skip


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

    @property
    def is_converted(self) -> bool:
        return self.parameter.name in self.tool.converters or self.parent in self.tool.converters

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
        if not _accepts(argument.annotation, given, value_type.many, converts=argument.is_converted):
            would = not argument.tool.facts.convert and _accepts(argument.annotation, given, value_type.many, True)
            name = f"list[{given.__name__}]" if value_type.many else given.__name__
            argument.report_to(report, given=name, wording="convert" if would else "")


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
        elif converter := not argument.parent and argument.tool.converters.get(argument.parameter.name):
            enums = [each for each in items_of(argument.annotation) if inspect.isclass(each) and issubclass(each, Enum)]
            for choice in value_type.choices if enums and value_type.kind == "enum" else ():
                try:
                    converter.validate_python(([choice.value] if value_type.many else choice.value,))
                except ValidationError as invalid:
                    if invalid.errors()[0]["type"] == "enum":
                        argument.report_to(report, word=choice.value, among=[str(each.value) for each in enums[0]])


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
                    annotation = tool.resolved(tool.arguments[field.name].annotation)
                    yield Argument(skill, tool, field, annotation, parent.name)


def arguments_of(skill: Skill) -> Iterator[Argument]:
    for tool in skill.tools:
        steps = [step for step in skill.contract.steps if skill.tool(step.tool or "") is tool]
        # What supplies a field's choices gets that record's fields in place of any namesakes.
        own = () if tool in skill.chain else [name.partition(".")[2] for name in skill.contract.by_path]
        for parameter in skill.contract.parameters:
            replaced = steps and all(parameter.name in dict(step.arguments) for step in steps)
            if parameter.name in tool.arguments and not (replaced or parameter.name in own):
                yield Argument(skill, tool, parameter, tool.resolved(tool.arguments[parameter.name].annotation))


def _runs_first(tool: Tool, skill: Skill) -> bool:
    """A later tool may get a value from an earlier one, and a When may wait for it."""
    if steps := [step for step in skill.contract.steps if step.tool or step.skill]:
        return skill.tool(steps[0].tool or "") is tool and not steps[0].when
    return any(tool is first for first in skill.chain[:1])


def options_of(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def items_of(annotation: Any) -> list[Any]:
    """What it may be, or what a list of it may hold, apart from None."""
    lists = (*_LISTS, tuple)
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


def _made_from(wanted: Any) -> tuple[type, ...]:
    if not inspect.isclass(wanted) or wanted is File:
        return ()
    if dataclasses.is_dataclass(wanted):
        return (dict,)
    return next((plain for kind, plain in _MADE_FROM.items() if issubclass(wanted, kind)), ())


def _accepts(annotation: Any, given: type, many: bool = False, converts: bool = False) -> bool:
    def fits(option: Any) -> bool:
        wanted, inner = get_origin(option) or option, get_args(option)
        if wanted is Literal:
            return not many and any(_accepts(type(value), given) for value in inner)
        if many and is_typeddict(wanted):
            return False
        if many and (wanted in _LISTS or (converts and wanted in (tuple, set, frozenset))):
            return not inner or _accepts(inner[0], given, converts=converts)
        if wanted not in _JUDGED and not _made_from(wanted):
            return True
        is_made = converts and given in _made_from(wanted)
        return not many and (is_made or issubclass(given, wanted) or (given, wanted) == (int, float))

    return any(map(fits, options_of(annotation)))


def _literals(annotation: Any, value_type: ValueType) -> list[str]:
    """The only texts that the annotation allows, if it lists them."""
    options = [option for option in options_of(annotation) if option is not NoneType]
    if value_type.many:
        options = [inner for option in options for inner in get_args(option) or (Any,)]
    if any(get_origin(option) is not Literal for option in options):
        return []
    return [value for option in options for value in get_args(option) if isinstance(value, str)]
