import pytest
from skill_text import BASE, clean, table, warned


def parameter(header, row):
    (only,) = clean(f"{BASE}## Parameters\n{table(header, row)}").parameters
    return only


def constraints(found):
    stated = found.type.model_dump(exclude_defaults=True)
    if found.type.choices:
        stated["choices"] = "/".join(choice.value for choice in found.type.choices)
    return stated | ({"default": found.default} if found.default else {})


@pytest.mark.parametrize(
    ("written", "kind", "many"),
    [
        ("Str", "string", False),
        ("整数", "integer", False),
        ("`float`", "number", False),
        ("List[str]", "string", True),
        ("date[]", "date", True),
        ("list of emails", "email", True),
        ("整数列表", "integer", True),
        ("", "string", False),
    ],
)
def test_type(written, kind, many):
    found = parameter("Name | Type", f"a | {written}").type
    assert (found.kind, found.many) == (kind, many)


@pytest.mark.parametrize(
    ("header", "row", "required"),
    [
        ("Name | required?", "a | ✅ Y", True),
        ("参数名 | 是否必填", "a | no (否)", False),
        ("Name | Required", "a | -", False),
        ("Name | Optional", "a | no", True),
        ("Name", "a*", True),
        ("Name", "a（必填）", True),
        ("Name | Description", "a | Required. The city", True),
    ],
)
def test_required(header, row, required):
    assert parameter(header, row).required is required


@pytest.mark.parametrize(
    ("row", "english", "chinese"),
    [
        ("order\\_id | ", "order id", "order id"),
        ("`order-id` (订单号) | Order number, 18 digits", "Order number", "订单号"),
        ("订单号（order_id） | ", "订单号", "订单号"),
        ("order_id 订单号 | ", "订单号", "订单号"),
        ("order_id | Order number / 订单号", "Order number", "订单号"),
        ("order_id | Optional. The 18-digit number", "number", "number"),
        ("order_id | Last 4 digits", "Last 4 digits", "Last 4 digits"),
    ],
)
def test_name_and_label(row, english, chinese):
    found = parameter("Name | Description", row)
    assert (found.name, found.label("en"), found.label("zh")) == ("order_id", english, chinese)


@pytest.mark.parametrize(
    ("kind", "description", "expected"),
    [
        ("string", "Order number (18 digits)", {"digits": 18}),
        ("string", "６位数字验证码", {"digits": 6}),
        ("string", "18位订单号", {"characters": 18}),
        ("string", "Phone number on the order", {"kind": "phone"}),
        ("string", "One of small/large", {"kind": "enum", "choices": "small/large"}),
        ("string", "类型：a/b/c，默认a", {"kind": "enum", "choices": "a/b/c", "default": "a"}),
        ("string", "城市，默认北京", {"default": "北京"}),
        ("string", "Default: newest first", {"default": "newest first"}),
        ("int", "数量，1-20，默认5", {"kind": "integer", "minimum": 1, "maximum": 20, "default": "5"}),
        ("int", "Between 1,000 and 5,000", {"kind": "integer", "minimum": 1000, "maximum": 5000}),
        ("number", "Amount, at most 99.5", {"kind": "number", "maximum": 99.5}),
        ("date", "Defaults to today", {"kind": "date", "default": "today"}),
        ("int", "Page size, e.g. 10-20", {"kind": "integer"}),
        ("bool", "是否设为默认地址", {"kind": "boolean"}),
    ],
)
def test_a_description_carries_constraints(kind, description, expected):
    assert constraints(parameter("Name | Type | Description", f"a | {kind} | {description}")) == expected


@pytest.mark.parametrize(
    "description",
    [
        "省/市/区",
        "yes/no question about the order",
        "Colour, e.g. red/blue",
        "Time zone (Asia/Shanghai)",
        "owner/repo",
        "以SO开头的12位数字",
        "Last 4 digits of the phone number",
        "手机号或邮箱",
        "Name, phone number and address",
        "默认地址",
        "Default address",
        "城市，默认为当前城市",
    ],
)
def test_only_the_unmistakable_is_inferred(description):
    assert constraints(parameter("Name | Description", f"a | {description}")) == {}


