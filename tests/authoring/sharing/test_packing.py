import json
import os
import zipfile
from pathlib import Path

import pytest
from command_line import skill_md, skill_md_process
from lending_project import LENDING, RENEW_FILES, contract, free_form

from skill_md import Dispatcher

MANIFEST = "skill-md-pack.json"
# Never regenerate it: it stands for the packs that people already have.
FORMAT_1 = Path(__file__).with_name("format-1.zip")


def packed(project, *arguments):
    done = skill_md(project, "pack", "-o", "out.zip", *arguments)
    assert done.returncode == 0, done.stderr
    with zipfile.ZipFile(project / "out.zip") as archive:
        return json.loads(archive.read(MANIFEST)), archive.namelist()[1:], done.stdout


def renews(project):
    with Dispatcher(project) as dispatcher:
        return dispatcher.send_sync("/renew 123456").reply == "Emma is yours for 14 more days."


def test_a_pack_holds_what_the_skill_reaches_and_answers_in_an_empty_project(folder, target, install):
    project = folder("source", LENDING)
    manifest, names, _ = packed(project, "renew")
    assert names == RENEW_FILES
    assert [skill["id"] for skill in manifest["skills"]] == ["renew", "loan", "desk-hours"]
    assert manifest["needs"]["packages"] == ["yaml"]
    assert manifest["needs"]["tool_settings"] == {"loans": ["branch", "room"]}
    assert b"north-4711" not in (project / "out.zip").read_bytes()
    assert install(project / "out.zip", "--yes").added == RENEW_FILES
    assert renews(target)


def test_a_pack_of_format_1_still_installs(target, install):
    done = install(FORMAT_1, "--yes")
    assert done.added == RENEW_FILES
    assert "missing  tool_settings.loans.branch in config.yaml" in done.out
    assert renews(target)


def test_the_same_files_give_the_same_bytes(folder):
    one, other = folder("one", LENDING), folder("other", dict(reversed(LENDING.items())))
    os.utime(other / "tools/loans.py", (1e9, 1e9))
    (other / "tools/shelf.py").chmod(0o700)
    for project in (other, other):
        packed(project, "renew")
    # Another process orders its sets differently.
    assert skill_md_process(one, "pack", "-o", "out.zip", "renew").returncode == 0
    assert (one / "out.zip").read_bytes() == (other / "out.zip").read_bytes()


def test_a_service_is_named_without_its_address_or_headers(folder, install):
    config = "services:\n  desk: {base_url: 'http://127.0.0.1/inner', headers: {X-Key: hush}}\n"
    project = folder("source", {"config.yaml": config, "skills/queue/SKILL.md": contract("queue", "desk: GET /queue")})
    assert packed(project, "queue")[0]["needs"]["services"] == ["desk"]
    assert not any(word in (project / "out.zip").read_bytes() for word in (b"inner", b"hush"))
    done = install(project / "out.zip", "--yes")
    assert done.added == ["skills/queue/SKILL.md"]
    assert "missing  services.desk in config.yaml" in done.out


def test_private_files_stay_behind_unless_included(folder):
    private = [".env", ".git/config", "shop.db", "shop.db-wal", "client_secret_1.json", "site.pem", "prod.env", "a.log"]
    public = ["SKILL.md", "references/secrets.md", "scripts/count_tokens.py"]
    files = dict.fromkeys([*private, *public, "__pycache__/x.pyc"], "text") | {"cache": b"SQLite format 3\0"}
    files |= {"SKILL.md": free_form("poem"), "inner/SKILL.md": free_form("inner")}
    project = folder("source", {f"skills/poem/{name}": content for name, content in files.items()})
    _, names, said = packed(project, "poem")
    assert names == [f"skills/poem/{name}" for name in public]
    assert all(name.partition("/")[0] in said.partition("Left out")[2] for name in [*private, "cache"])
    assert "skills/poem/shop.db" in packed(project, "poem", "--include", "skills/poem/shop.db")[1]
    assert "can't be included" in skill_md(project, "pack", "poem", "--include", "skills/poem/.env").stderr


