"""What people say beside their answers: second thoughts, impatience, apologies and goodbyes."""

import pytest

TABLE = "## Parameters\n| Name | Type | Required | Description | Values |\n|---|---|---|---|---|\n"
WRITES = "## Writes\nyes\n## Tools\n- desk.save\n## Reply\nDone.\n"
SKILLS = {
    "table": f"## Triggers\n- Reserve a table\n- 我要订位\n{WRITES}{TABLE}| day | date | yes | Day | |\n"
    "| time | time | yes | Time | |\n| guest | string | yes | Guest name | |\n",
    "fine": f"## Triggers\n- Pay my fine\n- 交罚款\n{WRITES}{TABLE}"
    "| fine | string | yes | Fine | from desk.fines: {{ label }} |\n| way | enum | yes | 支付方式 | 微信, 支付宝 |\n",
    "cancel-plan": f"## Triggers\n- Stop my plan\n- 订的套餐不要了\n{WRITES}",
    "return-cancelling": WRITES,
    "exchange": f"## Triggers\n- Return this for another size\n- 退回去换一件\n{WRITES}",
    "piano": f"## Triggers\n- Buy a piano\n- 买钢琴\n{WRITES}{TABLE}| deal | enum | yes | Deal | buy (购买), hire |\n",
    "claim": f"## Triggers\n- 我要报案\n- 车窗碎了\n{WRITES}{TABLE}"
    "| story | text | yes | Story | |\n| city | string | yes | City | |\n",
    "parcel": f"{WRITES}{TABLE}| sender | string | yes | Sender | |\n| town | string | yes | Town | |\n",
    "party": f"{WRITES}{TABLE}| people | integer | yes | People, 2-12 | |\n",
    "locker": f"## Confirm\nno\n{WRITES}{TABLE}"
    "| locker | string | yes | locker | from desk.lockers: {{ label }} |\n",
    "faq": "## Questions\n| Question | Answer |\n|---|---|\n| 超速罚款是怎么算的？ | 按车速。 |\n"
    "| What time do you close on Sunday? | At ten. |\n",
}
TOOLS = """
def save(**values):
    note("save", **values)
def fines():
    return [{"fine": "f1", "label": "超速，200元"}, {"fine": "f2", "label": "违停，86元"}]
def lockers():
    return [{"locker": "a", "label": "Gym, $12"}, {"locker": "b", "label": "Pool, $7.50"}]
"""
TABLE_SHOWN = ("/table", "2031-05-09", "19:00", "Bob")
FINE_SHOWN = ("/fine", "1", "微信")


@pytest.fixture
def ask(desk):
    """Holds each message's conversation after the same lead, and gives the last turns."""
    office = desk(SKILLS, TOOLS)

    def ask(lead, *messages):
        return {each: office.say(*lead, *each.split("|"), conversation=repr((lead, each))) for each in messages}

    return ask


def having(turns, what):
    """The messages whose turn has this status."""
    return [message for message, turn in turns.items() if turn.status == what]


def test_when_the_user_will_decide_is_no_value(ask):
    turns = ask(
        TABLE_SHOWN,
        *("I'll confirm tonight", "we'll decide on Monday", "can I let you know by 5pm?", "give me until Sunday"),
        *("ok, I will get back to you tomorrow", "I need to check with my boss at 3pm", "ask me again tomorrow"),
        *("我明天再确认", "晚上给你答复", "周一再说吧", "好的，我下午三点告诉你", "今晚确认"),
        *("let me check my diary for Monday, ok?", "我看看周一有没有空，好吗"),
    )
    for message, turn in turns.items():
        assert (turn.status, turn.params["day"], turn.params["time"]) == ("confirm", "2031-05-09", "19:00"), message


