"""The schemas, held against jsonschema and against the gate that values really pass."""

import json

import pytest
from jsonschema import Draft202012Validator
from skill_text import BASE, STANDARD, clean, table

from skill_md.contract.schema import input_schema, output_schema
from skill_md.contract.settings import ANY_DAY
from skill_md.execution.output import checked_output
from skill_md.values.types import BadValue
from skill_md.values.validation import validate

# Type, Values and Description, then what both take and what both refuse.
CASES = [
    ("string | | ", ["a", "十"], ["", True, {}]),
    ("text | | ", ["a\nb"], [""]),
    ("string | | 4 digits", ["0123"], ["123", "12345", "12a4"]),
    ("secret | | 6 digits", ["739104"], ["7391"]),
    ("string | | 6位编号", ["AB12cd", "123456"], ["ABCDEF", "AB12c", "AB-12c"]),
    ("integer | 1-20 | ", [1, 20, 2.0], [0, 21, 1.5, True]),
    ("number | | at least 0.01", [0.01, 5], [0, -1]),
    ("integer | 1, 2, 5 | ", [1, 5], [3]),
    ("number | 0.5, 1 | ", [0.5, 1], [2]),
    ("boolean | | ", [True, False], [2, "perhaps"]),
    ("enum | A1 (gold), B2 | ", ["A1", "B2"], ["zzzz", 1]),
    ("date | | ", ["2027-03-02"], ["2027-02-30", "soon"]),
    ("time | | ", ["18:30"], [True]),
    ("datetime | | ", ["2027-03-02T18:30"], [True]),
    ("duration | | ", ["PT1H30M"], [True]),
    ("phone | | ", ["13800138000", "+442079460958"], [True]),
    ("email | | ", ["ann@example.com"], ["ann"]),
    ("url | | ", ["https://example.com/a"], [True]),
    ("object | | ", [{}, {"a": [1]}], [[], 3]),
    ("list of integer | 1-3 | ", [[1, 3]], [[], [4], [True]]),
    ("list of enum | red, blue | ", [["red", "blue"]], [["zzzz"]]),
]


def contract_of(header, *rows, rest=""):
    return clean(f"{BASE}## Parameters\n{table(header, *rows)}\n{rest}")


def judge(schema):
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(json.loads(json.dumps(schema)), format_checker=Draft202012Validator.FORMAT_CHECKER)


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize(("row", "good", "bad"), CASES)
def test_the_schema_and_the_gate_agree(row, good, bad, language):
    contract = contract_of("Name | Type | Values | Description", f"it | {row}")
    schema, value_type = judge(input_schema(contract, language)), contract.by_name["it"].type
    for value in good:
        schema.validate({"it": value})
        schema.validate({"it": validate(value_type, value, ANY_DAY)})
    for value in bad:
        assert not schema.is_valid({"it": value}), value
        with pytest.raises(BadValue):
            validate(value_type, value, ANY_DAY)


def test_a_schema_is_flat_and_states_its_rules():
    schema = input_schema(clean(STANDARD))
    assert schema.keys() == {"type", "properties", "required", "additionalProperties", "description"}
    assert (schema["required"], schema["description"]) == ([], "Give at least one of code, buyer_phone.")
    assert '"minimum": 1, "maximum": 20, "default": 5, "examples": [3]' in json.dumps(schema["properties"]["stops"])
    assert not judge(schema).is_valid({"other": 1})


def test_defaults_are_typed_but_a_secrets_and_a_days_are_not_given():
    rows = (
        "tags | list of string | a, b",
        "day | date | tomorrow",
        "key | secret | hunter2",
        "wait | duration | 90 minutes",
    )
    schema = input_schema(contract_of("Name | Type | Default", *rows))
    defaults = {name: each["default"] for name, each in schema["properties"].items() if "default" in each}
    assert defaults == {"tags": ["a", "b"], "wait": "PT1H30M"}
    assert schema["properties"]["day"]["description"] == "Default: tomorrow."
    assert "hunter2" not in json.dumps(schema)


def test_required_is_what_a_caller_must_give():
    rows = "a | yes | | ", "b | yes | from shop.rows | ", "c | yes | | user.id", "d | a == 'x' | | ", "e | no | | "
    steps = "## Steps\n" + table("Step | Run", "one | ask e", "two | shop.find")
    schema = input_schema(contract_of("Name | Required | Values | Source", *rows, rest=steps))
    assert ([*schema["properties"]], schema["required"]) == (["a", "b", "d", "e"], ["a", "e"])
    assert schema["properties"]["d"]["description"] == "Required when a == 'x'."


def test_a_choice_comes_with_its_meaning():
    schema = input_schema(contract_of("Name | Type | Values", "tier | enum | A1 (gold), B2 (silver)"))
    assert schema["properties"]["tier"]["description"] == "A1: gold; B2: silver"


@pytest.mark.parametrize("fields", [{}, {"city": None, "other": 1}, {"city": "Wuhan", "days": 2.5, "late": True}])
def test_whatever_passes_the_output_check_fits_the_output_schema(fields):
    contract = clean(STANDARD)
    schema = judge(output_schema(contract))
    schema.validate(checked_output(contract, fields))
    assert not schema.is_valid(fields | {"days": "two"})
