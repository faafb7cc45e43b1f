"""Conversations that don't go straight, through the whole engine."""

from datetime import datetime

import pytest
from library_project import BORROW, LIBRARY, loans, talk

CARD = "1000000001"
READY = f"/borrow title: Emma, card {CARD}"
PRINTING = """
    # Printing
    ## Triggers
    - Print a document
    ## Parameters
    | Name | Type | Required | Description | Values | Ask |
    |---|---|---|---|---|---|
    | colour | boolean | yes | In colour | | |
    | staple | enum | yes | Staple | none, corner | Where should the staple go? |
    | file | url | no | Link | | |
    | shelf | string | no | Shelf mark, 6 digits | | |

    Exactly one of file and shelf.
    ## Reply
    Printed.
"""


@pytest.fixture
def desk(start):
    return start(LIBRARY | {"skills/printing/SKILL.md": PRINTING})


def test_a_question_names_the_label_and_gives_an_example(desk):
    assert talk(desk, "/borrow").reply == f"Please tell me the card number. For example: {CARD}"
    assert talk(desk, "我要借书", conversation="zh").reply == f"请告诉我借书证号。例如：{CARD}"


def test_a_confirmation_shows_every_value_that_the_tool_will_get(desk):
    assert talk(desk, READY).reply.splitlines()[:-1] == [
        "Please confirm: Borrow a book",
        f"- Card number: {CARD}",
        "- Title: Emma",
        "- Weeks: 2",
        "- Branch: central",
    ]


def test_a_correction_is_confirmed_again(desk, tmp_path):
    for text in (READY, "no, make it 3", "yes but at the harbour", "change the title to Dracula"):
        assert (talk(desk, text).status, loans(tmp_path)) == ("confirm", [])
    assert (talk(desk, "yes").status, talk(desk, "yes").status) == ("done", "no_match")
    assert loans(tmp_path) == [[CARD, "Dracula", 3, "harbour"]]


def test_naming_a_value_asks_for_it(desk):
    assert talk(desk, READY, "that's wrong").reply == "What should I change?"
    assert talk(desk, "the card number").asking == "card"
    assert talk(desk, "1000000002").params["card"] == "1000000002"


def test_a_bad_value_replaces_nothing_and_lets_no_default_in(desk):
    turn = talk(desk, f"{READY}, 9 weeks")
    assert (turn.asking, turn.error.code, "weeks" in turn.params) == ("weeks", "INVALID_PARAMS", False)
    turn = talk(desk, "4", "actually 40 weeks")
    assert (turn.asking, turn.params["weeks"]) == ("weeks", 4)
    assert talk(desk, "yes").status == "ask"
    assert (talk(desk, "skip").status, talk(desk, "yes").params["weeks"]) == ("confirm", 4)


def test_saying_no_to_a_default_asks(desk):
    turn = talk(desk, READY, "not central")
    assert (turn.asking, turn.options) == ("branch", ["central", "harbour"])
    assert talk(desk, "2").params["branch"] == "harbour"


def test_the_third_bad_answer_in_a_row_ends_the_skill(desk):
    assert talk(desk, "/borrow", "12", "34", CARD, "skip", "skip").status == "ask"
    assert talk(desk, "skip").error.code == "INVALID_PARAMS"
    assert talk(desk, "Emma").skill is None


def test_to_give_up_at_a_confirmation_says_that_no_yes_came(desk, tmp_path):
    turn = talk(desk, READY, "purple", "purple", "purple")
    assert (turn.error.code, loans(tmp_path)) == ("INVALID_PARAMS", [])
    assert turn.reply.startswith("I didn't get a clear yes")
    assert talk(desk, "/borrow", "12", "34", "56").reply.startswith("I couldn't get the details")


def test_a_write_with_no_values_says_so_too(start):
    desk = start({"skills/wipe/SKILL.md": "# Wipe\n## Triggers\n- Empty my basket\n## Writes\nyes\n## Reply\nOK\n"})
    assert talk(desk, "/wipe", "purple", "purple", "purple").reply.startswith("I didn't get a clear yes")


def test_a_remark_is_no_bad_value(desk):
    turn = talk(desk, "/borrow", "hurry up then")
    assert (turn.asking, turn.error) == ("card", None)


def test_skipping_one_of_two_asks_for_the_other(desk):
    assert talk(desk, "/fines", "I don't know the card number").asking == "email"


@pytest.mark.parametrize("text", ["no", "never mind", "算了"])
def test_cancelling(desk, tmp_path, text):
    assert (talk(desk, READY, text).status, talk(desk, "yes").status, loans(tmp_path)) == ("cancelled", "no_match", [])


def test_starting_over_forgets_the_values(desk):
    turn = talk(desk, READY, "start over")
    assert (turn.asking, set(turn.params)) == ("card", {"weeks", "branch"})


def test_a_detour_repeats_the_question_and_is_no_answer(desk):
    turn = talk(desk, f"/borrow {CARD}", "When is the reading room open?")
    assert (turn.skill, turn.reply) == ("hours", "From 10 to 20.\n\nBack to Borrow a book. Please tell me the title.")
    assert talk(desk, "I want to borrow a book").asking == "title"
    assert talk(desk, "Emma").sources["title"] == "answer"


def test_a_yes_inside_a_detour_is_not_for_the_waiting_write(desk, tmp_path):
    assert (talk(desk, READY, "Print a document", "yes").params, loans(tmp_path)) == ({"colour": True}, [])
    assert "Please confirm: Borrow a book" in talk(desk, "cancel").reply


