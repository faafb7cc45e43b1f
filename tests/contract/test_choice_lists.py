"""Choices that are listed in a parameter's description."""

import pytest
from skill_text import BASE, clean, table, warned

SIZES = "尺码：小号/中号/大号"


def skill(header, *rows):
    return f"{BASE}## Parameters\n{table(header, *rows)}"


def choices(parameter):
    return "/".join(choice.value for choice in parameter.type.choices)


@pytest.mark.parametrize(
    ("kind", "description"),
    [
        ("string", SIZES),
        ("string", "尺码（小号／中号／大号）"),
        ("string", "尺码，小号 / 中号 / 大号，默认中号"),
        ("string", "杯子，可选小号/中号/大号。"),
        ("string", "杯子分为小号/中号/大号"),
        ("string", "小号/中号/大号之一"),
        ("string", "尺码：小号（S）/中号（M）/大号（L）"),
        ("list", SIZES),
        ("enum", "小号/中号/大号"),
    ],
)
def test_a_chinese_list_with_slashes_gives_the_choices(kind, description):
    (size,) = clean(skill("Name | Type | Description", f"size | {kind} | {description}")).parameters
    assert (size.type.kind, choices(size)) == ("enum", "小号/中号/大号")


def test_a_field_gets_its_choices():
    (lines,) = clean(skill("Name | Type | Description", "lines | list |", f"lines.size | string | {SIZES}")).parameters
    assert choices(lines.fields[0]) == "小号/中号/大号"
    assert lines.type.fields == (("size", lines.fields[0].type),)


@pytest.mark.parametrize(
    "description",
    [
        "小号、中号或大号",
        "尺码：小号、中号、大号",
        "尺码：小号或大号",
        "小号/中号/大号",
        "原因：破损/发错",
        "尺码：请填小号/中号/大号",
        "尺码：小号/中号/大号，也可自定义",
        "small, medium or large",
        "Size: small or extra large.",
        "Size, one of small, medium, large",
    ],
)
def test_any_other_list_is_reported(description):
    (size,) = warned(skill("Name | Description", f"size | {description}"), "choices-unread").parameters
    assert size.type.kind == "string"


@pytest.mark.parametrize(
    "description",
    [
        "尺码，例如：小号/中号/大号",
        "颜色，如红色、蓝色或绿色",
        "尺码：小号/中号/大号等",
        "地址：省/市/区",
        "联系方式：手机号/邮箱",
        "姓名、电话或邮箱",
        "公司/学校",
        "Size, e.g. small, medium or large",
        "Customer name, phone or email",
    ],
)
def test_examples_and_the_parts_of_a_value_are_no_choices(description):
    assert clean(skill("Name | Description", f"a | {description}")).parameters[0].type.kind == "string"


@pytest.mark.parametrize(
    "text",
    [
        skill("Name | Description | Default", f"size | {SIZES} | 均码"),
        skill("Name | Description | Example", f"size | {SIZES} | XL"),
        skill("Name | Description | Source", f"size | {SIZES} | user.size"),
        skill("Name | Description | Required", f"size | {SIZES} | no", 'note | | size == "均码"'),
        skill("Name | Description", f"size | {SIZES}") + "\n## Triggers\n- 来一件[均码](size)\n",
    ],
)
def test_a_file_that_names_another_value_still_loads_and_takes_it(text):
    assert warned(text, "choices-unread").by_name["size"].type.kind == "string"


def test_the_english_list_keeps_giving_the_values_that_the_tool_gets():
    text = skill("Name | 说明 | Description", f"size | {SIZES} | Size: small/medium/large")
    assert choices(warned(text, "choices-unread").parameters[0]) == "small/medium/large"


def test_a_column_outranks_the_list():
    assert choices(clean(skill("Name | Description | Values", f"size | {SIZES} | S, M")).parameters[0]) == "S/M"
