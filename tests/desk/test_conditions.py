from datetime import datetime

import pytest
from skill_text import table

LEAVE = """\
## Parameters
| Name | Type | Required | Aliases | Values |
|---|---|---|---|---|
| note | string | kind == “sick” | | |
| kind | enum | yes | | annual, sick |
| start | date | yes | from | |
| end | date | yes | to, until | |
| cover | email | no | | |
## Rules
| Check | Message |
|---|---|
| end ≥ start | It ends before {{ start }}. |
| start >= today | That is past. |
| end - start < 10 or cover | A long leave needs cover. |
## Reply
Noted.
"""
WHO = """\
## Parameters
| Name | Type | Required | Source |
|---|---|---|---|
| email | email | yes | user.email |
## Reply
{{ email }}
"""
NOW = {"now": datetime(2027, 3, 1)}
ANN = {"id": "ann", "email": "ann@example.com"}


@pytest.fixture
def office(desk):
    outer = '## Steps\n| Run | With |\n|---|---|\n| leave | kind=annual, start="2027-03-09", end="2027-03-02" |\n'
    return desk({"leave": LEAVE, "who": WHO, "outer": outer})


def test_a_conditional_parameter_is_asked_only_when_needed(office):
    assert office.say("/leave March 2 to 4", **NOW).asking == "kind"
    assert office.say("sick", **NOW).asking == "note"
    assert office.say("/leave annual March 2 to 4", **NOW).status == "done"


def test_a_broken_rule_asks_for_the_later_value(office):
    turn = office.say("/leave annual from March 9 to March 2, 2027", **NOW)
    assert (turn.asking, turn.error.message, "end" in turn.params) == ("end", "It ends before 2027-03-09.", False)
    assert office.say("March 12", **NOW).status == "done"


def test_a_rule_is_checked_as_soon_as_it_can_be(office):
    assert office.say("/leave from 2027-02-01", **NOW).error.message == "That is past."


def test_a_rule_can_ask_for_an_optional_value_and_skipping_does_not_pass_it(office):
    assert office.say("/leave annual March 2 to 20", **NOW).asking == "cover"
    assert office.say("skip", "skip", **NOW).status == "ask"
    turn = office.say("skip", **NOW)
    assert (turn.status, turn.reply) == ("error", "A long leave needs cover.")


def test_rules_hold_for_direct_runs_and_steps(office):
    values = {"kind": "annual", "start": "2027-03-09", "end": "2027-03-02"}
    for turn in (office.dispatcher.run_sync("leave", values, **NOW), office.say("/outer", **NOW)):
        assert (turn.status, turn.reply) == ("error", "It ends before 2027-03-09.")


def test_durations_compare_as_minutes(desk):
    rules = "## Rules\n| Check | Message |\n|---|---|\n| length <= 120 | Too long. |\n## Reply\nOK\n"
    office = desk({"room": f"## Parameters\n| Name | Type |\n|---|---|\n| length | duration |\n{rules}"})
    assert [office.say(f"/room {said}").status for said in ("10 hours", "90 minutes")] == ["ask", "done"]


def test_a_source_is_set_by_nothing_but_the_caller(desk):
    outer = (
        "## Steps\n| Run | With |\n|---|---|\n| who | |\n## Parameters\n| Name | Type |\n|---|---|\n| email | email |\n"
    )
    office = desk({"who": f"{WHO}## Tools\n- desk.see\n", "outer": outer}, "def see(email): note('see', email=email)")
    assert office.say("/who bob@example.com", user=ANN).sources == {"email": "user"}
    assert office.say("/outer bob@example.com", user=ANN).status == "done"
    assert office.dispatcher.run_sync("who", {"email": "bob@example.com"}, user=ANN).error.code == "INVALID_PARAMS"
    assert office.calls == [("see", {"email": "ann@example.com"})] * 2


@pytest.mark.parametrize("user", [None, "ann", {"id": "ann", "email": "none"}])
def test_a_caller_without_the_attribute_is_refused_and_never_asked(office, user):
    assert office.say("/who bob@example.com", user=user).error.code == "PERMISSION_DENIED"


VISIT = f"## Parameters\n{table('Name | Type', 'cost | number', 'mail | email', 'start | time', 'end | time')}"


@pytest.mark.parametrize(
    ("check", "values", "passes"),
    [
        ('cost < 100 and start >= "09:00"', {"start": "08:00"}, False),
        ('cost < 100 and start >= "09:00"', {"start": "10:00"}, True),
        ("not (cost > 100 or mail)", {"mail": "a@b.co"}, False),
        ("cost < 100 or mail", {}, True),
        ('mail != ""', {}, False),
        ("mail is not none", {}, False),
        ("mail != none", {"mail": "a@b.co"}, True),
        ("end - start <= 90", {"start": "09:45", "end": "11:15"}, True),
        ("end - start <= 90", {"start": "09:45", "end": "11:16"}, False),
        ('start + 120 <= "23:30"', {"start": "23:00"}, False),
    ],
)
def test_a_condition_means_what_it_says(desk, check, values, passes):
    office = desk({"visit": f"{VISIT}## Rules\n| Check | Message |\n|---|---|\n| {check} | No. |\n## Reply\nOK\n"})
    assert office.dispatcher.run_sync("visit", values).reply == ("OK" if passes else "No.")


def test_one_side_of_an_or_can_require_a_value(desk):
    rows = "| cost | number | no |\n| urgent | boolean | no |\n| boss | email | cost > 100 or urgent == true |\n"
    office = desk({"buy": f"## Parameters\n| Name | Type | Required |\n|---|---|---|\n{rows}## Reply\nOK\n"})
    assert office.say("/buy urgent").asking == "boss"


def test_what_a_rule_demands_is_dropped_with_its_cause(office):
    assert "skip" not in office.say("/leave annual March 2 to 20", **NOW).reply
    assert office.say("make it March 6", **NOW).reply == "Is that the start or the end?"
    turn = office.say("the end", **NOW)
    assert (turn.status, turn.params["end"]) == ("done", "2027-03-06")


def test_a_yes_after_midnight_meets_the_rules_again(desk):
    office = desk({"leave": f"## Confirm\nyes\n{LEAVE}"})
    assert office.say("/leave annual from today until March 2", **NOW).status == "confirm"
    assert office.say("yes", now=datetime(2027, 3, 2)).error.message == "That is past."
