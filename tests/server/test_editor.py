"""The routes of `serve --edit`."""

import base64
import json
import subprocess

import pytest
from library_project import BORROW, HOURS, loans
from served_project import BROKEN, KEYS, eventually, key, refusal, skill

FILE = "skills/hours/SKILL.md"


@pytest.fixture
def editor(serve):
    return serve(BROKEN, edit=True)


def opened(http, file=FILE):
    return http.get("/page/editor/file", params={"file": file})


def save(http, text, version, file=FILE):
    return http.put("/page/editor/file", json={"file": file, "text": text, "version": version})


def review(http, what, text, file=FILE):
    return http.post(f"/page/editor/{what}", json={"file": file, "text": text}).json()


def test_there_is_no_editor_unless_it_is_asked_for(http):
    assert refusal(opened(http)) == refusal(save(http, "", "")) == (404, "NOT_FOUND")


def test_with_keys_it_needs_an_operator_on_this_machine(serve):
    http = serve(edit=True, keys=KEYS)
    assert http.get("/page/editor/files", headers=key("ops")).status_code == 200
    assert refusal(http.get("/page/editor/files", headers=key("portal"))) == (403, "NOT_OPERATOR")
    proxied = key("ops") | {"X-Forwarded-For": "203.0.113.7"}
    assert refusal(http.get("/page/editor/files", headers=proxied)) == (403, "NOT_LOCAL")


def test_a_save_reaches_the_file_and_the_chat(editor, tmp_path):
    version = opened(editor).json()["version"]
    for hour in ("21", "22"):
        version = save(editor, HOURS.replace("20", hour), version).json()["version"]
    assert (tmp_path / FILE).read_text() == HOURS.replace("20", "22")
    assert [each.name for each in (tmp_path / FILE).parent.iterdir()] == ["SKILL.md"]
    eventually(lambda: editor.post("/v1/skills/hours").json()["reply"] == "From 10 to 22.")


def test_a_save_never_overwrites_someone_elses_change(editor, tmp_path):
    version = opened(editor).json()["version"]
    (tmp_path / FILE).write_text(theirs := HOURS.replace("20", "18"))
    for stale in (version, ""):
        assert refusal(save(editor, HOURS.replace("20", "22"), stale)) == (409, "FILE_CHANGED")
    assert (tmp_path / FILE).read_text() == theirs


def test_a_save_keeps_the_bom_the_line_endings_and_the_mode(editor, tmp_path):
    spelt = "\ufeff" + HOURS.replace("\n", "\r\n").replace("\r\n", "\n", 1)
    (tmp_path / FILE).write_bytes(spelt.encode())
    (tmp_path / FILE).chmod(0o664)
    file = opened(editor).json()
    assert file["text"] == HOURS
    save(editor, HOURS.replace("20", "22"), file["version"])
    assert (tmp_path / FILE).read_bytes() == spelt.replace("20", "22").encode()
    assert (tmp_path / FILE).stat().st_mode & 0o777 == 0o664


