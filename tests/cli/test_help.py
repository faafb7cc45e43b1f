import re

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from skill_md.cli.commands import app


def help_of(*command):
    done = CliRunner().invoke(app, [*command, "--help"], prog_name="skill-md")
    assert done.exit_code == 0
    return done.stdout


@pytest.mark.parametrize("command", [[], *([name] for name in get_command(app).commands)], ids=str)
def test_help_shows_no_python_type_or_odd_bracket(command):
    assert re.findall(r".*(?:[<>{}]|\[\[|\[(?!default|required)[a-z]).*", help_of(*command)) == []


def test_usage_marks_what_is_optional_and_what_repeats():
    assert help_of("run").startswith("Usage: skill-md run [OPTIONS] ID [NAME=VALUE]...\n")
