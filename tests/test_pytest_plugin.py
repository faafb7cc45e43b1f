"""pytest, run in a project as its owner would."""

import subprocess
import sys

import pytest
from skill_text import table

SKILL = "# Greet\n## Triggers\n- Greet [Ann](name)\n## Parameters\n| Name |\n|---|\n| name |\n## Tools\n- hello.greet\n"
TESTS = f"## Tests\n{table('Say | Expect', 'Greet Bob | done name=Bob')}\n{table('Say | Expect', 'Greet Bob | ask')}"
TOOL = "open('imports', 'a').write('x')\ndef greet(name): return {}"
FILES = {"skills/greet/SKILL.md": SKILL + TESTS, "tools/hello.py": TOOL}
NO_ENGINE = (
    "import sys\ndef test_light(): assert not {'skill_md.turn.engine', 'numpy', 'markdown_it'} & sys.modules.keys()"
)
# They only slow the start. skill-md's own is still found by its entry point.
OTHER_PLUGINS_OFF = [f"-pno:{name}" for name in ("anyio", "hypothesispytest", "xdist", "xdist.looponfail")]


def run_pytest(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-q", *OTHER_PLUGINS_OFF, *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", timeout=120, check=False).stdout


def test_each_test_is_an_item_and_the_project_loads_once(write):
    root = write(FILES | {"skills/more/bad/SKILL.md": "# Bad\n## Tools\n- hello.nothing\n## Triggers\n- Bad"})
    out = run_pytest(root)
    assert "2 failed, 2 passed" in out
    assert 'skills/greet/SKILL.md:17: "Greet Bob" should end in ask, but ends in done' in out
    assert "There is no tool hello.nothing" in out
    assert (root / "imports").read_text() == "x"
    assert "1 passed" in run_pytest(root / "skills", "greet/SKILL.md::conversation: Greet Bob")


def test_a_row_that_needs_a_judge_is_skipped(write):
    tests = f"## Tests\n{table('Say | Expect | Judge', 'Greet Bob | done | Is warm')}"
    assert "1 passed, 1 skipped" in run_pytest(write(FILES | {"skills/greet/SKILL.md": SKILL + tests}))


@pytest.mark.parametrize("config", [None, "model: big\n"])
def test_another_tools_skills_are_left_alone(write, config):
    root = write(FILES | {"test_light.py": NO_ENGINE, "config.yaml": config or ""})
    if config is None:
        (root / "config.yaml").unlink()
    assert "\n1 passed" in run_pytest(root)


def test_a_project_with_no_config_is_collected_when_asked(write):
    root = write(FILES)
    (root / "config.yaml").unlink()
    assert "3 tests collected" in run_pytest(root, "--skill-md", "--collect-only")


def test_a_broken_config_is_an_error(write):
    root = write(FILES | {"config.yaml": "skils: skills\n", "dispatcher.py": "import skill_md\n"})
    assert "skils is not a setting" in run_pytest(root)
