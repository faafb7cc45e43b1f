import os

import pytest

from skill_md.catalog.loader import Loader
from skill_md.config import read_project


def skill(name=None, settings="", body="## Reply\nOK\n"):
    return f"---\n{f'name: {name}' if name else ''}\ndescription: A test.\n{settings}\n---\n{body}"


def uses(tool, parameters=""):
    table = f"## Parameters\n| Name |\n|---|\n| {parameters} |\n" if parameters else ""
    return skill(body=f"{table}## Tools\n- {tool}\n")


@pytest.fixture
def load(write):
    return lambda files: Loader(*read_project(write(files))).load()


def rules(catalog):
    return [finding.rule for finding in catalog.findings]


def test_skills_are_found_at_any_depth_in_path_order(load):
    catalog = load(
        {
            "skills/b/SKILL.md": skill(),
            "skills/a/deep/gift_card_v2/skill.md": skill(),
            "skills/.drafts/c/SKILL.md": skill(),
            "skills/b/node_modules/d/SKILL.md": skill(),
        }
    )
    assert [(each.id, each.contract.settings.group) for each in catalog.loaded] == [("gift-card", "deep"), ("b", "")]


def test_links_are_followed_once(write, load):
    root = write({"elsewhere/a/SKILL.md": skill(), "skills/b/SKILL.md": skill()})
    (root / "skills/linked").symlink_to(root / "elsewhere")
    (root / "skills/b/loop").symlink_to(root / "skills")
    catalog = load({})
    assert ([each.path for each in catalog.loaded], rules(catalog)) == (
        ["skills/b/SKILL.md", "skills/linked/a/SKILL.md"],
        [],
    )


@pytest.mark.parametrize(
    ("name", "content", "rule"),
    [
        ("SKILL.md", "# 技能\n".encode("gbk"), "file-encoding"),
        ("SKILL.md", skill().encode("utf-16"), "file-encoding"),
        ("SKILL.md", b"x" * (1024 * 1024 + 1), "file-too-large"),
        ("SKILL.md.txt", skill(), "file-name"),
        ("skill.yaml", "name: bad\n", "file-foreign"),
        ("SKILL.md", uses("nowhere.run"), "tool-missing"),
    ],
    ids=["gbk", "utf-16", "too large", "Notepad's name", "another engine's", "no tool"],
)
def test_a_bad_file_is_reported_and_the_others_load(load, name, content, rule):
    catalog = load({f"skills/bad/{name}": content, "skills/good/SKILL.md": b"\xef\xbb\xbf" + skill().encode()})
    assert (list(catalog.skills), rules(catalog)) == (["good"], [rule])
    assert catalog.findings[0].file == f"skills/bad/{name}"


def test_a_dead_link_and_a_pipe_are_reported(write, load):
    root = write({"skills/a/notes.md": "", "skills/b/notes.md": ""})
    (root / "skills/a/SKILL.md").symlink_to("gone")
    os.mkfifo(root / "skills/b/SKILL.md")
    assert rules(load({})) == ["file-unreadable", "file-unreadable"]


def test_a_missing_folder_is_reported(load):
    assert rules(load({})) == ["folder-missing"]


def test_the_highest_enabled_version_runs(load):
    versions = {"a": "version: 1.9", "b": "version: 1.10", "c": "version: 2\nenabled: no"}
    catalog = load({f"skills/{folder}/SKILL.md": skill("one", text) for folder, text in versions.items()})
    assert (len(catalog.loaded), catalog.skills["one"].contract.settings.version) == (3, "1.10")


def test_of_two_files_with_one_id_and_version_the_first_stays(load):
    catalog = load({"skills/a/SKILL.md": skill("my_skill"), "skills/b/SKILL.md": skill("my-skill", "version: 1.0.0")})
    (finding,) = catalog.findings
    assert (catalog.skills["my-skill"].path, finding.file) == ("skills/a/SKILL.md", "skills/b/SKILL.md")
    assert "skills/a/SKILL.md" in finding.message


