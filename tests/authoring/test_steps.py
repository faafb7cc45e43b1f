"""A Steps table under check, diff, test, show and docs."""

from contextlib import closing

import pytest
from command_line import skill_md
from page_text import Page
from skill_text import table

from skill_md.authoring.check.run import checked
from skill_md.authoring.diff.compare import Diff
from skill_md.authoring.diff.revisions import open_revision
from skill_md.authoring.project import Project
from skill_md.authoring.test.bench import Bench, Setup
from skill_md.authoring.test.suite import collect
from skill_md.catalog.loader import Loader
from skill_md.config import read_project

FIND, CANCEL, TOOLS = "skills/find/SKILL.md", "skills/cancel/SKILL.md", "tools/trips.py"
FIRST = "| trip | find | | | |\n"
SECOND = '| drop | trips.cancel_trip | seat={{ trip.seat }} | trip.state == "open" | TOO_LATE |\n'
CODE = f"## Parameters\n{table('Name | Type | Required', 'code | integer | yes')}"
TRIPS = {
    FIND: f"""# Find
## Triggers
- Find my trip
{CODE}## Tools
- trips.find
## Output
{{"state": "open", "seat": "4A"}}
## Errors
- NO_TRIP: There is no such trip.
""",
    CANCEL: f"""# Cancel
## Triggers
- Call off my journey
{CODE}## Steps
{table("Step | Run | With | When | Else")}{FIRST}{SECOND}## Errors
- TOO_LATE: It has left.
""",
    TOOLS: """\
from pathlib import Path
from skill_md import SkillError, tool

def find(code: int):
    if not code:
        raise SkillError("NO_TRIP")
    return {"state": "open", "seat": "4A"}

@tool(writes=True)
def cancel_trip(seat: str):
    Path(__file__).with_name("ran").touch()
    return {"freed": "4A"}
""",
    "config.yaml": "routing: {encoder: none}\n",
}
GUARD_FIND = (FIND, "## Tools", "## Roles\nagent\n## Tools")


@pytest.fixture
def project(write):
    def project(*edits, folder="new", files=TRIPS):
        files = dict(files)
        for file, old, new in edits:
            assert old in files[file]
            files[file] = files[file].replace(old, new)
        return write({f"{folder}/{name}": text for name, text in files.items()}) / folder

    return project


def changes(old, new):
    sides = (open_revision(root, None, root, "en") for root in (old, new))
    return sorted(f"{each.skill} {each.rule}" for each in Diff(*sides, new, "en", False).review([]).findings)


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ([(CANCEL, 'trip.state == "open"', "`trip.state=='open'`"), (CANCEL, "{{ trip.seat }}", "{{trip.seat}}")], []),
        ([(CANCEL, "| trip |", "| found |"), (CANCEL, "trip.s", "found.s")], []),
        ([(CANCEL, "| trips.cancel", "| tools.trips.cancel")], []),
        ([(CANCEL, '"open"', '"new"')], ["cancel step-refuses"]),
        ([(CANCEL, "| TOO_LATE |", "| |")], ["cancel step-condition"]),
        ([(CANCEL, "| TOO_LATE |", "| GONE |")], ["cancel step-condition"]),
        ([(CANCEL, "trip.seat", "trip.state")], ["cancel step-values"]),
        ([(CANCEL, "| find |", "| find <2 |")], ["cancel step-range"]),
        ([(CANCEL, SECOND, SECOND + "| again | find | | | |\n")], ["cancel step-added"]),
        ([(CANCEL, SECOND, "")], ["cancel confirm-dropped", "cancel step-removed", "cancel writes-dropped"]),
        ([(FIND, ', "seat": "4A"', "")], ["cancel file-broken", "find output-removed"]),
        ([GUARD_FIND], ["cancel depends", "cancel roles-narrowed", "find roles-narrowed"]),
        ([(FIND, "## Tools", "## Enabled\nno\n## Tools")], ["cancel file-broken", "find skill-removed"]),
    ],
)
def test_what_diff_says_of_an_edit(project, edits, expected):
    assert changes(project(folder="old"), project(*edits)) == expected


def test_diff_sees_the_order_of_steps(project):
    drop = "| drop | trips.cancel_trip | seat=4A | | |\n"
    old, new = project((CANCEL, SECOND, drop), folder="old"), project((CANCEL, FIRST + SECOND, drop + FIRST))
    assert changes(old, new) == ["cancel steps-reordered"]


def test_going_round_a_guarded_skill_drops_its_role_check(project):
    old, new = project(GUARD_FIND, folder="old"), project(GUARD_FIND, (CANCEL, "| find |", "| trips.find |"))
    assert "cancel roles-dropped" in changes(old, new)


