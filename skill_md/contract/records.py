"""Gathers the dotted rows of a parameter table, such as `lines.amount`, under their list or object."""

from collections.abc import Mapping

from skill_md.contract.findings import Report
from skill_md.contract.model import Parameter
from skill_md.values.types import ValueType


def with_fields(rows: Mapping[str, Parameter], report: Report) -> list[Parameter]:
    fields: dict[str, list[Parameter]] = {}
    for name, row in rows.items():
        parent, dot, own = name.partition(".")
        if not dot:
            continue
        if parent not in rows or not _may_have_fields(rows[parent]):
            report.add("field-parent", row.line, word=parent, name=name)
        elif "." in own or row.source or row.type.kind in ("secret", "object"):
            report.add("field-invalid", row.line, word=name)
        else:
            fields.setdefault(parent, []).append(row.but(name=own))
    return [_record(row, fields[name]) if name in fields else row for name, row in rows.items() if "." not in name]


def _may_have_fields(parent: Parameter) -> bool:
    is_open = parent.type.kind == "object" or parent.type == ValueType(many=True)
    return is_open and not (parent.source or parent.lookup or parent.default)


def _record(parent: Parameter, fields: list[Parameter]) -> Parameter:
    """Where the first field of a list has choices from a tool, the user picks the lines from those."""
    value_type = ValueType(
        kind="object", many=parent.type.many, fields=tuple((each.name, each.type) for each in fields)
    )
    offers_lines = parent.type.many and not fields[0].type.many
    return parent.but(type=value_type, fields=tuple(fields), lookup=fields[0].lookup if offers_lines else None)
