import json
import re
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import pytest
from command_line import skill_md
from llm_server import proposal
from skill_text import table

from skill_md import locales
from skill_md.authoring.test.bench import Bench, Setup
from skill_md.authoring.test.suite import collect
from skill_md.config import read_project

BOOK = """\
# Book
## Triggers
- Book a desk
- Book a desk for [tomorrow](day)
## Not for
- Book a flight
## Parameters
| Name | Type | Required |
|---|---|---|
| day | date | yes |
## Tools
- desks.find
- desks.book
## Output
{"desk": 1, "day": "2026-01-01", "near": ["door"], "quiet": true}
## Reply
Desk {{ desk }} is yours.
## Errors
- DAY_FULL: That day is full. Ask day
- GONE_NOT_FOUND: It is gone.
"""
WIPE = "# Wipe\n## Triggers\n- Wipe the board\n## Writes\nyes\n## Confirm\nno\n## Tools\n- desks.wipe\n"
TOOLS = """\
from pathlib import Path
from skill_md import tool

def _note(name):
    print("running", name)
    with (Path(__file__).parent.parent / "calls").open("a") as calls:
        calls.write(name + " ")

async def find(day, /):
    _note("find")
    return {"desk": day.day, "near": ["door", "lift"], "quiet": True}

@tool(writes=True, roles=["staff"])
def book(desk):
    _note("book")

def wipe():
    _note("wipe")
"""
START = "Book a desk for tomorrow | confirm |"


@pytest.fixture
def project(write):
    def project(*rows, book=BOOK, files=None):
        tests = f"## Tests\n{table('Say | Expect | Tool returns', *rows)}" if rows else ""
        skills = {"skills/book/SKILL.md": book + tests, "skills/wipe/SKILL.md": WIPE}
        return write(skills | {"tools/desks.py": TOOLS} | (files or {}))

    return project


def failures(root, **setup):
    with closing(Bench(*read_project(root), Setup(**setup))) as bench:
        results = [bench.run(case) for case in collect(bench.engine.catalog)]
    return [result.failure for result in results if result.failure]


def calls(root):
    return (root / "calls").read_text().split() if (root / "calls").exists() else []


@pytest.mark.parametrize(
    "last",
    [
        'yes | done day=tomorrow desk=15.0 quiet=yes near[1]=lift, says "DESK  15" | desks.book: {}',
        'yes | done day="Jan 15" near=[door, lift] output.day=null | desks.book: {}',
        'yes | done day=2026-01-15 output.day=2027-01-01 | {desk: 1, day: "2027-01-01"}',
        'yes | error DAY_FULL, ask day, says "is full" | DAY_FULL',
        "yes | error NOT_FOUND | GONE_NOT_FOUND",
        "yes | error OUTCOME_UNKNOWN | desks.book: TIMEOUT",
        'yes | error INVALID_OUTPUT | {"desk": "twelve"}',
        "no | cancelled |",
        "Wipe the board | done in wipe | {}",
        "Wipe the board | not this skill | {}",
    ],
)
def test_rows_that_pass(project, last):
    root = project(START, last)
    assert failures(root) == []
    assert set(calls(root)) <= {"find"}


@pytest.mark.parametrize("language", locales.LANGUAGES)
@pytest.mark.parametrize(
    ("last", "rule", "told"),
    [
        ("no | done |", "wrong-ending", "cancelled"),
        ("yes | error TIMEOUT | DAY_FULL", "wrong-ending", "ask day, error DAY_FULL"),
        ("yes | error | {desk: 1}", "wrong-ending", "done"),
        ("Wipe the board | done | {}", "wrong-ending", "done in wipe"),
        ('yes | done | {desk: "twelve"}', "fault", "desk is string"),
        ('yes | done day=2027-01-01 | {desk: 1, day: "2027-01-01"}', "wrong-value", "2026-01-15"),
        ("yes | done desk=null | {desk: 0}", "wrong-value", "0"),
        ("yes | done quiet=yes | {desk: 1}", "wrong-value", "null"),
        ("yes | done near[2]=lift | desks.book: {}", "wrong-value", "near[2]"),
        ('yes | done says "sorry" | {desk: 1}', "wrong-reply", "Desk 1 is yours."),
        ("Friday | not this skill |", "reached-skill", "book"),
        ("Friday | confirm | {desk: 1}", "stub-unused", "Friday"),
        ("yes | error | desks.find: DAY_FULL; desks.book: {}", "stub-skipped", "desks.book"),
        ("yes | done |", "write-not-stubbed", "desks.book"),
        ("yes | error |", "write-not-stubbed", "desks.book"),
        ("Wipe the board | not this skill |", "write-not-stubbed", "desks.wipe"),
        ("yes | dnoe |", "test-expect", "dnoe"),
    ],
)
def test_a_row_fails_on_its_line_and_nothing_is_written(project, last, rule, told, language):
    root = project(START, last, "Wipe the board | done |")
    (failure,) = failures(root, language=language)
    assert (failure.rule, failure.source) == (rule, f"| {last} |")
    assert told in failure.message
    assert bool(re.search("[一-鿿]", failure.fix)) == (language == "zh")
    assert set(calls(root)) <= {"find"}


def test_writes_run_when_allowed(project):
    root = project(START, "yes | done desk=15 |")
    assert (failures(root, allow_writes=True), calls(root)) == ([], ["find", "book"])


