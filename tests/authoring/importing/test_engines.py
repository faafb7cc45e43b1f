import pytest

REFUND = """\
name: refund_order
description: 为订单申请退款
version: 1.10
group: 售后
author: Ann
examples:
  - input: 我要退款
    output: 已退款
input_schema:
  type: object
  required: [order_id]
  properties:
    order_id: {type: string, description: 订单号}
    amount: {type: number, minimum: 1, maximum: 500, description: 金额}
execution:
  endpoint: https://shop.example.com/api/orders/{order_id}/refund
  method: post
  timeout_ms: 2500
  retry: {max_attempts: 3, backoff: linear}
"""


def test_a_skill_with_an_execution_becomes_a_rest_skill(imported):
    skills, result = imported("skill.yaml", REFUND)
    skill = skills["refund-order"]
    settings = skill.settings
    assert (settings.version, settings.group, settings.timeout, settings.writes) == ("1.10", "售后", 2.5, True)
    assert [each.text for each in skill.triggers] == ["我要退款"]
    assert skill.tools[0].name == "shop-example-com: POST /api/orders/{order_id}/refund"
    assert result.services["shop-example-com"].base_url == "https://shop.example.com"
    assert [(each.code, each.retries) for each in skill.errors] == [("TIMEOUT", 2), ("UNAVAILABLE", 2)]
    assert "| order_id | 字符串 | 是 |  | 订单号 |\n| amount | 数字 | 否 | 1到500 | 金额 |" in result.files[0].text
    assert [each.removeprefix("refund-order: ") for each in result.remarks] == [
        "Not carried over: author.",
        "Not carried over: examples.output.",
        "Not carried over: execution.retry.backoff.",
        "A write is retried only once its tool or service is marked idempotent.",
    ]


def test_a_list_of_parameters(imported):
    parameters = [
        {"name": "city", "type": "str", "required": True, "description": "City"},
        {"name": "unit", "type": "string", "enum": ["c", "f"], "default": "c"},
        {"name": "days", "type": "int", "default": 0},
        {"name": "hourly", "type": "bool", "required": False, "default": False},
    ]
    source = {"name": "weather", "triggers": ["# 1 [forecast](x)", "1. *rain*"], "parameters": parameters}
    skill = imported("a.json", source)[0]["weather"]
    assert [(each.name, each.type.kind, each.required, each.default) for each in skill.parameters] == [
        ("city", "string", True, None),
        ("unit", "enum", False, "c"),
        ("days", "integer", False, "0"),
        ("hourly", "boolean", False, "false"),
    ]
    assert [each.text for each in skill.triggers] == source["triggers"]


@pytest.mark.parametrize(
    ("handler", "tool", "writes"),
    [
        ("orders.find", "orders.find", False),
        ("app.tools.orders:cancel_order", "orders.cancel_order", True),
        ("handlers/orders.py:find", "orders.find", False),
        ({"module": "orders", "function": "find"}, "orders.find", False),
        ("orders.py", "orders.my_order", False),
        ("find", "my_order.find", False),
    ],
)
def test_a_handler_gives_a_tools_line_and_a_remark(imported, handler, tool, writes):
    skills, result = imported("a.json", {"name": "My order", "handler": handler})
    assert (skills["my-order"].tools[0].name, skills["my-order"].settings.writes is True) == (tool, writes)
    assert f"The function {tool} must exist" in result.remarks[0]


def test_a_list_keeps_its_versions_and_guards_and_names_what_is_left_out(imported):
    entries = [
        {"name": "hours", "version": "1.0", "handler": "a.b", "enabled": False},
        {"name": "hours", "version": "2.0.0-beta", "handler": "a.b", "roles": ["clerk"]},
        {"name": "hours", "version": "v1", "handler": "a.b"},
        {"name": "../../payroll", "handler": "a.b", "roles": {"any": ["boss"]}},
        {"handler": "a.b"},
    ]
    skills, result = imported("a.json", {"skills": entries})
    assert [file.folder for file in result.files] == ["hours_v1.0.0", "hours_v2.0.0"]
    assert ("enabled: 'false'" in result.files[0].text, skills["hours"].settings.roles) == (True, ("clerk",))
    assert [each.partition(":")[0] for each in result.remarks if "Left out" in each] == ["hours", "payroll", "#5"]
