"""Model-written, model-labelled answers. Each line is `text = value`, and `?` stands for a question."""

import json
import random
from datetime import datetime
from itertools import count

import pytest

from skill_md import Dispatcher

WEDNESDAY = datetime(2026, 12, 23, 9)
PROBES = {
    "wrap": ["wrap | boolean | Gift wrap | | 礼盒"],
    "roast": ["roast | enum | Roast | light (浅烘), medium (中烘), dark (深烘) |"],
    "country": [
        "country | enum | Country | Korea (韩国), Georgia, Samoa (萨摩亚), India (印度), Russia (俄罗斯), Ireland |"
    ],
    "fillings": ["fillings | list[enum] | Fillings | egg (鸡蛋), bacon (培根), tomato (番茄), cheese (芝士) |"],
    "amount": ["amount | number | Amount | |"],
    "amounts": ["amounts | list[number] | Amounts | |"],
    "lockers": ["lockers | list[integer] | Locker numbers | |"],
    "degrees": ["degrees | number | Temperature | |"],
    "days": ["days | number | Number of days | |"],
    "guests": ["guests | integer | Guests | |"],
    "day": ["day | date | Day | |"],
    "past": ["day | date | Day | past |"],
    "future": ["day | date | Day | future |"],
    "month": ["month | month | Month | past |"],
    "coming": ["month | month | Month | |"],
    "at": ["at | time | Time | |"],
    "when": ["when | datetime | When | |"],
    "length": ["length | duration | Length | |"],
    "shift": ["start | datetime | Start | |", "end | datetime | End | |"],
    "slot": ["day | date | Day | |", "start | time | Start | |", "end | time | End | |"],
    "email": ["email | email | Email | |"],
    "link": ["link | url | Link | |"],
}
ANSWERS = {
    "wrap": """
        gift wrap please = true
        gift wrap? nah = false
        gift wrap is not needed = false
        leave out the gift wrap = false
        礼盒就不要了 = false
        不用加礼盒 = false
        I don't think I need gift wrap = ?
        gift wrap would be a waste = ?
        礼盒下次再说 = ?
        sure, why not = true
        I wouldn't send it without gift wrap = ?
        I already have gift wrap = ?
    """,
    "roast": """
        I think I'll go with dark = dark
        medium would be lovely = medium
        not dark, medium = medium
        给我来个深烘的吧 = dark
        深烘就不要了，要浅烘 = light
        dark gives me a headache = ?
        dark is too bitter = ?
        extra dark = ?
        change from light to dark = dark
        medium-dark = ?
        darker than medium = ?
        I'm sick of dark = ?
        dark. actually no = ?
        深烘太苦了 = ?
        超深烘 = ?
        我喝不惯深烘 = ?
    """,
    "country": """
        I live in Georgia = Georgia
        Ireland, please = Ireland
        寄到印度 = India
        North Korea = ?
        northern ireland = ?
        American Samoa = ?
        Georgia Tech = ?
        白俄罗斯 = ?
        美属萨摩亚 = ?
        寄到印度尼西亚 = ?
    """,
    "fillings": """
        egg and bacon, hold the tomato = ["egg", "bacon"]
        bacon, no cheese or egg = ["bacon"]
        egg, I'm allergic to tomato = ["egg"]
        鸡蛋和培根，不要番茄 = ["egg", "bacon"]
        鸡蛋，芝士别放 = ["egg"]
        要培根，番茄和芝士都不要 = ["bacon"]
        egg, go easy on the cheese = ?
    """,
    "amount": """
        about 50 = 50
        差不多六十块 = 60
        a quarter of a million = 250000
        two and a half thousand = 2500
        a million and a half = 1500000
        three point two million = 3200000
        $3.5m = 3500000
        £2bn = 2000000000
        a grand = 1000
        40 cents = 0.4
        80p = 0.8
        a dollar twenty five = 1.25
        八毛五 = 0.85
        三块半 = 3.5
        €1.250 = 1250
        €1.250,75 = 1250.75
        12,50 € = 12.5
        $1.250 = ?
        1.250 = ?
        more than 200 = ?
        200 or less = ?
        nearly 200 = ?
        half of 200 = ?
        200 minus the fee = ?
        200 each = ?
        20% of 300 = ?
        两百以内 = ?
        300的一半 = ?
        13912345678 = ?
        it's for order 48213 = ?
    """,
    "amounts": """
        20, 45 and 20 = [20, 45, 20]
        12元、12元 = [12, 12]
        40 and 60, so 100 in total = ?
        三张100的 = ?
        1,200 and 300 = [1200, 300]
    """,
    "lockers": """
        204,205,206 = [204, 205, 206]
        7,8 = [7, 8]
    """,
    "degrees": """
        five degrees below zero = -5
        零下七度 = -7
        minus 4 = -4
        set it to -18 degrees = -18
        3 degrees colder = ?
        调高3度 = ?
        12 below = ?
    """,
    "days": """
        half a day = 0.5
        three and a half days = 3.5
        一天半 = 1.5
        请半天 = 0.5
    """,
    "guests": """
        there will be 4 of us = 4
        at least 6 = ?
        6 extra = ?
        me and 3 friends = ?
        2 adults and 2 kids = 4
        an adult, two children and 1 senior = 4
        3 adults + 1 kid = 4
        2 adults, 1 baby = ?
        2 adults, 1 child and a baby = ?
        twenty two adults and 3 kids = ?
        2 or 3 adults and 3 kids = ?
        me and 2 adults and 3 kids = ?
        2 adults, 3 kids and my mother = ?
        两个大人两个小孩 = 4
        四个大人，两个孩子，一个老人 = 7
        两大一小 = 3
        两三个大人一个小孩 = ?
        两个大人一个小孩一个婴儿 = ?
        两个大人一个小孩，还有我妈 = ?
    """,
    "day": """
        I'd like to leave on Friday = 2026-12-25
        I was hoping for Monday = 2026-12-28
        I want it delivered on Monday = 2026-12-28
        Tuesday next week = 2026-12-29
        Friday, for a week = 2026-12-25
        I bought it on the 18th = 2026-12-18
        we arrived on Sunday = 2026-12-20
        12月20号买的 = 2026-12-20
        周一忘了打卡 = 2026-12-21
        我是周一到的 = ?
        a fortnight tomorrow = ?
        the Friday of the first week in March = ?
        just prior to March 3 = ?
        Pancake Tuesday = ?
        Friday doesn't suit me = ?
        周五我有事 = ?
        周五下午 = 2026-12-25
        any day but Monday = ?
        I'm busy on Friday = ?
        周五再往后推两天 = ?
    """,
    "past": """
        December 25 = 2025-12-25
        周五 = 2026-12-18
        the 23rd = 2026-12-23
        tomorrow = 2026-12-24
        Wednesday = ?
    """,
    "future": "it was going to be on Monday = 2026-12-28",
    "month": """
        last month = 2026-11
        March = 2026-03
        December = 2026-12
        last December = 2025-12
        three months ago = 2026-09
        2025/7 = 2025-07
        十一月份的 = 2026-11
        前年3月 = 2024-03
        13月 = ?
    """,
    "coming": """
        in March = 2027-03
        下个月 = 2027-01
        may I have June 2028 = 2028-06
    """,
    "at": """
        seven oh five am = 07:05
        nine twenty-five = 09:25
        half ten = 10:30
        twelve minutes past nine = 09:12
        晚上12点 = 00:00
        9am UTC = 09:00
        9am Tokyo time = ?
        9am Springfield time = ?
        noon, half an hour earlier = ?
        九点，早十分钟 = ?
    """,
    "when": """
        tonight at 1 = 2026-12-24T01:00
        Friday night at 2am = 2026-12-26T02:00
        Friday at 2am = 2026-12-25T02:00
        今晚12点 = 2026-12-24T00:00
        今晚凌晨1点 = 2026-12-24T01:00
        明天凌晨1点 = 2026-12-24T01:00
        tomorrow at 8pm PT = 2026-12-25T04:00
        July 1 at 9am London time = 2027-07-01T08:00
        tomorrow 9am Lagos time = 2026-12-24T08:00
        tomorrow 9am UTC+5:30 = 2026-12-24T03:30
        纽约时间明天上午10点 = 2026-12-24T15:00
        tomorrow 9am CST = ?
        Friday at midnight = ?
    """,
    "length": """
        three quarters of an hour = PT45M
        a quarter of an hour = PT15M
        1/3 of an hour = PT20M
        under an hour = ?
    """,
    "shift": """
        Saturday 11pm to 7am = ["2026-12-26T23:00", "2026-12-27T07:00"]
        周五20:00到09:00 = ["2026-12-25T20:00", "2026-12-26T09:00"]
        Saturday at 11pm // 7am = ["2026-12-26T23:00", "2026-12-27T07:00"]
        next Tuesday 9am until Thursday 5pm = ["2026-12-29T09:00", "2026-12-31T17:00"]
        Saturday 9am to 6pm the next day = ["2026-12-26T09:00", "2026-12-27T18:00"]
        周六上午九点到第二天下午六点 = ["2026-12-26T09:00", "2026-12-27T18:00"]
        Saturday at 11pm for 3 hours = ["2026-12-26T23:00", "2026-12-27T02:00"]
    """,
    "slot": """
        周四9点到11点 = ["2026-12-24", "09:00", "11:00"]
        周二十点到十一点 = ["2026-12-29", "10:00", "11:00"]
        周一两点到下午三点 = ["2026-12-28", "14:00", "15:00"]
        tomorrow at 10am // an hour and a half = ["2026-12-24", "10:00", "11:30"]
        tonight from 1am to 2am = ["2026-12-24", "01:00", "02:00"]
    """,
    "email": """
        it's q&a@example.org = q&a@example.org
        Sure. jo@example.org = jo@example.org
        jo@example.org.Thanks = jo@example.org
        jo_ ng@example.org = ?
        jo ng@example.org = ?
        jo@example.co. uk = ?
    """,
    "link": """
        **https://example.org/a** = https://example.org/a
        [here](https://example.org/a_(b)) = https://example.org/a_(b)
        https://example.org/café = https://example.org/café
        https://example.org/tag/年报 = https://example.org/tag/年报
        https://example.org/a帮我存一下 = https://example.org/a
        https://example.org/very/long/pa... = ?
    """,
}
CASES = [(probe, *line.strip().split(" = ")) for probe, lines in ANSWERS.items() for line in lines.strip().split("\n")]


