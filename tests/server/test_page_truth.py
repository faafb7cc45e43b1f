"""What the page says has happened is what has happened, whatever the network and the pointer do."""

import json
import re

import pytest
from browsing import needs_browser, press, say
from library_project import BORROW, HOURS, loans
from playwright.sync_api import expect
from served_project import ADVICE, KEYS, STAMPING, secret, skill

pytestmark = needs_browser
DOUBT = "this may have gone through"
FRONT_DESK = """\
# Front desk
## Description
Ring the bell.
## Parameters
| Name | Type | Required |
|---|---|---|
| transcript | text | yes |
## Tools
- bell.ring
"""
RETURN = """\
---
description: Give a book back.
writes: yes
---
## Parameters
| Name | Type | Required | Default | Description | 说明 | Values |
|---|---|---|---|---|---|---|
| state | enum | yes | | State | 状况 | damaged (破损), fine (完好) |
| within | duration | no | PT1H | Time | 时限 | |
## Tools
- office.who
## Reply
Taken back.
"""


def at_the_yes(page, place):
    """Brings the chat or the form to the confirmation of a loan."""
    if place == "chat":
        say(page, "Lend me Emma")
        say(page, "1000000001")
    else:
        page.get_by_role("link", name="Borrow a book").click()
        page.locator("[name=card]").fill("1000000001")
        page.locator("[name=title]").fill("Emma")
        press(page, "Run")
    expect(page.get_by_role("button", name="Confirm")).to_be_enabled()


def intercept(page, *fates):
    """The next turns each meet a fate, and the rest get through. Returns the bodies of all."""
    bodies, left = [], list(fates)

    def handle(route):
        if route.request.method != "POST":
            return route.continue_()
        bodies.append(route.request.post_data_json)
        return left.pop(0)(route) if left else route.continue_()

    page.route("**/page/**", handle)
    return bodies


def cut(route):
    route.fetch()
    route.abort()


def gateway(route):
    route.fetch()
    route.fulfill(status=504, body="Gateway Timeout")


def busy(route):
    route.fulfill(status=429, json={"error": {"code": "TOO_MANY_REQUESTS", "base": "RATE_LIMITED", "message": "No."}})


def store_down(route):
    error = {"code": "UNAVAILABLE", "base": "UNAVAILABLE", "message": "Down.", "retryable": True}
    turn = {"status": "error", "error": error, "route": {"candidates": []}, "trace_id": "t", "params": {}}
    answer = {"turn": turn, "html": "Down.", "options": [], "values": []}
    route.fulfill(body=f"event: turn\ndata: {json.dumps(answer)}\n\n")


def stop_the_clock(page):
    page.clock.install(time=0)
    page.clock.pause_at(3600)


def test_a_double_click_on_an_option_is_no_yes(serve, visit):
    page = visit(serve({"skills/return/SKILL.md": RETURN}))
    bodies = intercept(page)
    stop_the_clock(page)
    say(page, "/return").get_by_role("button", name="damaged").click()
    yes = page.get_by_role("button", name="Confirm")
    expect(yes).to_be_disabled()
    page.clock.run_for(1000)
    yes.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(page.locator(".said")).to_have_text(["/return", "damaged"])
    yes.click()
    expect(page.locator(".reply").last).to_contain_text("Taken back.")
    assert [bool(each["reply_to"]) for each in bodies] == [False, True, True]


@pytest.mark.parametrize(("place", "fates"), [("chat", (cut, busy, store_down)), ("form", (gateway, cut))])
def test_a_lost_answer_to_a_yes_is_asked_for_until_it_comes(http, visit, tmp_path, place, fates):
    at_the_yes(page := visit(http), place)
    bodies = intercept(page, *fates)
    press(page, "Confirm")
    expect(page.get_by_role("alert")).to_contain_text(DOUBT)
    expect(page.locator("main")).to_contain_text("Lent Emma for 2 weeks.")
    assert bodies == [bodies[0]] * (len(fates) + 1)
    assert len(loans(tmp_path)) == 1


@pytest.mark.parametrize(("place", "again"), [("chat", "New conversation"), ("form", "Run")])
def test_an_answer_that_hangs_is_asked_for_again_and_nothing_else_can_be_sent(http, visit, tmp_path, place, again):
    at_the_yes(page := visit(http), place)
    stop_the_clock(page)
    bodies = intercept(page, lambda route: route.fetch())
    with page.expect_request("**/page/**"):
        press(page, "Confirm")
    page.clock.run_for(20_200)
    expect(page.get_by_role("alert")).to_contain_text(DOUBT)
    page.get_by_role("link", name="Skills").click()
    page.go_back()
    expect(page.get_by_role("button", name=again, exact=True)).to_be_disabled()
    page.clock.resume()
    expect(page.locator("main")).to_contain_text("Lent Emma for 2 weeks.")
    assert (bodies[1:], len(loans(tmp_path))) == (bodies[:1], 1)


