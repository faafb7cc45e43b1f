"""A week's work in the editor and its inbox, in a real browser."""

import subprocess

import pytest
from browsing import needs_browser, press, say
from library_project import BORROW, HOURS, loans
from playwright.sync_api import expect
from served_project import ADVICE, eventually, skill

pytestmark = needs_browser
FILE = "skills/hours/SKILL.md"
MARKUP = "<img src=x><b>b</b>"


def versioned(version):
    return f"---\nversion: {version}\n---\n{HOURS}"


def stepping(step):
    return f"---\ndescription: Plan a day\n---\n## Steps\n| Step | Run |\n|---|---|\n| a | {step} |\n"


VISITS = {
    FILE: versioned("1.0"),
    "skills/visit/SKILL.md": stepping("hours <2"),
    "skills/tour/SKILL.md": stepping("visit"),
}


@pytest.fixture
def edit(serve, visit):
    def edit(name="hours", files=None):
        http = serve(files, edit=True)
        page = visit(http, f"#/editor/skills%2F{name}%2FSKILL.md" if name else "#/editor")
        return http, page, page.locator(".text textarea")

    return edit


def test_a_new_skill_is_live_only_once_it_is_saved(edit, tmp_path):
    http, page, text = edit(None)
    press(page, "New skill")
    expect(page.get_by_label("A REST call")).to_be_disabled()
    page.get_by_label("Name").fill("Hours")
    press(page, "Start writing")
    expect(page.get_by_role("alert")).to_contain_text("hours")
    page.get_by_label("Name").fill("Parking")
    press(page, "Start writing")
    expect(page.locator(".live")).to_have_text("This skill is not live until you save it.")
    text.fill(text.input_value().replace("Write the answer here.", "Behind the library."))
    assert not (tmp_path / "skills/parking").exists()
    press(page, "Save")
    expect(page.locator(".live")).to_have_text("The saved version is live.")
    assert http.post("/v1/skills/parking").json()["reply"] == "Behind the library."


def test_a_spreadsheet_is_previewed_and_then_added(edit, tmp_path):
    http, page, _ = edit(None)
    press(page, "Import a spreadsheet")
    rows = f"Question,Answer\nIs there a cafe?,Upstairs.\nAny lockers?,{MARKUP}\n".encode()
    page.locator("[type=file]").set_input_files({"name": "house.csv", "mimeType": "text/csv", "buffer": rows})
    press(page, "Preview")
    expect(page.locator("dialog pre")).to_contain_text("| Is there a cafe? |")
    assert not (tmp_path / "skills/house").exists()
    assert page.locator("dialog img").count() == 0
    press(page, "Add to the project")
    expect(page.locator(".files")).to_contain_text("skills/house/SKILL.md")
    eventually(lambda: http.post("/v1/chat", json={"text": "Is there a cafe?"}).json()["reply"] == "Upstairs.")


def test_fix_mends_the_draft_and_can_be_undone(edit):
    _, page, text = edit()
    text.fill(slipped := HOURS.replace("## Reply", "##Reply"))
    page.locator(".entry", has_text="heading-space").get_by_role("button", name="Fix").click()
    expect(text).to_have_value(HOURS)
    page.keyboard.press("Control+z")
    expect(text).to_have_value(slipped)
    expect(page.locator(".found")).not_to_contain_text("skill-md check")
    page.locator(".entry", has_text="standard-front-matter").get_by_role("button", name="Fix").click()
    expect(text).to_have_value(f'---\nname: hours\ndescription: "Say when the reading room is open."\n---\n{HOURS}')


def test_a_draft_is_tried_and_tested_and_nothing_is_written(edit, tmp_path):
    _, page, text = edit("borrow")
    tests = "## Tests\n| Say | Expect |\n|---|---|\n| Lend me Emma | ask weeks |\n"
    text.fill(BORROW.replace("Lent", "Enjoy") + tests)
    press(page, "Try it")
    expect(say(page, "Lend me Emma")).to_contain_text("Needs an answer")
    expect(say(page, "1000000001")).to_contain_text("Needs a yes")
    expect(say(page, "yes")).to_contain_text("Enjoy Emma for 2 weeks.")
    expect(page.locator(".stand-in")).to_have_text("desk.lend did not run. A stand-in answered for it.")
    press(page, "Tests")
    expect(page.locator(".tested .verdict")).to_contain_text("Passed: 3. Failed: 1.")
    expect(page.locator(".tested .entry")).to_contain_text("should end in ask weeks")
    text.fill(BORROW.replace("desk.lend", "desk.nothing"))
    press(page, "Run again")
    expect(page.locator(".tested")).to_contain_text("The draft has an error")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("link", name="Chat").click()
    expect(page.locator(".welcome")).to_be_visible()
    assert loans(tmp_path) == []


def test_a_quick_save_first_names_every_skill_that_would_stop(edit, tmp_path):
    http, page, text = edit(files=VISITS)
    text.fill(versioned("2.0"))
    page.keyboard.press("Control+s")
    expect(page.locator("dialog .stops code")).to_have_text(["tour", "visit"])
    press(page, "Close")
    expect(page.locator(".found .stops code")).to_have_text(["tour", "visit"])
    assert (tmp_path / FILE).read_text() == versioned("1.0")
    press(page, "Save")
    press(page, "Save anyway")
    for _ in ("at once", "after a reload"):
        expect(page.locator(".live a")).to_have_text(["skills/tour/SKILL.md", "skills/visit/SKILL.md"])
        page.reload()
    assert http.get("/v1/skills/visit").status_code == 404


