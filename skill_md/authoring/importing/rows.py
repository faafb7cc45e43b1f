"""The Parameters table. Each row is read back as it is written, so that no cell comes to mean something else."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from skill_md.authoring.importing.escaping import cell
from skill_md.authoring.importing.model import Remarks
from skill_md.authoring.importing.schemas import SchemaField
from skill_md.authoring.skill_text import first_sentence, format_word, markdown_table, read_parameters
from skill_md.contract.model import Parameter
from skill_md.locales import sentence

_COLUMNS = ("name", "type", "required", "default", "values", "pattern", "example", "description")
# What the source states of a value, as the fields of SchemaField that hold it. The earlier outranks the later.
_PARTS = {
    "enum": ("choices",),
    "minimum/maximum": ("minimum", "maximum"),
    "pattern": ("pattern",),
    "default": ("default",),
    "example": ("example",),
}


def parameter_table(fields: Sequence[SchemaField], language: str, remarks: Remarks) -> str:
    """The Parameters table for these fields, with a remark on all that it can't hold."""
    rows = [_row(each, language) for field in fields for each in _fitted(field, "", language, remarks)]
    return markdown_table(language, "parameter_columns", _COLUMNS, rows)


def type_word(field: SchemaField, language: str) -> str:
    """The text of a field's Type cell."""
    kind = "string" if field.kind == "enum" and not field.choices else field.kind
    one, many = kind and format_word(language, f"types.{kind}"), format_word(language, "list.list")
    if not field.many:
        return one
    return f"{many}[{one}]" if one else many


def _fitted(field: SchemaField, within: str, language: str, remarks: Remarks) -> Iterator[SchemaField]:
    """The field with as much as reads back as meant, and then a record's fields under their dotted names."""
    alone, path = replace(field, fields=()), within + field.name
    if not (read := _read_back(alone, language)):
        alone = _pruned(alone, path, language, remarks)
        read = _read_back(alone, language)
    bare = _read_back(replace(alone, description=""), language) if read and read.inferred else None
    if read and bare and bare.type != read.type:
        remarks.add("parameter.inferred", name=path, text=", ".join(read.inferred))
    if field.kind in ("datetime", "time"):
        remarks.add("parameter.no_zone", name=path)
    yield replace(alone, name=path, fields=field.fields)
    for each in field.fields:
        yield from _fitted(each, f"{path}.", language, remarks)


def _pruned(field: SchemaField, path: str, language: str, remarks: Remarks) -> SchemaField:
    """The field with each part left out that would not read back as meant."""
    kept = SchemaField(field.name, field.kind, field.many, field.required)
    for key, names in _PARTS.items():
        part: dict[str, Any] = {name: getattr(field, name) for name in names}
        if (fuller := replace(kept, **part)) == kept or _read_back(fuller, language):
            kept = fuller
        else:
            remarks.add("parameter.unfit", name=path, key=key)
    # A description was not written to be enforced, and may contradict the rest.
    for description in (field.description, first_sentence(field.description), ""):
        if not description or _read_back(replace(kept, description=description), language):
            break
    if description != field.description:
        remarks.add("parameter.shortened", name=path)
    return replace(kept, description=description)


def _read_back(field: SchemaField, language: str) -> Parameter | None:
    """The parameter that the field's row parses as, or None if that is not what the field means."""
    # JSON Schema finds a pattern anywhere in the value, and here it has to match all of it.
    if field.pattern and not re.fullmatch(r"\^.*\$", field.pattern):
        return None
    rows = markdown_table(language, "parameter_columns", _COLUMNS, [_row(field, language)])
    for read in read_parameters(rows)[0]:
        found, choices = read.type, tuple(each.value for each in read.type.choices)
        stated = [
            (field.choices, choices),
            (field.minimum, found.minimum),
            (field.maximum, found.maximum),
            (field.pattern, found.pattern),
            (field.example, read.example),
        ]
        # A default that only the description gives would be sent as if the user had said it.
        is_plain = (read.default or "") == field.default and not (read.lookup or "{{" in field.default)
        if is_plain and all(meant in (None, "", (), given) for meant, given in stated):
            return read
    return None


def _row(field: SchemaField, language: str) -> tuple[str, ...]:
    return (
        cell(field.name),
        type_word(field, language),
        format_word(language, "yes_no.yes" if field.required else "yes_no.no"),
        cell(field.default),
        cell(", ".join(field.choices)) or _range(field, language),
        field.pattern and "`" + field.pattern.replace("|", "\\|") + "`",
        cell(field.example),
        cell(field.description),
    )


def _range(field: SchemaField, language: str) -> str:
    ends = {"minimum": field.minimum, "maximum": field.maximum}
    given = {key: f"{Decimal(str(each)).normalize():f}" for key, each in ends.items() if each is not None}
    return sentence(language, "importing", f"written.{'_'.join(given)}", **given) if given else ""