def test_an_id_that_the_server_may_have_forgotten_is_not_sent_again(http, visit):
    at_the_yes(page := visit(http), "chat")
    stop_the_clock(page)
    bodies = intercept(page, cut)
    press(page, "Confirm")
    expect(page.get_by_role("alert")).to_contain_text(DOUBT)
    page.clock.fast_forward("24:00:00")
    expect(page.get_by_role("alert")).to_contain_text("Please check before you send it again.")
    assert len(bodies) == 1


def test_after_a_side_question_the_yes_is_on_offer_and_shows_its_values_as_typed(serve, visit, tmp_path):
    page = visit(serve({"skills/hours/SKILL.md": HOURS.replace("10", "**10**")}))
    say(page, '/borrow "*Emma*" 1000000001')
    reply = say(page, "When is the reading room open?")
    expect(reply.locator(".badge")).to_have_text(["Done", "Needs a yes"])
    expect(reply.locator("strong")).to_have_text("10")
    expect(reply.locator("li", has_text="Title")).to_have_text("Title: *Emma*")
    press(page, "Confirm")
    expect(page.locator(".reply").last).to_contain_text("Lent *Emma*")


def test_a_password_field_stays_masked_after_a_side_question_and_an_outage(serve, visit):
    unlock = skill("Unlock my locker", "office.who", "| pin | secret | yes | PIN, 4 digits |")
    page = visit(serve({"skills/unlock/SKILL.md": unlock}))
    say(page, "Unlock my locker")
    expect(say(page, "When is the reading room open?")).to_contain_text("From 10 to 20.")
    expect(page.locator(".composer input")).to_have_attribute("type", "password")
    intercept(page, store_down)
    expect(say(page, "1234")).to_contain_text("Down.")
    expect(page.locator(".composer input")).to_have_attribute("type", "password")


@pytest.mark.parametrize(
    ("locale", "buttons", "badge"),
    [("en-GB", ["Confirm", "No, don't"], "Request dropped"), ("zh-CN", ["确认", "不，先不办"], "未继续办理")],
)
def test_declining_to_cancel_is_not_called_cancelling(serve, visit, locale, buttons, badge):
    cancel = skill("Cancel my loan", "office.who", front="writes: yes") + "## Confirmation\nShall I cancel it?\n"
    page = visit(serve({"skills/cancel-loan/SKILL.md": cancel}), locale=locale)
    expect(say(page, "/cancel-loan").locator(".options button")).to_have_text(buttons)
    press(page, buttons[1])
    expect(page.locator(".reply").last.locator(".badge")).to_have_text([badge])


@pytest.mark.parametrize(
    ("body", "badge", "why"),
    [
        ("pass", "Handed to a person", "Front desk took the handoff."),
        ("raise SkillError('REJECTED')", "Nobody was reached", "Front desk ran to fetch a person, and failed."),
        ("raise SkillError('OUTCOME_UNKNOWN')", "Outcome unknown", "and its outcome is unknown."),
        (None, "Nobody was reached", "No skill is set to fetch a person."),
    ],
)
def test_a_handoff_says_who_took_it_or_that_nobody_did(serve, visit, body, badge, why):
    files = {
        "skills/person/SKILL.md": FRONT_DESK,
        "tools/bell.py": f"from skill_md import SkillError\ndef ring(transcript): {body}",
        "config.yaml": "routing: {encoder: none}\nhandoff: person",
    }
    page = visit(serve(files if body else None))
    expect(say(page, "talk to a person").locator(".badge")).to_have_text([badge])
    expect(page.locator(".why")).to_contain_text(why)
    expect(page.locator(".why")).not_to_contain_text("No skill was chosen")


def test_an_unknown_outcome_is_not_called_a_failure(http, visit):
    page = visit(http, "#/skills/fail")
    for code, badge in (("OUTCOME_UNKNOWN", "Outcome unknown"), ("REJECTED", "Failed")):
        page.get_by_label("Code").fill(code)
        press(page, "Run")
        expect(page.locator(".result .badge")).to_have_text([badge])


