import pytest

from skill_md.contract.findings import Report
from skill_md.contract.parser import parse


def read(description, kind="integer", values=""):
    """The bounds, and the warnings about limits."""
    report = Report("test")
    table = f"| Name | Type | Description | Values |\n|-|-|-|-|\n| n | {kind} | {description} | {values} |"
    value_type = parse(f"## Description\nBook\n## Parameters\n{table}\n## Reply\nOK", report).parameters[0].type
    return value_type.minimum, value_type.maximum, [finding.message for finding in report.findings]


@pytest.mark.parametrize(
    ("description", "low", "high"),
    [
        ("数量，最多5只", None, 5),
        ("宠物数量最多五只，默认1只", None, 5),
        ("数量，每单最多5只宠物", None, 5),
        ("数量，不能超过5只", None, 5),
        ("数量，5只以内", None, 5),
        ("人数，最多5位", None, 5),
        ("天数，最多30天", None, 30),
        ("天數，至少2天，最多30天", 2, 30),
        ("体重（公斤），不超过40kg", None, 40),
        ("金额，最多1万元", None, 10000),
        ("数量，1-5只", 1, 5),
        ("Pets, at most 5 pets", None, 5),
        ("Pets, no more than five per booking", None, 5),
        ("Pets (5 max)", None, 5),
        ("Pets, at most 5 pets / 最多5只", None, 5),
        ("Nights, at least 2 nights and at most 30 nights", 2, 30),
        ("Luggage, up to 20 kg", None, 20),
        ("Weight, 1-40kg", 1, 40),
        ("Amount, at most $1,500", None, 1500),
        ("Discount, at most 30%", None, 30),
        ("Age, at least 18 years old", 18, None),
        ("Offset, at least -5", -5, None),
        ("Max price", None, None),
        ("Fee, at least 2 and up to 80 yuan", 2, 80),
        ("Fee, at least 2 yuan but no more than 80 yuan", 2, 80),
        ("Fee, between $2 and $80", 2, 80),
        ("Seats, greater than 0 and at most 9", 1, 9),
        ("Seats, e.g. 20", None, None),
        ("金额，2元到80元", 2, 80),
        ("金额，2元以上80元以下", 2, 80),
        ("金额，不低于2元且不高于80元", 2, 80),
        ("金额，不低于2元<br>不超过80元", 2, 80),
        ("金额，2元起，80元封顶", 2, 80),
        ("人数，2人至8人", 2, 8),
        ("数量，正整数", 1, None),
    ],
)
def test_a_limit_in_the_parameters_own_unit_or_with_a_plain_noun_is_enforced(description, low, high):
    assert read(description) == (low, high, [])


@pytest.mark.parametrize(
    ("kind", "description", "limit"),
    [
        ("integer", "数量，最多30天", "最多30天"),
        ("integer", "宠物数量，最多500元", "最多500元"),
        ("integer", "天数，最多2周", "最多2周"),
        ("integer", "房间数，每间最多4人", "最多4人"),
        ("integer", "编号，最多6位", "最多6位"),
        ("integer", "数量，小于5", "小于5"),
        ("integer", "天数，最多提前30天", "最多提前30天"),
        ("number", "体重（公斤），最多80斤", "最多80斤"),
        ("number", "金额，最多2位小数", "最多2位小数"),
        ("number", "Weight, 5 kg to 20 lb", "5 kg to 20 lb"),
        ("number", "Ratio, must be positive", "positive"),
        ("integer", "Pets, at most 20 kg", "at most 20 kg"),
        ("integer", "Children, 2-12 years", "2-12 years"),
        ("integer", "Rooms, at most 4 guests per room", "at most 4 guests per room"),
        ("integer", "Pets, free for up to 2 pets", "up to 2 pets"),
        ("integer", "Pets, fewer than 5", "fewer than 5"),
        ("integer", "Code, at most 6 digits", "at most 6 digits"),
        ("number", "Weight in kg, at most 2 pets", "at most 2 pets"),
        ("list[integer]", "Seats, at most 5 seats", "at most 5 seats"),
        ("text", "Note, at most 200 characters", "at most 200 characters"),
        ("text", "备注，200字以内", "200字以内"),
    ],
)
def test_any_other_limit_is_reported(kind, description, limit):
    assert read(description, kind) == (None, None, [f'The limit "{limit}" is not enforced.'])


def test_a_range_under_values_settles_it():
    assert read("Days, at most 2 weeks", values="1-14 days") == (1, 14, [])
