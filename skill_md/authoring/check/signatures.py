"""The Parameters table against the annotations of the tools. An annotation that can't be judged passes."""

import dataclasses
import inspect
import re
from collections.abc import Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from types import NoneType
from typing import Any, Literal, NamedTuple, get_args, get_origin, is_typeddict
from uuid import UUID

from pydantic import BaseModel, ValidationError

from skill_md.authoring.annotations import (
    ARRIVES_AS,
    LIST_TYPES,
    items_of,
    options_but_none,
    options_of,
    typed_dict_fields,
)
from skill_md.authoring.check.rule import rule
from skill_md.authoring.project import Project
from skill_md.authoring.reports.model import Reporter
from skill_md.catalog.modules import PREFIX
from skill_md.catalog.skills import Skill
from skill_md.catalog.tools import Tool
from skill_md.contract.model import Parameter
from skill_md.support.files import File
from skill_md.values.types import ValueType

# An annotation that is none of these, and that `convert=True` can't make either, passes.
_JUDGED = (*ARRIVES_AS.values(), str, bytes, list, tuple, set, frozenset, NoneType)
# What `convert=True` can make, and from which plain values.
_MADE_FROM: dict[type, tuple[type, ...]] = {
    Enum: (str, int, float), Decimal: (str, int, float), UUID: (str,), PurePath: (str,), BaseModel: (dict,),
    date: (str,), time: (str,), timedelta: (str,),
}  # fmt: skip


class Argument(NamedTuple):
    """A parameter, or a field of one, with the annotation under which a tool takes it."""

    skill: Skill
    tool: Tool
    parameter: Parameter
    annotation: Any
    parent: str = ""
    """For a field, the name of its record."""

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
            fits_if_converted = _accepts(argument.annotation, given, value_type.many, converts=True)
            wording = "convert" if fits_if_converted and not argument.tool.facts.convert else ""
            name = f"list[{given.__name__}]" if value_type.many else given.__name__
            argument.report_to(report, given=name, wording=wording)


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
            refused = [choice.value for choice in value_type.choices if choice.value not in allowed]
        else:
            allowed = _enum_values(argument.annotation)
            refused = [*_refused_by_converter(argument)] if allowed else []
        for value in refused:
            argument.report_to(report, word=value, among=allowed)


def _enum_values(annotation: Any) -> list[str]:
    """The values of the first Enum that the annotation names."""
    enums = (item for item in items_of(annotation) if inspect.isclass(item) and issubclass(item, Enum))
    return [str(member.value) for member in next(enums, ())]


def _refused_by_converter(argument: Argument) -> Iterator[str]:
    """The parameter's choices that `convert=True` could not turn into a member of the argument's Enum."""
    value_type = argument.parameter.type
    converter = argument.tool.converters.get(argument.parameter.name)
    if argument.parent or not converter or value_type.kind != "enum":
        return
    for choice in value_type.choices:
        try:
            converter.validate_python(([choice.value] if value_type.many else choice.value,))
        except ValidationError as invalid:
            if invalid.errors()[0]["type"] == "enum":
                yield choice.value


def _arguments(project: Project) -> Iterator[Argument]:
    """Every argument of every tool, and each field of a record that a TypedDict types or a lookup takes."""
    for skill in project.catalog.loaded:
        for argument in arguments_of(skill):
            yield argument
            parent, annotated = argument.parameter, typed_dict_fields(argument.annotation)
            for field in parent.fields:
                if field.name in annotated:
                    yield Argument(skill, argument.tool, field, annotated[field.name].annotation, parent.name)
        for parent in skill.contract.parameters:
            lookups = dict.fromkeys(field.lookup.tool for field in parent.fields if field.lookup)
            for tool in filter(None, map(skill.tool, lookups)):
                for field in (each for each in parent.fields if each.name in tool.arguments):
                    annotation = tool.resolved(tool.arguments[field.name].annotation)
                    yield Argument(skill, tool, field, annotation, parent.name)


def arguments_of(skill: Skill) -> Iterator[Argument]:
    """Each parameter that reaches one of the skill's tools under its own name."""
    for tool in skill.tools:
        steps = [step for step in skill.contract.steps if skill.tool(step.tool or "") is tool]
        # What supplies a field's choices gets that record's fields in place of any namesakes.
        shadowed = () if tool in skill.chain else [name.partition(".")[2] for name in skill.contract.by_path]
        for parameter in skill.contract.parameters:
            is_set_by_steps = steps and all(parameter.name in dict(step.arguments) for step in steps)
            if parameter.name in tool.arguments and not (is_set_by_steps or parameter.name in shadowed):
                yield Argument(skill, tool, parameter, tool.resolved(tool.arguments[parameter.name].annotation))


def _runs_first(tool: Tool, skill: Skill) -> bool:
    """Whether the tool always runs first.

    A later one may get a value from an earlier one, and a When may wait for it.
    """
    if steps := [step for step in skill.contract.steps if step.tool or step.skill]:
        return skill.tool(steps[0].tool or "") is tool and not steps[0].when
    return any(tool is first for first in skill.chain[:1])


def _made_from(wanted: Any) -> tuple[type, ...]:
    """The plain types from which `convert=True` can make this class."""
    if not inspect.isclass(wanted) or wanted is File:
        return ()
    if dataclasses.is_dataclass(wanted):
        return (dict,)
    return next((plain for kind, plain in _MADE_FROM.items() if issubclass(wanted, kind)), ())


def _accepts(annotation: Any, given: type, many: bool = False, converts: bool = False) -> bool:
    """Whether the annotation allows a value of the type `given`, or with `many`, a list of them."""

    def fits(option: Any) -> bool:
        wanted, inner = get_origin(option) or option, get_args(option)
        if wanted is Literal:
            return not many and any(_accepts(type(value), given) for value in inner)
        if many and is_typeddict(wanted):
            return False
        if many and (wanted in LIST_TYPES or (converts and wanted in (tuple, set, frozenset))):
            return not inner or _accepts(inner[0], given, converts=converts)
        if wanted not in _JUDGED and not _made_from(wanted):
            return True
        is_made = converts and given in _made_from(wanted)
        return not many and (is_made or issubclass(given, wanted) or (given, wanted) == (int, float))

    return any(map(fits, options_of(annotation)))


def _literals(annotation: Any, value_type: ValueType) -> list[str]:
    """The only texts that the annotation allows, if it lists them."""
    options = options_but_none(annotation)
    if value_type.many:
        options = [inner for option in options for inner in get_args(option) or (Any,)]
    if any(get_origin(option) is not Literal for option in options):
        return []
    return [value for option in options for value in get_args(option) if isinstance(value, str)]