@pytest.fixture(scope="module")
def answer(tmp_path_factory, add_store):
    """What a probe runs with after these messages, or None if it has not run."""
    root, numbers = tmp_path_factory.mktemp("probes"), count()
    (root / "config.yaml").write_text("routing: {encoder: none}\ntimezone: UTC\n")
    for name, rows in PROBES.items():
        table = "".join(f"| yes | {row} |\n" for row in rows)
        header = "| Required | Name | Type | Description | Values | Aliases |\n|-|-|-|-|-|-|"
        (root / "skills" / name).mkdir(parents=True)
        text = f"## Description\nProbe.\n## Parameters\n{header}\n{table}## Reply\nOK\n"
        (root / "skills" / name / "SKILL.md").write_text(text, "utf-8")

    with Dispatcher(add_store(root)) as probes:

        def answer(*texts, now=WEDNESDAY):
            conversation = str(next(numbers))
            turn = [probes.send_sync(text, conversation=conversation, now=now) for text in texts][-1]
            values = [*turn.params.values()]
            return None if turn.status != "done" else values if len(values) > 1 else values[0]

        yield answer


@pytest.mark.parametrize(("probe", "text", "label"), CASES)
def test_an_answer_is_read_rightly_or_asked_about(answer, probe, text, label):
    got = answer(f"/{probe}", *text.split(" // "))
    assert got == (None if label == "?" else label if isinstance(got, str | None) else json.loads(label))


