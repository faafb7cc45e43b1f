import json

import pytest

RECORDER = """
import json, pathlib
def note(name, **values):
    with (pathlib.Path(__file__).parent.parent / "calls.jsonl").open("a") as file:
        file.write(json.dumps([name, values], default=str) + "\\n")
"""


class Desk:
    def __init__(self, dispatcher, root):
        self.dispatcher, self.root = dispatcher, root

    def say(self, *texts, **caller):
        """The last turn."""
        return [self.dispatcher.send_sync(text, **caller) for text in texts][-1]

    @property
    def calls(self):
        file = self.root / "calls.jsonl"
        return [tuple(json.loads(line)) for line in file.read_text().splitlines()] if file.exists() else []

    @property
    def called(self):
        return [name for name, _ in self.calls]


@pytest.fixture
def desk(start, tmp_path):
    """Starts a project from its skills' texts, one module of tools that can `note` a call, and more config."""

    def desk(skills, tools="", config=""):
        files = {
            f"skills/{name}/SKILL.md": f"# {name}\n## Description\nAbout {name}.\n{text}"
            for name, text in skills.items()
        }
        files["tools/record.py"] = RECORDER
        files["tools/desk.py"] = f"from record import note\nfrom skill_md import SkillError, tool\n{tools}"
        files["config.yaml"] = config if "routing" in config else f"routing: {{encoder: none}}\n{config}"
        return Desk(start(files), tmp_path)

    return desk
