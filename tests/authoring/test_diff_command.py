import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from command_line import skill_md
from library_project import BORROW, DESK, FINES, HOURS, LIBRARY

from skill_md.cli.scaffold import copy_demo

BOMB = "raise SystemExit(open('ran', 'w'))\n"
NARROWED = BORROW.replace("1-6", "1-4")


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "edit")


@pytest.fixture
def project(write):
    root = write(LIBRARY | {"tools/desk.py": BOMB + DESK, ".gitignore": ".skill-md\n"})
    git(root, "init", "-qb", "main")
    commit(root)
    return root


def diff(folder, *arguments):
    done = skill_md(folder, "diff", *arguments, "--format", "json")
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    return done.returncode, [each["rule"] for each in report["findings"]], report


def test_a_break_points_at_its_line_and_no_tool_code_runs(project, write):
    write({"skills/borrow/SKILL.md": NARROWED})
    code, _, report = diff(project, "main")
    (finding,) = report["findings"]
    assert (code, finding["level"], finding["skill"], finding["file"]) == (
        1,
        "breaking",
        "borrow",
        "skills/borrow/SKILL.md",
    )
    assert "1-4" in NARROWED.splitlines()[finding["line"] - 1]
    assert (report["moved"], list(project.rglob("ran"))) == ([], [])
    assert "最大 4" in skill_md(project, "diff", "main", "--lang", "zh").stdout


def test_a_major_version_accepts_a_break_but_not_a_lost_guard(project, write):
    write({"skills/borrow/SKILL.md": NARROWED.replace('"yes"', '"yes", version: "2.0"')})
    assert diff(project, "main")[:2] == (0, ["input-narrowed", "version-raised"])
    write({"skills/borrow/SKILL.md": BORROW.replace('"yes"', '"yes", version: "2.0", confirm: "no"')})
    assert (diff(project, "main")[0], diff(project, "main", "--accept")[0]) == (1, 0)


def test_what_a_tool_states_is_read_from_its_source(project, write):
    marked = DESK.replace("def fines", "@mark(writes=True, roles=STAFF)\ndef fines")
    write({"tools/desk.py": f"{BOMB}from skill_md import tool as mark\n{marked}"})
    assert diff(project, "main")[:2] == (1, ["writes-started", "roles-narrowed"])


def test_messages_that_move_are_listed(project, write):
    thief = HOURS.replace("- 阅", "- Show my late fees\n- 阅") + "## Priority\n5\n"
    write({"skills/hours/SKILL.md": thief, "real.txt": "show my late fees!\nI want to borrow a book\n"})
    code, rules, report = diff(project, "main", "--messages", "real.txt")
    assert (code, "message-moved" in rules) == (0, True)
    assert report["moved"] == [
        {"text": text, "from": "fines", "to": "hours"} for text in ("Show my late fees", "show my late fees!")
    ]


def test_a_file_of_empty_messages_is_refused(project, write):
    done = skill_md(write({"real.csv": "id,text\n1,\n"}), "diff", "main", "--messages", "real.csv")
    assert (done.returncode, "no messages" in done.stderr) == (2, True)


def test_a_removal_quotes_no_other_line(project, write):
    report = skill_md(write({"skills/borrow/SKILL.md": BORROW.replace("- 我要借书\n", "")}), "diff", "main").stdout
    assert ("[triggers-removed]" in report, "\n    " in report.partition("[triggers-removed]")[2]) == (True, False)


def test_skills_that_depend_on_a_changed_one_are_named(project, write):
    write({"skills/fines/SKILL.md": FINES + "## Fallback\nhours\n"})
    commit(project)
    write({"skills/hours/SKILL.md": HOURS.replace("10 to 20", "9 to 21")})
    assert diff(project, "HEAD")[2]["findings"][-1]["message"] == "fines depends on hours, which changes."


def test_a_file_that_no_longer_parses_is_no_removal_and_cannot_be_accepted(project, write):
    write({"skills/borrow/SKILL.md": BORROW.replace("integer", "integr")})
    code, rules, report = diff(project, "main", "--accept")
    assert (code, rules) == (1, ["file-broken"])
    assert "integr" in report["findings"][0]["message"]


