from datetime import datetime
from itertools import permutations

import pytest

from skill_md.contract.findings import Report
from skill_md.contract.parser import parse
from skill_md.understanding.extraction.extract import extract
from skill_md.values.finding import Utterance
from skill_md.values.types import Conventions

WEDNESDAY = Conventions(datetime(2026, 12, 23, 9))
PORTS = "Dover (多佛), Calais (加来), Rotterdam (鹿特丹)"


def contract(rows, triggers=("Do it",)):
    table = "".join(f"| {row} |\n" for row in rows)
    listed = "".join(f"- {trigger}\n" for trigger in triggers)
    header = "| Name | Type | Description | Values | Aliases |\n|-|-|-|-|-|"
    text = f"## Triggers\n{listed}## Parameters\n{header}\n{table}\n## Reply\nOK"
    return parse(text, Report("test"))


FERRY = contract(
    [
        f"origin | enum | Port | {PORTS} | from, 从",
        f"destination | enum | Port | {PORTS} | to, 到",
        "day | date | Day | | ",
        "at | time | Time | | ",
        "adults | integer | Adults, 1-9 | | adult, 大人",
        "kids | integer | Children | | kid, 小孩",
        "extras | list[enum] | Extras | cabin (客舱), dinner (晚餐), lounge | ",
        "with_car | boolean | Car | | car, 带车",
    ]
)
STAY = contract(
    [
        "first | date | Day | | from, check in, 入住",
        "last | date | Day | | until, check out, 退房",
        "rooms | integer | Rooms | | room, 间",
    ]
)
CLAIM = contract(
    ["policy | string | Policy number, 12 digits | | ", "amount | number | 理赔金额 | | ", "phone | phone | Phone | | "]
)
FAULT = contract(
    [
        "subject | string | 主题 | | ",
        "email | email | Email | | ",
        "day | date | Day | | ",
        "budget | number | Budget | | under, 以内",
    ],
    ["Report a fault called [Leaking tap](subject)", "帮我报修[水龙头](subject)", "[空调](subject)坏了"],
)
MEETING = contract(["start | time | Start | | ", "length | duration | Length | | ", "days | list[date] | Days | | "])
ROUTE = contract(
    ["start | string | Start | | ", "end | string | End | | "], ["Directions from [Leeds](start) to [York](end)"]
)
PASTE = contract(["body | text | Text | | ", "words | integer | Words | | word"], ["Summarise this: [a text](body)"])


def read(skill, text, asking=None, held=()):
    return extract(
        skill, Utterance(text, WEDNESDAY), asking, held if isinstance(held, dict) else dict.fromkeys(held, 1)
    )


@pytest.mark.parametrize(
    ("skill", "text", "values"),
    [
        (
            FERRY,
            "to Calais from Dover tomorrow at 3pm",
            {"origin": "Dover", "destination": "Calais", "day": "2026-12-24", "at": "15:00"},
        ),
        (FERRY, "Dover to Roterdam", {"origin": "Dover", "destination": "Rotterdam"}),
        (FERRY, "Dover-Calais", {"origin": "Dover", "destination": "Calais"}),
        (
            FERRY,
            "明晚八点从多佛到加来，两个大人一个小孩",
            {"origin": "Dover", "destination": "Calais", "day": "2026-12-24", "at": "20:00", "adults": 2, "kids": 1},
        ),
        (FERRY, "鹿特丹出發", {"origin": "Rotterdam"}),
        (FERRY, "Calais is nice", {}),
        (FERRY, "2 adults 3 kids", {"adults": 2, "kids": 3}),
        (FERRY, "adults 2 kids 3", {"adults": 2, "kids": 3}),
        (FERRY, "adults: 2, kids=3", {"adults": 2, "kids": 3}),
        (FERRY, "my wife and I, with no children", {"adults": 2, "kids": 0}),
        (FERRY, "my wife and I with our neighbours", {}),
        (FERRY, "I have 2 dogs and live at number 7", {}),
        (FERRY, "March  2,  3 adults", {"day": "2027-03-02", "adults": 3}),
        (FERRY, "a cabin and dinner but no lounge", {"extras": ["cabin", "dinner"]}),
        (FERRY, "要客舱，不要晚餐，不带车", {"extras": ["cabin"], "with_car": False}),
        (FERRY, "we bring the car", {"with_car": True}),
        (FERRY, "car: no", {"with_car": False}),
        (FERRY, "how much is the car?", {}),
        (FERRY, "dinner, but no cabin or lounge", {"extras": ["dinner"]}),
        (FERRY, "me and 3 others", {}),
        (CLAIM, "for invoice 4471", {}),
        (MEETING, "2pm to 4pm", {"start": "14:00", "length": "PT2H"}),
        (MEETING, "until 5pm", {}),
        (MEETING, "March 8 to 10 because of the audit", {"days": ["2027-03-08", "2027-03-09", "2027-03-10"]}),
        (FAULT, "subject: my tap on Friday", {"subject": "my tap on Friday"}),
        (FAULT, "a fault called check in tomorrow morning", {"subject": "check in", "day": "2026-12-24"}),
        (FAULT, "报修明天水管", {"subject": "水管", "day": "2026-12-24"}),
        (FAULT, "a fault called tomorrow", {"day": "2026-12-24"}),
        (FERRY, "not tomorrow, Friday", {"day": "2026-12-25"}),
        (STAY, "a double room, March 2 to 9", {"first": "2027-03-02", "last": "2027-03-09", "rooms": 1}),
        (STAY, "checking out on Friday, check-in tomorrow", {"first": "2026-12-24", "last": "2026-12-25"}),
        (STAY, "周五退房，明天入住，两间", {"first": "2026-12-24", "last": "2026-12-25", "rooms": 2}),
        (STAY, "rooms for 2", {}),
        (STAY, "I have a room booking", {}),
        (
            CLAIM,
            "理赔100000000001，三千五，电话13800138000",
            {"policy": "100000000001", "amount": 3500, "phone": "13800138000"},
        ),
        (
            CLAIM,
            "policy 1000 0000 0001, $1,200.50 for 2 windows on March 3",
            {"policy": "100000000001", "amount": 1200.5},
        ),
        (CLAIM, "see https://example.com/100000000001/5", {}),
        (FAULT, "please report a fault called No Hot Water. Thanks", {"subject": "No Hot Water"}),
        (
            FAULT,
            "fault called iPhone 15 won't charge, write to a@b.co",
            {"subject": "iPhone 15 won't charge", "email": "a@b.co"},
        ),
        (FAULT, "a fault called Boiler on Friday", {"subject": "Boiler", "day": "2026-12-25"}),
        (FAULT, "a fault called Friday lights flicker", {"subject": "Friday lights flicker"}),
        (FAULT, 'log "Tap, sink and 2 pipes" for tomorrow', {"subject": "Tap, sink and 2 pipes", "day": "2026-12-24"}),
        (FAULT, "subject: Cold room email: a@b.co", {"subject": "Cold room", "email": "a@b.co"}),
        (FAULT, "報修一下對講機吧", {"subject": "對講機"}),
        (FAULT, "报修300元以内的小家电", {"subject": "小家电", "budget": 300}),
        (FAULT, "冰箱坏了", {"subject": "冰箱"}),
        (FAULT, "我昨天晚上回家发现冰箱坏了", {"day": "2026-12-22"}),
        (FAULT, "report a fault called it", {}),
        (ROUTE, "directions from New York to The Hague please", {"start": "New York", "end": "The Hague"}),
        (PASTE, "Summarise this: We sold 30 words.\n\n  Then more.", {"body": "We sold 30 words.\n\n  Then more."}),
    ],
)
def test_values_in_a_sentence(skill, text, values):
    assert read(skill, text).values == values


