"""The Parameters table against the annotations of the tools. An annotation that can't be judged passes."""

import inspect
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from types import NoneType, SimpleNamespace, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

from skill_md.authoring.check.rule import rule
from skill_md.authoring.project import Project
from skill_md.authoring.reports.model import Reporter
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


class Argument(NamedTuple):
    skill: Skill
    tool: Tool
    parameter: Parameter
    annotation: Any

    def report_to(self, report: Reporter, **facts: object) -> None:
        annotation = inspect.formatannotation(self.annotation).replace("datetime.", "")
        names = {"tool": self.tool.name, "name": self.parameter.name, "annotation": annotation}
        report(self.skill.path, self.parameter.line, **names, **facts)


@rule("argument-type", "warning")
def argument_type(project: Project, report: Reporter) -> None:
    for argument in _arguments(project):
        value_type = argument.parameter.type
        given = ARRIVES_AS.get(value_type.kind, str)
        if not _accepts(argument.annotation, given, value_type.many):
            argument.report_to(report, given=f"list[{given.__name__}]" if value_type.many else given.__name__)


@rule("argument-none", "warning")
def argument_none(project: Project, report: Reporter) -> None:
    for argument in _arguments(project):
        skill, tool, parameter, annotation = argument
        may_lack = not parameter.required and parameter.default is None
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
    for skill in project.catalog.loaded:
        for tool in skill.tools:
            steps = [step for step in skill.contract.steps if skill.tool(step.tool or "") is tool]
            for parameter in skill.contract.parameters:
                replaced = steps and all(parameter.name in dict(step.arguments) for step in steps)
                if parameter.name in tool.arguments and not replaced:
                    annotation = annotation_of(tool, tool.arguments[parameter.name].annotation)
                    yield Argument(skill, tool, parameter, annotation)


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


def _accepts(annotation: Any, given: type, many: bool = False) -> bool:
    def fits(option: Any) -> bool:
        wanted, inner = get_origin(option) or option, get_args(option)
        if wanted is Literal:
            return not many and any(_accepts(type(value), given) for value in inner)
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
