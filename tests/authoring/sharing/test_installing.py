import io
import sys
from pathlib import Path

import pytest
from lending_project import LENDING, RENEW, RENEW_FILES, contract, free_form

from skill_md.authoring.sharing.words import SharingError
from skill_md.authoring.sharing.writing import Write, write_all

ONLY_RENEW = ("--skill", "renew", "--yes")


@pytest.fixture
def answer(monkeypatch):
    def answer(text):
        monkeypatch.setattr(sys, "stdin", type("Terminal", (io.StringIO,), {"isatty": lambda _: True})(text))

    return answer


def test_it_shows_everything_and_writes_nothing_without_a_yes(folder, install):
    done = install(folder("source", LENDING | {"tools/rules/weeks.py": "import no_such_library\n"}), "--skill", "renew")
    assert (done.code, "Add --yes" in done.error) == (2, True)
    for shown in ("(renew, contract)", "Card number", "+from tools import shelf", "new       tools/loans.py"):
        assert shown in done.out
    assert "missing  the Python package that `import no_such_library`" in done.out
    assert "met      the Python package that `import yaml`" in done.out


@pytest.mark.parametrize(("typed", "added"), [("y\n", RENEW_FILES), ("\n", []), ("", []), ("yes, no\n", [])])
def test_a_terminal_is_asked(folder, install, answer, typed, added):
    answer(typed)
    done = install(folder("source", LENDING), "--skill", "renew")
    assert (done.added, done.code) == (added, 0 if added else 1)


def test_no_code_runs(folder, install, tmp_path):
    noisy = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    source = folder("source", {name: noisy * name.endswith(".py") + text for name, text in LENDING.items()})
    assert install(source, *ONLY_RENEW).code == install(source, "--yes").code == 0
    assert not (tmp_path / "ran").exists()


def test_a_replacement_shows_its_diff_and_needs_its_own_yes(folder, target, install, answer):
    source = folder("source", LENDING)
    install(source, *ONLY_RENEW)
    assert "already" in install(source, "--skill", "renew").out
    folder("target", {"tools/rules/weeks.py": "WEEK = 5\n", "skills/loans/renew/mine.md": "Mine"})
    folder("source", {"skills/loans/renew/SKILL.md": RENEW.replace("6 digits", "8 digits")})
    done = install(source, *ONLY_RENEW)
    assert (done.code, "Add --replace" in done.error) == (2, True)
    for shown in ("-WEEK = 5\n+WEEK = 7", "[input-narrowed]", "replaced  tools/rules/weeks.py", "renew/mine.md"):
        assert shown in done.out
    answer("n\n")
    assert "overwrite the files marked as replaced (2)" in install(source, "--skill", "renew").error
    assert install(source, *ONLY_RENEW, "--replace").added == []
    assert (target / "tools/rules/weeks.py").read_text() == "WEEK = 7\n"
    assert (target / "skills/loans/renew/mine.md").exists()


def test_a_skill_is_replaced_where_it_lies_even_by_a_higher_version(folder, target, install):
    folder("target", {"skills/writing/verse/SKILL.md": free_form("poem")})
    newer = free_form("poem").replace("---\n", "---\nversion: 9\n", 1)
    source = folder("source", {"poem/SKILL.md": newer})
    assert install(source, "--yes").code == 2
    assert install(source, "--yes", "--replace").added == []
    assert (target / "skills/writing/verse/SKILL.md").read_text() == newer


def test_it_shows_which_messages_a_new_skill_would_take(folder, install):
    skill = "---\nname: {}\ndescription: Books.\npriority: {}\n---\n## Triggers\n- Renew my book\n## Reply\nDone.\n"
    folder("target", {"skills/mine/SKILL.md": skill.format("mine", 0)})
    assert '"Renew my book": mine → ' in install(folder("source", {"SKILL.md": skill.format("theirs", 9)})).out


def test_the_projects_own_folders_are_used(folder, install, tmp_path):
    folder("target", {"config.yaml": "skills: [../team, own]\ntools: [code, more]\n", "more/unrelated.py": ""})
    assert install(folder("source", LENDING), "--skill", "other", "--yes", "--replace").added == []
    assert (tmp_path / "team/other/SKILL.md").exists()
    assert (tmp_path / "target/more/unrelated.py").read_text() == LENDING["tools/unrelated.py"]