def test_a_change_beside_it_or_like_it_still_counts(ask):
    turns = ask(
        TABLE_SHOWN,
        *("make it 8pm, I'll confirm tomorrow", "I'll come at 8pm", "just to let you know it's 8pm"),
        *("I'll check in at 8pm", "改成晚上八点，我明天再定", "晚上八点再来"),
    )
    for message, turn in turns.items():
        assert (turn.params["day"], turn.params["time"]) == ("2031-05-09", "20:00"), message


def test_impatience_is_no_free_text(ask):
    turns = ask(
        ["/claim"], "hurry up please", "come on, so many questions", "你们快点行不行", "能不能快一点啊", "别磨叽了"
    )
    assert {turn.asking for turn in turns.values()} == {"story"}
    texts = {
        "the pipe burst, hurry up": "the pipe burst",
        "车被撞了，你们快点": "车被撞了",
        "I'm in a hurry|I'm in a hurry": "I'm in a hurry",
        "the lights don't come on": "the lights don't come on",
        "窗碎了": "窗碎了",
        "我想报案|窗碎了": "窗碎了",
        "表走得快一点": "表走得快一点",
        "I'll call you tomorrow": "I'll call you tomorrow",
    }
    assert {message: turn.params["story"] for message, turn in ask(["/claim"], *texts).items()} == texts


def test_an_answer_beside_impatience_counts_unless_it_is_a_bare_ok(ask):
    turns = ask(TABLE_SHOWN, "come on, cancel", "ok, this is taking forever", "好的，烦死了")
    assert [turn.status for turn in turns.values()] == ["cancelled", "confirm", "confirm"]
    assert ask(["/fine"], "2，你们快点")["2，你们快点"].params == {"fine": "f2"}


def test_the_last_answer_again_is_taken_only_when_it_is_meant(ask):
    once, twice = ask(["/parcel", "Preston"], "Preston", "Preston|Preston").values()
    assert (once.asking, "last answer" in once.reply) == ("town", True)
    assert twice.params == {"sender": "Preston", "town": "Preston"}


def test_the_request_that_makes_room_is_named(ask):
    third, fourth = ask(["/party", "/claim"], "/parcel", "/parcel|/table").values()
    assert "dropped" not in third.reply
    assert "I've dropped the oldest: party." in fourth.reply.replace("Party", "party")


def test_giving_up_and_then_agreeing_neither_runs_nor_drops(ask):
    doubts = [
        "算了，贵点也行，办吧",
        "算了，就这样吧",
        "算了，晚点也行",
        "never mind, go ahead",
        "forget it, I'll take it",
    ]
    refusals = [
        "算了，太贵了",
        "算了，不订也行",
        "never mind, I'll do it myself",
        "yes, forget it",
        "never mind, thanks",
    ]
    turns = ask(TABLE_SHOWN, *doubts, *refusals)
    assert (having(turns, "confirm"), having(turns, "cancelled")) == (doubts, refusals)


def test_bare_words_after_a_no_are_offered_as_the_name(ask):
    names = {"no, ann lee|2": "ann lee", "no it's Ann Lee|2": "Ann Lee", "不对，李娜|2": "李娜", "wrong|Ann|2": "Ann"}
    assert {message: turn.params["guest"] for message, turn in ask(TABLE_SHOWN, *names).items()} == names
    remarks = ask(TABLE_SHOWN, "no, too expensive", "no, maybe later", "不对，太贵了")
    assert {turn.question.kind for turn in remarks.values()} == {"change"}
    [turn] = ask(["/parcel", "Ann", "York"], "no, Leeds|the town").values()
    assert turn.params == {"sender": "Ann", "town": "Leeds"}


def test_keeping_a_thing_refuses_only_a_skill_that_takes_it_away(ask):
    refusals = ["actually no, keep it", "I'll keep my plan, thanks", "sorry, leave it as it is", "不了，还是留着吧"]
    assert having(ask(["/cancel-plan"], *refusals, "yes, keep it", "keep it?"), "cancelled") == refusals
    assert having(ask(TABLE_SHOWN, "no, keep it", "留着吧"), "cancelled") == []


