"""Lines, rows, provided values, `go to` and questions under each authoring command, on the nursery."""

import json
import zipfile
from contextlib import closing

import pytest
from command_line import skill_md
from nursery_project import HELP, MEMBER, NURSERY, ORDER, RETURN, STOP, TOOLS, edited
from page_text import Page
from skill_text import table

from skill_md.authoring.check.run import checked
from skill_md.authoring.diff.compare import Diff
from skill_md.authoring.diff.revisions import open_revision
from skill_md.authoring.fix.mending import mended
from skill_md.authoring.project import Project
from skill_md.authoring.test.bench import Bench, Setup
from skill_md.authoring.test.suite import collect
from skill_md.catalog.loader import Loader
from skill_md.config import read_project

CONFIG = "routing: {encoder: none}\n"
COUNT, EITHER = "| lines.count | integer | yes |", "user.member or find-member.member"
DOG, PARK = "| Can I bring my dog? |", "| Is there a car park? | Where can I park my car | Behind the greenhouse. |\n"
OUTER = "skills/outer/SKILL.md", "", f"## Description\nBoth.\n## Steps\n{table('Step | Run', 'first | stop-delivery')}"


def with_setting(file, name, value):
    return file, "## Triggers", f"## {name}\n{value}\n## Triggers"


@pytest.fixture
def review(write):
    def review(*edits, base=()):
        sides = {"old": edited(*base), "new": edited(*base, *edits)}
        root = write(
            {f"{side}/{n}": t for side, fs in sides.items() for n, t in (fs | {"config.yaml": CONFIG}).items()}
        )
        old, new = (open_revision(root / side, None, root, "en") for side in sides)
        return Diff(old, new, root, "en", False).review([])

    return review


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ((ORDER, "{{ day + 7 }}", "{{day+7}}"), ""),
        ((ORDER, "{{ day + 7 }}", "{{ day + 3 }}"), "default-changed"),
        ((ORDER, "1-50", "1-20"), "input-narrowed"),
        ((ORDER, ", ivy (常春藤)", ""), "choice-removed"),
        ((ORDER, "ivy (常春藤)", "ivy"), "words-removed"),
        ((ORDER, COUNT, "| lines.count | integer | no |"), "input-optional"),
        ((ORDER, COUNT, "| lines.many | integer | yes |"), "input-removed input-required"),
        ((ORDER, "from nursery.pots_for: {{ pot }}", ""), "lookup-dropped"),
        ((ORDER, "| lines | list |", "| lines | object |"), "input-retyped"),
        ((ORDER, "| day |", "| to | object | no | | | | |\n| to.town | | yes | | | | |\n| day |"), "input-added"),
        ((ORDER, "| day | date |", "| day | month |"), "file-broken"),
        ((ORDER, EITHER, "find-member.member"), "source-narrowed"),
        ((ORDER, EITHER, "user.member"), "source-narrowed"),
        ((ORDER, EITHER, ""), "source-dropped"),
        ((ORDER, EITHER, "user.id or find-member.member"), "source-dropped"),
        ((STOP, "find-member.member", EITHER), "source-widened"),
        ((STOP, "go to return-pots", "go to order-plants"), "action-changed"),
        ((STOP, "| DELIVERED |", "| LOST | Lost. | go to help |\n| DELIVERED |"), "action-changed error-added"),
        ((RETURN, "| pots | list |", "| pots | string |"), "depends input-retyped"),
        ((RETURN, "north (北线)", "north (北区)"), "depends wording-changed"),
        ((MEMBER, "Welcome back.", "Hello."), "depends depends depends wording-changed"),
        ((MEMBER, "email | yes", "email | no"), "input-optional provider-changed provider-changed provider-changed"),
        ((HELP, DOG, f"| Do you sell vouchers? | | No. |\n{DOG}"), "question-added"),
        ((HELP, PARK, ""), "question-removed"),
        ((HELP, "on a lead", "if it is small"), "answer-changed"),
        ((HELP, DOG, "| May I bring a dog? |"), "question-reworded"),
        ((HELP, "Are dogs allowed;", "Are dogs welcome;"), "wordings-added wordings-removed"),
    ],
)
def test_what_diff_says_of_an_edit(review, edit, expected):
    assert sorted(each.rule for each in review(edit).findings) == expected.split()


