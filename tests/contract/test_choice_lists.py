"""Choices that are listed in a parameter's description."""

import pytest
from skill_text import BASE, clean, table, warned

SIZES = "尺码：小号/中号/大号"


def skill(header, *rows):
    return f"{BASE}## Parameters\n{table(header, *rows)}"


def choices(parameter):
    return "/".join(choice.value for choice in parameter.type.choices)


SLASHED = [
    SIZES,
    "尺码（小号／中号／大号）",
    "尺码，小号 / 中号 / 大号，默认中号",
    "杯子，可选小号/中号/大号。",
    "杯子分为小号/中号/大号",
    "小号/中号/大号之一",
    "尺码：小号（S）/中号（M）/大号（L）",
    "小号/中号/大号",
]


@pytest.mark.parametrize("description", SLASHED)
def test_an_enum_takes_its_choices_from_a_chinese_list_with_slashes(description):
    (size,) = clean(skill("Name | Type | Description", f"size | enum | {description}")).parameters
    assert choices(size) == "小号/中号/大号"


def test_a_fields_list_is_reported():
    text = skill("Name | Type | Description", "lines | list |", f"lines.size | string | {SIZES}")
    assert warned(text, "choices-unread").parameters[0].fields[0].type.kind == "string"


@pytest.mark.parametrize(
    "description",
    [
        "小号、中号或大号",
        "尺码：小号、中号、大号",
        "尺码：小号或大号",
        *SLASHED,
        "原因：破损/发错",
        "尺码：请填小号/中号/大号",
        "尺码：小号/中号/大号，也可自定义",
        "small, medium or large",
        "Size: small or extra large.",
        "Size, one of small, medium, large",
    ],
)
def test_a_strings_list_is_reported(description):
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


def test_the_english_list_keeps_giving_the_values_that_the_tool_gets():
    text = skill("Name | 说明 | Description", f"size | {SIZES} | Size: small/medium/large")
    assert choices(warned(text, "choices-unread").parameters[0]) == "small/medium/large"


def test_a_column_outranks_the_list():
    assert choices(clean(skill("Name | Description | Values", f"size | {SIZES} | S, M")).parameters[0]) == "S/M"
