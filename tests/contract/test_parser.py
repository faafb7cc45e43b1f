import pytest
from skill_text import BASE, HEADINGS, STANDARD, clean, read, table, warned, with_front

from skill_md.contract.model import OneOf
from skill_md.contract.tools import tool_in


def test_standard_style():
    contract = clean(STANDARD)
    assert (contract.id, contract.kind, contract.name("en")) == ("parcel-tracking", "contract", "Parcel tracking")
    assert (contract.settings.version, contract.settings.timeout) == ("1.10", 5)
    assert [each.text for each in contract.triggers] == ["Where is my parcel?", "Track parcel AB12", "快递到哪了"]
    assert [each.text for each in contract.not_for] == ["I want a refund"]
    assert [(each.name, each.type.kind, each.required, each.default) for each in contract.parameters] == [
        ("code", "string", False, None),
        ("buyer_phone", "phone", False, None),
        ("stops", "integer", True, "5"),
    ]
    assert contract.one_of == (OneOf(names=("code", "buyer_phone")),)
    assert [(tool.name, tool.line) for tool in contract.tools] == [("parcels.track", 28)]
    assert {field.name: field.type for field in contract.output} == {
        "city": "string",
        "days": "number",
        "late": "boolean",
    }
    assert contract.reply.pick("zh") == "包裹在{{ city }}。"
    assert (contract.rule_for("PARCEL_NOT_FOUND").ask, contract.rule_for("TIMEOUT").retries) == ("code", 2)


def test_heading_style():
    contract = clean(HEADINGS, "member_points_v2")
    assert (contract.id, contract.name("zh"), contract.settings.version) == ("member-points", "积分查询", "2.1")
    assert [each.text for each in contract.triggers] == ["我有多少积分", "积分什么时候过期"]
    assert [each.text for each in contract.not_for] == ["怎么注册会员"]
    card, mobile, view = contract.parameters
    assert (card.type.characters, card.label("zh")) == (10, "会员号")
    assert (mobile.type.kind, mobile.type.digits) == ("phone", 11)
    assert [choice.value for choice in view.type.choices] == ["balance", "history", "expiry"]
    assert contract.one_of == (OneOf(names=("card", "mobile")),)
    assert [field.name for field in contract.output] == ["success", "points", "expires"]
    assert [(rule.code, rule.message.pick("zh"), rule.retries) for rule in contract.errors] == [
        ("MEMBER_NOT_FOUND", "没有找到这位会员", 0),
        ("TIMEOUT", "", 3),
    ]


@pytest.mark.parametrize(
    "body",
    [
        "Resize them.",
        "## Parameters\n" + table("Flag | Type | Required", "`--width` | px | for crop"),
        "## Tools\n- Bash\n- `convert.py`",
        "## Key settings\n- **train.rate**: The rate.\n- **model.size**: The size.",
        "## Scripts\n- `V1__users.sql`",
        "```bash\n## Reply\nresize\n```",
        "## Usage\n```bash\nresize\n## More\n",
        "## Version\nThe latest\n## Response\nBe brief.",
    ],
)
def test_a_public_skill_is_free_form_and_nothing_in_it_is_reported(body):
    contract = clean(f"---\nname: resize\ndescription: Resize images.\npriority: high\nemoji: x\n---\n{body}")
    assert (contract.kind, contract.prompt, contract.parameters) == ("free-form", body.strip(), ())


def test_the_contract_setting_overrides_the_rule():
    assert clean(with_front("contract: no")).kind == "free-form"
    assert read("---\ndescription: Hi\ncontract: yes\n---\n## Tools\n- find")[1][0].rule == "tool-unclear"


@pytest.mark.parametrize(
    ("opening", "english", "chinese"),
    [
        ("# Order status / 订单查询", "Order status", "订单查询"),
        ("# Skill: **Refund**", "Refund", "Refund"),
        ("# 技能名称\n退款", "退款", "退款"),
        ("## 技能名称\n退款", "退款", "退款"),
        ("Refund\n======", "Refund", "Refund"),
        ("", "skill", "skill"),
    ],
)
def test_title(opening, english, chinese):
    contract = clean(f"{opening}\n## Description\nA test.\n## Reply\nDone.")
    assert (contract.name("en"), contract.name("zh")) == (english, chinese)


@pytest.mark.parametrize(
    ("heading", "rules"),
    [
        ("## 2. **input parameters**:", ()),
        ("## 📥 三、输入参数（Parameters）", ()),
        ("## 輸入參數", ()),
        ("Inputs\n------", ()),
        ("##输入参数", ("heading-space",)),
        ("### Parameters", ("heading-level",)),
        ("## Paramters", ("heading-spelling",)),
    ],
)
def test_a_heading_is_read_however_it_is_typed(heading, rules):
    assert list(warned(f"{BASE}\n{heading}\n{table('Name', 'city')}", *rules).by_name) == ["city"]


@pytest.mark.parametrize(("title", "level"), [("#", "#"), ("#", "###"), ("##", "###")])
def test_sections_all_at_another_level(title, level):
    contract = warned(f"{title} Hi\n{level} Description\nA test.\n{level} Reply\nDone.", *["heading-level"] * 2)
    assert (contract.name("en"), contract.reply.pick("en")) == ("Hi", "Done.")


def test_other_sections_are_notes():
    contract = clean(f"{BASE}## Contact\nAnn\n## Examples\n### Input\nHi\n<!--\n## Reply\nOld\n-->")
    assert (contract.notes, bool(contract.reply)) == (("Contact", "Examples"), False)


@pytest.mark.parametrize(
    ("body", "tools"),
    [
        ("* `shop.pay(order_id, amount)`: pays, e.g. by card", ["shop.pay"]),
        ("1. shop.find\n2. shop.pay（付款）", ["shop.find", "shop.pay"]),
        ("shop.pay", ["shop.pay"]),
        ("In this order:\n- shop.find\n  - it reads the database\n- shop.pay付款", ["shop.find", "shop.pay"]),
        ("•shop.find\n•shop.pay", ["shop.find", "shop.pay"]),
    ],
)
def test_tools(body, tools):
    assert [tool.name for tool in clean(f"## Description\nPay.\n## Tools\n{body}").tools] == tools


@pytest.mark.parametrize(
    ("body", "reply"),
    [
        ("```\nHi {{ name }}\n```", "Hi {{ name }}"),
        ("> Hi {{ first\\_name }}\n\n---\n", "Hi {{ first_name }}"),
        ("Hi\n### More\n#1 in line", "Hi\n### More\n#1 in line"),
    ],
)
def test_reply(body, reply):
    assert clean(f"{BASE}## Reply\n{body}").reply.pick("en") == reply


def test_slipped_braces_are_mended():
    assert warned(f"{BASE}## 回复\n你好｛｛name｝｝", "template-braces").reply.pick("zh") == "你好{{ name }}"


@pytest.mark.parametrize("place", ["{ticket}", "{{ ticket }}", ":ticket"])
def test_a_rest_path_names_a_value_as_api_docs_do(place):
    assert tool_in(f"itsm: get /tickets/{place}/notes:search") == "itsm: GET /tickets/{ticket}/notes:search"