def test_diff_names_the_field_the_source_the_skill_and_the_question(review):
    edits = (ORDER, "1-50", "1-20"), (STOP, "find-member.member", EITHER), (STOP, "go to return-pots", "go to help")
    found = review(*edits, (HELP, "on a lead", "if small"), with_setting(STOP, "Version", "2")).findings
    assert [(each.line, each.accepted, each.message.partition(":")[0]) for each in found if each.level != "info"] == [
        (12, False, "lines.count may refuse values that it took"),
        (11, False, "More callers may use stop-delivery"),
        (10, False, 'The answer to "Can I bring my dog?" changes from (Yes, on a lead.) to (Yes, if small.).'),
        (23, False, "The action on DELIVERED changes from go to return-pots to go to help."),
    ]


def test_a_skill_takes_on_the_sources_of_its_steps(review):
    found = review((STOP, "yes | | find-member.member", "no | |"), base=[OUTER]).findings
    breaks = [(each.skill, each.rule) for each in found if each.level == "breaking"]
    assert breaks == [("outer", "step-source-dropped"), ("stop-delivery", "source-dropped")]


def test_a_wording_that_moves_to_another_row_is_replayed(write):
    root = write({f"old/{name}": text for name, text in (NURSERY | {"config.yaml": CONFIG}).items()})
    write(edited((HELP, "; May my dog come along", ""), (HELP, "park my car", "park my car; May my dog come along")))
    report = json.loads(skill_md(root, "diff", "old", "--format", "json").stdout)
    rows = {"from_question": "Can I bring my dog?", "to_question": "Is there a car park?"}
    assert report["moved"] == [{"text": "May my dog come along", "from": "help", "to": "help"} | rows]
    assert [(each["skill"], each["line"], each["message"]) for each in report["findings"][:1]] == [
        (
            "help",
            11,
            '"May my dog come along" went to help#Can I bring my dog?, and would now go to help#Is there a car park?.',
        )
    ]


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ([], []),
        ([(TOOLS, "lines: list[Line]", "lines: list[dict]")], []),
        ([(TOOLS, "lines: list[Line]", "lines: Line")], [("argument-type", ORDER, 10)]),
        ([(TOOLS, "lines: list[Line]", "lines: list[str]")], [("argument-type", ORDER, 10)]),
        (
            [(TOOLS, "class Line(TypedDict)", "from dataclasses import dataclass\n@dataclass\nclass Line")],
            [("argument-type", ORDER, 10)],
        ),
        ([(TOOLS, "count: int", "count: str")], [("argument-type", ORDER, 12)]),
        ([(TOOLS, "plant: str", "plant: int")], [("argument-type", ORDER, 11)]),
        ([(TOOLS, ', "ivy"]', "]")], [("argument-choice", ORDER, 11)]),
        ([(TOOLS, "NotRequired[str]", "str")], [("argument-field", ORDER, 10)]),
        ([(ORDER, COUNT, "| lines.count | integer | no |")], [("argument-field", ORDER, 12)]),
        ([(ORDER, "enum | yes", "enum | no")], [("argument-field", ORDER, 11), ("lookup-optional", ORDER, 13)]),
        ([(ORDER, "| day |", "| lines.pin | | no | | | | |\n| day |")], [("secret-unmarked", ORDER, 14)]),
        ([(STOP, "delivery.is_paid", "delivery.paid")], [("row-field", STOP, 15)]),
        ([with_setting(MEMBER, "Cache", "60s")], [("provider-cached", MEMBER, 3)]),
        ([(MEMBER, "## Tools\n- nursery.member\n", "")], [("provider-unchecked", MEMBER, 1)]),
        ([(MEMBER, "## Reply", "## Prompt")], [("provider-unchecked", MEMBER, 1)]),
        ([with_setting(RETURN, "Roles", "driver")], [("onward-roles", STOP, 21)]),
        (
            [(HELP, "Are dogs allowed", "Stop my delivery!")],
            [("trigger-shared", HELP, 10), ("trigger-shared", STOP, 3)],
        ),
        ([(HELP, "When does the museum open?", "Are dogs allowed")], [("trigger-denied", HELP, 10)]),
        (
            [
                (
                    HELP,
                    PARK,
                    f"{PARK}| Can I bring my cat? | Are cats allowed | No. |\n| Can I stop my delivery? | | Yes. |\n",
                )
            ],
            [],
        ),
    ],
)
def test_what_check_says(write, edits, expected):
    root, config = read_project(write(edited(*edits)))
    findings = checked(Project(root, config, Loader(root, config).load()), "en").findings
    assert [(each.rule, each.file, each.line) for each in findings if "standard" not in each.rule] == expected