def test_a_write_that_took_effect_is_not_called_a_failure(serve, visit):
    page = visit(serve(STAMPING), "#/skills/stamp")
    page.locator("[name=after]").fill("CRASH")
    press(page, "Run")
    expect(page.locator(".result .badge")).to_have_text(["Change made, don't repeat"])
    page.locator("[name=before]").fill("CRASH")
    press(page, "Run")
    expect(page.locator(".result .badge")).to_have_text(["Failed"])


def test_a_chinese_page_speaks_chinese_until_a_sentence_is_english(serve, visit):
    page = visit(serve({"skills/return/SKILL.md": RETURN}), locale="zh-CN")
    for text in ("1000000001", "huanshu"):
        expect(say(page, text).locator(".prose")).to_contain_text(re.compile("[我您]"))
    say(page, "/return").get_by_role("button", name="破损").click()
    expect(page.locator(".values strong")).to_have_text(["破损", "1小时"])
    say(page, "算了")
    say(page, "Show my late fees")
    expect(say(page, "1000000001")).to_contain_text("You owe 1.5.")
    page.get_by_role("link", name="return").click()
    expect(page.locator(".run")).to_contain_text("默认：1小时")


def test_the_panel_says_that_a_not_for_line_excluded_a_skill(serve, visit):
    page = visit(serve({"skills/borrow/SKILL.md": BORROW + "## Not for\n- I want to borrow a pen\n"}))
    say(page, "I want to borrow a pen")
    expect(page.locator(".why")).to_contain_text("A “Not for” line excluded Borrow a book.")
    expect(say(page, "I want to borrow a book")).to_contain_text("Needs an answer")
    expect(page.locator(".why")).not_to_contain_text("excluded")


def test_a_forms_errors_stand_at_their_fields_until_each_is_edited(http, visit):
    page = visit(http, "#/skills/borrow")
    page.locator("[name=card]").fill("12")
    page.locator("[name=weeks]").fill("7")
    press(page, "Run")
    problems = page.locator(".field > .problem")
    expect(problems).to_contain_text(["10 digits", "title", "from 1 to 6"])
    page.locator("[name=title]").fill("Emma")
    expect(problems).to_contain_text(["10 digits", "from 1 to 6"])
    expect(problems).to_have_count(2)


def test_a_key_that_stops_working_brings_back_the_sign_in_and_then_the_conversation(serve, visit):
    page = visit(serve(keys=KEYS))

    def sign_in(name):
        page.get_by_label("API key").fill(secret(name))
        press(page, "Sign in")

    def revoked(route):
        route.continue_(headers=route.request.headers | {"authorization": f"Bearer {secret('revoked')}"})

    sign_in("kiosk")
    at_the_yes(page, "chat")
    intercept(page, revoked, cut, revoked)
    press(page, "Confirm")
    expect(page.get_by_role("alert")).to_have_text("Your key no longer works. Please sign in again.")
    sign_in("kiosk")
    press(page, "Try again")
    expect(page.locator(".gate")).to_contain_text("may have gone through")
    sign_in("app")
    expect(page.locator(".welcome")).to_be_visible()


def test_a_replys_lists_are_lists_under_their_own_numbers(serve, visit):
    reply = "Bring:\n- your *card*\n- <b>a bag</b>\n\nThen:\n3. Queue\n7. Pay"
    shown = say(visit(serve({"skills/bring/SKILL.md": skill("What to bring", "office.who", reply=reply)})), "/bring")
    expect(shown.locator("ul li")).to_have_text(["your *card*", "<b>a bag</b>"])
    assert shown.locator("ol li").evaluate_all("(all) => all.map((each) => each.value)") == [3, 7]


def test_the_welcome_offers_only_examples_that_can_run(serve, visit):
    mine = "## Description\nMine.\n## Triggers\n- Show my loans\n## Reply\nNone.\n## Parameters\n"
    mine += "| Name | Type | Required | Source |\n|---|---|---|---|\n| member | string | yes | user.id |\n"
    advice = ADVICE["skills/advice/SKILL.md"] + "## Triggers\n- Recommend a book\n"
    files = {"skills/advice/SKILL.md": advice, "skills/mine/SKILL.md": mine, "skills/hours/SKILL.md": HOURS}
    page = visit(serve(base=files))
    expect(page.locator(".examples button")).to_have_text(["Reading roomWhen is the reading room open?"])
    press(page, "Anonymous")
    page.get_by_label("User").fill("ann")
    press(page, "Apply")
    expect(page.locator(".examples button")).to_contain_text(["reading room", "Show my loans"])