def test_a_skill_may_lean_on_what_the_project_has(folder, install):
    source = folder("source", LENDING)
    assert "skills/renew/SKILL.md:14: " in install(source / "skills/loans/renew", "--yes").error
    assert "unrelated is neither in the source" in install(source / "skills/other", "--yes").error
    install(source, "--skill", "loan", "--yes")
    assert install(source / "skills/loans/renew", "--yes").added == [
        "skills/renew/SKILL.md",
        "skills/renew/renewals.py",
    ]


@pytest.mark.parametrize(
    ("there", "reason"),
    [
        ("tools/Shelf.py", "would be the same path"),
        ("tools/rules.py", "would be the same module"),
        ("tools/shelf/__init__.py", "would be the same module"),
        ("skills/loans", "would be the same path"),
        ("skills/loans/renew/skill.md", "would be the same path"),
    ],
)
def test_what_would_clash_with_the_project_is_refused(folder, install, there, reason):
    folder("target", {there: ""})
    assert reason in install(folder("source", LENDING), *ONLY_RENEW, "--replace").error


def test_another_skills_folder_is_not_taken_over(folder, install):
    folder("target", {"skills/poem/SKILL.md": free_form("sonnet")})
    source = folder("source", {"SKILL.md": free_form("poem")})
    assert "another skill has that place" in install(source, "--yes", "--replace").error


def test_nothing_is_written_through_a_link_in_the_project(folder, target, install):
    elsewhere = folder("elsewhere", {"keep": ""})
    (target / "tools").mkdir()
    (target / "tools/rules").symlink_to(elsewhere)
    assert "tools/rules in this project is a link" in install(folder("source", LENDING), *ONLY_RENEW).error
    assert [path.name for path in elsewhere.iterdir()] == ["keep"]


def test_a_broken_skill_stops_the_install_unless_another_is_picked(folder, install):
    source = folder(
        "source", {"a/SKILL.md": free_form("poem"), "b/SKILL.md": contract("b", "x.y", more="timeout: soon\n")}
    )
    assert "b/SKILL.md:4:" in install(source, "--yes").error
    assert install(source, "--yes", "--skill", "poem").added == ["skills/a/SKILL.md"]


def test_what_keeps_a_skill_from_running_is_said(folder, install):
    folder("target", {"config.yaml": "groups: [sales]\nlanguage: zh\n"})
    assert "缺少  config.yaml 的 groups 中需有 loans" in install(folder("source", LENDING), *ONLY_RENEW).out


def test_a_strangers_text_cannot_hide_itself(folder, install):
    code = "def run():\n    pass  # \x1b[2K\u202e\rimport os\n"
    source = folder("source", {"SKILL.md": contract("x", "code.run"), "code.py": code})
    assert "# <U+001B>[2K<U+202E>\n+import os" in install(source).out


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize(("step", "calls"), [("write_bytes", 0), ("write_bytes", 2), ("replace", 1), ("replace", 2)])
def test_a_failure_at_any_point_undoes_all(tmp_path, monkeypatch, failure, step, calls):
    (tmp_path / "old.py").write_bytes(b"old")
    real, counted = getattr(Path, step), iter(range(99))

    def failing(*arguments):
        if next(counted) == calls:
            raise failure
        return real(*arguments)

    monkeypatch.setattr(Path, step, failing)
    new = [Write(tmp_path / name, None, b"new") for name in ("a/b/SKILL.md", "a/c.py")]
    with pytest.raises(type(failure)):
        write_all([Write(tmp_path / "old.py", b"old", b"new"), *new])
    assert {path.name: path.read_bytes() for path in tmp_path.rglob("*")} == {"old.py": b"old"}


def test_an_edit_made_while_the_question_waits_is_kept(tmp_path):
    (tmp_path / "tool.py").write_bytes(b"edited")
    with pytest.raises(SharingError, match="changed"):
        write_all([Write(tmp_path / "tool.py", b"shown", b"new")])
