from datetime import datetime

import pytest

from skill_md.contract.findings import Report
from skill_md.contract.parser import parse
from skill_md.dialogue.reading import Reading
from skill_md.locales import LANGUAGES, lookup
from skill_md.understanding.extraction.extract import extract
from skill_md.understanding.proposal import Proposal, with_values
from skill_md.values.display import explain
from skill_md.values.finding import Utterance
from skill_md.values.types import Conventions

WEDNESDAY = Conventions(datetime(2026, 12, 23, 9))
WEIGHT = "n | number | Weight in kg"
WEIGHT_ZH = "n | number | 体重（公斤）"
PETS = "n | integer | 宠物数量，最多9只"
PLAIN = "n | number | Figure"


def contract_of(rows, trigger="Do it"):
    table = "".join(f"| {row} |\n" for row in [*rows.split("\n"), "day | date | Day"])
    source = f"## Triggers\n- {trigger}\n## Parameters\n| Name | Type | Description |\n|-|-|-|\n{table}## Reply\nOK"
    return parse(source, Report("test"))


def read(rows, text, asking=None, trigger="Do it"):
    """The values, and each refusal as it is said."""
    contract = contract_of(rows, trigger)
    found = extract(contract, Utterance(text, WEDNESDAY), asking, {"day": "2026-12-24"})
    refusals = {
        name: explain(problem, contract.by_name[name].type, "X", "en" if text.isascii() else "zh")
        for name, problem in found.problems.items()
    }
    return found.values | refusals | found.undecided | found.candidates


@pytest.mark.parametrize("asking", [None, "n"])
@pytest.mark.parametrize(
    ("row", "text", "value"),
    [
        (WEIGHT, "a bath for my 20 kg dog", 20),
        (WEIGHT, "he is 3 years old and weighs 7.5kgs", 7.5),
        (WEIGHT, "2 dogs, 12 kilos", 12),
        (WEIGHT_ZH, "我家猫3岁，5公斤", 5),
        (WEIGHT_ZH, "5千克", 5),
        (WEIGHT_ZH, "五千克", 5),
        (WEIGHT_ZH, "2只10kg的猫", 10),
        ("n | number | Weight in pounds", "my 20 pound dog", 20),
        ("n | number | Weight", "20 lb", 20),
        ("n | number | Luggage, 1-30 kg", "about 20 kg", 20),
        ("n | number | Price per kg", "5 kg for $20", 20),
        ("n | number | 单价（元/斤）", "5斤，20块", 20),
        ("n | integer | Age", "my 3-year-old cat", 3),
        ("n | integer | 年龄", "它3岁了，5公斤", 3),
        ("n | integer | 寄养天数", "住3天", 3),
        ("n | integer | Length of stay", "3 nights", 3),
        ("n | number | Discount", "15%", 15),
        ("n | number | Temperature (°C)", "38 degrees", 38),
        ("n | number | 距离（米）", "一万五千米", 15000),
        ("n | integer | 时长（分钟）", "两个小时", 120),
        ("n | integer | Rating", "5 stars", 5),
        ("n | integer | Number of guests per night", "2 guests for 3 nights", 2),
        (PLAIN, "figure: 5 kg", 5),
        ("n | integer | 购买数量", "要两块蛋糕", 2),
    ],
)
def test_a_number_goes_to_the_parameter_that_its_unit_suits(row, text, value, asking):
    assert read(row, text, asking) == {"n": value}


