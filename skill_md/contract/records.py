"""The dotted rows of a parameter table, such as `lines.amount`, and the templates that read them."""

from collections.abc import Mapping

from skill_md.contract.derived import templates_of
from skill_md.contract.expressions import fields_in
from skill_md.contract.findings import Report
from skill_md.contract.model import Contract, Parameter
from skill_md.values.types import ValueType


def with_fields(rows: Mapping[str, Parameter], report: Report) -> list[Parameter]:
    """The parameters of a table, with each dotted row moved into its parent as a field."""
    fields: dict[str, list[Parameter]] = {}
    for name, row in rows.items():
        parent, dot, field_name = name.partition(".")
        if not dot:
            continue
        if parent not in rows or not _may_have_fields(rows[parent]):
            report.add("field-parent", row.line, word=parent, name=name)
        elif "." in field_name or row.source or row.type.kind in ("secret", "object"):
            report.add("field-invalid", row.line, word=name)
        else:
            fields.setdefault(parent, []).append(row.but(name=field_name))
    return [_record(row, fields[name]) if name in fields else row for name, row in rows.items() if "." not in name]


def check_field_reads(contract: Contract, report: Report) -> None:
    """Report each `name.field` that is always empty: a misspelt `address.ctiy`, or `lines.amount` on a list."""
    known = {each.name: each for each in contract.parameters if each.fields or (each.lookup and each.type.many)}
    # A step or a tool's field of the same name may stand in its place.
    taken = {*(step.name for step in contract.steps), *(field.name for field in contract.output)}
    for template in templates_of(contract) if known else ():
        for name, field in fields_in(template.text):
            parent = known.get(name)
            if not parent or (name in taken and not any(template.line == each.line for each in contract.rules)):
                continue
            line, rule = template.line or parent.line, "condition-field" if template.is_condition else "template-field"
            if parent.type.many:
                report.add(f"{rule}-list", line, name=name, word=field)
            elif field not in (fields := [each.name for each in parent.fields]):
                report.add(rule, line, name=name, word=field, among=fields)


def _may_have_fields(parent: Parameter) -> bool:
    is_open = parent.type.kind == "object" or parent.type == ValueType(many=True)
    return is_open and not (parent.source or parent.lookup or parent.default)


def _record(parent: Parameter, fields: list[Parameter]) -> Parameter:
    """The parent with its fields. Where the first field of a list has a lookup, users pick the lines from its rows."""
    value_type = ValueType(
        kind="object", many=parent.type.many, fields=tuple((each.name, each.type) for each in fields)
    )
    offers_lines = parent.type.many and not fields[0].type.many
    return parent.but(type=value_type, fields=tuple(fields), lookup=fields[0].lookup if offers_lines else None)
