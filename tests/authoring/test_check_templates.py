"""What only the tools can tell: which names reach a template, and whether a tool that is never called writes."""

import pytest
from skill_text import table

from skill_md.authoring.check.run import checked
from skill_md.authoring.project import Project
from skill_md.catalog.loader import Loader
from skill_md.config import read_project

SPELLED = """\
from skill_md import SkillError, tool
def find(city):
    if not city:
        raise SkillError("FULL", nearest="York")
    return {"room": "A1", "desks": [{"seat": 1}]}
@tool(writes=True)
def hold(city): ...
"""
FROM_A_BACKEND = "import json\ndef find(city):\n    return json.loads(city)\n"
HEAD = "## Description\nFind a room.\n## Parameters\n" + table("Name | Required | Ask", "city | yes | Where?")
FINDS = HEAD + "## Tools\n- rooms.find\n"


@pytest.fixture
def found(write):
    def found(text, source=SPELLED):
        files = {"skills/room/SKILL.md": text, "tools/rooms.py": source, "config.yaml": "routing: {encoder: none}\n"}
        root, config = read_project(write(files))
        catalog = checked(Project(root, config, Loader(root, config).load()), "en")
        ours = (each for each in catalog.findings if each.rule in ("template-unsupplied", "tool-lost", "write-lost"))
        return [(each.rule, each.line) for each in ours]

    return found


@pytest.mark.parametrize(
    ("text", "source", "line"),
    [
        (FINDS + "## Reply\n{{ room }} in {{ city }}\n{{ floor }}", SPELLED, 11),
        (FINDS + "## Reply\n{% for desk in desks %}{{ desk.seat }}\n{{ desk.row }}{% endfor %}", SPELLED, 11),
        (FINDS + "## Errors\n- FULL: Try {{ nearest }}.\n- TIMEOUT: Wait {{ minutes }}.", SPELLED, 11),
        (FINDS.replace("Where?", "Where is {{ room }}?"), SPELLED, 6),
        (FINDS + "## Reply\n{{ floor }}\n{{ citty }}", FROM_A_BACKEND, 11),
        (HEAD + '## Output\n{"room": "A1"}\n## Reply\n{{ room }}', SPELLED, 10),
    ],
)
def test_only_a_name_that_nothing_supplies_is_reported(found, text, source, line):
    assert found(text, source) == [("template-unsupplied", line)]


@pytest.mark.parametrize(("name", "rule"), [("find", "tool-lost"), ("hold", "write-lost")])
def test_a_tool_among_notes_keeps_the_skill_out_if_it_writes(found, name, rule):
    assert found(f"{HEAD}## Reply\nDone.\n## Backend\n- rooms.{name}") == [(rule, 10)]