def test_two_refs_two_folders_and_a_moved_file(project, tmp_path_factory):
    copy = shutil.copytree(project, tmp_path_factory.mktemp("copy") / "old", ignore=shutil.ignore_patterns(".git"))
    git(project, "mv", "skills/borrow", "skills/lending")
    git(project, "rm", "-r", "skills/hours")
    commit(project)
    assert diff(project, "HEAD~1", "HEAD")[:2] == diff(copy.parent, "old", str(project))[:2] == (1, ["skill-removed"])
    assert diff(project, "HEAD")[:2] == (0, [])


def test_a_project_in_a_subfolder_which_the_base_may_lack(project, write):
    write({f"帮助台/{name}": text for name, text in (LIBRARY | {"config.yaml": "routing: {encoder: none}"}).items()})
    assert diff(project / "帮助台", "main")[:2] == (0, ["skill-added"] * 3)
    commit(project)
    write({"帮助台/skills/borrow/SKILL.md": NARROWED})
    assert diff(project, "main", "-c", "帮助台/config.yaml")[:2] == (1, ["input-narrowed"])


def test_links_are_followed_only_inside_the_repository(project, write, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "SKILL.md"
    outside.write_text("# Private\n## Triggers\n- private words\n## Reply\nOK\n")
    write({"library/print/SKILL.md": "# Print\n## Triggers\n- Print it\n## Reply\nOK\n", "skills/leak/notes.md": ""})
    (project / "skills/leak/SKILL.md").symlink_to(outside)
    (project / "skills/away").symlink_to(outside.parent)
    (project / "skills/print").symlink_to("../library/print")
    working = diff(project, "main")[2]
    commit(project)
    assert diff(project, "HEAD~1", "HEAD")[2] == working
    assert [each["skill"] for each in working["findings"]] == ["print"]


def test_what_cannot_be_compared_names_the_cause(project, write, tmp_path_factory):
    write({"config.yaml": "langauge: zh\n"})
    commit(project)
    write({"config.yaml": "{}\n"})
    commit(project)
    shallow = tmp_path_factory.mktemp("shallow")
    git(shallow, "clone", "-q", "--depth=1", project.as_uri(), ".")
    for folder, base, cause in [
        (project, "mian", "neither a git ref"),
        (project, "--output=x", "neither a git ref"),
        (project, "HEAD~1", "HEAD~1:config.yaml:1"),
        (shallow, "HEAD~1", "fetch-depth: 0"),
        (project / "tools", "main", "no config.yaml"),
    ]:
        done = skill_md(folder, "diff", "--", base)
        assert (done.returncode, done.stdout) == (2, "")
        assert cause in done.stderr


def test_the_readmes_diff_is_real(tmp_path):
    copy_demo(tmp_path)
    git(tmp_path, "init", "-qb", "main")
    commit(tmp_path)
    for name, old, new in [
        ("refund", "at least 0.01", "at least 5"),
        ("refund-policy", "- How do returns work?", "- How do returns work?\n- I want my money back"),
    ]:
        file = tmp_path / f"skills/after-sales/{name}/SKILL.md"
        file.write_text(file.read_text("utf-8").replace(old, new), "utf-8")
    readme = (Path(__file__).parents[2] / "README.md").read_text("utf-8")
    shown = f"```text\n{skill_md(tmp_path, 'diff', 'main').stdout}```"
    total = re.compile(r"(?m)(?<= of )\d+(?=\.$)")  # of messages, which grows with each trigger of the demo
    assert total.sub("N", shown) in total.sub("N", readme)


def test_the_right_line_is_quoted_from_a_file_whose_line_endings_were_converted_twice(project, write):
    write({"skills/borrow/SKILL.md": NARROWED.replace("\n", "\r\r\n").encode()})
    assert "Weeks, 1-4" in skill_md(project, "diff", "main").stdout


def test_a_parameter_that_is_named_like_a_part_of_the_skill_keeps_its_name(project, write):
    write({"skills/borrow/SKILL.md": BORROW.replace("| Title |", "| The book |").replace("Lent", "You have")})
    messages = {each["message"] for each in diff(project, "main")[2]["findings"]}
    assert messages == {"The wording of title changes.", "The wording of the reply changes."}
