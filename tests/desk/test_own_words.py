"""People's own words: acts, phrases cut from a sentence, conditions in passing, and picks."""

import pytest

ENGLISH = "routing: {encoder: english}\n"
TOOLS = """
def find(**wanted):
    note("find", **wanted)
    return {"studio": "Loft Nine", "rent": 80, "phone": "0113 555 0100", "street": "4 Mill Lane", "margin": 31}
def tutors():
    names = ["Ms Okafor", "Mr Lind", "周老师，钢琴", "何老师，古筝"]
    return [{"tutor": f"t{n}", "name": name} for n, name in enumerate(names)]
@tool(writes=True)
def enrol(**values):
    note("enrol")
    return {"room": "B2"}
@tool(writes=True)
def withdraw(card):
    note("withdraw", card=card)
"""
SKILLS = {
    "studios": """## Triggers
- Find a rehearsal studio
- 找个排练室
## Parameters
| Name | Type | Description | 说明 |
|---|---|---|---|
| least | number | Minimum rent in dollars | 最低租金（元） |
| most | number | Maximum rent in dollars | 最高租金（元） |
| floor | integer | Floor | 楼层 |
## Tools
- desk.find
""",
    "enrol": """## Triggers
- Sign up for lessons
- 我要报名上课
## Parameters
| Name | Type | Required | Description | 说明 | Values |
|---|---|---|---|---|---|
| name | string | yes | Name | 姓名 | |
| tutor | string | yes | Tutor | 老师 | from desk.tutors: {{ name }} |
| reason | text | no | Reason | 原因 | |
## Tools
- desk.enrol
## Output
| Field | Description | 说明 | Tell |
|---|---|---|---|
| room | Room number | 教室 | yes |
## Reply
Enrolled.
""",
    "cancel-lessons": """## Triggers
- Cancel my lessons
## Parameters
| Name | Type | Required | Description |
|---|---|---|---|
| card | string | yes | Card, 6 digits |
## Tools
- desk.withdraw
""",
}


@pytest.fixture
def school(desk):
    return desk(SKILLS, TOOLS, ENGLISH)


@pytest.fixture
def confirming(school):
    assert school.say("/enrol", "Ida Voss", "1").status == "confirm"
    return school


@pytest.mark.parametrize(
    "text", ["Yep, that all looks right to me.", "That's all correct, go ahead", "Perfect, thank you", "行，就这么办吧"]
)
def test_a_natural_yes_runs(confirming, text):
    assert confirming.say(text).status == "done"


@pytest.mark.parametrize(
    "text",
    [
        "yes, if it's on a weekday",
        "sure, let me ask my mum first",
        "ok, ?",
        "Oh yeah, which room is it in?",
        "yeah right 🙄",
        "fine, see you",
        "对了，在哪个教室",
        "可以是可以，不过有点贵",
        "好的，我考虑一下",
    ],
)
def test_what_only_sounds_like_a_yes_runs_nothing(confirming, text):
    confirming.say(text)
    assert "enrol" not in confirming.called


def test_a_yes_with_a_question_runs_and_then_answers(confirming):
    turn = confirming.say("Yes please. What's the room number?")
    assert (turn.status, turn.told, turn.reply) == ("done", ["room"], "Enrolled.\n\nRoom number: B2")


def test_questions_at_a_confirmation_do_not_end_the_request(confirming):
    confirming.say("Is there any parking?", "Do they sell strings?", "Can parents watch the lesson?", "Is it heated?")
    assert confirming.say("yes").status == "done"


@pytest.mark.parametrize(("text", "runs"), [("Go ahead and cancel", True), ("ok cancel", False), ("cancel it", False)])
def test_only_a_firm_yes_may_use_the_verb_cancel(school, text, runs):
    school.say("/cancel-lessons 123456", text)
    assert ("withdraw" in school.called) == runs


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("hang on a sec", "ask"),
        ("and why would you need that?", "ask"),
        ("我还没想好呢", "ask"),
        ("oh just forget it", "cancelled"),
        ("算了不报了", "cancelled"),
        ("this is hopeless, get me a real person", "handoff"),
    ],
)
def test_an_act_is_no_answer(school, text, status):
    turn = school.say("/enrol", text)
    assert (turn.status, turn.params) == (status, {})


