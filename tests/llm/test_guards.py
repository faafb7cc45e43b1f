"""What the LLM may neither see nor do."""

import pytest

from skill_md.testing import ToolCall

TOOLS = """
import pathlib
from skill_md import tool
@tool(writes=True)
def wipe():
    pathlib.Path(__file__).with_name("wiped").touch()
"""
FILES = {
    "tools/disk.py": TOOLS,
    "skills/tidy/SKILL.md": "# Tidy\n## Description\nTidy up.\n## Prompt\nTidy the disk.\n## Tools\n- disk.wipe\n",
    "skills/password/SKILL.md": "# Password\n## Description\nSet a password.\n## Reply\nChanged.\n"
    "## Parameters\n| Name | Type | Required |\n|---|---|---|\n| password | secret | yes |\n",
    "skills/seats/SKILL.md": "# Seats\n## Description\nBook seats.\n## Reply\nBooked.\n"
    "## Parameters\n| Name | Type | Required |\n|---|---|---|\n| day | date | yes |\n",
}


@pytest.mark.parametrize("caller", [{}, {"id": "1"}])
def test_a_yes_in_advance_is_for_no_write_that_the_llm_comes_up_with(scripted, tmp_path, caller):
    dispatcher = scripted(FILES, ToolCall("disk.wipe"), "Done.")
    assert dispatcher.run_sync("tidy", confirmed=True, **caller).reply == "Done."
    assert not (tmp_path / "tools/wiped").exists()


def test_a_password_that_comes_twice_does_not_reach_the_llm(scripted, llm):
    dispatcher = scripted(FILES, {"command": "none", "skill": "", "values": []})
    for text in ("/seats", "/password", "Green Tiger jumps", "Green Tiger jumps", "/seats some fine day"):
        dispatcher.send_sync(text)
    assert len(llm.requests) == 1
    assert "Tiger" not in str(llm.requests)