@pytest.mark.parametrize("asking", [None, "n"])
@pytest.mark.parametrize(
    ("row", "text", "unit"),
    [
        (WEIGHT, "How much is a bath for my 20 lb dog?", "kg"),
        (WEIGHT, "20 pounds", "kg"),
        (WEIGHT, "weight 20lbs", "kg"),
        (WEIGHT, "a 20-pound dog", "kg"),
        (WEIGHT, "5 kg 200 g", "kg"),
        (WEIGHT_ZH, "10斤的猫洗澡多少钱", "公斤"),
        (WEIGHT_ZH, "體重五磅", "公斤"),
        (WEIGHT_ZH, "体重10来斤", "公斤"),
        (WEIGHT_ZH, "8两", "公斤"),
        ("n | number | 重量，单位：克", "2公斤", "克"),
        ("n | number | 身高cm", "1米75", "厘米"),
        ("n | integer | Age", "6 months old", "years"),
        ("n | integer | 年龄", "六个月", "岁"),
        ("n | integer | Number of nights", "2 weeks", "nights"),
        ("n | integer | 时长（分钟）", "两天", "分钟"),
        ("n | number | 金额（元）", "20美元", "元"),
        ("n | number | Amount in euros", "$20", "euros"),
        ("n | number | Temperature in Celsius", "100 degrees F", "°C"),
        ("n | number | Volume (ml)", "2 litres", "ml"),
    ],
)
def test_another_unit_of_the_same_quantity_is_refused_by_name(row, text, unit, asking):
    assert read(row, text, asking)["n"] in (f"I need that in {unit}.", f"请以{unit}为单位。")


@pytest.mark.parametrize(
    ("row", "text"),
    [
        (PETS, "住3天"),
        (PETS, "我家猫5公斤"),
        (PETS, "它3岁了"),
        (PETS, "宠物5公斤"),
        (PETS, "8元"),
        (PETS, "3个半月"),
        (PETS, "3到5天"),
        (PETS, "3 to 5 days"),
        ("pets | integer | Pets", "pets 3 years old"),
        ("dogs | integer | Dogs", "20 lb dogs"),
        ("n | integer | Children, 2-12 years", "5 years"),
        ("n | integer | Rooms for the night", "1 night"),
        ("price_min | number | Lowest", "5 minutes"),
        (WEIGHT, "$20"),
        (WEIGHT, "2 dogs"),
        (WEIGHT_ZH, "两只"),
        (PLAIN, "3 nights"),
        (PLAIN, "¥20"),
    ],
)
def test_a_number_about_something_else_is_passed_over(row, text):
    assert read(row, text) == {}


@pytest.mark.parametrize(
    ("row", "text", "said"),
    [
        (WEIGHT_ZH, "3岁了", "请以公斤为单位。"),
        (WEIGHT, "$20", "I need that in kg."),
        (PETS, "3天", "这个数说的好像不是X。"),
    ],
)
def test_an_answer_about_something_else_is_refused(row, text, said):
    assert read(row, text, "n") == {"n": said}


@pytest.mark.parametrize("row", [PLAIN, "n | integer | 数量", "n | integer | Quantity"])
@pytest.mark.parametrize(("text", "value"), [("3 nights", 3), ("2个", 2), ("¥20", 20), ("5斤", 5)])
def test_a_parameter_with_no_hint_takes_any_answer_to_its_own_question(row, text, value):
    assert read(row, text, "n") == {"n": value}


def test_units_share_out_the_numbers_of_one_message():
    rows = f"{PETS}\nweight_kg | number | Pet\nage | integer | Pet\nhours | integer | Walk\nminutes | integer | Walk"
    expected = {"n": 2, "weight_kg": 5, "age": 3, "hours": 1, "minutes": 30}
    assert read(rows, "2只，3岁，5公斤，1小时30分钟", "n") == expected


@pytest.mark.parametrize(
    ("row", "text", "values"), [(WEIGHT, "20 lb", {}), (PETS, "20天", {}), (WEIGHT, "20 lb, no, 20 kg", {"n": 20})]
)
def test_the_llm_cannot_take_a_number_in_the_wrong_unit_either(row, text, values):
    reading, proposal = (
        Reading(),
        Proposal(command=None, skill=None, values=[{"name": "n", "value": 20, "quote": "20"}]),
    )
    reading = with_values(reading, proposal, contract_of(row), Utterance(text, WEDNESDAY), [], [])
    assert reading.found.values == values


def test_a_trigger_can_give_the_unit():
    assert read(PLAIN, "stay 4 nights", trigger="stay [3](n) nights") == {"n": 4}


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_can_name_every_unit(language):
    ours, english = (lookup(each, "units", "units") for each in (language, "en"))
    assert {quantity: [*units] for quantity, units in ours.items()} == {q: [*units] for q, units in english.items()}
