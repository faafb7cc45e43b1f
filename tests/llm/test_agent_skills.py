"""Free-form Agent Skills: the body on activation, and the folder's files on request."""

import json

import pytest
from command_line import skill_md
from library_project import HOURS
from llm_server import through_each_sdk
from prompt_project import CITE

from skill_md.testing import ToolCall

PROJECT = {
    "skills/cite/SKILL.md": CITE,
    "skills/cite/references/style.md": "Titles go in italics. " + "x" * 20_000 + " The end.",
    "skills/cite/.env": "PRIVATE",
    "skills/cite/logo.png": b"\x89PNG\xff\xfe",
    "skills/hours/SKILL.md": HOURS,
    "skills/hours/staff.md": "PRIVATE",
}
REQUEST = "Format a citation in the house style for Moby Dick"


def read(path, **more):
    return ToolCall("read_file", {"path": path, **more})


@through_each_sdk
def test_the_body_goes_as_written_and_a_file_only_on_request(scripted, llm):
    script = read("references/style.md"), read("references/style.md", offset=16_000), "Melville, *Moby Dick*."
    turn = scripted(PROJECT, *script).send_sync(REQUEST)
    first, second, third = map(json.dumps, llm.requests)
    assert (turn.skill, turn.reply) == ("cite", "Melville, *Moby Dick*.")
    assert ("Write {{ author }} first." in first, REQUEST in first, ".env" in first) == (True, True, False)
    assert ("italics" in first, "italics" in second, "The end." in second, "The end." in third) == (0, 1, 0, 1)


@pytest.mark.parametrize(
    "path",
    ["../hours/staff.md", "{root}/skills/hours/staff.md", "link.md", ".env", "logo.png", "references", "a\0b", 7],
)
def test_nothing_outside_the_folder_or_hidden_is_read(scripted, write, llm, tmp_path, path):
    (write(PROJECT) / "skills/cite/link.md").symlink_to(tmp_path / "skills/hours/staff.md")
    call = read(path.format(root=tmp_path) if isinstance(path, str) else path)
    assert scripted({}, call, "Sorry.").send_sync(REQUEST).status == "done"
    last = json.dumps(llm.requests[-1])
    assert ("The call was not made" in last, "PRIVATE" in last) == (True, False)


def test_a_direct_run_takes_a_request(scripted, llm):
    assert scripted(PROJECT, "Melville.").run_sync("cite", {"request": "Moby Dick"}).reply == "Melville."
    assert "Moby Dick" in json.dumps(llm.requests)


@pytest.mark.parametrize("folder", [".agents/skills", ".claude/skills"])
@pytest.mark.parametrize(("setting", "skill"), [("yes", "cite"), ("no", None)])
def test_other_agents_folders_are_read_by_a_setting(start, folder, setting, skill):
    config = f"agent_skills: {setting}\nrouting: {{encoder: none}}\n"
    dispatcher = start({"config.yaml": config, f"{folder}/cite/SKILL.md": CITE, "skills/hours/SKILL.md": HOURS})
    assert dispatcher.send_sync(REQUEST).skill == skill


def test_check_says_that_scripts_are_not_run(write):
    folder = write(PROJECT | {"skills/cite/SKILL.md": CITE + "Run tidy.py.\n", "skills/cite/scripts/tidy.py": "1 / 0"})
    findings = json.loads(skill_md(folder, "check", "--format", "json").stdout)["findings"]
    (found,) = [each for each in findings if each["rule"] == "script-not-run"]
    assert (found["line"], "scripts/tidy.py" in found["message"]) == (7, True)