@pytest.mark.parametrize(
    ("skill", "text", "name", "reason"),
    [
        (FERRY, "40 adults", "adults", "range"),
        (FERRY, "3 or 4 kids", "kids", "integer"),
        (FERRY, "every Friday", "day", "date"),
        (FERRY, "sometime next week", "day", "date"),
        (FERRY, "下周吧", "day", "date"),
        (CLAIM, "policy 12345", "policy", "digits"),
        (CLAIM, "call me on phone 1380013800", "phone", "phone"),
    ],
)
def test_a_bad_value_is_refused_and_fills_nothing_else(skill, text, name, reason):
    found = read(skill, text)
    assert (found.values, {key: problem.reason for key, problem in found.problems.items()}) == ({}, {name: reason})


@pytest.mark.parametrize(
    ("text", "candidates"),
    [
        ("on 3/7", {"day": ("2027-03-07", "2027-07-03")}),
        ("tomorrow or Friday", {"day": ("2026-12-24", "2026-12-25")}),
        ("to Calais or Rotterdam", {"destination": ("Calais", "Rotterdam")}),
    ],
)
def test_several_readings_become_candidates(text, candidates):
    found = read(FERRY, text)
    assert (found.values, found.candidates) == ({}, candidates)


@pytest.mark.parametrize(
    ("skill", "text", "asking", "held", "values"),
    [
        (FERRY, "Calais", "origin", (), {"origin": "Calais"}),
        (FERRY, "to Calais", "origin", (), {"destination": "Calais"}),
        (FERRY, "3", "kids", (), {"kids": 3}),
        (FERRY, "just me", "adults", (), {"adults": 1}),
        (FERRY, "change the origin to Calais", None, ("origin", "destination"), {"origin": "Calais"}),
        (FERRY, "make it 3", None, ("adults", "kids"), {}),
        (FERRY, "2 more adults", None, {"adults": 2}, {}),
        (FERRY, "also a cabin", None, {"extras": ["dinner"]}, {"extras": ["dinner", "cabin"]}),
        (FERRY, "要一个客舱", "adults", (), {"extras": ["cabin"]}),
        (STAY, "the 15th", "last", {"first": "2027-04-08"}, {"last": "2027-04-15"}),
        (STAY, "周五", "last", {"first": "2026-12-28"}, {"last": "2027-01-01"}),
        (MEETING, "9", "start", (), {"start": "09:00"}),
        (CLAIM, "345", "policy", (), {}),
        (CLAIM, "不是25，是28", None, ("amount",), {"amount": 28}),
    ],
)
def test_the_question_and_the_held_values_guide_the_reading(skill, text, asking, held, values):
    assert read(skill, text, asking, held).values == values


@pytest.mark.parametrize(
    ("text", "answer", "values"),
    [
        ("2 taps leak since yesterday", "2 taps leak since yesterday", {}),
        ("Tap leaks, reach me at a@b.co", "Tap leaks", {"email": "a@b.co"}),
        ("my email is a@b.co", None, {"email": "a@b.co"}),
        ("the subject is Cold room", None, {"subject": "Cold room"}),
    ],
)
def test_an_answer_in_free_text(text, answer, values):
    found = read(FAULT, text, "subject")
    assert (found.answer, found.values) == (answer, values)


def test_only_words_that_code_cannot_account_for_are_unexplained():
    assert read(FAULT, "Please report a fault for tomorrow, the boiler hisses").unexplained == ["boiler", "hisses"]


@pytest.mark.parametrize("extras", [*permutations(["cabin", "dinner", "lounge"])])
def test_denied_values_keep_the_order_of_the_message(extras):
    assert read(FERRY, "no " + " or ".join(extras)).denied == {"extras": [[each] for each in extras]}