def test_the_banner_says_what_is_live_after_a_quick_save_and_a_reopening(edit):
    http, page, text = edit()
    text.fill(HOURS + "## Tools\n- desk.nothing\n")
    page.keyboard.press("Control+s")
    expect(page.locator(".live")).to_contain_text("The last good one runs")
    page.reload()
    expect(page.locator(".live")).to_contain_text("The last good one runs")
    assert http.post("/v1/skills/hours").json()["reply"] == "From 10 to 20."
    text.fill(HOURS.replace("20", "22"))
    page.keyboard.press("Control+s")
    expect(page.locator(".live")).to_have_text("The saved version is live.")
    assert http.post("/v1/skills/hours").json()["reply"] == "From 10 to 22."


def test_the_banner_promises_no_last_good_version_where_there_is_none(edit):
    _, page, _ = edit(files={FILE: HOURS + "## Tools\n- desk.nothing\n"})
    expect(page.locator(".live")).to_have_text("This skill is not running: the saved version has errors.")


def test_a_conflict_shows_both_versions(edit, tmp_path):
    _, page, text = edit()
    text.fill(mine := HOURS.replace("20", "22"))
    (tmp_path / FILE).write_text(HOURS.replace("20", MARKUP))
    press(page, "Save")
    expect(page.locator(".theirs .warning")).to_have_text(f"From 10 to {MARKUP}.")
    expect(page.locator(".mine .warning")).to_have_text("From 10 to 22.")
    press(page, "Save mine over theirs")
    expect(page.get_by_role("status")).to_have_text("Saved")
    assert (tmp_path / FILE).read_text() == mine


def test_propose_makes_a_branch_and_says_what_comes_next(serve, visit, commit, tmp_path):
    http = serve({"skills/pay/SKILL.md": skill("Pay", "office.who", front="writes: yes")}, edit=True)
    commit()
    page = visit(http, "#/editor/skills%2Fpay%2FSKILL.md")
    page.get_by_role("textbox").fill(edited := skill("Pay", "office.who", front="writes: yes\nconfirm: no"))
    expect(page.locator(".changed .fix")).to_contain_text("say why when you propose it")
    expect(page.get_by_role("button", name="Propose")).to_be_disabled()
    press(page, "Save")
    press(page, "Propose")
    page.get_by_label("What did you change").fill("Pay at once")
    press(page, "Make the branch")
    branch = page.locator("dialog li pre").inner_text().removeprefix("git push -u origin ")
    assert subprocess.check_output(["git", "show", f"{branch}:skills/pay/SKILL.md"], cwd=tmp_path, text=True) == edited


@pytest.mark.parametrize(("width", "height"), [(1024, 700), (390, 760)])
def test_findings_stay_in_view(edit, width, height):
    _, page, text = edit()
    page.set_viewport_size({"width": width, "height": height})
    text.fill(HOURS + "## Tools\n- desk.nothing\n" + "\n" * 200)
    for tab in ("Changes", "Try it"):
        press(page, tab)
        expect(page.locator(".found .entry.error .badge")).to_be_in_viewport(ratio=1)
        expect(page.get_by_role("button", name="Save")).to_be_in_viewport(ratio=1)


def test_cards_show_the_reply_and_the_prompt(serve, visit):
    http = serve(ADVICE | {FILE: HOURS + f"{MARKUP}\n"})
    page = visit(http, "#/skills/hours")
    expect(page.locator(".reply_text pre")).to_contain_text("From 10 to 20.")
    assert page.locator("main img").count() == 0
    expect(visit(http, "#/skills/advice").locator(".prompt pre")).to_have_text("Recommend one book.")


@pytest.fixture
def inbox(serve, visit):
    http = serve(edit=True)
    for text in ("When is the reading room open?", *["zebra quota 98765432 <b>"] * 2):
        http.post("/v1/chat", json={"text": text})
    eventually(lambda: [each["count"] for each in http.get("/page/editor/inbox").json()["groups"]] == [2])
    return http, visit(http, "#/inbox")


def test_the_inbox_replays_a_trigger_before_it_is_saved(inbox, tmp_path):
    http, page = inbox
    expect(page.locator(".group header")).to_have_text("No skillMessages: 2")
    page.locator("summary").click()
    expect(page.locator(".exchanges .bubble").first).to_have_text("From 10 to 20.")
    press(page, "Make a trigger")
    expect(page.get_by_label("Message")).to_have_value("zebra quota 12345678 <b>")
    page.get_by_label("Message").fill("zebra quota 12345678")
    page.locator("dialog select").select_option("hours")
    expect(page.locator(".replay .diff .good")).to_have_text("+- zebra quota 12345678")
    expect(page.locator(".replay .values").first).to_contain_text("hours ×2")
    assert (tmp_path / FILE).read_text() == HOURS
    press(page, "Save")
    expect(page.get_by_role("status")).to_have_text(f"Saved {FILE}")
    eventually(lambda: http.post("/v1/chat", json={"text": "zebra quota 98765432"}).json()["skill"] == "hours")


def test_the_inbox_writes_not_for_lines_and_tests(inbox, tmp_path):
    _, page = inbox
    for label, file, added in [
        ("Not for a skill", FILE, "## Not for\n- zebra\n"),
        ("Not for any skill", "skills/not-for-us/SKILL.md", "## Not for\n- zebra\n"),
        ("Make a test", FILE, "| zebra | done |\n"),
    ]:
        press(page, label)
        page.get_by_label("Message").fill("zebra")
        if file == FILE:
            page.locator("dialog select").select_option("hours")
        press(page, "Save")
        expect(page.locator("dialog")).to_have_count(0)
        assert (tmp_path / file).read_text().endswith(added)
