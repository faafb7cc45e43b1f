"""The fields of records and of picked rows against the tools' annotations. What is not annotated passes."""

import inspect

from skill_md.authoring.annotations import items_of, output_fields, typed_dict_fields
from skill_md.authoring.check.rule import rule
from skill_md.authoring.check.signatures import arguments_of
from skill_md.authoring.project import Project
from skill_md.authoring.reports.model import Reporter
from skill_md.catalog.tools import Tool
from skill_md.contract.derived import templates_of
from skill_md.contract.expressions import fields_in
from skill_md.contract.model import Contract


@rule("argument-field", "warning")
def argument_field(project: Project, report: Reporter) -> None:
    for skill in (each for each in project.catalog.loaded if each.contract.records):
        for argument in (each for each in arguments_of(skill) if each.parameter.fields):
            record, annotated = argument.parameter, typed_dict_fields(argument.annotation)
            fields = {field.name: field for field in record.fields}
            unknown = fields.keys() - annotated.keys()
            for name in (name for name in annotated if annotated[name].is_required):
                field = fields.get(name)
                if not field or not (field.required or field.default is not None):
                    line = (field or record).line
                    report(skill.path, line, tool=argument.tool.name, name=record.name, word=name, among=unknown)


@rule("row-field", "warning")
def row_field(project: Project, report: Reporter) -> None:
    for skill in project.catalog.loaded:
        contract = skill.contract
        # A step or an output field of the same name may stand in a parameter's place.
        shadowed = {step.name for step in contract.steps}
        shadowed |= {field.name for field in contract.output if field.type != "string"}
        for parameter in contract.parameters:
            if not parameter.lookup or parameter.type.many or parameter.name in shadowed:
                continue
            tool = parameter.lookup.tool
            if not (fields := _row_fields(skill.tool(tool))):
                continue
            for field, line in _fields_read(contract, parameter.name).items():
                if field not in fields:
                    report(skill.path, line or parameter.line, name=parameter.name, word=field, tool=tool, among=fields)


def _fields_read(contract: Contract, name: str) -> dict[str, int]:
    """The fields of this parameter that the contract's templates read, each with a line that does."""
    return {
        field: template.line
        for template in templates_of(contract)
        for owner, field in fields_in(template.text)
        if owner == name
    }


def _row_fields(tool: Tool | None) -> list[str]:
    """The fields of the rows that a lookup returns, if its annotation says what they are."""
    returned = tool.resolved(inspect.signature(tool.function).return_annotation) if tool else None
    row, *others = items_of(returned) or [None]
    is_list = row is not returned  # a record that holds the rows says nothing of them
    return [*output_fields(row)] if is_list and not others else []
