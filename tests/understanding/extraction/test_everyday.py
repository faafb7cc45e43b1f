"""Model-written, model-labelled talks in everyday words.

Each line is `messages => values`. The first message opens the request, `//` parts the messages, and `?` is no value.
"""

import re
from datetime import datetime
from itertools import count

import pytest

from skill_md import Dispatcher

TUESDAY = datetime(2027, 3, 2, 9)
SKILLS = {
    "van": """Hire a van
        days | integer | Number of days | | | For how many days?
        vans | integer | Number of vans | | | How many vans?
        start | date | Collection day | | | Which day will you collect?""",
    "table": """Book a table
        day | date | Day | | |
        time | time | Time | | |
        guests | integer | Guests | | |
        name | string | Name | | |""",
    "engineer": """Send an engineer
        appliance | enum | Appliance | boiler (heating), oven (oven door), washer (washing machine) | | What is wrong?
        day | date | Day | | | When can we come?
        time | time | Time | | |""",
    "claim": """Claim an expense
        day | date | Day | | |""",
    "towels": """Ask for towels
        room | string | Room number | | |
        towels | integer | Towels | | towel | How many sets?
        floor | integer | Floor | | | Which floor?""",
    "leave": """Ask for leave
        days | integer | Days of leave | | |""",
    "massage": """Book a massage
        minutes | integer | Length in minutes | | |""",
    "bill": """Settle a bill
        method | enum | Payment method | PayPal, cash, credit card, gift card | |
        bill | string | Bill number | | |""",
    "chongzhi": """饭卡充值
        method | enum | 支付方式 | 微信, 支付宝, 银行卡, 现金 | | 用什么方式支付？
        amount | number | 金额 | | |""",
    "songshui": """送水
        building | integer | 楼栋 | | 栋, 号楼 | 送到几号楼？
        room | string | 宿舍号 | | 室 |
        floor | integer | 楼层 | | | 在几楼？
        day | date | 送水日期 | | | 想哪天送？""",
    "baoxiu": """报修
        building | integer | 楼号 | | |
        floor | integer | 楼层 | | |""",
    "tour": """Book a tour
        adults | integer | Adults | | |""",
    "zoo": """Visit the zoo
        guests | integer | Guests | | |
        children | integer | Children | | |""",
    "banka": """办健身卡
        months | integer | 月数 | | | 办几个月？
        start | date | 开卡日期 | | |""",
    "canguan": """预约参观
        people | integer | 人数 | | | 一共几位？
        time | time | 到达时间 | | |
        name | string | 领队姓名 | | | 领队叫什么？
        day | date | 日期 | | |""",
    "weixiu": """电脑维修
        part | enum | 故障部位 | 屏幕 (显示器), 键盘, 电池 | |
        problem | text | 故障描述 | | |
        day | date | 上门日期 | | |""",
}
TRIGGERS = {
    "weixiu": ["我要修电脑", "电脑黑屏了", "[键盘](part)失灵了"],
    "engineer": ["My [oven](appliance) is broken"],
}
TALKS = {
    "baoxiu": """
        水管漏水了，在3号楼 => building=3 floor=?
        水管漏水了，3号楼502 => floor=?
        水管漏水了，3号楼，502 => floor=?
        水管漏水了，3楼 => building=?
    """,
    # A party is summed only where the skill tells no kinds apart
    "tour": """
        2 adults and a child => adults=?
    """,
    "zoo": """
        2 adults and 1 child => children=1
    """,
    # A part of a choice
    "chongzhi": """
        用微信充100元 // 确认支付 => method=微信
        用微信充100元 // 马上支付 => method=微信
        用现金充100元 // 我微微有点担心 => method=现金
        我要支付100元 => method=?
        100元 // 现在支付 => method=?
        100元 // 银行转账 => method=?
        100元，我刚从银行回来 => method=?
        用微信充100元 // 改用支付宝 => method=支付宝
        用支付宝充100元 // 支付宝没钱了，换微信 => method=微信
        用支付宝充100元 // 支付宝没钱了换微信吧 => method=微信
        用支付宝充100元 // 改成现金，支付宝限额了 => method=现金
        用支付宝充100元 // 支付宝登不上，用银行卡吧 => method=银行卡
        用支付宝充100元 // 微信没钱了，还是支付宝 => method=支付宝
        用支付宝充100元 // 换微信，算了支付宝也行 => method=支付宝
    """,
    "bill": """
        in cash, bill 4471 // confirm and pay => method=cash bill=4471
        I want to pay now => method=?
        // by card => method=?
        by PayPal, bill 4471 // my PayPal is locked, use cash => method=cash
        in cash, bill A4471 // it's A4417, not A4471 => bill=A4417
    """,
    "van": """
        for 5 days from Monday => days=5 start=2027-03-08
        2 vans for two weeks from March 15 => days=14 vans=2 start=2027-03-15
        for a week from tomorrow => days=7 start=2027-03-03
        one van, 3 days from Friday => days=3 start=2027-03-05
        // 4 days from Monday => days=4 start=2027-03-08
        a week from Friday => days=? start=2027-03-12
        3 days from now => days=? start=2027-03-05
        2 vans for 2 days // 3 days from Friday => days=2 start=2027-03-08
        // a week => days=7
        // two weeks please => days=14
        // a fortnight => days=14
        // a couple of days => days=2
        // just the one day => days=1
        // just a day => days=1
        tomorrow, just for the day => days=1
        // a month => days=?
        // half a week => days=?
        // a few days => days=?
        // more than a week => days=?
        // not a week => days=?
        // a week and 2 days => days=?
        // a week or two => days=?
        // a day or two => days=?
        // a week and a half => days=?
        // a week on Friday => days=?
        // what's the price for a day => days=?
        // give me a day to think => days=?
        // in a week => days=?
        // twice a week => days=?
        I've had my licence for a week => days=?
        is it $50 a day => days=?
        for 2 days // just the one => vans=1
        for 2 days // a couple => vans=2
        for 2 days // one each, so two => vans=2
        for 2 days // two each => vans=?
        for 2 days // a couple of hundred => vans=?
        I passed my test on Friday and need a van => start=?
    """,
    "table": """
        for 2 weeks from Friday => day=2027-03-19
        we ate there on Saturday and loved it => day=?
        we came yesterday at 8pm, and want to come back on Friday => day=2027-03-05 time=?
        a table before our flight on the 20th => day=?
        on Friday, before our flight on the 20th => day=2027-03-05
        for my birthday on the 20th => day=2027-03-20
        I was hoping for Saturday => day=2027-03-06
        for yesterday => day=2027-03-01
        // I can't do this week, so Monday => day=2027-03-08
        // I'm away tomorrow so Thursday => day=2027-03-04
        // I'm busy Friday. Saturday please => day=2027-03-06
        // I can't do Friday, and I'm working Saturday => day=?
        // Friday, or Saturday if you're full => day=?
        Friday // 10 ish => time=10:00
        Friday // 2 to 4pm => time=?
        Friday // just after 2pm // 1 => time=14:00
        Friday at 10am, 4 guests // Ann Lee // 11 instead of 10 => time=11:00 guests=4
        Friday at 7pm, 4 guests // Ann Lee // yes but 8 rather than 7 => time=20:00 guests=4
        Friday at 7pm, 4 guests // Ann Lee // not 7, 7:30 => time=19:30 guests=4
        Friday at 7pm, 4 guests // Ann Lee // Saturday at 8 instead of 7 => day=2027-03-06 time=20:00
        Friday at 7pm, 4 guests // Ann Lee // make it Saturday, Friday is no good => day=2027-03-06
        Friday at 7pm, 4 guests // Ann Lee // make it Saturday, hmm no leave it on Friday => day=2027-03-05
        Friday at 7pm, 4 guests // Ann Lee // sorry mate, not Ann Lee => name=Ann Lee
        Friday at 7pm, 4 guests // Ann Lee // change 7 to 6 => time=18:00 guests=4
        Friday at 7pm, 4 guests // Ann Lee // 5 instead of 4 => time=19:00 guests=5
        Friday at 7pm, 7 guests // Ann Lee // 8 instead of 7 => time=19:00 guests=7
        Friday at 7pm, 7 guests // Ann Lee // 8 guests instead of 7 => time=19:00 guests=8
        Friday at 7pm, 4 guests // Ann Lee // Anne Leigh, not Ann Lee => name=Anne Leigh
        Friday at 7pm, 4 guests // Ann Lee // make it Saturday, I'm working Friday => day=2027-03-06
        Friday at 7pm, 4 guests // Ann Lee // use Sunday because I work Friday till 9pm => day=2027-03-07 time=19:00
        Friday at 7pm, 4 guests // Ann Lee // make it 8pm, my train only gets in at 7pm => time=20:00
        Friday at 7pm, 4 guests // Ann Lee // make it Saturday, no wait, Friday is fine => day=2027-03-05
        Friday at 7pm, 4 guests // Ann Lee // is Saturday quieter than Friday => day=2027-03-05
        Friday at 7pm, 4 guests // she's called Ann Lee => name=Ann Lee
    """,
    "engineer": """
        // I think the oven door is cracked => appliance=oven
        // the heating keeps cutting out => appliance=boiler
        // my washing machine won't spin => appliance=washer
        // the downstairs boiler => appliance=boiler
        // the oven has no problem => appliance=?
        the oven is fine but the boiler leaks => appliance=boiler
        // the oven is fine => appliance=?
        // the oven's fine => appliance=?
        // the oven isn't the problem => appliance=?
        // the boiler works again => appliance=?
        // it's not the oven => appliance=?
        // the oven doesn't work, and the boiler leaks => appliance=?
        my oven broke this morning => day=?
        the boiler has been cold since Sunday => day=?
        I bought the oven on Saturday, can you come tomorrow => day=2027-03-03
        my oven broke so tomorrow please => day=2027-03-03
    """,
    "claim": """
        I bought it on Saturday => day=2027-02-27
        a taxi yesterday => day=2027-03-01
    """,
    "towels": """
        room 403 => room=403 towels=?
        room 12B, 2 towels => room=12B towels=2
        room 402 or 403 => room=?
        my room 2 towels => room=? towels=2
        room 402 // 3 sets => towels=3
        room 402, 2 towels // the 4th floor => floor=4
        room 402, 2 towels // third floor => floor=3
        room 402 // my 2nd towel => towels=?
        room 402, 2 towels, floor 4 // 403 not 402 => room=403 towels=2 floor=4
        room 402, 2 towels, floor 4 // no, room 403 => room=403 towels=2 floor=4
    """,
    "leave": "// a week => days=?",
    "massage": """
        // an hour => minutes=60
        // an hour and a half => minutes=90
        // half an hour => minutes=30
        // 1 hour 15 minutes => minutes=?
        // a day => minutes=?
    """,
    "songshui": """
        // 3号楼 => building=3 day=?
        // 十二号楼 => building=12
        // 我在三栋 => building=3
        // 3号 => building=3 day=?
        送到3号楼 => building=3
        3栋或4栋 => building=?
        // 3号楼或4号楼 => building=?
        // 3栋502 => building=3
        // 三四号楼 => building=?
        // 不是3号楼 => building=?
        // 就这一栋 => building=?
        5号楼502室，明天 => building=5 room=502 day=2027-03-03
        6号楼2单元903 => building=6
        // 12号楼801 => building=12
        5栋 // 502室 => room=502
        5栋 // 宿舍号是502室 => room=502
        5栋502室 // 五楼 => floor=5 building=5
        5栋402室 // 4楼 // 明天 // 宿舍号403 => room=403 building=5 floor=4
        5栋402室 // 4楼 // 明天 // 说错了，是403不是402 => room=403 building=5 floor=4
        5栋402室 // 4楼 // 明天 // 不是402，是403 => room=403
        5栋402室 // 4楼 // 明天 // 把402改成403 => room=403
        从昨天开始就没水了 => day=?
        周日就喝完了，明天送一桶 => day=2027-03-03
        上周五送的水有味道 => day=?
        20号出差之前送一桶 => day=?
        从明天开始送 => day=2027-03-03
    """,
    "banka": """
        // 一年 => months=12
        // 先办半年吧 => months=6
        // 一年半 => months=18
        办两年，明天开始 => months=24
        // 一年多 => months=?
        // 三十天 => months=?
        我搬来一年了 => months=?
    """,
    "canguan": """
        // 就他们俩 => people=2
        // 我们仨 => people=3
        // 一家四口 => people=4
        // 就他自己 => people=1
        // 孩子和他们俩 => people=?
        // 一共三个 => people=3
        周五过来 => day=2027-03-05
        3个人，下午三点 // 林芳 // 周五 // 他俩不来了 => people=3
        // 我和他们俩 => people=?
        // 他们俩还有孩子 => people=?
        3个人 // 下午两点多吧 // 2 => time=14:30
        3个人 // 下午2点到4点 => time=?
        3个人，下午三点 // 她叫林芳 => name=林芳
        3个人，下午三点 // 领队叫林芳 => name=林芳
        3个人，下午三点 // 林芳 // 周五 // 是四点不是三点 => time=16:00
        5个人，下午三点 // 再加两个大人一个小孩 => people=5
        3个人，下午三点 // 林芳 // 周五 // 是林方不是林芳 => name=林方
        3个人，下午三点 // 林芳 // 周五 // 是打错字不是林芳 => name=林芳
        3个人，下午三点 // 林芳 // 周五 // 是王明不是林芳 // 2 => name=王明
        3个人，下午三点 // 林芳 // 周五 // 周五要加班，改周六 => day=2027-03-06
        3个人，下午三点 // 林芳 // 这周没空，那就下周一 => day=2027-03-08
        3个人，下午三点 // 林芳 // 周五不上班，周六要上班 => day=?
    """,
    "weixiu": """
        // 显示器不亮了 => part=屏幕
        // 电池充不进电 => part=电池
        // 键盘没问题 => part=?
        键盘 // 失灵了 => problem=失灵了
        屏幕 // 黑屏了 => problem=黑屏了
        屏幕 // 我要修电脑 => problem=?
        昨天屏幕就花了 => day=?
    """,
}
CASES = [(skill, *line.strip().split(" => ")) for skill, lines in TALKS.items() for line in lines.strip().split("\n")]