@pytest.mark.parametrize(("stub", "rule"), [("desks.bok: {}", "stub-unknown"), ("{desk: ", "test-stub")])
def test_a_slip_in_a_stub_never_lets_the_real_tool_run(project, stub, rule):
    root = project(START, f"yes | done | {stub}")
    assert ([failure.rule for failure in failures(root, allow_writes=True)], calls(root)) == ([rule], [])


def test_conversations_share_no_state(project):
    again = f"## 测试\n{table('用户说 | 期望', 'yes | 不是本技能')}"
    assert failures(project(book=f"{BOOK}## Tests\n{table('Say | Expect | Tool', START)}{again}")) == []


def test_now(project):
    root = project("Book a desk for tomorrow | confirm day=2030-03-01 |")
    assert (len(failures(root)), failures(root, now="2030-02-28")) == (1, [])


@pytest.mark.parametrize(
    ("old", "new", "rules"),
    [
        ("- Book a desk\n", "- Wipe the board\n", ["trigger-unsure"] * 2),
        ("## Triggers\n", "## Priority\n1\n## Triggers\n- Wipe the board\n", ["trigger-taken"]),
        ("for [tomorrow](day)", "[for me](day) tomorrow", ["mark-missed"]),
        ("desks.find", "desks.fnid", ["tool-missing"]),
    ],
)
def test_triggers_and_files_that_fail_run_no_tool(project, old, new, rules):
    root = project(book=BOOK.replace(old, new))
    assert ([failure.rule for failure in failures(root, roles=("staff",))], calls(root)) == (rules, [])


def test_the_caller_has_only_the_roles_of_the_skill_under_test(project):
    (failure,) = failures(project(book=BOOK.replace("- Book a desk\n", "- Wipe the board\n")))
    assert (failure.skill, failure.rule) == ("book", "trigger-unsure")


def test_a_line_that_is_both_a_trigger_and_not_for_fails(project):
    (failure,) = failures(project(book=BOOK.replace("Book a flight", "Book a desk")))
    assert failure.source == "- Book a desk"


def test_the_llm_is_called_only_when_asked_for(project, llm_server):
    llm_server.script = [proposal("book", day=("2026-01-20", "the big launch"))]
    root = project("/book on the big launch | confirm day=2026-01-20 |", files=llm_server.config("anthropic"))
    assert (len(failures(root)), llm_server.requests) == (1, [])
    assert "wrong-ending" not in [failure.rule for failure in failures(root, llm=True)]


def test_the_command_prints_json_alone_and_picks_skills(project):
    root = project(START, "yes | done |")
    run = skill_md(root, "test", "--format", "json")
    report = json.loads(run.stdout)
    assert (run.returncode, report["passed"], report["failed"]) == (1, 4, 1)
    assert [test["failure"]["rule"] for test in report["tests"] if test["failure"]] == ["write-not-stubbed"]
    assert skill_md(root, "test", "wipe").returncode == 0


@pytest.mark.parametrize("arguments", [["boook"], ["--now", "soon"], ["--llm"], ["--junit", "skills"]])
def test_what_cannot_run_exits_2(project, arguments):
    run = skill_md(project(), "test", *arguments)
    assert (run.returncode, len(run.stderr.splitlines())) == (2, 1)


def test_junit_is_valid_whatever_the_text(project):
    tests = table("Say | Expect | Tool", r'Zap | done says "x" | {word: "a\u001b\uffffb"}')
    other = f"# Zap\n## Triggers\n- Zap\n## Tools\n- desks.wipe\n## Reply\n{{{{ word }}}}\n## Tests\n{tests}"
    root = project('<b>订 & "a"]]> | done |', files={"skills/zap/SKILL.md": other})
    assert skill_md(root, "test", "--junit", "out/junit.xml").returncode == 1
    suites = ElementTree.parse(root / "out/junit.xml").getroot()
    failed = {test.get("name"): test[0].text for test in suites.iter("testcase") if len(test)}
    assert list(failed) == ['conversation: <b>订 & "a"]]>', "conversation: Zap"]
    assert "a\ufffd\ufffdb" in failed["conversation: Zap"]
    assert (suites.get("tests"), suites.get("failures")) == (str(len([*suites.iter("testcase")])), "2")


@pytest.mark.parametrize("language", locales.LANGUAGES)
def test_a_new_skill_passes_its_own_tests(write, language):
    root = write({"config.yaml": f"language: {language}\nrouting: {{encoder: none}}\n", "skills/.keep": ""})
    skill_md(root, "new", "gift-card")
    report = json.loads(skill_md(root, "test", "--format", "json").stdout)
    assert (report["failed"], report["tests"][-1]["kind"]) == (0, "conversation")


@pytest.mark.parametrize("name", ["testing.md", "testing.zh.md"])
def test_the_manuals_example_passes(write, name):
    page = (Path(__file__).parents[2] / "docs" / name).read_text("utf-8")
    skill, judged = re.findall(r"(?s)````markdown\n(.*?)````", page)
    assert (
        failures(
            write(
                {
                    "skills/book-a-desk/SKILL.md": skill,
                    "skills/returns/SKILL.md": judged,
                    "tools/desks.py": "def book(day): 1 / 0",
                }
            )
        )
        == []
    )


def test_both_languages_have_every_failure():
    assert locales.table("zh", "testing")["failure"].keys() == locales.table("en", "testing")["failure"].keys()