@pytest.mark.parametrize("name", ["join", "_private", "Thing", "LIMIT", "rnu"])
def test_only_public_functions_defined_in_the_module_are_tools(load, name):
    source = "from os.path import join\nLIMIT = 1\nclass Thing: ...\ndef _private(): ...\ndef run(): ...\n"
    assert rules(load({"skills/a/SKILL.md": uses(f"mine.{name}"), "tools/mine.py": source})) == ["tool-missing"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def run(:\n", "SyntaxError"),
        ("\nimport not_installed\n", "not_installed' (mine.py, line 2)"),
        ("raise SystemExit(3)\n", "SystemExit"),
    ],
)
def test_a_module_that_fails_to_load_names_the_cause(load, source, cause):
    (finding,) = load({"skills/a/SKILL.md": uses("mine.run"), "tools/mine.py": source}).findings
    assert finding.rule == "tool-import"
    assert cause in finding.message


@pytest.mark.parametrize(
    "statement", ["import db", "from tools import db", "from . import db", "import tools.db as db"]
)
def test_every_way_to_import_a_sibling_gives_one_module(load, statement):
    catalog = load(
        {
            "skills/a/SKILL.md": uses("mine.run"),
            "skills/b/SKILL.md": uses("db.rows"),
            "tools/mine.py": f"{statement}\ndef run(): return db.ROWS\n",
            "tools/db.py": "ROWS = []\ndef rows(): return ROWS\n",
        }
    )
    first, second = (each.tools[0].function() for each in catalog.loaded)
    assert first is second


def test_a_tool_module_hides_no_standard_module(load):
    source = "import email.utils\ndef run(): return email.utils.parseaddr('A <a@example.com>')\n"
    catalog = load({"skills/a/SKILL.md": uses("email.run"), "tools/email.py": source})
    assert catalog.skills["a"].tools[0].function() == ("A", "a@example.com")


def test_tools_beside_a_skill_are_its_own(load):
    files = {"tools/common.py": "WORD = 'shared'\n"}
    for name in "ab":
        files[f"skills/{name}/SKILL.md"] = uses("local.run")
        files[f"skills/{name}/local.py"] = f"from common import WORD\ndef run(): return '{name} ' + WORD\n"
    assert [each.tools[0].function() for each in load(files).loaded] == ["a shared", "b shared"]


def test_the_table_is_held_against_the_signature(load):
    catalog = load(
        {"skills/a/SKILL.md": uses("mine.run", "order_no"), "tools/mine.py": "def run(order_id, ctx): ...\n"}
    )
    assert sorted(rules(catalog)) == ["tool-argument", "tool-unused-value"]
    assert not catalog.skills


def test_a_file_cannot_take_back_what_a_tool_states(load):
    source = "from skill_md import tool\n@tool(writes=True, roles=['clerk'])\ndef run(): ...\n"
    catalog = load({"skills/a/SKILL.md": skill("a", "writes: no", "## Tools\n- mine.run\n"), "tools/mine.py": source})
    assert rules(catalog) == ["writes-denied"]
    assert catalog.skills["a"].confirms
    assert (catalog.hidden_from([]), catalog.hidden_from(["clerk"])) == ({"a"}, set())


def test_a_config_mounts_some_groups(load):
    files = {"skills/sales/a/SKILL.md": skill(), "skills/hr/b/SKILL.md": uses("nowhere.run")}
    files |= {"skills/c/SKILL.md": skill("c", "group: sales"), "config.yaml": "groups: [sales, slaes]\n"}
    catalog = load(files)
    assert (list(catalog.skills), rules(catalog)) == (["c", "a"], ["group-missing"])
    assert "Did you mean sales?" in catalog.findings[0].fix


def test_a_second_load_reads_only_edits_and_keeps_the_last_good_version(write):
    root = write({f"skills/{name}/SKILL.md": skill() for name in "abcd"})
    loader = Loader(*read_project(root))
    before = loader.load().skills
    write({"skills/b/SKILL.md": skill("b", "version: 2"), "skills/c/SKILL.md": skill("c", "version: soon")})
    (root / "skills/d/SKILL.md").unlink()
    after = loader.load()
    assert (list(after.skills), rules(after)) == (["a", "b", "c"], ["setting-invalid"])
    assert [after.skills[name] is before[name] for name in "abc"] == [True, False, True]
