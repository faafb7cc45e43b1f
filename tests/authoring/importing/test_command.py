import re
from pathlib import Path

import pytest
from command_line import skill_md

API = "openapi: 3.0.0\ninfo: {title: Rooms}\nservers: [{url: 'https://example.com'}]\npaths: {/rooms: {get: {}}}\n"
ENTRY = "  rooms:\n    base_url: https://example.com\n"


def test_the_manuals_spreadsheet_answers(write, start):
    page = (Path(__file__).parents[3] / "docs/importing.md").read_text("utf-8")
    sheet, skill = (re.findall(rf"(?ms)^```{kind}\n(.*?)^```$", page)[0] for kind in ("csv", "markdown"))
    root = write({"shop-faq.csv": sheet})
    done = skill_md(root, "import", "shop-faq.csv")
    assert (done.returncode, done.stdout) == (0, "skills/shop-faq/SKILL.md\n")
    assert (root / "skills/shop-faq/SKILL.md").read_text("utf-8") == skill
    assert start({}).send_sync("Opening hours").reply == "Weekdays 9 to 6.\nSaturdays 10 to 4."


def test_nothing_is_overwritten(write):
    mine = "---\nname: hours\ndescription: Mine.\n---\n## Reply\nNine.\n"
    source = "- {name: hours, handler: a.b}\n- {name: broken, handler: a.b}\n- {name: fees, handler: a.b}\n"
    root = write({"all.yaml": source, "skills/desk/open/SKILL.md": mine, "skills/broken/SKILL.md": ""})
    done = skill_md(root, "import", "all.yaml")
    assert (done.returncode, done.stdout) == (1, "skills/fees/SKILL.md\n")
    assert done.stderr.endswith("Skills written: 1. Left out: 2.\n")
    assert [(root / f"skills/{each}/SKILL.md").read_text() for each in ("desk/open", "broken")] == [mine, ""]


def test_following_the_finding_on_a_skill_yaml_ends_it(write, start):
    source = "name: hours\ndescription: When we open\ntriggers: [When do you open?]\nhandler: desk.hours\n"
    root = write({"skills/desk/hours/skill.yaml": source, "tools/desk.py": "def hours():\n    return {'opens': 9}\n"})
    advice = re.search(r"`skill-md (.*?)`", skill_md(root, "check").stdout)[1]
    assert skill_md(root, *advice.split()).stdout == "skills/desk/hours/SKILL.md\n"
    assert "Errors: 0. Warnings: 0." in skill_md(root, "check").stdout
    assert start({}).send_sync("When do you open?").output == {"opens": 9}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (None, f"services:\n{ENTRY}"),
        ("\ufefflanguage: zh # 中文", f"\ufefflanguage: zh # 中文\nservices:\n{ENTRY}"),
        (
            "services: # ours\r\n    hr:\r\n        base_url: http://hr\r\nlanguage: en\r\n",
            "services: # ours\r\n    rooms:\r\n      base_url: https://example.com\r\n"
            "    hr:\r\n        base_url: http://hr\r\nlanguage: en\r\n",
        ),
        ("services:\n  rooms: {base_url: 'http://ours'}\n", "services:\n  rooms: {base_url: 'http://ours'}\n"),
    ],
    ids=["no config", "no services", "other services", "the same name"],
)
def test_the_config_only_gains_lines(tmp_path, before, after):
    (tmp_path / "skills").mkdir()
    (tmp_path / "api.yaml").write_text(API)
    if before is not None:
        (tmp_path / "config.yaml").write_bytes(before.encode())
    assert skill_md(tmp_path, "import", "api.yaml").returncode == 0
    assert (tmp_path / "config.yaml").read_bytes() == after.encode()


def test_an_entry_that_cannot_be_added_is_printed(write):
    root = write({"api.yaml": API, "config.yaml": "{language: en}\n"})
    assert ENTRY in skill_md(root, "import", "api.yaml").stderr
    assert (root / "config.yaml").read_text() == "{language: en}\n"


def test_a_list_of_operations_and_a_missing_file_write_nothing(write):
    root = write({"api.yaml": "openapi: 3.0.0\npaths:\n" + "".join(f"  /r{n}: {{get: {{}}}}\n" for n in range(11))})
    listed, missing = (skill_md(root, "import", name) for name in ("api.yaml", "gone.csv"))
    assert (listed.returncode, listed.stdout.splitlines()[0], "--all" in listed.stderr) == (2, "get-r0  GET /r0", True)
    assert (missing.returncode, "gone.csv" in missing.stderr, (root / "skills").exists()) == (2, True, False)
