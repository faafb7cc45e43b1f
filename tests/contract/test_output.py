import pytest
from skill_text import BASE, clean, table


@pytest.mark.parametrize(
    ("body", "fields"),
    [
        ('```json\n{"a": 1, // count\n "b": [..., ], "c": null, ...\n}\n```', {"a": "number", "b": "array", "c": None}),
        ("```\n{“a”：“x”，b: True}\n```", {"a": "string", "b": "boolean"}),
        ('返回：{"a": {"b": 1}}', {"a": "object"}),
        ('```\n{"a": "integer"}\n{"success": false, "error_code": "X"}\n```', {"a": None}),
        ('```\n[{"a": 1}]\n```', {"result": "array"}),
        ('```\n{"a": 1}\n```\nIt comes with pagination.\n- 失败时返回 error_code', {"a": "number"}),
        (table("字段 | 类型", "a | text", "b | int[]", "c.d | int"), {"a": "string", "b": "array", "c": None}),
        ("An object with these fields:\n- a (number): sum\n- `b` the name\n  - c", {"a": "number", "b": None}),
        ("Returns JSON with a, b and c.", {"a": None, "b": None, "c": None}),
        ("返回 a（状态）、b，不包含 cost。", {"a": None, "b": None}),
        ("Returns a, never with cost.", {"a": None}),
        ("无", {}),
    ],
)
def test_fields(body, fields):
    assert {field.name: field.type for field in clean(f"{BASE}## Output\n{body}").output} == fields
