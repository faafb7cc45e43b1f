import re
from datetime import date, datetime

import pytest

from skill_md.values.types import BadValue, Conventions, ValueType
from skill_md.values.validation import to_python, validate

NOW = Conventions(datetime(2026, 12, 23, 9))
AMOUNT = ValueType(kind="number", maximum=50)
LINES = ValueType(kind="object", many=True, fields=(("day", ValueType(kind="date")), ("amount", AMOUNT)))


def test_each_field_of_each_record_passes_its_own_type():
    value = validate(LINES, [{"amount": "12", "day": "tomorrow"}, {"amount": 3}], NOW)
    assert value == [{"day": "2026-12-24", "amount": 12}, {"amount": 3}]
    assert to_python(LINES, value)[0] == {"day": date(2026, 12, 24), "amount": 12.0}


@pytest.mark.parametrize(
    ("line", "reason", "path"), [({"amount": 51}, "at_most", "[1].amount"), ({"cost": 1}, "field", "[1]")]
)
def test_a_problem_has_the_path_of_its_value(line, reason, path):
    with pytest.raises(BadValue) as bad:
        validate(LINES, [{"amount": 1}, line], NOW)
    assert (bad.value.problem.reason, bad.value.problem.path) == (
        reason,
        tuple(int(each) if each.isdigit() else each for each in re.findall(r"\w+", path)),
    )


def test_a_path_leads_to_its_type():
    assert LINES.at((1, "amount")) == AMOUNT
