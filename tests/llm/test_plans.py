"""Several requests in one message."""

import json

import pytest
from command_line import skill_md
from library_project import talk
from llm_server import through_each_sdk

from skill_md.testing import ScriptedLlm

STATE = """\
# Loan state
## Description
Check whether a loan is overdue.
## Triggers
- Check my loan
- Is this loan overdue?
## Parameters
| Name | Type | Required | Description |
|---|---|---|---|
| loan | string | yes | Loan number, 6 digits |
## Tools
- loans.state
## Output
```json
{"loan": "100001", "overdue": true}
```
## Reply
Loan {{ loan }} is {{ "overdue" if overdue else "in time" }}.
"""
RENEW = """\
---
name: renew
description: Renew a book for some weeks.
metadata: {writes: "yes"}
---
# Renew
## Triggers
- Renew my book
- Please renew it
## Parameters
| Name | Type | Required | Description |
|---|---|---|---|
| loan | string | yes | Loan number, 6 digits |
| weeks | integer | yes | Weeks, 1-6 |
## Tools
- loans.renew
## Reply
Renewed {{ loan }} for {{ weeks }} weeks.
"""
TOOLS = """\
from pathlib import Path

from skill_md import SkillError


def note(call):
    with (Path(__file__).parent.parent / "calls.txt").open("a") as calls:
        print(call, file=calls)


def state(loan):
    note(f"state {loan}")
    if loan == "999999":
        raise SkillError("LOAN_NOT_FOUND")
    return {"loan": loan, "overdue": loan.endswith("2")}


def renew(loan, weeks):
    note(f"renew {loan} {weeks}")
"""
PROJECT = {"skills/state/SKILL.md": STATE, "skills/renew/SKILL.md": RENEW, "tools/loans.py": TOOLS}
BOTH = "Check both loans 100001 and 100002, and renew the overdue one for 3 weeks"
TWO = "Is loan 100001 overdue? And then renew my book 100002 for 3 weeks"


def step(name, run, when="", **values):
    given = [{"name": key, "value": value, "quote": value} for key, value in values.items()]
    return {"name": name, "run": run, "with": given, "when": when}


def plan(*steps):
    return {"steps": list(steps)}


CHECKS = step("a", "state", loan="100001"), step("b", "state", loan="100002")
GOOD = plan(
    *CHECKS,
    step("c", "renew", "a.overdue", loan="{{ a.loan }}", weeks="3"),
    step("d", "renew", "b.overdue", loan="{{ b.loan }}", weeks="3"),
)


@pytest.fixture
def calls(tmp_path):
    file = tmp_path / "calls.txt"
    return lambda: sorted(file.read_text().splitlines()) if file.exists() else []


@through_each_sdk
def test_reads_run_and_the_write_waits_for_a_yes_to_its_values(scripted, calls):
    dispatcher = scripted(PROJECT, GOOD)
    turn = dispatcher.send_sync(BOTH)
    assert (turn.status, turn.llm_calls, calls()) == ("confirm", 1, ["state 100001", "state 100002"])
    assert turn.reply.startswith("Loan 100001 is in time.\n\nLoan 100002 is overdue.\n\nPlease confirm: Renew")
    assert turn.reply.count("100002") == 2
    turn = dispatcher.send_sync("yes")
    assert (turn.status, turn.reply, turn.llm_calls) == ("done", "Renewed 100002 for 3 weeks.", 0)
    assert calls() == ["renew 100002 3", "state 100001", "state 100002"]


def test_a_plan_resumes_in_another_process(scripted, start, calls):
    scripted(PROJECT, GOOD).send_sync(BOTH)
    assert start({}).send_sync("yes").reply == "Renewed 100002 for 3 weeks."
    assert len(calls()) == 3


def test_the_log_names_a_plans_skills_and_stats_counts_them_as_used(scripted, tmp_path):
    with scripted(PROJECT, GOOD) as dispatcher:
        dispatcher.send_sync(BOTH)
    assert "state, renew" in skill_md(tmp_path, "log").stdout
    unused = json.loads(skill_md(tmp_path, "stats", "--format", "json").stdout)["unused"]
    assert {"state", "renew"}.isdisjoint(unused)


