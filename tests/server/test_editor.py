"""The routes of `serve --edit`."""

import pytest
from library_project import BORROW, HOURS
from served_project import BROKEN, KEYS, eventually, key, refusal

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
        findings = review(editor, "check", text, "skills/borrow/SKILL.md")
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