@pytest.mark.parametrize("cell", ["a, b or c", "a / b / c", "`a` `b` `c`", "a、b、c", "a \\| b \\| c", "a<br>b<br>c"])
def test_choices(cell):
    assert constraints(parameter("Name | Values", f"x | {cell}")) == {"kind": "enum", "choices": "a/b/c"}


@pytest.mark.parametrize("cell", ["slow (普通), fast（加急）", "slow：普通，fast：加急", "slow=普通; fast=加急"])
def test_words_for_choices(cell):
    choices = parameter("Name | Values", f"x | {cell}").type.choices
    assert [(choice.value, *choice.synonyms) for choice in choices] == [("slow", "普通"), ("fast", "加急")]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (r"`(A|B)-\d{4}`", {"pattern": r"(A|B)-\d{4}"}),
        (r"a\|b*c*", {"pattern": "a|b*c*"}),
        (r"/^\d+$/", {"pattern": r"^\d+$"}),
        (r"\\d｛4｝", {"pattern": r"\d{4}"}),
        ("18位数字", {"digits": 18}),
    ],
)
def test_pattern_outranks_the_description(cell, expected):
    assert constraints(parameter("Name | 格式 | Description", f"x | {cell} | Code, 6 digits")) == expected


def test_ask_in_both_languages_and_aliases():
    found = parameter("Name | Ask | 追问 | Aliases", "origin | From where? | 从哪出发？ | from, 从")
    assert (found.ask.pick("en"), found.ask.pick("zh"), found.aliases) == ("From where?", "从哪出发？", ("from", "从"))


@pytest.mark.parametrize(
    ("drawn", "rules"),
    [
        ("Name | Type\n--- | ---\na | str\nb | int", ()),
        ("| # | Name |\n|:-:|--:|\n| 1 | a |\n| | |\n\n| 2 | b |", ()),
        ("- The values:\n| Name |\n|---|\n| a |\n<!-- | c | -->\n| b |", ()),
        ("｜参数名｜类型｜\n｜——｜——｜\n｜a｜str｜\n｜b｜int｜", ("table-drawing",)),
        ("| Name | Type |\n| a | str |\n| b | int |", ("table-drawing",)),
    ],
)
def test_tables_as_people_draw_them(drawn, rules):
    assert list(warned(f"{BASE}## Parameters\n{drawn}", *rules).by_name) == ["a", "b"]


@pytest.mark.parametrize(
    ("prose", "expected", "rules"),
    [
        ("At least one of code and phone.", ["code/phone"], ()),
        ("> **Note:** either `code` or `phone` is required", ["code/phone"], ()),
        ("At least one of code, phone, or email must be given.", ["code/phone/email"], ()),
        ("\nAt least one of:\n- code\n- phone", ["code/phone"], ()),
        ("订单号和手机号至少填一个", ["code/phone"], ()),
        ("code，phone 二选一", ["=code/phone"], ()),
        ("Give code or phone, but not both.", ["=code/phone"], ()),
        ("At least one of code and phone, and exactly one of phone and email", ["code/phone", "=phone/email"], ()),
        ("code、phone 二选一，email 可选", ["=code/phone"], ("parameter-prose",)),
        ("email is optional, and at least one of code and phone", ["code/phone"], ("parameter-prose",)),
        ("If email is set, at least one of code and phone.", [], ("parameter-prose",)),
    ],
)
def test_one_of_rules(prose, expected, rules):
    rows = table("Name | Description", "code | 订单号", "phone | 手机号", "email | Email")
    found = warned(f"{BASE}## Parameters\n{rows}{prose}", *rules).one_of
    assert ["=" * rule.exactly + "/".join(rule.names) for rule in found] == expected


@pytest.mark.parametrize(("cell", "source"), [("User.ID", "id"), ("`{{ user.costCentre }}`", "costCentre")])
def test_a_source_keeps_its_case_unless_it_is_the_id(cell, source):
    assert clean(f"{BASE}## Parameters\n{table('Name | Source', f'a | {cell}')}").parameters[0].source == source
