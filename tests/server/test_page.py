"""The web page, in a real browser."""

import re

import pytest
from browsing import needs_browser, press, say
from claims_project import OFFICE, PDF, calls, got, settings
from library_project import HOURS, loans
from playwright.sync_api import expect
from served_project import ADVICE, BROKEN, KEYS, eventually, secret, skill

pytestmark = needs_browser
MARKUP = "<img src=x><b>*bold*</b>"
HOURS_FILE = "skills/hours/SKILL.md"
EDITOR = "#/editor/skills%2Fhours%2FSKILL.md"
SEAT = """\
---
description: Reserve a seat.
---
## Parameters
| Name | Type | Required | Description | Values |
|---|---|---|---|---|
| floor | enum | yes | Floor | ground, attic |
| day | date | no | Day | |
| extras | list[enum] | no | Extras | lamp, socket, locker |
| quiet | boolean | no | Quiet | |
## Reply
{{ floor }}; {{ day }}; {{ extras | join("+") }}; {{ "hush" if quiet else "chat" }}
"""


def test_a_chat_asks_confirms_by_a_click_and_says_why(http, visit, tmp_path):
    page = visit(http)
    expect(say(page, "Lend me Emma")).to_contain_text("Needs an answer")
    expect(page.locator(".candidates .chosen")).to_contain_text("Borrow a book")
    expect(say(page, "1000000001")).to_contain_text("Needs a yes")
    expect(page.locator(".values li", has_text="1000000001")).to_contain_text("answer")
    assert loans(tmp_path) == []
    press(page, "Confirm")
    expect(page.locator(".reply").last).to_contain_text("Lent Emma for 2 weeks.")
    expect(page.get_by_role("button", name="Confirm")).to_be_disabled()
    assert len(loans(tmp_path)) == 1
    page.get_by_role("button", name="Why?").first.click()
    expect(page.locator(".why")).to_contain_text("Needs an answer")


def test_options_are_buttons_and_a_new_conversation_forgets_the_old(serve, visit):
    page = visit(serve({"skills/seat/SKILL.md": SEAT}))
    expect(say(page, "/seat").locator(".options button")).to_have_text(["ground", "attic"])
    press(page, "attic")
    expect(page.locator(".reply").last).to_contain_text("attic;")
    expect(say(page, "Lend me Emma")).to_contain_text("Needs an answer")
    press(page, "New conversation")
    expect(say(page, "When is the reading room open?").locator(".prose")).to_have_text("From 10 to 20.")


def test_it_speaks_the_browsers_language_and_remembers_another(http, visit):
    page = visit(http, locale="zh-CN")
    page.get_by_role("button", name="我欠了多少罚款").click()
    expect(page.locator(".reply")).to_contain_text("等待回答")
    expect(say(page, "1000000001")).to_contain_text("您欠款1.5元。")
    press(page, "English")
    expect(page.locator(".why")).to_contain_text("Why this answer")
    page.reload()
    expect(page.locator("html")).to_have_attribute("lang", "en")


def test_progress_shows_and_a_lost_answer_is_fetched_without_a_second_run(http, visit, tmp_path):
    page = visit(http)
    expect(say(page, "/reshelve")).to_contain_text("Fetching the trolley")
    page.evaluate("window.stop()")
    expect(page.get_by_role("alert")).to_contain_text("may have gone through")
    (tmp_path / "release").touch()
    expect(page.locator(".reply .prose")).to_have_text("Done.")
    assert (tmp_path / "began").read_text() == "x"


def test_users_and_authors_text_stays_text(serve, visit):
    page = visit(serve({"skills/odd/SKILL.md": skill(f"Show {MARKUP}", "office.who")}))
    expect(say(page, f"/echo {MARKUP}").locator(".prose")).to_have_text(MARKUP)
    expect(page.locator("main :is(img, b, em)")).to_have_count(0)
    page.get_by_role("link", name="odd").click()
    expect(page.locator(".top")).to_contain_text(MARKUP)
    expect(page.locator("main :is(img, b)")).to_have_count(0)