@pytest.mark.parametrize(
    ("probe", "text", "value"),
    [
        ("roast", "a bag for my dad, dark is too bitter", None),
        ("roast", "my dad swears by dark, so two bags", "dark"),
        ("country", "post it to South Korea", None),
        ("amount", "amount under 50", None),
        ("day", "my parcel didn't turn up on Monday", "2026-12-21"),
        ("day", "我周五不来了", "2026-12-25"),
    ],
)
def test_a_request_is_held_to_the_words_that_touch_its_value(answer, probe, text, value):
    assert answer(f"/{probe} {text}") == value


def test_tomorrow_morning_is_in_doubt_after_midnight(answer):
    night = datetime(2026, 12, 23, 0, 40)
    assert answer("/when tomorrow at 8am", now=night) is None
    assert answer("/when tonight at 2am", now=night) == "2026-12-23T02:00"


VALUES = {
    "en": {
        "wrap": ["gift wrap"],
        "roast": ["dark", "medium"],
        "country": ["India"],
        "fillings": ["bacon"],
        "amount": ["80", "$1,200", "two hundred", "a million"],
        "guests": ["four", "12"],
        "day": ["tomorrow", "March 3", "Friday", "the 28th"],
        "month": ["March"],
        "at": ["9am", "noon", "18:30"],
        "when": ["tomorrow at 9am"],
        "length": ["2 hours", "an hour"],
    },
    "zh": {
        "wrap": ["礼盒"],
        "roast": ["深烘"],
        "fillings": ["培根"],
        "amount": ["八十块", "300元"],
        "days": ["三天"],
        "day": ["明天", "3月3号", "周五"],
        "at": ["上午九点", "晚上8点"],
        "when": ["明天上午九点"],
        "length": ["两小时"],
    },
}
CHANGING = {"en": ["not", "half", "before", "extra", "after", "double"], "zh": ["不", "半", "前"]}


@pytest.mark.parametrize("language", VALUES)
def test_a_changing_word_beside_a_value_never_leaves_it_the_same(answer, language):
    chance, space, same = random.Random(14), " " * (language == "en"), []
    for _ in range(150):
        probe, texts = chance.choice([*VALUES[language].items()])
        text, word = chance.choice(texts), chance.choice(CHANGING[language])
        changed = space.join(chance.sample([text, word], 2))
        ask = chance.choice(
            [lambda said, probe=probe: (f"/{probe}", said), lambda said, probe=probe: (f"/{probe} {said}",)]
        )
        plain = answer(*ask(text))
        assert plain is not None, text
        same += [ask(changed)] if answer(*ask(changed)) == plain else []
    assert not same
