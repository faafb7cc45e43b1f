"""Each line is a text and what is read in it: `a, b` for two values, `a/b` for an ambiguous one, nothing for none."""

from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skill_md.values.finding import Utterance
from skill_md.values.overlaps import longest
from skill_md.values.text import fold
from skill_md.values.types import Conventions

WEDNESDAY = Conventions(datetime(2026, 12, 23, 9))

READINGS = {
    "number": """
        三千五 = 3500
        2万5千 = 25000
        一百零五 = 105
        1.2万 = 12000
        3块5毛 = 3.5
        叁佰元整 = 300
        兩百五十塊 = 250
        零点五 = 0.5
        ２５．５ = 25.5
        $1,200.50 = 1200.5
        two dozen = 24
        1.5k = 1500
        one hundred and five = 105
        20 dollars 50 = 20.5
        minus five = -5
        It was 25.50. = 25.5
        十分感谢，看一下 =
        千万别，万一呢 =
        三四个 =
        十几个 =
        第3个 =
        两个半 = 2.5
        three or four =
        3-4 =
        1.234,56 =
        1 200 =
        one and a half = 1.5
        twelve fifty =
        the 2nd =
    """,
    "date": """
        下周三 = 2026-12-30
        下禮拜三 = 2026-12-30
        大后天 = 2026-12-26
        下个月5号 = 2027-01-05
        两周后 = 2027-01-06
        明年元旦 = 2027-01-01
        3月2号到9号 = 2027-03-02, 2027-03-09
        3月2号或9号 = 2027-03-02, 2027-03-09
        下周二或者周三 = 2026-12-29, 2026-12-30
        下周一到周五 = 2026-12-28, 2027-01-01
        in 3 days = 2026-12-26
        a week from Friday = 2027-01-01
        Feb 29 = 2028-02-29
        October, 1st = 2027-10-01
        Friday the twenty fifth = 2026-12-25
        Wed 13th = 2027-01-13
        nine June nineteen eighty four = 1984-06-09
        20270302 = 2027-03-02
        today's weather = 2026-12-23
        March 2 to 9 = 2027-03-02, 2027-03-09
        2-9 March = 2027-03-02, 2027-03-09
        between March 2 and 9 = 2027-03-02, 2027-03-09
        between the 2nd and the 9th of March = 2027-03-02, 2027-03-09
        Dec 30 - Jan 2 = 2026-12-30, 2027-01-02
        March 2 and 3 adults = 2027-03-02
        13/7 = 2027-07-13
        this Wednesday = 2026-12-23
        3/7 = 2027-03-07/2027-07-03
        Wednesday = 2026-12-23/2026-12-30
        周三 = 2026-12-23/2026-12-30
        last Tuesday = 2026-12-22/2026-12-15
        from the 20th to the 28th = 2026-12-20/2027-01-20, 2026-12-28/2027-01-28
        May I? I sat down =
        Feb 30 =
        Monday, December 25, 2026 =
        every Friday =
        Black Friday =
        Tuesday in a week =
        March 2nd or 9th =
        2 or 9 March =
        in 1 month 3 days =
        on the 25th floor =
        5号线 =
        明后天 =
        农历三月初一 =
    """,
    "time": """
        下午三点半 = 15:30
        十点一刻 = 10:15
        中午1点 = 13:00
        18：30 = 18:30
        下午2点到4点 = 14:00, 16:00
        3 p.m. = 15:00
        12am = 00:00
        quarter to five pm = 16:45
        at nine thirty = 09:30
        2 to 4pm = 14:00, 16:00
        at 3 = 03:00/15:00
        25:00 =
        2 or 3pm =
        早一点 =
        三点差五分 =
    """,
    "datetime": """
        明晚8点 = 2026-12-24T20:00
        半小时后 = 2026-12-23T09:30
        3pm tomorrow = 2026-12-24T15:00
        Friday 2 to 4pm = 2026-12-25T14:00, 2026-12-25T16:00
        tomorrow =
    """,
    "duration": """
        一个半小时 = 1:30:00
        1小时20分钟 = 1:20:00
        1h30m = 1:30:00
        two and a half hours = 2:30:00
        2 months =
        2-3 hours =
        a quarter of an hour = 0:15:00
        十分好 =
    """,
    "phone": """
        电话138 0013 8000谢谢 = 13800138000
        +86 138-0013-8000 = +8613800138000
        (415) 555-0123 = 4155550123
        010-12345678 = 01012345678
        13800138000 25 = 13800138000
        1380013800 =
        138001380001 =
        2026-12-25 =
    """,
    "email": """
        邮箱ann.lee+x＠example.com谢谢 = ann.lee+x@example.com
        Write to <a@b.co>. = a@b.co
        josé@example.com =
        ann@example =
    """,
    "url": """
        (see https://example.com/a?b). = https://example.com/a?b
        www.example.com，好 = https://www.example.com
    """,
}
CASES = [
    (kind, *map(str.strip, line.split(" ="))) for kind, lines in READINGS.items() for line in lines.strip().split("\n")
]


@pytest.mark.parametrize(("kind", "text", "expected"), CASES)
def test_what_is_read(kind, text, expected):
    mentions = longest(Utterance(text, WEDNESDAY).of_kind(kind))
    assert ", ".join("/".join(map(str, each.readings)) for each in mentions if each.readings) == expected


@pytest.mark.parametrize(("order", "day"), [("mdy", "2027-03-07"), ("dmy", "2027-07-03")])
def test_date_order_settles_an_ambiguous_date(order, day):
    (mention,) = Utterance("3/7", Conventions(WEDNESDAY.now, order)).of_kind("date")
    assert mention.readings == (day,)


PIECES = [piece for _, text, _ in CASES for piece in (text, *text.split())] + [
    *["0", "9999", "99999999999", "-", "/", ":", ".", ",", "到", "万", "点", "月", "İ"],
    " ",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8), st.sampled_from(["", " "]))
def test_no_text_breaks_a_finder(pieces, gap):
    text = gap.join(pieces)
    assert len(fold(text)) == len(text)
    for kind in READINGS:
        assert all(0 <= each.start < each.end <= len(text) for each in Utterance(text, WEDNESDAY).of_kind(kind))