def test_an_llms_prose_shows_as_it_comes_and_hides_no_address(serve, visit, llm_server):
    llm_server.script = [f"Try **Emma**. [More](https://a.example/x) ![cover](https://a.example/y) {MARKUP}"]
    page = visit(serve(ADVICE | llm_server.config("anthropic")))
    page.evaluate("""() => {
        window.drafts = [];
        const note = (changes) => drafts.push(...changes.map((each) => each.addedNodes[0]?.textContent));
        new MutationObserver(note).observe(document.body, { childList: true, subtree: true });
    }""")
    reply = say(page, "/advice something light")
    expect(reply.locator("strong")).to_have_text("Emma")
    expect(reply).to_contain_text("More (https://a.example/x) cover (https://a.example/y) <img src=x>")
    expect(reply.locator("a, img, b")).to_have_count(0)
    assert "Try **Em" in page.evaluate("drafts")


def test_a_secret_is_typed_unseen_and_shown_nowhere(serve, visit):
    unlock = skill("Unlock my locker", "office.who", "| pin | secret | yes | PIN |")
    page = visit(serve({"skills/unlock/SKILL.md": unlock}))
    say(page, "Unlock my locker")
    expect(page.locator(".composer input")).to_have_attribute("type", "password")
    expect(say(page, "hunter2")).to_contain_text("Done.")
    expect(page.locator(".said")).to_have_text(["Unlock my locker", "••••••"])
    assert "hunter2" not in page.content()


def test_the_list_shows_findings_and_the_search_narrows_it(serve, visit):
    page = visit(serve(BROKEN), "#/skills")
    expect(page.locator(".tile")).to_have_count(7)
    expect(page.locator(".entry.error")).to_contain_text("skills/broken/SKILL.md")
    page.get_by_role("searchbox").fill("owes")
    page.locator(".links a").click()
    expect(page.locator(".card")).to_contain_text("Show my late fees")


def test_a_form_is_judged_by_the_contract_and_a_yes_holds_for_what_was_shown(http, visit, tmp_path):
    page = visit(http, "#/skills/borrow")
    for name, value in {"card": "1000000001", "title": "Emma", "weeks": "7"}.items():
        page.locator(f"[name={name}]").fill(value)
    press(page, "Run")
    expect(page.locator(".refused input")).to_have_attribute("name", "weeks")
    for weeks in ("5", "6"):
        page.locator("[name=weeks]").fill(weeks)
        expect(page.locator(".result")).to_be_empty()
        press(page, "Run")
        expect(page.locator(".result")).to_contain_text("Needs a yes")
    assert loans(tmp_path) == []
    press(page, "Confirm")
    expect(page.locator(".result")).to_contain_text("Lent Emma for 6 weeks.")
    assert loans(tmp_path) == [["1000000001", "Emma", 6, "central"]]


def test_a_forms_yes_holds_for_a_long_number_and_not_for_an_edited_skill(serve, visit, write):
    def pulp(version):
        rows, front = "| label | object | yes | Label |", f"writes: yes\nversion: {version}"
        return {"skills/pulp/SKILL.md": skill("Pulp a book", "office.who", rows, front=front)}

    http = serve(pulp(1))
    page = visit(http, "#/skills/pulp")
    page.get_by_label("Label").fill('{"barcode": 123456789012345679}')
    press(page, "Run")
    expect(page.locator(".result")).to_contain_text("Needs a yes")
    write(pulp(2))
    eventually(lambda: http.get("/v1/skills/pulp").json()["version"].startswith("2"))
    for outcome in ("Needs a yes", "Done."):
        press(page, "Confirm")
        expect(page.locator(".result")).to_contain_text(outcome)


def test_a_form_has_a_control_for_each_type(serve, visit):
    page = visit(serve({"skills/seat/SKILL.md": SEAT}), "#/skills/seat")
    page.get_by_label("Floor").select_option("attic")
    page.locator("[type=date]").fill("2031-03-02")
    page.get_by_label("lamp").check()
    page.get_by_label("locker").check()
    page.get_by_label("Quiet").select_option("yes")
    press(page, "Run")
    expect(page.locator(".result .prose")).to_have_text("attic; 2031-03-02; lamp+locker; hush")


def test_a_form_offers_what_a_lookup_finds(serve, visit):
    files = {
        "skills/seat/SKILL.md": SEAT.replace("| enum |", "| string |").replace("ground, attic", "from a.floors"),
        "tools/a.py": "def floors(): return ['ground', 'attic']",
    }
    page = visit(serve(files), "#/skills/seat")
    press(page, "Run")
    expect(page.locator(".result")).to_contain_text("Needs an answer")
    press(page, "attic")
    press(page, "Run")
    expect(page.locator(".result .prose")).to_contain_text("attic;")


