import logging
import time

import pytest
from llm_server import proposal

TOOLS = """
def quote(seats):
    note("quote", seats=seats)
    return {"price": seats * 10}
@tool(writes=True)
def pay(price, memo=None):
    note("pay", price=price)
@tool(writes=True)
def send(account):
    note("send")
    return {"sent_to": "a**@example.com"}
@tool(writes=True)
def reset(account, code, ctx):
    note("reset")
    ctx.logger.warning("trying %s", code)
    if code == "666666":
        raise ValueError(f"bad code {code}")
    if code != "739104":
        raise SkillError("WRONG_CODE", code=code)
    return {"echo": f"used {code}"}
"""
BUY = """\
## Parameters
| Name | Type | Required |
|---|---|---|
| seats | integer | yes |
| memo | email | no |
## Steps
| Step | Run | When |
|---|---|---|
| offer | desk.quote | |
| check | confirm | offer.price > 10 |
| pay | desk.pay | |
## Confirmation
That is {{ offer.price }}. Buy?
"""
RESET = """\
## Confirm
no
## Parameters
| Name | Type | Required | Description | Ask |
|---|---|---|---|---|
| account | email | yes | | |
| code | secret | yes | 6 digits | Which code came to {{ sent_to }}? |
## Steps
| Step | Run |
|---|---|
| mail | desk.send |
| wait | ask code |
| finish | desk.reset |
## Errors
| Code | Message | Action |
|---|---|---|
| WRONG_CODE | {{ code }} is wrong. | ask code |
"""
START = "/reset ann@example.com"


@pytest.fixture
def shop(desk):
    return desk({"buy": BUY, "reset": RESET, "hours": "## Reply\nNine to five.\n"}, TOOLS)


def test_the_question_comes_with_earlier_outputs_and_no_step_runs_twice(shop):
    assert shop.say("/buy 3").reply.startswith("That is 30. Buy?")
    assert "That is 30." in shop.say("/hours").reply
    assert shop.say("ann@example.com", "yes").status == "done"
    assert shop.called == ["quote", "pay"]


def test_a_correction_quotes_again(shop):
    assert shop.say("/buy 3", "make it 5").reply.startswith("That is 50.")
    shop.say("yes")
    assert shop.calls[-1] == ("pay", {"price": 50})


def test_a_confirm_step_can_be_conditional(shop):
    assert shop.say("/buy 1").status == "done"


def test_no_is_no(shop):
    assert shop.say("/buy 3", "no").status == "cancelled"
    assert shop.say("yes").status != "done"
    assert shop.called == ["quote"]


def test_a_direct_run_passes_a_confirm_step_only_when_confirmed(shop):
    turns = [shop.dispatcher.run_sync("buy", {"seats": 3}, confirmed=confirmed) for confirmed in (False, True)]
    assert [turn.status for turn in turns] == ["confirm", "done"]
    assert shop.called == ["quote", "quote", "pay"]


def test_a_write_before_the_first_question_waits_for_a_yes(desk):
    shop = desk({"reset": RESET.replace("## Confirm\nno\n", "")}, TOOLS)
    assert (shop.say(START).status, shop.called) == ("confirm", [])
    assert shop.say("yes", "739104").status == "done"


def test_a_value_given_between_steps_is_confirmed_before_a_write(desk):
    steps = "## Steps\n| Run |\n|---|\n| desk.quote |\n| ask memo |\n| desk.pay |\n"
    shop = desk({"buy": BUY.partition("## Steps")[0] + steps}, TOOLS)
    assert shop.say("/buy 2").asking == "memo"
    assert "ann@example.com" in shop.say("ann@example.com").reply
    assert (shop.say("yes").status, shop.called) == ("done", ["quote", "pay"])


def test_a_wrong_code_is_asked_again_without_sending_another(shop):
    assert shop.say(START).reply == "Which code came to a**@example.com?"
    assert shop.say("111111").asking == "code"
    assert (shop.say("739104").status, shop.called) == ("done", ["send", "reset", "reset"])