def test_a_no_writes_nothing(scripted, calls):
    assert talk(scripted(PROJECT, GOOD), BOTH, "no").status == "cancelled"
    assert calls() == ["state 100001", "state 100002"]


def test_each_write_has_its_own_yes(scripted, calls):
    writes = (step(name, "renew", loan=loan, weeks="3") for name, loan in (("a", "100001"), ("b", "100002")))
    dispatcher = scripted(PROJECT, plan(*writes))
    turn = talk(dispatcher, BOTH, "yes")
    assert (turn.status, calls()) == ("confirm", ["renew 100001 3"])
    turn = dispatcher.send_sync("no")
    assert (turn.status, calls()) == ("cancelled", ["renew 100001 3"])
    assert "already run: Renew" in turn.reply


def test_a_value_that_the_plan_lacks_is_asked_for_only_at_a_step_that_is_due(scripted):
    writes = (step(f"{name}2", "renew", f"{name}.overdue", loan=f"{{{{ {name}.loan }}}}") for name in "ab")
    dispatcher = scripted(PROJECT, plan(*CHECKS, *writes))
    turn = dispatcher.send_sync(BOTH)
    assert (turn.skill, turn.asking, turn.params) == ("renew", "weeks", {"loan": "100002"})
    assert talk(dispatcher, "4", "yes").reply == "Renewed 100002 for 4 weeks."


def test_a_value_can_be_corrected_at_the_yes(scripted):
    dispatcher = scripted(PROJECT, plan(*CHECKS, step("c", "renew", loan="{{ b.loan }}", weeks="3")))
    assert talk(dispatcher, BOTH, "make it 5 weeks", "yes").reply == "Renewed 100002 for 5 weeks."


def test_it_says_when_no_write_was_due(scripted):
    turn = scripted(PROJECT, plan(CHECKS[0], GOOD["steps"][2])).send_sync(BOTH)
    assert turn.status == "done"
    assert "Nothing was changed" in turn.reply


def test_a_failed_step_stops_the_plan(scripted, calls):
    failing = plan(step("a", "state", loan="999999"), step("b", "renew", loan="100002", weeks="3"))
    turn = scripted(PROJECT, failing).send_sync(BOTH.replace("100001", "999999"))
    assert (turn.error.code, calls()) == ("LOAN_NOT_FOUND", ["state 999999"])
    assert turn.reply.endswith("I did not get to: Renew.")


WRITE_THEN_READ = plan(step("a", "renew", loan="100002", weeks="3"), step("b", "state", loan="999999"))
MISTYPED = "Renew my book 100002 for 3 weeks, and then check my loan 999999"


def test_a_failure_after_a_write_names_it_and_invites_no_retry(scripted):
    tools = TOOLS.replace("LOAN_NOT_FOUND", "UNAVAILABLE")
    turn = talk(scripted(PROJECT | {"tools/loans.py": tools}, WRITE_THEN_READ), MISTYPED, "yes")
    assert (turn.error.code, turn.error.retryable) == ("UNAVAILABLE", False)
    assert (turn.reply.startswith("Renewed 100002"), turn.reply.endswith("already run: Renew.")) == (True, True)


def test_a_step_asks_again_as_its_errors_say_and_no_earlier_write_repeats(scripted, calls):
    errors = "## Errors\n| Code | Message | Action |\n|---|---|---|\n| LOAN_NOT_FOUND | Which loan? | ask loan |\n"
    dispatcher = scripted(PROJECT | {"skills/state/SKILL.md": STATE + errors}, WRITE_THEN_READ)
    assert talk(dispatcher, MISTYPED, "yes").asking == "loan"
    assert dispatcher.send_sync("100001").reply == "Loan 100001 is in time."
    assert calls() == ["renew 100002 3", "state 100001", "state 999999"]