@pytest.mark.parametrize("config", ["", ENGLISH])
@pytest.mark.parametrize(("text", "name"), [("it's Ida Voss, thanks", "Ida Voss"), ("我叫孟秋", "孟秋")])
def test_a_phrase_is_cut_from_its_frame(desk, config, text, name):
    assert desk(SKILLS, TOOLS, config).say("/enrol", text).params == {"name": name}


def test_with_no_encoder_a_sentence_is_asked_about_until_the_user_cuts_it(desk):
    school = desk(SKILLS, TOOLS)
    assert school.say("/enrol", "I would like you to write Will I Am on the form").params == {}
    assert school.say("no I do not know what you want").params == {}
    assert school.say("Will I Am").params == {"name": "Will I Am"}


def test_a_name_and_a_reason_are_taken_in_passing(school):
    turn = school.say("/enrol my name is Ida Voss, because the exam is near")
    assert turn.params == {"name": "Ida Voss", "reason": "the exam is near"}


@pytest.mark.parametrize(
    ("text", "tutor"),
    [
        ("I'd like Mr Lind if he's free", "t1"),
        ("何老师那个吧，我学过一点", "t3"),
        ("anyone cheaper than Mr Lind", None),
    ],
)
def test_a_row_is_picked_in_a_sentence(school, text, tutor):
    turn = school.say("/enrol", "Ida Voss", text)
    assert (turn.params["name"], turn.params.get("tutor")) == ("Ida Voss", tutor)


def test_a_pick_is_corrected_in_a_sentence(confirming):
    assert confirming.say("Actually could we see Mr Lind instead").params["tutor"] == "t1"


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("between 40 and 90 on floor 3", {"least": 40, "most": 90, "floor": 3}),
        ("nothing over $70", {"most": 70}),
        ("50-120元的", {"least": 50, "most": 120}),
        ("一百元以上", {"least": 100}),
    ],
)
def test_a_range_fills_the_least_and_the_most(school, text, wanted):
    assert school.say(f"/studios {text}").params == wanted


def test_a_condition_that_nothing_takes_is_mentioned(desk):
    only_most = {
        "studios": SKILLS["studios"].replace("| least | number | Minimum rent in dollars | 最低租金（元） |\n", "")
    }
    turn = desk(only_most, TOOLS).say("/studios over $70")
    assert turn.params == {}
    assert "over $70" in turn.reply


def test_an_aside_leaves_the_question_about_the_skill_open(desk):
    twins = desk(dict.fromkeys(["piano", "violin"], "## Triggers\n- Book a lesson\n## Reply\nBooked.\n"))
    assert twins.say("Book a lesson", "hang on a sec").status == "clarify"
    assert twins.say("2").skill == "violin"


REPAIR = {
    "repair": """## Parameters
| Name | Type | Required | Description | Values |
|---|---|---|---|---|
| day | date | yes | Day | |
| start | time | yes | Start | |
| fault | enum | yes | Fault | broken (碎了), leaking |
## Confirm
yes
## Reply
Booked.
"""
}


@pytest.mark.parametrize(
    ("text", "fault"), [("窗户碎了", "broken"), ("窗户没碎了", None), ("窗户差点碎了", None), ("等一下", None)]
)
def test_a_choice_that_says_what_happened_may_have_any_subject(desk, text, fault):
    assert desk(REPAIR).say("/repair 明天下午3点", text).params.get("fault") == fault


@pytest.mark.parametrize(("text", "asked"), [("推迟半小时", "start"), ("make it a day later", "day")])
def test_a_date_or_time_that_is_moved_by_a_length_is_asked_for(desk, text, asked):
    assert desk(REPAIR).say("/repair tomorrow at 3pm, leaking", text).asking == asked
