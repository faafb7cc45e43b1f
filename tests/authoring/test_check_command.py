import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from command_line import skill_md

from skill_md.authoring.check.run import RULES
from skill_md.cli.scaffold import copy_demo
from skill_md.contract.findings import LEVELS

FILE = "skills/hours/SKILL.md"
HOURS = "# Hours\n##Description\nWhen the shop is open.\n## Reply\nNine to five.\n"


def rules(project, *arguments):
    report = json.loads(skill_md(project, "check", "--format", "json", *arguments).stdout)
    return [finding["rule"] for finding in report["findings"]]


def validates(folder):
    command = [sys.executable, "-m", "skills_ref.cli", "validate", str(folder)]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.startswith("Valid skill")


@pytest.mark.parametrize("form", ["text", "markdown", "html"])
def test_a_report_shows_the_source_line_in_the_chosen_language(write, form):
    done = skill_md(write({FILE: HOURS}), "check", "--lang", "zh", "--format", form)
    assert done.returncode == 0
    assert [part for part in ("##Description", "触发示例只有 0 条", "警告：1") if part not in done.stdout] == []


def test_github_annotations(write):
    assert re.search(
        rf"::warning file={FILE},line=2\b", skill_md(write({FILE: HOURS}), "check", "--format=github").stdout
    )


def test_rules_of_both_kinds_can_be_ignored(write):
    assert rules(write({FILE: HOURS})) == ["triggers-few", "standard-front-matter", "heading-space"]
    assert rules(write({"config.yaml": "check:\n  ignore: [heading-space, triggers-few]"})) == ["standard-front-matter"]


@pytest.mark.parametrize(
    ("rule", "says"), [("trigers-few", "Did you mean triggers-few?"), ("tool-missing", "an error")]
)
def test_what_cannot_be_ignored(write, rule, says):
    done = skill_md(write({FILE: HOURS, "config.yaml": f"check:\n  ignore: {rule}"}), "check")
    assert (done.returncode, done.stdout) == (2, "")
    assert says in done.stderr


def test_fix_says_what_it_did_and_reports_the_rest(write):
    project = write({FILE: HOURS, "skills/old/SKILL.md": "# 旧".encode("gbk")})
    done = skill_md(project, "check", "--fix", "--format", "json")
    assert (done.returncode, done.stderr) == (1, f"{FILE}: put a space after #.\n")
    assert "heading-space" not in [finding["rule"] for finding in json.loads(done.stdout)["findings"]]
    assert (project / FILE).read_text() == HOURS.replace("##D", "## D")
    assert skill_md(project, "check", "--fix").stderr == "Nothing was changed.\n"


def test_standard_needs_fix_and_renames_no_folder(write):
    project = write({FILE: HOURS, "skills/late_hours/SKILL.md": HOURS.replace("When the shop is open", "Nights")})
    assert skill_md(project, "check", "--standard").returncode == 2
    assert rules(project, "--fix", "--standard") == ["triggers-few", "triggers-few", "standard-folder"]
    assert (validates(project / "skills/hours"), validates(project / "skills/late_hours")) == (True, False)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_new_skill_is_valid_and_has_no_findings(write, language):
    project = write({"config.yaml": f"language: {language}\nrouting: {{encoder: none}}"})
    skill_md(project, "new", "gift_card")
    assert validates(project / "skills/gift-card")
    assert rules(project) == []


def test_the_demo_has_no_warning(tmp_path):
    copy_demo(tmp_path)
    assert "Errors: 0. Warnings: 0." in skill_md(tmp_path, "check").stdout


def test_the_manual_lists_every_rule_with_its_level():
    page = (Path(__file__).parents[2] / "docs/check.md").read_text("utf-8")
    assert re.findall(r"(?m)^\| `(.+?)` \| (\w+) \|", page) == [(rule.id, rule.level) for rule in RULES]
    rows = re.findall(r"(?m)^\| [A-Z][^|]+\|([^|]*)\|([^|]*)\|$", page)
    cells = (pair for row in rows for pair in zip(row, ("error", "warning"), strict=True))
    loading = {name: level for cell, level in cells for name in re.findall("`(.+?)`", cell)}
    assert loading == {name: level for name, level in LEVELS.items() if all(name != rule.id for rule in RULES)}