def test_fix_mends_a_table_of_questions():
    rows = table("Question | Answer", "Open? | Yes.<br>In {{ town }}.")
    right = f"## Parameters\n{table('Name', 'town')}## Questions\n{rows}"
    wrong = right.replace("Answer", "Anwser").replace("{{ town }}", "{town}")
    assert mended(wrong, "help") == (right, ["column-spelling", "template-braces"])


def failures(root, only):
    with closing(Bench(*read_project(root), Setup())) as bench:
        catalog = bench.engine.catalog
        results = [*map(bench.run, collect(catalog, [catalog.skills[name] for name in only]))]
    return len(results), [each.failure.message for each in results if each.failure]


def test_the_tests_tables_pass_and_each_wording_is_a_test(write):
    assert failures(write(edited(with_setting(RETURN, "Roles", "driver"))), ()) == (25, [])


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ((ORDER, "ask lines.count", "ask lines.pot"), "should end in ask lines.pot, but ends in ask lines[1].count."),
        ((ORDER, "ask lines[1].pot", "ask lines[0].pot"), "but ends in ask lines[1].pot."),
        ((ORDER, "[fern, rose]", "[rose, fern]"), 'lines.plant should be [rose, fern], but is ["fern", "rose"].'),
        ((ORDER, "count: 2", "count: 3"), "lines should be [{plant: fern"),
        ((ORDER, "ask lines.count", "ask lines.cuont"), "a question for lines.cuont, which is not a parameter"),
        ((ORDER, "lines[1].count=null", "lines[1].cuont=null"), "a value for lines.cuont"),
        ((ORDER, "lines[1].plant=玫瑰", "lines[1].plant=oak"), "oak"),
        ((STOP, "done in return-pots", "done"), "should end in done, but ends in done in return-pots."),
        (
            (HELP, "Where can I park my car", "Call off the van"),
            "The user is offered help#Is there a car park?, stop-delivery.",
        ),
    ],
)
def test_a_row_that_is_wrong_fails(write, edit, message):
    _, (found,) = failures(write(edited(edit)), [edit[0].split("/")[1]])
    assert message in found


def test_eval_takes_a_file_or_a_row_as_its_label(write):
    labels = "help", "Help#can I bring my dog?", "help#When do you open?", "help#Dogs?"
    root = write(NURSERY | {"cases.csv": "text,skill\n" + "".join(f"Are dogs allowed,{each}\n" for each in labels)})
    figures = json.loads(skill_md(root, "eval", "cases.csv", "--format", "json").stdout)
    assert (figures["messages"], figures["precision"], [each["line"] for each in figures["errors"]]) == (3, 66.7, [5])
    assert figures["confused"] == [{"skills": ["help#Can I bring my dog?", "help#When do you open?"], "messages": 1}]
    assert json.loads(skill_md(root, "eval", "--format", "json").stdout)["messages"] == 12 + 5


