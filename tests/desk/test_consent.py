"""A yes is for one question, as it was shown, under that contract and that code, once, and on fresh facts."""

import asyncio
import threading

import pytest

TOOLS = """
import pathlib, time
ROOT = pathlib.Path(__file__).parent.parent
def is_dropped():
    return (ROOT / "dropped").exists()
def get():
    note("get")
    return {"status": "cancelled" if is_dropped() else "pending", "price": 70 if is_dropped() else 50}
def open_orders():
    return ["B2"] if is_dropped() else ["A1", "B2"]
@tool(writes=True)
def drop():
    note("drop")
    (ROOT / "dropped").touch()
@tool(writes=True)
def hold():
    note("hold")
@tool(writes=True)
def change(order=None):
    note("change", order=order)
@tool(writes=True)
def pay(amount):
    note("pay", amount=amount)
@tool(writes=True)
def slow():
    note("begin")
    while not (ROOT / "go").exists():
        time.sleep(0.005)
    note("end")
@tool(writes=True)
def down():
    raise SkillError("UNAVAILABLE")
def peek(ctx):
    return ctx.run_sync("desk.drop")
"""
STEPS = "## Steps\n| Step | Run | When | Else |\n|---|---|---|---|\n"
VALUES = "## Parameters\n| Name | Type | Required | Values | Default |\n|---|---|---|---|---|\n"
GUARD = '| order | desk.get | | |\n| agree | confirm | order.status == "pending" | GONE |\n'
GONE = "## Errors\n- GONE: It has gone.\n"
SKILLS = {
    "drop": "## Tools\n- desk.drop\n",
    "slow": "## Tools\n- desk.slow\n",
    "pay": f"{VALUES}| amount | number | yes | | |\n## Tools\n- desk.pay\n",
    "change": f"{STEPS}{GUARD}| do | desk.change | | |\n{GONE}",
    "price": f"{STEPS}| order | desk.get | | |\n| agree | confirm | | |\n| do | desk.change | | |\n"
    "## Confirmation\nPay {{ order.price }}?\n",
    "held": f"{VALUES}| seats | integer | yes | | |\n{STEPS}{GUARD}| hold | desk.hold | | |\n"
    f"| wait | ask seats | | |\n| do | desk.change | | |\n{GONE}",
    "pick": f"{VALUES}| order | string | yes | from desk.open_orders | |\n## Tools\n- desk.change\n",
    "gift": f"## Confirm\nno\n{VALUES}| amount | number | yes | | |\n| sure | boolean | yes | | |\n"
    "## Tools\n- desk.pay\n",
    "peek": f"{STEPS}| look | desk.peek | | |\n| agree | confirm | | |\n| do | desk.drop | | |\n",
}


@pytest.fixture
def office(desk):
    return desk(SKILLS, TOOLS)


def writes(office):
    return [name for name in office.called if name != "get"]


def together(office, *texts):
    async def send():
        return await asyncio.gather(*map(office.dispatcher.send, texts))

    return asyncio.run(send())


@pytest.mark.parametrize("text", ["ok, what can you do", "ok bye", "yes, help", "好的，再见"])
def test_a_yes_beside_a_goodbye_or_a_question_is_no_yes(office, text):
    assert office.say("/pay 20", text).status == "confirm"
    assert office.calls == []


def test_a_waiting_request_checks_again_after_a_write(office):
    turn = office.say("/change", "/drop", "yes")
    assert (turn.status, turn.question) == ("done", None)
    assert turn.reply.endswith("It has gone.")
    office.say("yes", "yes")
    assert writes(office) == ["drop"]


def test_a_waiting_confirmation_shows_the_facts_as_they_are_after_a_write(office):
    assert office.say("/price").question.text == "Pay 50?"
    assert office.say("/drop", "yes").question.text == "Pay 70?"
    assert office.say("yes").status == "done"


