import pytest
from skill_text import BASE, clean, table, warned


def with_description(description, pattern=""):
    return f"{BASE}## Parameters\n" + table(
        "Name | Type | Description | Pattern", f"a | string | {description} | {pattern}"
    )


@pytest.mark.parametrize(
    "description",
    [
        "房号，3-4位数字",
        "验证码，4到6位",
        "证件号，15位或18位",
        "Room, 3-4 digits",
        "Code, 6-8 digits",
        "PIN of 4 to 6 digits",
        "Handle, 3 to 20 characters",
    ],
)
def test_a_range_of_lengths_is_not_enforced_and_gets_a_warning(description):
    value_type = warned(with_description(description), "limit-unenforced").parameters[0].type
    assert (value_type.digits, value_type.characters, value_type.pattern) == (None, None, None)


def test_a_pattern_settles_the_warning():
    assert clean(with_description("Room, 3-4 digits", "[0-9]{3,4}")).parameters[0].type.pattern == "[0-9]{3,4}"