def test_route_and_list_name_the_row_and_the_table(write):
    root = write(NURSERY)
    first = json.loads(skill_md(root, "route", "dogs allowed here", "--format", "json").stdout)["candidates"][0]
    assert (first["skill"], first["question"], first["nearest"]) == ("help", "Can I bring my dog?", "Are dogs allowed")
    assert skill_md(root, "route", "dogs allowed here").stdout.startswith("Confident of help#Can I bring my dog?")
    assert "help 1.0 questions: 3" in " ".join(skill_md(root, "list").stdout.split())


def test_the_log_names_the_row_and_stats_count_the_skills_on_the_way(start, tmp_path):
    dispatcher = start(NURSERY)
    said = "dogs allowed here", "Stop my delivery", "ida@example.com", "the tulips"
    turns = [dispatcher.send_sync(text) for text in said]
    dispatcher.close()
    first, last = (" ".join(skill_md(tmp_path, "log", turns[place].trace_id).stdout.split()) for place in (0, -1))
    assert "Skill help 1.0 Question Can I bring my dog?" in first
    assert "Skill return-pots 1.0 By way of stop-delivery 1.0 DELIVERED" in last
    figures = json.loads(skill_md(tmp_path, "stats", "--format", "json").stdout)
    calls = [(each["skill"], each["calls"], each["errors"]) for each in figures["skills"]]
    assert calls == [("find-member", 1, {}), ("help", 1, {}), ("stop-delivery", 1, {"DELIVERED": 1})]
    assert figures["unused"] == ["order-plants"]


@pytest.mark.parametrize(
    ("language", "cards"),
    [
        (
            "en",
            {
                "order-plants": [
                    "lines.count integer",
                    "rose (玫瑰)",
                    f"from {EITHER}, never",
                    "default {{ day + 7 }}",
                ],
                "stop-delivery": ["from find-member.member, never", "go to return-pots"],
                "return-pots": ["north (北线), south (南线)", "{{ driver }} is driving."],
                "help": ["Can I bring my dog?", "Are dogs allowed; May my dog come along", "Yes, on a lead."],
            },
        ),
        (
            "zh",
            {"order-plants": ["玫瑰 (rose)、蕨 (fern)"], "stop-delivery": ["转到 return-pots"], "help": ["常见问题"]},
        ),
    ],
)
def test_both_cards_show_them(write, language, cards):
    root = write(NURSERY | {"config.yaml": f"language: {language}\n"})
    assert skill_md(root, "docs").returncode == 0
    for name, parts in cards.items():
        page = " ".join(Page((root / f"catalog/cards/{name}.html").read_text("utf-8")).texts)
        card = " ".join(skill_md(root, "show", name).stdout.split())
        assert [part for part in parts if part not in page or part not in card] == []


def test_a_pack_and_an_install_take_the_skills_that_sources_and_go_to_name(write):
    root = write({f"nursery/{name}": text for name, text in NURSERY.items()})
    assert skill_md(root, "pack", "stop-delivery", "--config", "nursery").returncode == 0
    with zipfile.ZipFile(root / "stop-delivery.zip") as pack:
        assert pack.namelist()[1:] == [MEMBER, RETURN, STOP, TOOLS]
    assert skill_md(root, "install", "nursery", "--skill", "order-plants", "--yes").returncode == 0
    assert sorted(each.name for each in (root / "skills").iterdir()) == ["find-member", "order-plants"]


def test_a_draft_from_a_function_has_a_row_for_each_field(write):
    root = write({TOOLS: NURSERY[TOOLS], "skills/.keep": ""})
    assert skill_md(root, "new", "--from", "nursery.order").returncode == 0
    contract = Loader(*read_project(root)).load().skills["order"].contract
    fields = [(each.name, each.type.kind, each.required) for each in contract.by_name["lines"].fields]
    assert fields == [
        ("plant", "enum", True),
        ("count", "integer", True),
        ("pot", "string", True),
        ("note", "string", False),
    ]
    assert contract.by_name["lines"].type.many