def test_choices_come_before_commands_and_exactly_one_is_enforced(desk):
    turn = talk(desk, "/printing", "no")
    assert turn.reply == "Where should the staple go?\n1. none\n2. corner"
    turn = talk(desk, "none", "123456 https://example.com/a.pdf")
    assert (turn.error.code, turn.params) == ("INVALID_PARAMS", {"colour": False, "staple": "none"})
    assert talk(desk, "123456").status == "done"


def test_two_candidates_are_offered(desk):
    assert talk(desk, f"/fines {CARD} or 1000000002").options == [CARD, "1000000002"]
    assert talk(desk, "the second one").params == {"card": "1000000002"}


def test_an_error_asks_again_and_keeps_nothing_of_the_bad_value(desk):
    turn = talk(desk, "/fines 9999999999")
    assert (turn.status, turn.asking, turn.error.code, turn.params) == ("ask", "card", "CARD_NOT_FOUND", {})
    assert talk(desk, "ann@example.com").status == "done"


def test_a_pronoun_takes_a_value_from_before_and_that_is_always_confirmed(start):
    desk = start(LIBRARY | {"skills/borrow/SKILL.md": BORROW.replace('"yes"', '"yes", confirm: "no"')})
    assert talk(desk, f"/fines {CARD}", "/borrow").asking == "card"
    turn = talk(desk, "the same one", "Emma")
    assert (turn.status, turn.sources["card"]) == ("confirm", "history")
    assert talk(desk, READY).status == "done"


def test_a_lone_code_offers_the_skills_that_take_it(desk):
    assert sorted(talk(desk, CARD).options) == ["borrow", "fines"]
    turn = talk(desk, "Fines")
    assert (turn.status, turn.route.by, turn.params) == ("done", "user", {"card": CARD})


def test_the_language_follows_the_latest_words(desk):
    assert talk(desk, "我欠了多少罚款", CARD).reply == "您欠款1.5元。"
    assert talk(desk, "我要借书", CARD, "Emma").reply.startswith("请确认")
    assert talk(desk, "make it 3 weeks").reply.startswith("Please confirm")


def test_a_request_for_a_person_is_no_answer(desk):
    turn = talk(desk, f"/borrow {CARD}", "talk to a human")
    assert (turn.status, "title" in turn.params) == ("handoff", False)


@pytest.mark.parametrize("between", ["/fnies", "that's wrong", " "])
def test_a_yes_counts_only_right_after_the_values_were_shown(desk, tmp_path, between):
    assert (talk(desk, READY, between, "yes").status, loans(tmp_path)) == ("confirm", [])
    assert talk(desk, "yes").status == "done"


def test_wondering_is_no_answer(desk):
    assert "title" not in talk(desk, f"/borrow {CARD}", "I'm not sure yet").params
    assert "staple" not in talk(desk, "/printing", "不用", "what does corner mean?").params


def test_a_pronoun_about_something_else_takes_nothing(desk):
    assert talk(desk, f"/fines {CARD}", "/fines it is for another card").status == "ask"


EVENT = """
    # Event
    ## Writes
    yes
    ## Parameters
    | Name | Type | Required | Values |
    |---|---|---|---|
    | opens | datetime | yes | |
    | start_day | date | no | |
    | end_day | date | no | |
    | kit | list[enum] | no | screen, lectern |
    ## Reply
    Planned.
"""
MONDAY = {"now": datetime(2027, 3, 1)}


def test_a_moment_can_come_in_halves(start):
    desk = start({"skills/event/SKILL.md": EVENT})
    assert talk(desk, "/event", "tomorrow", **MONDAY).reply == "At what time?"
    assert talk(desk, "3pm", **MONDAY).params == {"opens": "2027-03-02T15:00"}
    assert talk(desk, "make it 4pm", **MONDAY).params == {"opens": "2027-03-02T16:00"}


def test_a_correction_that_fits_two_parameters_is_asked_about(start):
    desk = start({"skills/event/SKILL.md": EVENT})
    turn = talk(desk, "/event 2027-03-02 09:00, March 8 to 12, screen and lectern", "actually March 9", **MONDAY)
    assert turn.reply == "Is that the start day or the end day?"
    assert talk(desk, "the start", "not March 12, March 11", "remove the screen", **MONDAY).params == {
        "opens": "2027-03-02T09:00",
        "start_day": "2027-03-09",
        "end_day": "2027-03-11",
        "kit": ["lectern"],
    }


def test_a_latin_label_is_spaced_off_from_chinese_words_and_not_from_their_stops(start):
    skill = "# 订房\n## 描述\n预订房间。\n## 输入参数\n| 参数名 | 必填 |\n|---|---|\n| room | 是 |\n## 回复\n好的。\n"
    dispatcher = start({"skills/book/SKILL.md": skill})
    assert dispatcher.run_sync("book", language="zh").reply == "还需要 room。"
    assert dispatcher.send_sync("预订房间").reply == "请告诉我 room。"


def test_a_message_with_no_full_stop_does_not_run_into_the_question(start):
    rules = "## Rules\n| Check | Message | 提示 |\n|---|---|---|\n| weeks < 4 | Too long | 太久了 |\n"
    dispatcher = start(LIBRARY | {"skills/borrow/SKILL.md": BORROW + rules})
    assert dispatcher.send_sync(f"{READY} for 5 weeks").reply.startswith("Too long. ")
    assert dispatcher.send_sync("改成6周").reply.startswith("太久了。")