def skill_text(name):
    title, *rows = SKILLS[name].split("\n")
    triggers = "".join(f"- {each}\n" for each in TRIGGERS.get(name, [title]))
    header = "| Required | Name | Type | Description | Values | Aliases | Ask |\n|-|-|-|-|-|-|-|\n"
    table = "".join(f"| yes | {row.strip()} |\n" for row in rows)
    return f"# {title}\n## Triggers\n{triggers}## Writes\nyes\n## Parameters\n{header}{table}## Reply\nOK\n"


@pytest.fixture(scope="module")
def talk(tmp_path_factory, add_store):
    """The last turn of a talk that opens with a skill's command."""
    root, numbers = tmp_path_factory.mktemp("everyday"), count()
    (root / "config.yaml").write_text("routing: {encoder: none}\ntimezone: UTC\n")
    for name in SKILLS:
        (root / "skills" / name).mkdir(parents=True)
        (root / "skills" / name / "SKILL.md").write_text(skill_text(name), "utf-8")

    with Dispatcher(add_store(root)) as desk:

        def talk(skill, messages):
            conversation, texts = str(next(numbers)), f"/{skill} {messages}".split("//")
            return [desk.send_sync(text.strip(), conversation=conversation, now=TUESDAY) for text in texts][-1]

        yield talk


@pytest.mark.parametrize(("skill", "messages", "label"), CASES)
def test_everyday_words_give_the_value_that_was_meant_or_none(talk, skill, messages, label):
    meant, turn = dict(re.findall(r"(\w+)=(.+?)(?= \w+=|$)", label)), talk(skill, messages)
    assert (turn.skill, {name: str(turn.params.get(name, "?")) for name in meant}) == (skill, meant), turn.reply