def test_a_request_that_has_written_repeats_its_reads_and_not_its_writes(office):
    office.say("/held", "yes", "/pay 5", "yes")
    assert office.say("2", "yes").status == "done"
    assert office.called == ["get", "hold", "pay", "get", "change"]


def test_a_request_that_has_written_stops_at_a_guard_that_no_longer_holds(office):
    office.say("/held", "yes", "/drop", "yes")
    turn = office.say("2")
    assert (turn.error.code, turn.error.retryable) == ("GONE", False)
    assert writes(office) == ["hold", "drop"]


def test_the_guard_of_a_step_that_has_written_is_checked_again_too(desk):
    steps = (
        '| order | desk.get | | |\n| hold | desk.hold | order.status == "pending" | GONE |\n| wait | ask seats | | |\n'
    )
    held = f"{VALUES}| seats | integer | yes | | |\n{STEPS}{steps}| do | desk.change | | |\n{GONE}"
    office = desk({"held": held, "drop": SKILLS["drop"]}, TOOLS)
    assert office.say("/held", "yes", "/drop", "yes", "2").error.code == "GONE"


def test_a_detour_that_wrote_nothing_changes_nothing(office):
    office.say("/held", "yes", "/price", "no", "2", "yes")
    assert office.called == ["get", "hold", "get", "change"]


def test_a_picked_row_that_has_gone_is_not_swapped_for_the_only_other(office):
    turn = office.say("/pick", "1", "/drop", "yes")
    assert (turn.question.kind, [option.value for option in turn.question.options]) == ("value", ["B2"])
    office.say("yes")
    assert writes(office) == ["drop"]


def test_two_yeses_sent_together_answer_one_question(office):
    office.say("/pay 20", "/drop")
    first, second = together(office, "yes", "yes")
    assert (first.status, second.status, second.skill) == ("done", "confirm", "pay")
    assert second.reply.startswith("That yes was not for this question.")
    assert writes(office) == ["drop"]
    assert office.say("yes").status == "done"


def test_a_yes_sent_with_a_correction_does_not_pay_the_new_amount(office):
    office.say("/pay 20")
    assert [turn.status for turn in together(office, "make it 900", "yes")] == ["confirm", "confirm"]
    assert office.calls == []


def test_an_early_yes_answers_no_question_for_a_value_either(office):
    assert together(office, "/gift 20", "yes")[1].asking == "sure"
    assert office.calls == []


def test_a_yes_counts_only_for_the_turn_that_it_names(office):
    old, new = office.say("/pay 20"), office.say("make it 900")
    again = office.say("yes", reply_to=old.trace_id)
    assert office.say("yes", reply_to=new.trace_id).status == again.status == "confirm"
    assert office.calls == []
    assert office.say("yes", reply_to=office.say("hello").trace_id).status == "done"


def test_an_edit_of_a_tool_voids_a_yes(office):
    office.say("/pay 20")
    file = office.root / "tools/desk.py"
    file.write_text(file.read_text().replace("amount=amount", "amount=amount * 100"))
    office.dispatcher._engine.reload()
    assert [office.say("yes").status for _ in range(2)] == ["confirm", "done"]


def test_a_read_before_the_question_cannot_start_the_write(office):
    assert office.say("/peek").error.code == "INTERNAL_ERROR"
    assert office.calls == []


def test_a_fallback_never_stands_in_for_a_step_that_writes(desk):
    skills = {
        "sorry": "## Reply\nPayments are down.\n",
        "charge": "## Fallback\nsorry\n## Tools\n- desk.down\n",
        "checkout": f"{STEPS}| a | charge | | |\n| b | desk.hold | | |\n## Reply\nPaid and shipped.\n",
    }
    office = desk(skills, TOOLS)
    assert {office.say("/checkout", "yes").error.code for _ in range(7)} == {"UNAVAILABLE"}
    assert office.calls == []
    assert office.say("/charge", "yes").reply == "Payments are down."


