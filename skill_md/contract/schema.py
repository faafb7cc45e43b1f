"""A contract's inputs and output as JSON Schemas. No root has an anyOf, since providers refuse that."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any

from skill_md.contract.model import Contract, Parameter
from skill_md.contract.settings import ANY_DAY
from skill_md.locales import lookup
from skill_md.values.patterns import shape_of
from skill_md.values.types import DATED, MAX_LINES, NUMERIC, TEXTUAL, BadValue, ValueType
from skill_md.values.validation import validate

# JSON Schema's own time and date-time demand a zone, and ours have none.
_FORMATS = {"date": "date", "duration": "duration", "email": "email", "url": "uri", "secret": "password"}
_CLOCKED = (*DATED, "time")
UPLOAD: dict[str, Any] = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "base64": {"type": "string", "contentEncoding": "base64"}},
    "required": ["name", "base64"],
    "additionalProperties": False,
}


def input_schema(contract: Contract, language: str = "en", *, with_files: bool = True) -> dict[str, Any]:
    """What a caller may give. The rules that the properties can't hold are stated in its description."""
    contract, words = contract.user_supplied, lookup(language, "usage", "schema")
    rules = [
        words["exactly" if each.exactly else "at_least"].format(names=", ".join(each.names)) for each in contract.one_of
    ]
    rules += [words["rule"].format(check=rule.check) for rule in contract.rules]
    # A caller can't be asked part way, so it gives at the start what a step would always ask for.
    asked = {step.asks for step in contract.steps if not step.when}
    schema = _object(contract.parameters, language, with_files, asked)
    if contract.questions:
        schema["properties"]["question"] = {"type": "string", "minLength": 1, "description": words["question"]}
        schema["required"] = [*dict.fromkeys(["question", *schema["required"]])]
    if contract.prompt and not contract.parameters:  # the LLM gets this in place of a user's message
        schema["properties"] = {"request": {"type": "string", "description": words["request"]}}
    return schema | ({"description": " ".join(rules)} if rules else {})


def output_schema(contract: Contract) -> dict[str, Any]:
    """Any field may be null or absent. With no Output section, any field may be there."""
    fields = {field.name: {"type": [field.type, "null"]} if field.type else {} for field in contract.output}
    return {"type": "object", "properties": fields}


def _object(
    parameters: Sequence[Parameter], language: str, with_files: bool, asked: Collection[str | None] = ()
) -> dict[str, Any]:
    """The schema of a skill's parameters, or of a record's fields. Those in `asked` are required too."""
    parameters = [each for each in parameters if with_files or each.type.kind != "file"]
    return {
        "type": "object",
        "properties": {each.name: _property(each, language, with_files) for each in parameters},
        "required": [
            each.name
            for each in parameters
            if (each.required or each.name in asked) and each.default is None and not each.lookup
        ],
        "additionalProperties": False,
    }


def _property(parameter: Parameter, language: str, with_files: bool) -> dict[str, Any]:
    value_type = parameter.type
    default = None if parameter.is_worked_out else parameter.default
    schema = _object(parameter.fields, language, with_files) if parameter.fields else _item(value_type)
    if value_type.many:
        schema = {"type": "array", "items": schema, "minItems": 1}
        if parameter.fields:
            schema["maxItems"] = MAX_LINES
    # "tomorrow" has no fixed value, and a secret's is not for callers.
    if value_type.kind not in (*_CLOCKED, "secret"):
        with suppress(BadValue):
            if default is not None:
                schema["default"] = validate(value_type, default, ANY_DAY)
            if parameter.example:
                schema["examples"] = [validate(value_type, parameter.example, ANY_DAY)]
    description = _description(parameter, language)
    return {"title": parameter.label(language)} | schema | ({"description": description} if description else {})


def _description(parameter: Parameter, language: str) -> str:
    """The author's description, and a line for each rule that the schema's keywords can't hold."""
    value_type, words = parameter.type, lookup(language, "usage", "schema")
    meanings = [f"{each.value}: {', '.join(each.synonyms)}" for each in value_type.choices if each.synonyms]
    notes = [
        parameter.description.pick(language),
        "; ".join(meanings),
        words["layout"].get(value_type.kind),
        value_type.kind not in TEXTUAL and value_type.digits and words["digits"].format(count=value_type.digits),
        # An author's pattern is in a dialect that JSON Schema lacks.
        value_type.pattern and words["pattern"].format(pattern=value_type.pattern),
        parameter.required_when and words["required_when"].format(condition=parameter.required_when),
        parameter.lookup and words["looked_up"],
        value_type.endings and words["endings"].format(endings=", ".join(f".{each}" for each in value_type.endings)),
    ]
    if parameter.is_worked_out:
        notes.append(words["worked_out"])
    elif value_type.kind in _CLOCKED and parameter.default:
        notes.append(words["default"].format(value=parameter.default))
    return "\n".join(note for note in notes if note)


def _item(value_type: ValueType) -> dict[str, Any]:
    kind, choices = value_type.kind, [each.value for each in value_type.choices]
    if kind == "file":
        return deepcopy(UPLOAD)
    is_counted = kind in TEXTUAL and (value_type.digits or value_type.characters)
    schema = {
        "type": kind if kind in (*NUMERIC, "boolean", "object") else "string",
        "format": _FORMATS.get(kind),
        "minimum": None if value_type.minimum is None else _whole(value_type.minimum),
        "maximum": None if value_type.maximum is None else _whole(value_type.maximum),
        "enum": [_whole(float(each)) if kind in NUMERIC else each for each in choices] or None,
        "pattern": f"^{shape_of(value_type)}$" if is_counted else None,
        "minLength": 1 if kind in TEXTUAL and not is_counted else None,
    }
    return {key: value for key, value in schema.items() if value is not None}


def _whole(number: float) -> int | float:
    """A whole number as an int, since a model that is shown 2.0 writes 2.0."""
    return int(number) if float(number).is_integer() else number