@pytest.mark.parametrize(
    "keeps",
    [(CANCEL, "| find |", "| find <2 |"), ("config.yaml", "routing", "versions: {find: {1: 10, 2: 90}}\nrouting")],
)
def test_diff_compares_an_older_version_that_still_runs(project, keeps):
    files = TRIPS | {"skills/find_v2/SKILL.md": TRIPS[FIND] + "## Version\n2.0\n"}
    old, new = project(keeps, folder="old", files=files), project(keeps, (FIND, '"4A"', "4"), files=files)
    assert changes(old, new) == ["cancel depends", "find output-retyped"]


def test_dependants_are_named_through_steps_and_fallbacks(project):
    files = TRIPS | {
        "skills/peek/SKILL.md": f"# Peek\n## Fallback\nfind\n{CODE}## Reply\nOK\n",
        "skills/tour/SKILL.md": f"# Tour\n{CODE}## Steps\n{table('Run', 'peek')}",
    }
    old, new = project(folder="old", files=files), project((FIND, "no such", "not any"), files=files)
    assert changes(old, new) == ["cancel depends", "find wording-changed", "peek depends", "tour depends"]


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ([], []),
        ([(CANCEL, "- TOO_LATE", "- NO_TRIP: Which trip?\n- TOO_LATE")], []),
        ([(CANCEL, "trip.state ==", "trip.get('state') and state ==")], []),
        ([(CANCEL, "| find |", "| trips.find |"), (CANCEL, "trip.state", "anything")], ["code-undeclared"]),
        ([(CANCEL, "| find |", "| trips.find |"), (CANCEL, "trip.state", "tripp.state")],
         ["code-undeclared", "step-field"]),
        ([(CANCEL, "trip.state", "trip['status']")], ["step-reads"]),
        ([(CANCEL, "trip.seat", "trip.place")], ["step-reads"]),
        ([(CANCEL, 'trip.state == "open"', 'today > "2020-01-01"')], []),
        ([(CANCEL, "trip.state", "status")], ["step-field"]),
        ([(CANCEL, "| TOO_LATE |", "| GONE |")], ["code-undeclared", "code-unused"]),
        ([(CANCEL, "seat={{ trip.seat }}", ""), (TOOLS, "(seat: str)", "(place: str)")], ["step-input"]),
        ([(CANCEL, "seat=", "code="), (TOOLS, "(seat: str)", "(code: str)")], []),
        ([GUARD_FIND], ["step-roles"]),
        ([GUARD_FIND, (CANCEL, "## Steps", "## Roles\nagent\n## Steps")], []),
        ([(TOOLS, "@tool(writes=True)", ""), (FIND, "## Tools", "## Writes\nyes\n## Tools")], ["write-unmarked"]),
    ],
)  # fmt: skip
def test_what_check_says(project, edits, expected):
    root, config = read_project(project(*edits))
    findings = checked(Project(root, config, Loader(root, config).load()), "en").findings
    assert [each.rule for each in findings if not each.rule.startswith(("standard-", "triggers-"))] == expected


def failures(project, row, *edits):
    tests = table("Say | Expect | Tool returns", "Call off my journey 12 | confirm |", row)
    root = project(*edits, (CANCEL, "## Errors", f"## Tests\n{tests}## Errors"))
    with closing(Bench(*read_project(root), Setup())) as bench:
        results = [bench.run(case) for case in collect(bench.engine.catalog)]
    assert not list(root.rglob("ran"))
    return [result.failure.rule for result in results if result.failure]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ('yes | done freed=9C seat=4A | trips.cancel_trip: {"freed": "9C"}', []),
        ('yes | error TOO_LATE | trips.find: {"state": "gone"}', []),
        ('yes | error NO_TRIP, says "no such trip" | trips.find: NO_TRIP', []),
        ("yes | done |", ["write-not-stubbed"]),
    ],
)
def test_stubs_and_roles_reach_through_steps(project, row, expected):
    assert failures(project, row, GUARD_FIND) == expected


def test_a_write_that_only_the_outer_skill_admits_to_is_held_back(project):
    edits = (CANCEL, SECOND, "## Writes\nyes\n"), (TOOLS, "    if not", "    cancel_trip('')\n    if not")
    assert failures(project, "yes | done |", *edits) == ["write-not-stubbed"]


def test_both_cards_show_the_steps(project):
    root = project()
    line = 'drop trips.cancel_trip with seat={{ trip.seat }} when trip.state == "open" else TOO_LATE'
    assert line in " ".join(skill_md(root, "show", "cancel").stdout.split())
    assert skill_md(root, "docs").returncode == 0
    cancel, find = (
        " ".join(Page((root / f"catalog/cards/{name}.html").read_text("utf-8")).texts) for name in ("cancel", "find")
    )
    assert 'drop trips.cancel_trip seat={{ trip.seat }} trip.state == "open" TOO_LATE' in cancel
    assert "Used by cancel" in find
