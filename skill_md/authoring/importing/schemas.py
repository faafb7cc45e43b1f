"""JSON Schema, as the parameters and output fields of a SKILL.md."""

import json
import math
import re
from dataclasses import dataclass, replace
from typing import Any

from skill_md.authoring.importing.documents import is_true, listed, mapping, resolved, text
from skill_md.authoring.importing.escaping import inline
from skill_md.authoring.importing.model import LeftOut, Remarks
from skill_md.authoring.skill_text import is_named_like_a_secret, is_output_name
from skill_md.contract.output import RESULT
from skill_md.contract.parameter_types import read_type
from skill_md.values.types import NUMERIC

MAX_PARTS = 200
MAX_BOUND = 1e15
NAME = re.compile(r"(?!ctx$)[^\W\d]\w{0,99}")
"""What a parameter may be called, if it is to reach the tool under the same name."""
_FORMATS = {
    "date": "date", "date-time": "datetime", "time": "time", "duration": "duration",
    "email": "email", "uri": "url", "url": "url", "password": "secret",
}  # fmt: skip
_UNCHECKED = (
    "minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "multipleOf", "minProperties", "maxProperties",
    "oneOf", "anyOf", "not", "if", "dependentRequired",
)  # fmt: skip


@dataclass(frozen=True)
class SchemaField:
    """A row of the Parameters or the Output table, as the source means it."""

    name: str
    kind: str = "string"
    """Empty for an output field that may have any type."""
    many: bool = False
    required: bool = False
    description: str = ""
    default: str = ""
    example: str = ""
    choices: tuple[str, ...] = ()
    minimum: float | None = None
    maximum: float | None = None
    pattern: str = ""
    fields: tuple["SchemaField", ...] = ()

    def without_defaults(self) -> "SchemaField":
        return replace(self, default="", fields=tuple(each.without_defaults() for each in self.fields))