def test_a_skill_with_a_second_yes_has_no_form(serve, visit):
    steps = "| Step | Run |\n|---|---|\n| a | confirm |\n| b | office.who |\n| c | confirm |\n| d | office.who |\n"
    twice = f"---\ndescription: Ask twice\n---\n## Steps\n{steps}"
    page = visit(serve({"skills/twice/SKILL.md": twice}), "#/skills/twice")
    expect(page.locator(".run")).to_contain_text("needs a conversation")
    page.get_by_role("link", name="Use in chat").click()
    expect(page.locator(".composer input")).to_have_value("/twice ")


def test_a_key_signs_in_and_roles_decide_what_is_listed(serve, visit):
    page = visit(serve(keys=KEYS))
    for name in ("unknown", "portal"):
        page.get_by_label("API key").fill(secret(name))
        press(page, "Sign in")
        expect(page.locator("body")).to_contain_text("vault" if name in KEYS else "not valid")
    press(page, "Anonymous")
    page.get_by_label("User").fill("ann")
    page.get_by_label("Roles").fill("member")
    press(page, "Apply")
    expect(page.locator(".who")).to_have_text("ann · member")
    expect(page.locator(".links")).not_to_contain_text("vault")
    say(page, "/who")
    expect(page.locator(".why details")).to_contain_text('"id": "ann"')
    press(page, "Sign out")
    page.reload()
    expect(page.get_by_label("API key")).to_be_empty()


def test_the_editor_checks_while_one_types_shows_the_diff_and_saves(serve, visit, tmp_path, commit):
    http = serve(edit=True)
    commit()
    page = visit(http, EDITOR)
    page.get_by_role("textbox").fill(HOURS + "## Tools\n- desk.nothing\n")
    expect(page.locator(".found .entry.error")).to_contain_text("desk.nothing")
    expect(page.locator(".gutter .error")).to_have_text("10")
    page.get_by_role("textbox").fill(edited := HOURS.replace("20", "22"))
    expect(page.locator(".found .entry.error")).to_have_count(0)
    expect(page.locator(".diff .good")).to_have_text(["+From 10 to 22."])
    assert (tmp_path / HOURS_FILE).read_text() == HOURS
    page.keyboard.press("Control+s")
    expect(page.get_by_role("status")).to_have_text("Saved")
    assert (tmp_path / HOURS_FILE).read_text() == edited


def test_the_editor_loses_neither_side_of_a_conflict(serve, visit, tmp_path):
    page = visit(serve(edit=True), EDITOR)
    page.get_by_role("textbox").fill(mine := HOURS.replace("20", "22"))
    (tmp_path / HOURS_FILE).write_text(theirs := HOURS.replace("20", "18"))
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("the file has changed")
    page.once("dialog", lambda dialog: dialog.dismiss())
    with page.expect_event("dialog"):
        page.get_by_role("link", name="Chat").click()
    expect(page).to_have_url(re.compile("editor"))
    expect(page.get_by_role("textbox")).to_have_value(mine)
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Load their version")
    expect(page.get_by_role("textbox")).to_have_value(theirs)
    assert (tmp_path / HOURS_FILE).read_text() == theirs


def choose(page, opener, *names, content=PDF):
    with page.expect_file_chooser() as chooser:
        opener.click()
    chooser.value.set_files([{"name": name, "mimeType": "text/html", "buffer": content} for name in names])


def test_a_chat_takes_files_and_their_names_stay_text(serve, visit, tmp_path):
    page, name = visit(serve(settings(limits={"file_bytes": 1024}), base=OFFICE)), "<img src=x>*a*.pdf"
    asked = say(page, "/claim taxi 35, hotel 380").get_by_role("button", name="Attach files")
    choose(page, asked, "huge.pdf", content=bytes(1025))
    expect(page.locator(".tray")).to_have_text("huge.pdf is larger than the limit of 1 KB.")
    choose(page, page.locator(".composer .attach"), name, "wrong.pdf", "发票.png")
    press(page, "Remove wrong.pdf")
    expect(say(page, "")).to_contain_text(f"receipt: {name} (28 bytes)")
    expect(page.locator(".said .chip > span")).to_have_text([name, "发票.png"])
    press(page, "Confirm")
    expect(page.locator(".reply").last).to_contain_text("Kept.")
    assert [line["receipt"] for line in calls(tmp_path)[0]["lines"]] == [got(name), got("发票.png")]
    assert page.locator("main img").count() == 0


