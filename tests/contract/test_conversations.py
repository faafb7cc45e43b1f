import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from skill_text import BASE, clean, read, table

SKILL = f"{BASE}## Parameters\n{table('Name | Type', 'amount | number', 'day | date', 'reply | string')}"


def with_row(expect, returns="", say="hi"):
    return f"{SKILL}## Tests\n{table('Say | Expect | Tool returns', f'{say} | {expect} | {returns}')}"


def row(*cells, **named):
    ((only,),) = clean(with_row(*cells, **named)).tests
    return only


@pytest.mark.parametrize(
    ("spellings", "meaning"),
    [
        (["done", "`Done`.", "完成"], {"ending": "done"}),
        (["done amount=42", "done, amount = 42", "完成amount＝42。"], {"values": (("amount", "42"),)}),
        (['done day="next Friday"', "完成，day=“next Friday”"], {"values": (("day", "next Friday"),)}),
        (["done amount=null", "完成 amount=空"], {"values": (("amount", None),)}),
        (["done rows[0].name=[1, 2]"], {"values": (("rows[0].name", "[1, 2]"),)}),
        (["ask amount", "asks for amount", "追问amount", "追问：amount"], {"ending": "ask", "asking": "amount"}),
        (["ask reply"], {"asking": "reply"}),
        (['ask says "a, b"', 'ask "a, b"', "追问，回复包含“a, b”"], {"asking": "", "words": ("a, b",)}),
        (["ask amount=3"], {"asking": "", "values": (("amount", "3"),)}),
        (["done reply=yes"], {"values": (("reply", "yes"),)}),
        (["error GONE", "error: gone", "错误 GONE"], {"ending": "error", "error": "GONE"}),
        (["error GONE, ask day", "追问 day，错误 GONE"], {"ending": "ask", "asking": "day", "error": "GONE"}),
        (["confirm", "确认"], {"ending": "confirm"}),
        (["cancelled", "canceled", "已取消"], {"ending": "cancelled"}),
        (["not this skill", "不是本技能"], {"ending": "elsewhere"}),
        (["ask city in other_skill", "追问 city 技能 other-skill"], {"asking": "city", "skill": "other-skill"}),
    ],
)
def test_expect(spellings, meaning):
    for cell in spellings:
        assert {name: getattr(row(cell), name) for name in meaning} == meaning


@pytest.mark.parametrize(
    "cell",
    [
        "works",
        "done amount=",
        "done amount= day=today",
        "done amount=1,200",
        "done amount=1 amount=2",
        "done amount==1",
        "done amount>1",
        "done says shipped",
        'done says ""',
        'done not "shipped"',
        "not done",
        "not this skill amount=1",
        "ask amount and day",
    ],
)
def test_what_is_not_understood_is_reported_and_its_table_cannot_run(cell):
    contract, findings = read(with_row(cell) + "| yes | done | |\n")
    assert [(finding.rule, finding.level) for finding in findings] == [("test-expect", "warning")]
    assert [(each.say, each.ending) for each in contract.tests[0]] == [("hi", None), ("yes", None)]


@pytest.mark.parametrize(
    ("cell", "stubs"),
    [
        ("—", []),
        ("{}", [("", {}, "")]),
        ("`{count: 3, 'tags': [\"a*b*\", ...],}`", [("", {"count": 3, "tags": ["a*b*"]}, "")]),
        (r'{"said": "a \"b\""}', [("", {"said": 'a "b"'}, "")]),
        ('["none"]', [("", ["none"], "")]),
        ("GONE", [("", None, "GONE")]),
        ("错误 404", [("", None, "404")]),
        ("a.b: {n: 1}; `c.d`: GONE", [("a.b", {"n": 1}, ""), ("c.d", None, "GONE")]),
    ],
)
def test_tool_returns(cell, stubs):
    assert [(each.tool, json.loads(each.result), each.error) for each in row("done", cell).stubs] == stubs


@pytest.mark.parametrize("cell", ["timeout", "{day: 2026-12-28}", "{n: 1", "a.b:", "a.b: GONE; a.b: {}"])
def test_an_unclear_stub_is_reported(cell):
    assert [finding.rule for finding in read(with_row("done", cell))[1]] == ["test-stub"]


@pytest.mark.parametrize(
    "name", ["itsm: GET /tickets/{id}", "`itsm: get /tickets/{{ id }}`", "itsm：GET /tickets/{id}"]
)
def test_a_stub_may_name_a_rest_tool(name):
    stubs = row("done", f'{name}: {{"n": 1}}; itsm: POST /tickets:close: GONE').stubs
    assert [(stub.tool, stub.result, stub.error) for stub in stubs] == [
        ("itsm: GET /tickets/{id}", '{"n": 1}', ""),
        ("itsm: POST /tickets:close", "null", "GONE"),
    ]


@pytest.mark.parametrize(
    ("cell", "caller"),
    [
        ("", None),
        ("anonymous", ()),
        ("匿名", ()),
        ("ann", (("id", "ann"),)),
        ('user.id=ann, office="New York"', (("id", "ann"), ("office", "New York"))),
        ("id＝ann，office：上海", (("id", "ann"), ("office", "上海"))),
    ],
)
def test_a_row_may_say_who_is_calling(cell, caller):
    contract, findings = read(f"{BASE}## Tests\n{table('Say | Expect | Caller', f'hi | done | {cell}')}")
    assert (contract.tests[0][0].caller, findings) == (caller, [])


@pytest.mark.parametrize("say", ["none", "没有", "2"])
def test_any_word_can_be_said(say):
    assert row("done", say=say).say == say


def test_each_table_is_a_conversation_named_by_the_line_above():
    rows = table("Say | Expect", "a | ask")
    contract = clean(f"{SKILL}## Tests\n### Errors\n{rows}\n| b | done |\n\n{rows}\n## 测试\n顺利：\n{rows}")
    assert [(each[0].title, len(each)) for each in contract.tests] == [("Errors", 2), ("", 1), ("顺利", 1)]


def test_tests_are_no_part_of_the_digest():
    assert clean(with_row("done")).digest == clean(SKILL).digest


def test_a_free_form_skill_keeps_its_tests_as_text():
    contract = clean("---\ndescription: Lint\n---\n# Tests\nRun them.\n\n| Say | Expect |\n|-|-|\n| a | b |\n")
    assert (contract.tests, contract.name("en")) == ((), "Tests")


PIECES = st.sampled_from([*"=\"“”[]{}|`.,;: \\'1a", "done", "ask", "error", "in", "says", "amount", "a.b:", "完成"])
CELLS = st.lists(PIECES, max_size=10).map("".join)


@given(CELLS, CELLS)
def test_a_row_runs_or_is_reported_and_the_skill_loads(expect, returns):
    contract, findings = read(with_row(expect, returns))
    assert bool(findings) != bool(contract.tests and contract.tests[0][0].ending)