def test_a_value_that_is_looked_up_is_shown_before_the_yes(scripted, calls):
    renew = RENEW.replace("Description |\n|---|", "Description | Values |\n|---|---|")
    renew = renew.replace("6 digits |", "6 digits | from loans.mine |").replace("1-6 |", "1-6 | |")
    files = {"skills/renew/SKILL.md": renew, "tools/loans.py": TOOLS + "\ndef mine():\n    return ['100004']\n"}
    dispatcher = scripted(PROJECT | files, plan(CHECKS[0], step("b", "renew", loan="{{ a.loan.x }}", weeks="3")))
    turn = dispatcher.send_sync(BOTH)
    assert (turn.status, "100004" in turn.reply, calls()) == ("confirm", True, ["state 100001"])


def test_rules_hold_for_what_an_earlier_step_found_before_the_yes(scripted):
    rules = '## Rules\n| Check | Message |\n|---|---|\n| loan != "100002" | That one is reserved. |\n'
    turn = scripted(PROJECT | {"skills/renew/SKILL.md": RENEW + rules}, GOOD).send_sync(BOTH)
    assert (turn.status, "That one is reserved." in turn.reply) == ("ask", True)


def test_a_write_in_a_plan_needs_a_yes_even_if_it_needs_none_alone(scripted, calls):
    renew = RENEW.replace('{writes: "yes"}', '{writes: "yes", confirm: "no"}')
    dispatcher = scripted(PROJECT | {"skills/renew/SKILL.md": renew}, plan(CHECKS[0], step("b", "renew")))
    assert (talk(dispatcher, BOTH, "100002", "3").status, calls()) == ("confirm", ["state 100001"])


def test_a_skill_with_questions_between_its_steps_is_a_step_like_any_other(scripted, calls):
    steps = "## Steps\n| Step | Run |\n|---|---|\n| a | loans.state |\n| b | confirm |\n| c | loans.renew |\n"
    dispatcher = scripted(PROJECT | {"skills/renew/SKILL.md": RENEW.replace("## Tools\n- loans.renew\n", steps)}, GOOD)
    assert (dispatcher.send_sync(BOTH).status, "renew 100002 3" in calls()) == ("confirm", False)
    assert dispatcher.send_sync("yes").reply == "Renewed 100002 for 3 weeks."


def test_a_plan_outlasts_a_detour_and_an_edit_and_ends_with_a_no(scripted, start, calls):
    both = plan(*(step(name, "renew", loan=loan, weeks="3") for name, loan in (("a", "100001"), ("b", "100002"))))
    talk(scripted(PROJECT, both), BOTH, "/state 100003")
    dispatcher = start({"skills/renew/SKILL.md": RENEW.replace("Renewed", "Extended")})
    assert (dispatcher.send_sync("yes").status, calls()) == ("confirm", ["state 100003"])
    assert dispatcher.send_sync("yes").params == {"loan": "100002", "weeks": 3}
    assert talk(dispatcher, "no", "/renew 100005 for 2 weeks", "yes").reply == "Extended 100005 for 2 weeks."
    assert calls() == ["renew 100001 3", "renew 100005 2", "state 100003"]


def test_a_plan_stops_at_a_skill_that_has_changed(scripted, start, calls):
    scripted(PROJECT, WRITE_THEN_READ).send_sync(MISTYPED)
    turn = start({"skills/state/SKILL.md": STATE.replace("# Loan state", "---\nname: other\n---\n# Loan")}).send_sync(
        "yes"
    )
    assert (turn.status, turn.error.retryable, calls()) == ("error", False, ["renew 100002 3"])


def test_a_pronoun_points_at_the_last_step(scripted):
    turn = talk(scripted(PROJECT, plan(*CHECKS)), "/state 100003", BOTH, "Please renew it")
    assert turn.params == {"loan": "100002"}