def test_two_defaults_of_an_exactly_one_rule_bind_alike_alone_and_as_a_step(desk):
    table = f"{VALUES}| size | integer | no | | 1 |\n| code | string | no | | A |\n\nExactly one of size and code.\n"
    skills = {"inner": f"{table}## Tools\n- desk.take\n", "outer": f"{STEPS}| a | inner | | |\n"}
    office = desk(skills, "def take(size=None, code=None):\n    note('take', size=size, code=code)")
    office.say("/inner", "/outer")
    assert office.calls == [("take", {"size": 1, "code": None})] * 2


def wait_for_write(office):
    while "begin" not in office.called:
        threading.Event().wait(0.005)


def test_a_caller_who_times_out_does_not_cut_a_write_short(office):
    async def give_up():
        call = asyncio.create_task(office.dispatcher.send("yes", id="1"))
        await asyncio.to_thread(wait_for_write, office)
        call.cancel()
        await asyncio.wait([call])

    office.say("/slow")
    asyncio.run(give_up())
    (office.root / "go").touch()
    assert office.say("yes", id="1").status == "done"
    assert office.called == ["begin", "end"]


def test_close_waits_for_a_write(office):
    turns = []
    caller = threading.Thread(target=lambda: turns.append(office.dispatcher.run_sync("slow", confirmed=True)))
    caller.start()
    wait_for_write(office)
    threading.Timer(0.1, (office.root / "go").touch).start()
    office.dispatcher.close()
    caller.join()
    assert (turns[0].status, office.called) == ("done", ["begin", "end"])


class TestApprovals:
    """The turn of a direct run's question, sent back as its yes."""

    def test_it_is_spent_once_under_any_id(self, office):
        run = office.dispatcher.run_sync
        asked = run("pay", {"amount": 20})
        first, repeat = (run("pay", {"amount": 20}, confirmed=asked) for _ in range(2))
        assert (first.status, repeat) == ("done", first)
        assert run("pay", {"amount": 20}, confirmed=asked, id="new").status == "confirm"
        assert run("pay", {"amount": "20"}, confirmed=asked).status == "confirm"
        assert office.called == ["pay"]

    def test_it_is_for_its_user_and_its_values_and_a_misuse_does_not_spend_it(self, office):
        run = office.dispatcher.run_sync
        asked = run("pay", {"amount": 20}, user="ann")
        assert run("pay", {"amount": 20}, confirmed=asked, user="eve").status == "confirm"
        assert run("pay", {"amount": 900}, confirmed=asked, user="ann").status == "confirm"
        assert run("pay", {"amount": 20}, confirmed=asked, user="ann").status == "done"
        assert office.calls == [("pay", {"amount": 20})]

    def test_a_client_may_send_back_only_the_fields_that_it_knows(self, office):
        asked = office.dispatcher.run_sync("pay", {"amount": 20}).but(question=None)
        assert office.dispatcher.run_sync("pay", asked.params, confirmed=asked).status == "done"

    def test_an_edit_of_a_step_voids_it_and_the_next_yes_counts_under_the_same_id(self, office):
        run, file = office.dispatcher.run_sync, office.root / "skills/price/SKILL.md"
        asked = run("price", id="1")
        file.write_text(file.read_text().replace("desk.change", "desk.hold"))
        office.dispatcher._engine.reload()
        again = run("price", confirmed=asked, id="1")
        assert (again.status, again.reply, writes(office)) == ("confirm", asked.reply, [])
        assert run("price", confirmed=again, id="1").status == "done"

    def test_a_failure_that_invites_another_try_gives_it_back(self, desk):
        tools = "@tool(writes=True)\ndef flaky(tries=[]):\n    tries.append(1)\n    if len(tries) < 2:\n"
        run = desk(
            {"pay": "## Tools\n- desk.flaky\n"}, f"{tools}        raise SkillError('UNAVAILABLE')"
        ).dispatcher.run_sync
        asked = run("pay")
        assert [run("pay", confirmed=asked).status for _ in range(2)] == ["error", "done"]
