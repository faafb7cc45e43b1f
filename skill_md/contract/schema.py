"""A contract's inputs and output as JSON Schemas. They are flat, since providers refuse a root anyOf."""

from typing import Any

from skill_md.contract.model import Contract, Parameter
from skill_md.contract.settings import ANY_DAY
from skill_md.values.types import NUMERIC, BadValue, ValueType
from skill_md.values.validation import validate

_FORMATS = {"date": "date", "duration": "duration", "email": "email", "url": "uri", "secret": "password"}
# JSON Schema's own time and date-time demand a zone, and ours have none.
_LAYOUTS = {"time": "As in 18:30.", "datetime": "As in 2027-03-02T18:30.", "phone": "A phone number."}
_CLOCKED = ("date", "datetime", "time")


def input_schema(contract: Contract, language: str = "en") -> dict[str, Any]:
    """What a caller may give. The rules that a flat schema can't hold are stated in its description."""
    contract = contract.spoken
    rules = [f"{'Exactly' if each.exactly else 'At least'} one of {', '.join(each.names)}." for each in contract.one_of]
    rules += [f"Must hold: {rule.check}." for rule in contract.rules]
    schema = {
        "type": "object",
        "properties": {each.name: _property(each, language) for each in contract.parameters},
        "required": [
            each.name for each in contract.parameters if each.required and each.default is None and not each.lookup
        ],
        "additionalProperties": False,
    }
    return schema | ({"description": " ".join(rules)} if rules else {})


def output_schema(contract: Contract) -> dict[str, Any]:
    """Any field may be null or absent. With no Output section, any field may be there."""
    fields = {field.name: {"type": [field.type, "null"]} if field.type else {} for field in contract.output}
    return {"type": "object", "properties": fields}


def _property(parameter: Parameter, language: str) -> dict[str, Any]:
    value_type = parameter.type
    notes = [parameter.description.pick(language), _LAYOUTS.get(value_type.kind, "")]
    notes += [f"Required when {parameter.required_when}."] * bool(parameter.required_when)
    notes += [f"Matches {value_type.pattern}"] * bool(value_type.pattern)  # in a dialect that JSON Schema lacks
    notes += ["Left out, it is looked up."] * bool(parameter.lookup)
    schema = {"type": "array", "items": _item(value_type), "minItems": 1} if value_type.many else _item(value_type)
    if parameter.default is not None and value_type.kind in _CLOCKED:
        notes.append(f"Default: {parameter.default}.")
    elif parameter.default is not None and value_type.kind != "secret":
        schema["default"] = _value(value_type, parameter.default)
    if parameter.example and value_type.kind not in _CLOCKED:
        schema["examples"] = [_value(value_type, parameter.example)]
    description = " ".join(filter(None, notes))
    return {"title": parameter.label(language)} | schema | ({"description": description} if description else {})


def _item(value_type: ValueType) -> dict[str, Any]:
    kind = value_type.kind
    schema: dict[str, Any] = {"type": kind if kind in (*NUMERIC, "boolean", "object") else "string"}
    schema["format"], schema["minimum"], schema["maximum"] = _FORMATS.get(kind), value_type.minimum, value_type.maximum
    if value_type.choices:
        schema["enum"] = [float(each.value) if kind in NUMERIC else each.value for each in value_type.choices]
    if kind in ("string", "secret") and (value_type.digits or value_type.characters):
        schema["pattern"] = (
            f"^[0-9]{{{value_type.digits}}}$" if value_type.digits else f"^[A-Za-z0-9]{{{value_type.characters}}}$"
        )
    return {key: value for key, value in schema.items() if value is not None}


def _value(value_type: ValueType, text: str) -> Any:
    try:
        return validate(value_type, text, ANY_DAY)
    except BadValue:
        return text
