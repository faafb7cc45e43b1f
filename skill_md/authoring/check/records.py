"""The fields of records and of picked rows against the tools' annotations. What is not annotated passes."""

import inspect

from skill_md.authoring.check.rule import rule
from skill_md.authoring.check.signatures import arguments_of, items_of, keys_of
from skill_md.authoring.drafting.annotations import fields_of
from skill_md.authoring.project import Project
from skill_md.authoring.reports.model import Reporter
from skill_md.catalog.skills import Skill
from skill_md.contract.derived import templates_of
from skill_md.contract.expressions import fields_in
from skill_md.contract.model import Parameter


@rule("argument-field", "warning")
def argument_field(project: Project, report: Reporter) -> None:
    for skill in (each for each in project.catalog.loaded if each.contract.records):
        for _, tool, parent, annotation, _ in (each for each in arguments_of(skill) if each.parameter.fields):
            fields = {each.name: each for each in parent.fields}
            for name in (name for name, key in keys_of(annotation).items() if key.is_required):
                field = fields.get(name)
                if not field or not (field.required or field.default is not None):
                    line, unknown = (field or parent).line, fields.keys() - keys_of(annotation).keys()
                    report(skill.path, line, tool=tool.name, name=parent.name, word=name, among=unknown)


@rule("row-field", "warning")
def row_field(project: Project, report: Reporter) -> None:
    for skill in project.catalog.loaded:
        contract = skill.contract
        # A step or an output field of the same name may stand in its place.
        taken = {
            *(step.name for step in contract.steps),
            *(field.name for field in contract.output if field.type != "string"),
        }
        picked = (each for each in contract.parameters if each.lookup and not (each.type.many or each.name in taken))
        rows = {each.name: (each, fields) for each in picked if (fields := _row_fields(skill, each))}
        templates = templates_of(contract) if rows else ()
        read = {(name, field): each.line for each in templates for name, field in fields_in(each.text) if name in rows}
        for (name, field), line in read.items():
            parameter, fields = rows[name]
            if field not in fields and parameter.lookup:
                facts = {"name": name, "word": field, "tool": parameter.lookup.tool}
                report(skill.path, line or parameter.line, among=fields, **facts)


def _row_fields(skill: Skill, parameter: Parameter) -> list[str]:
    tool = skill.tool(parameter.lookup.tool if parameter.lookup else "")
    returned = tool.resolved(inspect.signature(tool.function).return_annotation) if tool else None
    row, *others = items_of(returned) or [None]
    is_list = row is not returned  # a record that holds the rows says nothing of them
    return [*fields_of(row)] if is_list and not others else []