@pytest.mark.parametrize(
    ("skill", "items"), [("give-back", ["i1", "i2"]), ("clear", [3, 1]), ("equip", ["lamp", "socket"])]
)
def test_several_rows_are_ticked_in_the_chat(serve, visit, skill, items, tmp_path):
    page = visit(serve(base=OFFICE))
    boxes = say(page, f"/{skill}").get_by_role("checkbox")
    boxes.nth(1).check()
    boxes.nth(0).check()
    press(page, "Send these")
    press(page, "Confirm")
    expect(page.locator(".reply").last).to_contain_text("Kept.")
    assert calls(tmp_path) == [{"items": items}]


def test_a_form_has_lines_each_with_its_file(serve, visit, tmp_path):
    page = visit(serve(base=OFFICE), "#/skills/claim")
    lines = page.locator(".record")
    for _ in range(3):
        press(page, "Add a line")
    for place, (kind, amount) in ((0, ("meal", "1")), (1, ("taxi", "35")), (3, ("hotel", "9000"))):
        lines.nth(place).get_by_label("Kind").select_option(kind)
        lines.nth(place).get_by_label("Amount").fill(amount)
        choose(page, lines.nth(place).get_by_role("button", name="Choose a file"), f"{kind}.pdf")
        expect(lines.nth(place)).to_contain_text(f"{kind}.pdf")
    lines.first.get_by_role("button", name="Remove", exact=True).click()
    press(page, "Run")
    expect(page.locator(".refused")).to_contain_text("For the amount, I can take at most 5000.")
    expect(page.locator(".refused input")).to_have_value("9000")
    page.locator(".refused input").fill("380")
    press(page, "Run")
    press(page, "Confirm")
    expect(page.locator(".result")).to_contain_text("Kept.")
    expected = [{"kind": k, "amount": a, "receipt": got(f"{k}.pdf")} for k, a in (("taxi", 35), ("hotel", 380))]
    assert calls(tmp_path) == [{"lines": expected}]


def test_a_form_picks_lines_and_their_choices_by_their_words(serve, visit, tmp_path):
    page = visit(serve(base=OFFICE), "#/skills/swap")
    for label in ("Run", "Lamp", "Kettle", "Run", "Black", "Run", "White"):
        press(page, label)
    expect(page.locator(".picked")).to_have_text(["Lamp", "Black", "Kettle", "White"])
    press(page, "Run")
    press(page, "Confirm")
    expect(page.locator(".result")).to_contain_text("Kept.")
    assert calls(tmp_path) == [{"swaps": [{"item": "i1", "colour": "i1-1"}, {"item": "i3", "colour": "i3-0"}]}]


def test_a_form_with_a_record_a_month_and_a_default_that_is_worked_out(serve, visit, tmp_path):
    page = visit(serve(base=OFFICE), "#/skills/trip", "zh-CN")
    expect(page.locator(".run")).to_contain_text("默认：英国")
    assert "{{" not in page.locator(".run").inner_text()
    press(page, "添加一条")
    for name, value in {
        "start": "2027-01-01",
        "end": "2027-01-03",
        "paid": "2027-03",
        "street": "A",
        "price": "5",
    }.items():
        page.locator(f".run [name={name}]").fill(value)
    page.locator(".run fieldset > .primary").click()
    expect(page.locator(".result button")).to_have_text(["火车", "飞机"])
    press(page, "飞机")
    page.locator(".run fieldset > .primary").click()
    page.locator(".result .primary").click()
    expect(page.locator(".result")).to_contain_text("Kept.")
    (call,) = calls(tmp_path)
    assert (call["days"], call["paid"], call["legs"]) == (3, "2027-03", [{"by": "plane", "price": 5}])


def test_a_form_takes_a_question_and_a_provided_value_needs_the_chat(serve, visit):
    page = visit(http := serve(base=OFFICE), "#/skills/staff")
    page.get_by_label("Question").fill("when do we get paid")
    press(page, "Run")
    expect(page.locator(".result strong")).to_have_text("10th")
    expect(visit(http, "#/skills/warranty").locator(".run")).to_contain_text("needs a conversation")