class Schemas:
    """Reads the schemas of one skill. `root` is the document that their references point into."""

    def __init__(self, root: Any, remarks: Remarks) -> None:
        self._root, self._remarks = root, remarks

    def flat(self, schema: Any) -> dict[str, Any]:
        """The schema as one mapping: its references followed, `allOf` merged, and "this or null" taken for this.

        The result always has `properties`, and under `needs` the names of those that are required.
        """
        merged: dict[str, Any] = {}
        properties: dict[str, Any] = {}
        required: list[Any] = []
        parts = [schema]
        for count, part in enumerate(parts):
            if count == MAX_PARTS:  # it includes itself
                break
            found = dict(resolved(part, self._root, self._remarks))
            parts += listed(found.pop("allOf", None))
            for key in ("anyOf", "oneOf"):
                options = [
                    each for each in listed(found.get(key)) if mapping(each).get("type", "") not in (None, "null")
                ]
                if len(options) == 1:
                    parts += options
                    del found[key]
            for name, each in mapping(found.get("properties")).items():
                properties[name] = {"allOf": [each, properties[name]]} if name in properties else each
            # It lists an object's properties. Other engines also have it as a flag on the property itself.
            required += found.pop("required") if isinstance(found.get("required"), list) else []
            merged = found | merged
        return merged | {"properties": properties, "needs": [*map(text, required)]}

    def parameters(self, schema: Any, within: str = "") -> list[SchemaField]:
        """A parameter for each property of an object. For a record's fields, `within` is its name and a dot."""
        flat, fields = self.flat(schema), []
        if not within:
            self._remark_on_unchecked(", ".join(flat["properties"]), flat)
        for name, each in flat["properties"].items():
            inner = self.flat(each)
            required = name in flat["needs"] or is_true(inner.get("required"))
            if is_true(inner.get("readOnly")):
                continue
            if NAME.fullmatch(name):
                fields.append(self.parameter(name, each, required, within))
            elif required:
                raise LeftOut("name", name=within + name)
            else:
                self._remarks.add("parameter.name", name=within + name)
        return fields

    def parameter(self, name: str, schema: Any, required: bool, within: str = "") -> SchemaField:
        outer, path = self.flat(schema), within + name
        kind, many, item = self._typed(outer)
        if item.get("format") == "binary":
            self._remarks.add("parameter.binary", name=path)
        elif not kind:
            self._remarks.add("parameter.untyped", name=path)
        kind = _narrowed(kind or "string", name, item)
        for each in (outer, item):
            self._remark_on_unchecked(path, each)
        fields = self._record(name, outer.get("items") if many else schema) if kind == "object" and not within else ()
        examples = [outer.get("example"), *listed(outer.get("examples"))]
        found = SchemaField(
            name,
            kind,
            many,
            required,
            _description(outer),
            default="" if kind == "secret" else _value(outer.get("default")),
            example="" if kind in ("secret", "object") else next(filter(None, map(_value, examples)), ""),
            choices=tuple(dict.fromkeys(filter(None, map(text, listed(item.get("enum", item.get("const"))))))),
            pattern=text(item.get("pattern")),
            fields=fields,
        )
        return self._bounded(found, item, path) if kind in NUMERIC else found

    def output(self, schema: Any) -> list[SchemaField]:
        """The Output fields. There are none unless they are known, as an Output holds back those that it lacks."""
        flat = self.flat(schema)
        if flat.keys() & {"oneOf", "anyOf", "$ref"}:
            return []
        if self._typed(flat)[1]:
            return [SchemaField(RESULT, "", many=True, description=_description(flat))]
        fields = []
        for name, each in flat["properties"].items():
            inner = self.flat(each)
            kind, many, _ = self._typed(inner)
            if not is_output_name(name):
                self._remarks.add("output_name", name=name)
            elif not is_true(inner.get("writeOnly")):
                fields.append(SchemaField(name, "" if many else kind, many, description=_description(inner)))
        return fields

    def _record(self, name: str, schema: Any) -> tuple[SchemaField, ...]:
        """A record's fields, one level deep. Where that is not enough it gets none, and so takes any JSON."""
        fields = self.parameters(schema, f"{name}.")
        unfit = [each for each in fields if each.kind in ("object", "secret")]
        for each in unfit:
            if each.required and each.kind == "secret":
                raise LeftOut("secret", name=f"{name}.{each.name}")
        if len(unfit) == len(fields) or any(each.required for each in unfit):
            self._remarks.add("parameter.json", name=name)
            return ()
        for each in unfit:
            self._remarks.add("parameter.inner", name=f"{name}.{each.name}")
        return tuple(each for each in fields if each not in unfit)

    def _typed(self, flat: dict[str, Any]) -> tuple[str, bool, dict[str, Any]]:
        """The kind, whether it is a list of them, and the schema of one."""
        kind, many = _kind(flat)
        if not (many and "items" in flat):
            return kind, many, flat
        item = self.flat(flat["items"])
        kind, is_nested = _kind(item)
        return "" if is_nested else kind, True, item

    def _bounded(self, found: SchemaField, item: dict[str, Any], path: str) -> SchemaField:
        """The field with the schema's minimum and maximum. An exclusive one is exact only for an integer."""
        bounds: dict[str, Any] = {}
        for key in ("minimum", "maximum"):
            # OpenAPI 3.0 has a flag under this key, and 3.1 the figure itself.
            exclusive = item.get(f"exclusive{key.capitalize()}")
            beyond = _number(item.get(key) if text(exclusive) == "true" else exclusive)
            bounds[key] = _number(item.get(key)) if beyond is None else beyond
            if beyond is not None and found.kind == "integer":
                bounds[key] = math.floor(beyond) + 1 if key == "minimum" else math.ceil(beyond) - 1
            elif beyond is not None:
                self._remarks.add("parameter.unchecked", name=path, keys=f"exclusive{key.capitalize()}")
        return replace(found, **bounds)

    def _remark_on_unchecked(self, path: str, flat: dict[str, Any]) -> None:
        if keys := [key for key in _UNCHECKED if flat.get(key) not in (None, False, "false", "0")]:
            self._remarks.add("parameter.unchecked", name=path, keys=", ".join(keys))


def _kind(flat: dict[str, Any]) -> tuple[str, bool]:
    """The kind that a schema states or implies, which may be empty, and whether it is a list."""
    stated = [word for word in map(text, listed(flat.get("type"))) if word not in ("", "null")]
    if stated:
        return (read_type(stated[0]) if len(stated) == 1 else None) or ("", False)
    if flat["properties"]:
        return "object", False
    return "string" if flat.keys() & {"enum", "const"} else "", "items" in flat


def _narrowed(kind: str, name: str, item: dict[str, Any]) -> str:
    """The kind, with a string made an enum, a secret or a format such as a date where the schema says so."""
    if kind not in ("string", "enum"):
        return kind
    if item.keys() & {"enum", "const"}:
        return "enum"
    return "secret" if is_named_like_a_secret(name) else _FORMATS.get(text(item.get("format")), "string")


def _description(flat: dict[str, Any]) -> str:
    return inline(text(flat.get("description")) or text(flat.get("title")))


def _value(value: Any) -> str:
    """A default or an example as the text of its cell."""
    if isinstance(value, list) and all(map(text, value)):
        return json.dumps(value, ensure_ascii=False) if value else ""
    # The Default column can't hold a record. This has it refused with a remark, and not dropped in silence.
    return "{…}" if isinstance(value, list | dict) and value else text(value)


def _number(value: Any) -> float | None:
    """The value as a number, or None.

    The ends of a 64-bit integer bound nothing that a user says, and give None too.
    """
    try:
        number = float(text(value))
    except ValueError:
        return None
    return number if abs(number) < MAX_BOUND else None