def test_a_price_picks_its_row(ask):
    turns = ask(["/fine"], "86块那个", "八十六元的", "1|微信|不对，86块那个", "100块以下的", "不要86块那个")
    assert [turn.params.get("fine") == "f2" for turn in turns.values()] == [True, True, True, False, False]
    assert ask(["/locker"], "the 12 dollar one")["the 12 dollar one"].params == {"locker": "a"}


def test_the_one_row_that_is_left_is_taken_and_shown_before_a_write(ask):
    [turn] = ask(["/locker"], "not the gym").values()
    assert (turn.status, turn.params) == ("confirm", {"locker": "b"})


def test_a_side_question_at_a_confirmation_is_answered_and_changes_nothing(ask):
    asked, agreed = ask(FINE_SHOWN, "这么贵，超速罚款是怎么算的", "这么贵，超速罚款是怎么算的|确认").values()
    assert ("按车速。" in asked.reply, agreed.params) == (True, {"fine": "f1", "way": "微信"})


def test_real_yeses_run_the_values_that_were_shown(ask):
    yeses = [
        "确认支付",
        "交吧",
        "好的，付吧",
        "好的，快点啊",
        "行，就这么着",
        "是的，不好意思啊",
        "pay it",
        "yes, sorry about that",
    ]
    for message, turn in ask(FINE_SHOWN, *yeses).items():
        assert (turn.status, turn.params["way"]) == ("done", "微信"), message


@pytest.mark.parametrize(
    ("lead", "messages"),
    [
        (FINE_SHOWN, ["支付宝吧", "交了吧", "别交吧", "明天交吧", "交吧？", "退吧", "快点", "pay it?", "pay it later"]),
        (FINE_SHOWN, ["sorry about that", "ok, sorry about that", "对不起", "好的，不好意思", "check it", "book it"]),
        (["/cancel-plan"], ["订吧", "book it", "keep it"]),
        (["/return-cancelling"], ["return it"]),
        (["/exchange"], ["return it", "退吧"]),
        (["/piano", "hire"], ["buy it", "买吧"]),
    ],
)
def test_what_only_resembles_them_runs_nothing(ask, lead, messages):
    assert having(ask(lead, *messages), "done") == []


def test_closing_words_get_no_apology(ask):
    replies = {
        "got it": "All right. Is there anything else?",
        "oh I see, sorry about that": "All right. Is there anything else?",
        "thanks a lot, see you Friday": "You're welcome.",
        "see you at 7": "Goodbye!",
        "知道了": "好的，还有别的需要吗？",
        "好嘞": "好的，还有别的需要吗？",
        "好的，周五见": "再见！",
    }
    assert {message: turn.reply for message, turn in ask([*TABLE_SHOWN, "yes"], *replies).items()} == replies
    assert ask([], "知道了，我要订位")["知道了，我要订位"].skill == "table"


def test_the_part_of_the_day_that_was_just_said_settles_the_hour(ask):
    hours = {"明天晚上|七点": "19:00", "明早|七点": "07:00", "tomorrow evening|at 7": "19:00", "明天|七点": None}
    hours |= {"早上好，明天|七点": None, "明天，我早上要上班|七点": None}
    assert {message: turn.params.get("time") for message, turn in ask(["/table"], *hours).items()} == hours


def test_a_greeting_or_a_split_verb_hides_no_request(ask):
    turns = ask([], "你好，我想报个案", "在吗？我想订个位", "您好，我想交一下罚款")
    assert [(turn.status, turn.skill) for turn in turns.values()] == [
        ("ask", "claim"),
        ("ask", "table"),
        ("ask", "fine"),
    ]


def test_sentences_read_well_with_any_label(ask):
    assert ask(["/party"], "40")["40"].reply.startswith("For the people, I can take from 2 to 12.")
    assert ask(["/locker"], "等一下")["等一下"].question.text == "请选择 locker。"
