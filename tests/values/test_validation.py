from datetime import date, datetime, timedelta

import pytest

from skill_md.values.display import display
from skill_md.values.types import BadValue, Choice, Conventions, ValueType
from skill_md.values.validation import validate

NOW = Conventions(datetime(2026, 12, 23, 9), regex_ms=20)
SPEED = {"kind": "enum", "choices": (Choice(value="next_day", synonyms=("加急", "express")), Choice(value="standard"))}


@pytest.mark.parametrize(
    ("fields", "raw", "value"),
    [
        ({}, " 007 ", "007"),
        ({"kind": "text"}, " a\n b ", " a\n b "),
        ({"digits": 8}, "１２３４ ５６７８", "12345678"),
        ({"pattern": r"[A-Z]{2}\d"}, "ab1", "AB1"),
        ({"kind": "integer"}, "3", 3),
        ({"kind": "integer"}, 3.0, 3),
        ({"kind": "number"}, "三千五", 3500),
        ({"kind": "boolean"}, "Yes", True),
        ({"kind": "date"}, date(2027, 3, 2), "2027-03-02"),
        ({"kind": "date"}, "today", "2026-12-23"),
        ({"kind": "duration"}, timedelta(minutes=90), "PT1H30M"),
        ({"kind": "phone", "digits": 11}, "+86 138 0013 8000", "13800138000"),
        ({"kind": "object"}, '{"a": 1}', {"a": 1}),
        ({"kind": "number", "many": True}, "1,200, 3", [1200, 3]),
        (SPEED, "Next day", "next_day"),
        (SPEED, "加急", "next_day"),
        (SPEED, "standrad", "standard"),
    ],
)
def test_a_valid_value_has_one_form(fields, raw, value):
    assert validate(ValueType(**fields), raw, NOW) == value
    assert validate(ValueType(**fields), value, NOW) == value


@pytest.mark.parametrize(
    ("fields", "raw", "reason"),
    [
        ({}, " ", "empty"),
        ({}, {"a": 1}, "string"),
        ({"digits": 8}, "1234567", "digits"),
        ({"characters": 4}, "ABCD", "characters"),
        ({"kind": "integer"}, 2.5, "integer"),
        ({"kind": "integer"}, True, "integer"),
        ({"kind": "integer", "minimum": 1, "maximum": 9}, 10, "range"),
        ({"kind": "number"}, float("nan"), "number"),
        ({"kind": "number"}, 10**400, "too_large"),
        ({"kind": "number"}, "3 or 4", "number"),
        ({"kind": "date"}, "3/7", "ambiguous"),
        ({"kind": "date"}, "2027-02-30", "date"),
        ({"kind": "url"}, "javascript:alert(1)", "url"),
        ({"kind": "object"}, "[1]", "object"),
        ({"pattern": "(a|aa)+$"}, "a" * 60 + "!", "slow_pattern"),
        (SPEED, "slow", "enum"),
    ],
)
def test_a_bad_value_has_a_reason(fields, raw, reason):
    with pytest.raises(BadValue, match=f"^{reason}$"):
        validate(ValueType(**fields), raw, NOW)


@pytest.mark.parametrize(
    ("fields", "value", "english", "chinese"),
    [
        ({"kind": "date"}, "2027-03-02", "Tue 2 Mar 2027", "2027年3月2日（周二）"),
        ({"kind": "duration"}, "PT1H30M", "1 hour 30 minutes", "1小时 30分钟"),
        ({"kind": "boolean"}, False, "no", "否"),
        ({"kind": "integer", "many": True}, [25000, 3], "25,000, 3", "25,000、3"),
        (SPEED, "next_day", "next day", "加急"),
    ],
)
def test_values_are_shown_as_a_person_writes_them(fields, value, english, chinese):
    assert [display(ValueType(**fields), value, language) for language in ("en", "zh")] == [english, chinese]