@pytest.mark.parametrize(
    ("said", "answers"),
    [
        ("check both orders, and refund the one that hasn't shipped", ["changed my mind", "yes"]),
        ("查一下这两个订单，把还没发货的那个退款", ["不想要了", "确认"]),
    ],
)
def test_the_demo_refunds_the_one_of_two_orders_that_has_not_shipped(tmp_path, said, answers):
    skill_md(tmp_path, "init", "shop")
    orders = {"a": "202611280000001001", "b": "202611300000001003"}
    checks = (step(name, "order-status", order_id=order) for name, order in orders.items())
    refunds = (
        step(f"{name}2", "refund", f'{name}.status == "being packed"', order_id=f"{{{{ {name}.order_id }}}}")
        for name in orders
    )
    with ScriptedLlm(plan(*checks, *refunds)) as llm:
        listings = (f"/order-status {phone}" for phone in ("13912340001", "13912340002"))
        turn = talk(llm.dispatcher(tmp_path / "shop/config.yaml"), *listings, said, *answers)
    assert (turn.output["order_id"], turn.output["refunded"], len(llm.requests)) == (orders["b"], 499, 1)


@pytest.mark.parametrize(
    "bad",
    [
        step("c", "loans.renew", loan="100002", weeks="3"),
        step("c", "renew", loan="555555", weeks="3"),
        step("c", "renew", loan="100002", weeks="100001"),
        step("c", "renew", loan="100002", weeks="3", fee="3"),
        step("c", "renew", loan="{{ '555555' }}", weeks="3"),
        step("c", "renew", loan="{{ later.loan }}", weeks="3"),
        step("c", "renew", "a.lost", loan="100002", weeks="3"),
        step("c", "renew", "a.overdue ==", loan="100002", weeks="3"),
        step("c", "renew", "user.id", loan="100002", weeks="3"),
        step("a", "renew", loan="100002", weeks="3"),
        {"name": "c", "run": "renew", "with": "everything"},
    ],
)
def test_nothing_of_a_plan_runs_unless_the_contracts_allow_all_of_it(scripted, calls, llm, bad):
    turn = scripted(PROJECT, plan(*CHECKS, bad)).send_sync(BOTH)
    assert (turn.route.by != "llm", turn.llm_calls) == (True, 2)
    assert "can't be used" in json.dumps(llm.requests[1])
    assert len(calls()) < 2


def test_a_skill_that_the_caller_may_not_use_is_not_in_a_plan(scripted, calls, llm):
    guarded = RENEW.replace('{writes: "yes"}', '{writes: "yes", roles: staff}')
    turn = scripted(PROJECT | {"skills/renew/SKILL.md": guarded}, GOOD).send_sync(BOTH)
    assert turn.route.by != "llm"
    assert "Renew a book" not in json.dumps(llm.requests)


def test_an_authored_skill_comes_first(scripted, llm):
    head = (
        "# Renew if due\n## Description\nRenew an overdue loan.\n## Triggers\n- Check my loan and then renew my book\n"
    )
    parameters = RENEW[RENEW.index("## Parameters") : RENEW.index("## Tools")]
    steps = "## Steps\n| Step | Run | When |\n|---|---|---|\n| a | state | |\n| b | renew | a.overdue |\n"
    dispatcher = scripted(PROJECT | {"skills/due/SKILL.md": head + parameters + steps}, GOOD)
    turn = dispatcher.send_sync("Check my loan 100002 and then renew my book for 3 weeks")
    assert (turn.skill, llm.requests) == ("due", [])


def test_one_request_needs_no_plan(scripted, llm):
    turn = scripted(PROJECT, GOOD).send_sync("Renew my book, loan 100002, and make it 3 weeks")
    assert (turn.skill, turn.status, llm.requests) == ("renew", "confirm", [])


def test_without_an_llm_it_takes_one_request_and_says_which(start, calls):
    turn = start(PROJECT).send_sync(TWO)
    assert turn.reply.startswith("I take one request at a time")
    assert turn.params in ({"loan": "100001"}, {"loan": "100002", "weeks": 3})
    assert ("Loan state" in turn.reply, "Renew" in turn.reply) == (True, True)
