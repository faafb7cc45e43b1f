"""A turn says what it waits for, so that no client parses a reply."""

import asyncio

import pytest

from skill_md import Event, Option, Question, QuestionKind, Status, Turn

TABLE = "## Parameters\n| Name | Type | Required | Description | Values |\n|---|---|---|---|---|\n"
SKILLS = {
    "room": f"## Confirm\nyes\n{TABLE}| room | string | yes | Room | from desk.rooms: {{{{ name }}}} |\n"
    "| tea | boolean | yes | Tea | |\n| pin | secret | yes | PIN, 4 digits | |\n## Reply\nBooked.\n",
    "hours": "## Triggers\n- when is it open\n## Tools\n- desk.hours\n## Reply\nNine to five.\n## 回复\n九点到五点。\n",
    "opening": "## Triggers\n- when is it open\n## Reply\nIn May.\n",
}
TOOLS = """
def rooms():
    return [{"room": "r7", "name": "Attic"}, {"room": "r9", "name": "Hall"}]
def hours(ctx):
    ctx.progress("Looking")
"""


@pytest.fixture
def office(desk):
    return desk(SKILLS, TOOLS)


def test_a_client_gets_through_a_request_on_the_questions_alone(office):
    turn = office.say("/room")
    assert turn.question == Question(
        kind=QuestionKind.VALUE,
        text="Please choose the room.",
        skill="room",
        parameter="room",
        options=[Option(value="r7", label="Attic", say="1"), Option(value="r9", label="Hall", say="2")],
    )
    kinds = []
    while question := turn.question:
        kinds.append((question.kind, question.secret))
        turn = office.say("1234" if question.secret else question.options[0].say, reply_to=turn.trace_id)
    assert kinds == [("value", False), ("value", False), ("value", True), ("confirmation", False)]
    assert (turn.status, turn.params["room"], turn.params["tea"]) == (Status.DONE, "r7", True)


def test_after_a_detour_the_status_is_the_detours_and_the_question_the_waiting_skills(office):
    turn = office.say("/room", "1", "no", "/hours")
    assert (turn.status, turn.skill, turn.asking) == ("done", "hours", None)
    assert (turn.question.skill, turn.question.parameter, turn.question.secret) == ("room", "pin", True)


def test_skills_are_offered_and_a_change_is_asked_for(office):
    question = office.say("when is it open").question
    assert (question.kind, {option.value for option in question.options}) == ("skill", {"hours", "opening"})
    question = office.say("/room", "1", "no", "1234", "wrong").question
    assert (question.kind, question.options) == ("change", [])


def test_a_dump_holds_plain_strings(office):
    dump = office.say("/room").model_dump()
    assert (type(dump["status"]), type(dump["question"]["kind"])) == (str, str)


def test_a_message_may_state_its_language(office):
    assert office.say("/hours today please", language="zh-CN").reply == "九点到五点。"
    assert office.say("/hours", language="xx").error.code == "INVALID_PARAMS"


def test_a_turn_can_be_streamed(office):
    async def streamed():
        return [event async for event in office.dispatcher.stream("/hours")]

    for *events, turn in (asyncio.run(streamed()), office.dispatcher.stream_sync("/hours")):
        assert events == [Event(kind="progress", text="Looking")]
        assert isinstance(turn, Turn)
        assert turn.reply == "Nine to five."


def test_each_option_is_picked_by_what_it_says(desk):
    office = desk({"rate": f"{TABLE}| stars | enum | yes | Stars | 3, 2, 1 |\n## Reply\nOK\n"})
    for option in office.say("/rate").question.options:
        assert office.say("/rate", option.say).params == {"stars": option.value}