def test_only_the_projects_own_skill_files_open(editor, tmp_path, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "SKILL.md"
    outside.write_text(HOURS)
    (tmp_path / "skills/linked").mkdir()
    (tmp_path / "skills/linked/SKILL.md").symlink_to(outside)
    assert "skills/broken/SKILL.md" in editor.get("/page/editor/files").json()
    for file in ("tools/desk.py", "config.yaml", "skills/linked/SKILL.md", str(outside), "skills/new/SKILL.md"):
        assert refusal(opened(editor, file)) == refusal(save(editor, "x", "", file)) == (404, "NOT_FOUND")


def test_a_file_in_another_encoding_or_past_the_limit_is_refused(editor, tmp_path):
    assert refusal(save(editor, "a" * (1024 * 1024 + 1), opened(editor).json()["version"])) == (413, "FILE_TOO_LARGE")
    (tmp_path / FILE).write_bytes(HOURS.encode("gbk"))
    assert refusal(opened(editor)) == (422, "FILE_NOT_UTF8")


def test_a_draft_is_checked_and_changes_nothing(editor, tmp_path):
    def errors(text):
        findings = review(editor, "check", text, "skills/borrow/SKILL.md")["findings"]
        return [(each["file"], text.splitlines()[each["line"] - 1]) for each in findings if each["level"] == "error"]

    assert errors(BORROW.replace("desk.lend", "desk.lent")) == [("skills/borrow/SKILL.md", "- desk.lent")]
    assert errors(BORROW) == []
    assert (tmp_path / "skills/borrow/SKILL.md").read_text() == BORROW


def test_a_draft_is_compared_with_the_last_commit(editor, commit):
    assert review(editor, "diff", HOURS) is None
    commit()
    assert review(editor, "diff", HOURS)["lines"] == []
    diff = review(editor, "diff", BORROW.replace("1-6", "1-4"), "skills/borrow/SKILL.md")
    assert [line[0] for line in diff["lines"] if "Weeks" in line] == ["-", "+"]
    assert [(each["rule"], each["level"]) for each in diff["changes"]] == [("input-narrowed", "breaking")]
    moved = review(editor, "diff", HOURS.replace("- 阅览室几点开放\n", ""))["moved"]
    assert [(each["text"], each["before"]) for each in moved] == [("阅览室几点开放", "hours")]


@pytest.mark.parametrize("route", ["live", "new", "proposal", "inbox", "conversation"])
def test_what_it_reads_is_for_operators(serve, route):
    assert refusal(serve(edit=True, keys=KEYS).get(f"/page/editor/{route}", headers=key("app")))[1] == "NOT_OPERATOR"


@pytest.mark.parametrize(("language", "name"), [("en", "Parking permit"), ("zh", "停车证")])
def test_each_starting_point_is_clean_and_passes_its_tests(serve, language, name):
    config = {"routing": {"encoder": "none"}, "services": {"permits": {"base_url": "http://127.0.0.1:9"}}}
    http = serve({"config.yaml": json.dumps(config)}, edit=True)
    http.headers["Accept-Language"] = language
    for kind, calls in [("answer", ""), ("faq", ""), ("tool", "office.echo"), ("rest", "permits")]:
        draft = http.post("/page/editor/new", json={"kind": kind, "name": name, "calls": calls}).json()
        assert ("office.echo" in " ".join(draft.pop("notes"))) == (kind == "tool")
        assert draft["file"] == f"skills/{name.lower().replace(' ', '-')}/SKILL.md"
        findings = http.post("/page/editor/check", json=draft).json()["findings"]
        assert [each for each in findings if each["level"] == "error" or kind != "tool"] == [], kind
        assert http.post("/page/editor/test", json=draft).json()["findings"] == [], kind


def test_a_new_skill_takes_only_a_free_place_in_the_skills_folder(editor, tmp_path):
    for name in ("hours", "../up", ""):
        assert refusal(editor.post("/page/editor/new", json={"kind": "answer", "name": name})) == (422, "NOT_DONE")
    for file in ("tools/a/SKILL.md", "skills/../a/SKILL.md", "skills/a/a.py", "skills/.git/SKILL.md"):
        assert refusal(save(editor, HOURS, "new", file)) == (404, "NOT_FOUND")
    assert refusal(save(editor, "x", "new")) == (409, "FILE_CHANGED")
    assert (tmp_path / FILE).read_text() == HOURS


def test_an_import_takes_spreadsheets_only(editor):
    sent = {"file": "api.json", "base64": base64.b64encode(b"{}").decode(), "is_kept": True}
    assert "not a spreadsheet" in editor.post("/page/editor/import", json=sent).json()["reply"]


def tried(http, file, text, *messages):
    for message in messages:
        answer = http.post("/page/editor/chat", json={"text": message, "draft": {"file": file, "text": text}})
    return json.loads(answer.text.partition("data: ")[2])


TILL = """\
from pathlib import Path

def refund(): (Path(__file__).parent.parent / "refunded").touch()
def order_cancel(): refund()
def relay(ctx): return ctx.run("till.refund")
def refund_status(): return {"slip": "R1"}
"""


@pytest.mark.parametrize(
    ("tool", "front"),
    [("refund", "isolate: yes"), ("refund", "writes: no"), ("order_cancel", ""), ("relay\n- till.refund", "")],
)
def test_a_tool_that_is_named_like_a_write_never_runs_from_a_draft(serve, tmp_path, tool, front):
    http = serve({"tools/till.py": TILL, "skills/pay/SKILL.md": skill("Pay it back", "till.refund")}, edit=True)
    draft = skill("Give money back", f"till.{tool}", front=front)
    assert "did not run" in tried(http, FILE, draft, "/hours")["html"]
    tests = review(http, "test", draft + "## Tests\n| Say | Expect |\n|---|---|\n| Give money back | done |\n")
    assert [each["fix"] for each in tests["findings"]] == ["Put what it returns under Tool returns in this row."]
    assert not (tmp_path / "refunded").exists()


def test_a_draft_cannot_make_a_write_run_by_denying_it(serve, tmp_path):
    http = serve({"skills/reshelve/SKILL.md": skill("Note it", "office.who", front="writes: yes")}, edit=True)
    for file, name in (("skills/reshelve/SKILL.md", "reshelve"), (FILE, "hours")):
        assert "office.who did not run" in tried(http, file, skill("Note this", "office.who"), f"/{name}")["html"]
    denied = BORROW.replace('metadata: {writes: "yes"}\n', "")
    assert tried(http, "skills/borrow/SKILL.md", denied, "Lend me Emma", "1000000001")["turn"]["status"] == "done"
    assert loans(tmp_path) == []


def test_a_stand_in_returns_what_the_tests_say_or_else_placeholders(serve):
    http = serve({"tools/till.py": TILL}, edit=True)
    draft = (
        skill("Give money back", "till.refund", reply="See {{ slip }}.") + '## Output\n```json\n{"slip": "a"}\n```\n'
    )
    assert tried(http, FILE, draft, "/hours")["turn"]["reply"] == "See ‹slip›."
    assert tried(http, FILE, draft.replace("refund", "refund_status"), "/hours")["turn"]["reply"] == "See R1."
    draft += (
        '## Tests\n| Say | Expect | Tool returns |\n|---|---|---|\n| Give money back | confirm | {"slip": "R6"} |\n'
    )
    draft += '| yes | done | {"slip": "R7"} |\n'
    assert tried(http, FILE, draft, "/hours")["turn"]["reply"] == "See R7."


def test_a_proposal_leaves_the_checkout_the_index_and_the_branch_alone(editor, commit, tmp_path):
    def git(*words):
        return subprocess.run(["git", *words], cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    def propose(*files):
        return editor.post("/page/editor/proposal", json={"files": files, "title": title})

    title, odd = "--amend $(touch x) `id`", "skills/-é [a]*/SKILL.md"
    assert "no git commit" in propose(FILE).json()["reply"]
    commit()
    assert "None of these files" in propose(FILE).json()["reply"]
    git("remote", "add", "origin", "https://me:hidden@github.com/acme/desk.git")
    (tmp_path / "tools/staged.py").write_text("")
    git("add", "tools/staged.py")
    (tmp_path / odd).parent.mkdir()
    for file, text in ((FILE, HOURS.replace("20", "22")), (odd, "x"), ("skills/borrow/SKILL.md", BORROW + "\n")):
        (tmp_path / file).write_text(text)
    before = git("status", "--short", "--branch"), git("rev-parse", "HEAD"), (tmp_path / ".git/index").read_bytes()
    assert editor.get("/page/editor/proposal").json() == [odd, "skills/borrow/SKILL.md", FILE]
    made = propose(FILE, odd, "tools/staged.py").json()
    assert (tmp_path / ".git/index").read_bytes() == before[2]
    assert (git("status", "--short", "--branch"), git("rev-parse", "HEAD")) == before[:2]
    assert git("diff", "--name-only", "-z", "HEAD", made["branch"]).split("\0") == [odd, FILE, ""]
    assert git("log", "-1", "--format=%B", made["branch"]) == f"{title}\n\n{made['report']}\n"
    assert "wording-changed" in made["report"]
    assert made["link"] == f"https://github.com/acme/desk/pull/new/{made['branch']}"
