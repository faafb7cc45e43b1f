"""Lookups, conditions, Sources, secrets, questions and REST under check, diff, show and docs, on the example."""

import shutil
from pathlib import Path

import pytest
from command_line import skill_md
from page_text import Page

from skill_md.authoring.check.run import checked
from skill_md.authoring.diff.compare import Diff
from skill_md.authoring.diff.revisions import open_revision
from skill_md.authoring.project import Project
from skill_md.catalog.loader import Loader
from skill_md.config import read_project

EXAMPLE = Path(__file__).parents[2] / "examples/helpdesk"
LEAVE, ROOM, RESET, TICKET = (
    f"skills/{name}/SKILL.md" for name in ("request-leave", "book-room", "reset-password", "ticket-status")
)
CONFIRM, SEND = "| agree | confirm |\n", "| send | accounts.send_code |\n"
WHEN = (RESET, "| Step | Run |\n|---|---|", "| Step | Run | When |\n|---|---|---|")


@pytest.fixture
def project(tmp_path):
    def project(*edits, folder="new"):
        root = shutil.copytree(EXAMPLE, tmp_path / folder, ignore=shutil.ignore_patterns(".skill-md"))
        for name, old, new in (("config.yaml", "handoff:", "routing: {encoder: none}\nhandoff:"), *edits):
            text = (root / name).read_text("utf-8")
            assert old in text
            (root / name).write_text(text.replace(old, new, 1), "utf-8")
        return root

    return project


def entries(project, *edits):
    old, new = project(folder="old"), project(*edits)
    return Diff(*(open_revision(root, None, root, "en") for root in (old, new)), new, "en", False).review([]).findings


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ([(LEAVE, "end >= start", "`end≥start`"), (LEAVE, 'kind == "unpaid"', "when kind=='unpaid'")], ""),
        ([(LEAVE, "< 14", "< 10")], "check-added check-removed"),
        ([(LEAVE, "The last day can't", "It can't")], "wording-changed"),
        ([(LEAVE, 'kind == "unpaid"', 'kind != "annual"')], "required-when"),
        ([(LEAVE, 'kind == "unpaid"', "no")], "input-optional"),
        ([(LEAVE, 'kind == "unpaid"', "yes")], "input-required"),
        ([(LEAVE, "covers for you | | | |", "covers for you | | | user.deputy |")], "source-added"),
        ([(LEAVE, "user.id", "")], "source-dropped"),
        ([(LEAVE, "user.id", "user.nickname")], "source-dropped"),
        ([(LEAVE, "employee | string | yes", "employee | string | no")], "input-optional source-optional"),
        ([(ROOM, "from rooms.free: {{ room }}, {{ seats }} seats", "")], "lookup-dropped"),
        ([(ROOM, "from rooms.free", "from rooms.every")], "lookup-added"),
        ([(ROOM, "}} seats", "}} chairs")], "wording-changed"),
        ([(RESET, "code | secret", "code | string")], "secret-dropped"),
        ([(LEAVE, "reason | string", "reason | secret")], "secret-added"),
        ([(RESET, CONFIRM, "")], "confirm-step-dropped step-removed"),
        ([(RESET, CONFIRM + SEND, SEND + CONFIRM)], "confirm-step-dropped steps-reordered"),
        ([WHEN, (RESET, "| confirm |", "| confirm | account.is_admin |")], "confirm-step-dropped step-condition"),
        ([(RESET, "I'll text", "I'll send")], "wording-changed"),
        ([(TICKET, "- itsm: GET", "- itsm: DELETE")], "tools-changed writes-started"),
        ([("config.yaml", "8750", "8751")], "service-changed"),
        ([("config.yaml", "encoder: none", "encoder: none, no_match: ticket-status")], "setting-changed"),
    ],
)
def test_what_diff_says_of_an_edit(project, edits, expected):
    assert sorted(each.rule for each in entries(project, *edits)) == expected.split()


def test_a_major_version_passes_a_new_rule_but_no_dropped_guard(project):
    edits = (LEAVE, "< 14", "< 10"), (LEAVE, "user.id", ""), (LEAVE, "## Tools", "## Version\n2.0\n## Tools")
    breaks = {each.rule: each.accepted for each in entries(project, *edits) if each.level == "breaking"}
    assert breaks == {"check-added": True, "source-dropped": False}


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ([], ""),
        ([(TICKET, "| NOT_FOUND |", "| ARCHIVED |")], ""),
        ([(TICKET, "GET /tickets/{ticket}", "GET /tickets/{ticket}.close")], ""),
        ([(RESET, "accounts.check_code |", "itsm: POST /codes |")], ""),
        ([(RESET, "accounts.check_code |", "itsm: POST /codes/{code} |")], "secret-in-address"),
        ([(RESET, "accounts.find |", "ticket-status |"), (RESET, "account.sent_to", "account.title")], ""),
        ([(ROOM, "| no | Leeds |", "| no | |")], "argument-none"),
    ],
)
def test_what_check_says(project, edits, expected):
    root, config = read_project(project(*edits))
    findings = checked(Project(root, config, Loader(root, config).load()), "en").findings
    assert [each.rule for each in findings] == expected.split()


def test_both_cards_show_them(project):
    root = project()
    assert skill_md(root, "docs").returncode == 0
    for name, parts in {
        "request-leave": ['required when kind == "unpaid"', "from user.id", "end >= start, or else: The last day"],
        "book-room": ["from rooms.free: {{ room }}, {{ seats }} seats"],
        "reset-password": ["code secret", "agree confirm", "wait ask code", "a code to {{ account.sent_to }}"],
    }.items():
        page = " ".join(Page((root / f"catalog/cards/{name}.html").read_text("utf-8")).texts)
        card = " ".join(skill_md(root, "show", name).stdout.split())
        assert [part for part in parts if part not in page or part not in card] == []