def test_a_key_in_the_code_stops_the_pack_and_is_not_printed(folder):
    key = "sk-" + "x1" * 20
    project = folder("source", LENDING | {"tools/rules/weeks.py": f"WEEK = 7\nKEY = '{key}'\n"})
    done = skill_md(project, "pack", "renew")
    assert (done.returncode, key in done.stderr, (project / "renew.zip").exists()) == (2, False, False)
    assert "weeks.py:2 seems to hold a key" in done.stderr
    assert packed(project, "renew", "--include", "tools/rules/weeks.py")[1] == RENEW_FILES


def test_an_included_module_brings_its_imports_and_installs(folder, install):
    project = folder("source", LENDING | {"tools/plugin.py": "import unrelated\n"})
    packed(project, "renew", "--include", "tools/plugin.py")
    assert set(install(project / "out.zip", "--yes").added) == {*RENEW_FILES, "tools/plugin.py", "tools/unrelated.py"}


def test_a_step_that_needs_an_older_version_gets_it(folder, install, target):
    older = LENDING["skills/loans/renew/SKILL.md"].replace(">=1.0", "<2")
    newer = LENDING["skills/loans/loan/SKILL.md"].replace("name: loan", "name: loan\nversion: 2")
    project = folder("source", LENDING | {"skills/loans/renew/SKILL.md": older, "skills/loan_v2/SKILL.md": newer})
    assert packed(project, "renew")[1] == RENEW_FILES


def test_code_that_names_its_tools_folder_says_so(folder, target, install):
    files = {
        "config.yaml": "tools: backend\n",
        "skills/sum/SKILL.md": contract("sum", "backend.maths.add"),
        "backend/maths.py": "from backend.base import ONE\n\ndef add():\n    return ONE\n",
        "backend/base.py": "ONE = 1\n",
    }
    project = folder("source", files)
    assert packed(project, "sum")[1] == ["skills/sum/SKILL.md", "tools/base.py", "tools/maths.py"]
    assert "Add backend to `tools`" in install(project / "out.zip", "--yes").error
    (target / "config.yaml").write_text("tools: [tools, backend]\n")
    assert install(project / "out.zip", "--yes").code == 0
    assert "1" in skill_md(target, "run", "sum").stdout


@pytest.mark.parametrize("link", ["skills/loans/renew/notes.md", "tools/rules/weeks.py"])
def test_a_link_is_not_followed(folder, link):
    project = folder("source", LENDING | {"private.txt": "WEEK = 7\n"})
    (project / link).unlink(missing_ok=True)
    (project / link).symlink_to(project / "private.txt")
    assert f"{link} is a link" in skill_md(project, "pack", "renew").stderr


def test_only_a_pack_is_overwritten_and_a_missing_fallback_is_named(folder):
    project = folder("source", LENDING)
    assert "is not a pack" in skill_md(project, "pack", "renew", "-o", "tools/loans.py").stderr
    assert (project / "tools/loans.py").read_text() == LENDING["tools/loans.py"]
    (project / "skills/开放时间/SKILL.md").unlink()
    assert "loan falls back on desk-hours" in skill_md(project, "pack", "renew").stderr


def test_a_skill_that_hands_off_takes_the_handoff_skill_along(folder, target, install):
    files = {
        "config.yaml": "routing: {encoder: none}\nhandoff: desk\n",
        "skills/pay/SKILL.md": "## Description\nPay.\n## Tools\n- till.go\n## Errors\n"
        "| Code | Message | Action |\n|---|---|---|\n| REJECTED | No. | handoff |\n",
        "skills/hours/SKILL.md": "## Description\nHours.\n## Reply\nAll day.\n",
        "skills/desk/SKILL.md": "## Description\nFetch a person.\n## Tools\n- staff.go\n",
        "tools/till.py": "def go(): ...\n",
        "tools/staff.py": "def go(): ...\n",
    }
    project = folder("source", files)
    assert packed(project, "hours")[1] == ["skills/hours/SKILL.md"]
    needed = ["skills/desk/SKILL.md", "skills/pay/SKILL.md", "tools/staff.py", "tools/till.py"]
    assert packed(project, "pay")[1] == needed
    done = install(project / "out.zip", "--skill", "pay", "--yes")
    assert done.added == needed
    assert "missing  handoff: desk in config.yaml" in done.out