def test_guessing_ends_after_three_tries(shop):
    assert shop.say(START, "111111", "222222", "333333").status == "error"
    assert shop.say("739104").status != "done"


def test_after_a_write_its_values_stay_and_a_cancel_names_it(shop):
    turn = shop.say(START, "bob@example.com")
    assert (turn.asking, turn.params) == ("code", {"account": "ann@example.com"})
    assert "mail" in shop.say("cancel").reply


def test_an_edit_does_not_repeat_a_write(shop):
    shop.say(START)
    file = shop.root / "skills/reset/SKILL.md"
    file.write_text(file.read_text() + "## Version\n2.0\n")
    assert any(time.sleep(0.05) or shop.dispatcher.run_sync("reset").version == "2.0" for _ in range(400))
    assert (shop.say("739104").status, shop.called) == ("error", ["send"])


@pytest.mark.parametrize("code", ["739104", "111111", "666666", "73910"])
def test_a_secret_is_in_no_turn_log_or_transcript(shop, caplog, code):
    caplog.set_level(logging.INFO, "skill_md")
    turns = [shop.say(text) for text in (START, f"it is {code}", "human")]
    assert code not in caplog.text + "".join(turn.model_dump_json() for turn in turns)


def test_a_secret_never_reaches_the_llm(desk, llm_server):
    llm_server.script = [proposal("")]
    buy = BUY + "## Triggers\n- buy seats\n"
    shop = desk({"buy": buy, "reset": RESET}, TOOLS, llm_server.config("anthropic")["config.yaml"])
    shop.say("/reset please hurry 739104", "hmm the code was 739104 obviously", "cancel", "739104")
    assert not llm_server.requests
    shop.say("/buy whatever fits everybody 739104", "cancel", "/buy enough for everybody")
    assert llm_server.requests
    assert "739104" not in str(llm_server.requests)


MOVE = """\
## Confirm
no
## Parameters
| Name | Type | Required | Values | Aliases |
|---|---|---|---|---|
| account | email | yes | | |
| day | date | yes | | |
| seats | integer | yes | | |
| slot | string | yes | from desk.slots | |
## Rules
| Check | Message |
|---|---|
| day >= today | That is past. |
## Steps
| Run |
|---|
| desk.hold |
| ask seats |
| ask slot |
## Errors
- NOT_FOUND: None for that many. Ask seats
"""
MOVE_TOOLS = """
@tool(writes=True)
def hold(account, day):
    note("hold")
def slots(seats):
    return ["early", "late"] if seats < 5 else []
"""


@pytest.mark.parametrize("said", [["9"], ["3", "9 seats"]])
def test_a_lookup_that_fails_between_steps_does_not_repeat_a_write(desk, said):
    shop = desk({"move": MOVE}, MOVE_TOOLS)
    assert shop.say("/move ann@example.com today", *said).asking == "seats"
    assert (shop.say("2", "late").status, shop.called) == ("done", ["hold"])


def test_a_rule_that_breaks_on_a_value_that_a_write_has_fixed_ends_the_request(desk):
    shop = desk({"move": MOVE}, MOVE_TOOLS)
    shop.say("/move ann@example.com today", now="2027-03-01T23:59")
    turn = shop.say("2", now="2027-03-02T00:01")
    assert (turn.error.code, turn.reply.startswith("That is past.")) == ("INVALID_PARAMS", True)


@pytest.mark.parametrize("password", ["two  spaces!", "tomorrow", "x, ann@example.com", "ＡＢ，密码。"])
def test_a_free_text_secret_is_taken_whole(desk, password):
    rows = "| password | secret | yes |\n| day | date | no |\n| mail | email | no |\n"
    skill = f"## Parameters\n| Name | Type | Required |\n|---|---|---|\n{rows}## Tools\n- desk.keep\n"
    shop = desk({"set": skill}, "def keep(**values): note('keep', **values)")
    assert shop.say("/set", password).reply == "set: done."
    assert shop.calls == [("keep", {"password": password})]
