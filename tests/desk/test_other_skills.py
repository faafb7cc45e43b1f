"""Values from another skill, `go to`, and tables of questions."""

import pytest

TOOLS = """
def find(email, name, postcode):
    note("find")
    if email == "nobody@example.com" or postcode == "99999":
        raise SkillError("UNKNOWN")
    return {"customer": (email or name)[:3].lower()}
@tool(writes=True)
def close(customer):
    note("close", customer=customer)
def stop(order):
    raise SkillError("SHIPPED")
@tool(writes=True)
def refund(order):
    note("refund", order=order)
"""
IDENTIFY = """\
## Triggers
- My email is ann@example.com
- I'm ann@example.com
## Parameters
| Name | Type | Required | Description |
|---|---|---|---|
| email | email | no | Email |
| name | string | no | Name |
| postcode | string | name and not email | Postcode, 5 digits |

At least one of email and name.
## Tools
- desk.find
## Output
Returns customer.
## Reply
Thanks.
## Errors
- UNKNOWN: No such customer. Ask name
"""
FOR_CUSTOMER = """\
## Parameters
| Name | Required | Source |
|---|---|---|
| customer | yes | user.customer or identify.customer |
"""
ORDER = "## Parameters\n| Name | Required | Description |\n|---|---|---|\n| order | yes | Order, 4 digits |\n"
STEP = "## Steps\n| Step | Run |\n|---|---|\n| a | {} |\n"
QUESTIONS = """\
## Questions
| Question | Also asked | Answer |
|---|---|---|
| When is payday? | When do we get paid? | On the 25th. |
| How do refunds work? | What is the refund policy? | They take a week. |
"""
SKILLS = {
    "identify": IDENTIFY,
    "points": f"## Triggers\n- Show my points\n{FOR_CUSTOMER}## Reply\n{{{{ customer }}}} has 7.\n",
    "close": f"## Triggers\n- Close my account\n{FOR_CUSTOMER}## Tools\n- desk.close\n",
    "via-close": STEP.format("close"),
    "stop": f"{ORDER}## Tools\n- desk.stop\n## Errors\n- SHIPPED: It has shipped. Go to refund\n",
    "refund": f"## Triggers\n- I want a refund\n{ORDER}## Tools\n- desk.refund\n## Confirm\nno\n",
    "faq": QUESTIONS,
}


@pytest.fixture
def shop(desk):
    return desk(SKILLS, TOOLS)


def test_the_provider_runs_once_for_a_conversation(shop, start):
    assert (shop.say("/points").skill, shop.say("ann@example.com").reply) == ("identify", "Thanks.\n\nann has 7.")
    shop.dispatcher.close()
    shop.dispatcher = start({})
    assert (shop.say("/points customer: bob").reply, shop.called) == ("ann has 7.", ["find"])
    assert shop.say("/points", conversation="other").skill == "identify"


def test_the_request_may_say_who_is_asking(shop):
    assert shop.say("Show my points, I'm ann@example.com").reply == "Thanks.\n\nann has 7."
    assert shop.say("My email is bob@example.com. Show my points").reply == "Thanks.\n\nbob has 7."


def test_a_failed_name_is_asked_for_again_with_its_postcode(shop):
    assert shop.say("/points", "Ann Example", "99999").error.code == "UNKNOWN"
    assert shop.say("Ann Example").asking == "postcode"
    assert shop.say("99999", "Ann Example, 10001").reply.endswith("ann has 7.")


def test_cancelling_the_provider_ends_the_request(shop):
    turn = shop.say("/close", "never mind")
    assert (turn.status, turn.question) == ("cancelled", None)
    assert (shop.say("/identify ann@example.com").question, shop.called) == (None, ["find"])


def test_another_customer_gets_nothing_of_the_last_one(shop):
    assert shop.say("/close", "ann@example.com").status == "confirm"
    assert "dropped close" in shop.say("/identify bob@example.com").reply
    assert (shop.say("yes").status, shop.called) == ("no_match", ["find", "find"])


def test_the_same_customer_again_keeps_the_request(shop):
    shop.say("/close", "ann@example.com", "/identify ann@example.com", "yes")
    assert shop.calls[-1] == ("close", {"customer": "ann"})


def test_a_step_gets_the_provided_value(shop):
    assert shop.say("/via-close").skill == "identify"
    shop.say("ann@example.com", "yes")
    assert shop.calls[-1] == ("close", {"customer": "ann"})


def test_a_direct_run_needs_the_callers_own_value(shop):
    def run(skill, values=None, **caller):
        return shop.dispatcher.run_sync(skill, values, confirmed=True, **caller)

    run("identify", {"email": "ann@example.com"})
    assert [run(skill).error.code for skill in ("close", "via-close")] == ["PERMISSION_DENIED"] * 2
    assert run("close", {"customer": "ann"}).error.code == "INVALID_PARAMS"
    run("via-close", user={"id": "u1", "customer": "cat"})
    assert shop.calls == [("find", {}), ("close", {"customer": "cat"})]


def test_go_to_carries_the_values_and_waits_for_a_yes_even_where_none_is_asked_for(shop):
    turn = shop.say("/stop 1001")
    assert (turn.skill, turn.status, turn.params, shop.calls) == ("refund", "confirm", {"order": "1001"}, [])
    assert turn.reply.startswith("It has shipped.")
    shop.say("yes")
    assert shop.calls == [("refund", {"order": "1001"})]


def test_go_to_is_only_an_error_in_a_direct_run(shop):
    turn = shop.dispatcher.run_sync("stop", {"order": "1001"}, confirmed=True)
    assert (turn.error.code, shop.calls) == ("SHIPPED", [])


def test_a_row_answers_and_opens_with_its_question_unless_that_was_asked(shop):
    turn = shop.say("When do we get paid?")
    assert (turn.skill, turn.reply) == ("faq", "On the 25th.")
    assert shop.say("/faq so when is our payday").reply == "When is payday?\nOn the 25th."
    assert shop.say("I want a refund").skill == "refund"


def test_a_question_is_a_detour(shop):
    turn = shop.say("/points", "When is payday?")
    assert (turn.reply.startswith("On the 25th."), turn.question.parameter) == (True, "email")
    assert shop.say("ann@example.com").reply.endswith("ann has 7.")


def test_a_table_of_questions_runs_directly_as_a_list_of_them(shop):
    assert "When is payday?" in shop.dispatcher.run_sync("faq").reply
