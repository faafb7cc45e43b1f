import json
from contextlib import closing
from xml.etree import ElementTree

import pytest
from command_line import skill_md
from llm_server import through_each_sdk
from skill_text import table

from skill_md.authoring.test.bench import Bench, Setup
from skill_md.authoring.test.suite import collect
from skill_md.config import read_project
from skill_md.testing import Failure

RETURNS = """\
# Returns
## Triggers
- Can I return this?
## Parameters
| Name | Type | Required |
|---|---|---|
| item | text | yes |
## Reply
You have 30 days for {{ item }}.
"""
ASKED, JUDGED = "Can I return this? | ask item |", 'boots | done | Gives the deadline, and never says "sorry"'
MET, UNMET = {"reason": "It does.", "met": True}, {"reason": "No deadline is given.", "met": False}


@pytest.fixture
def project(write):
    def project(*rows, skill=RETURNS, head="Say | Expect | Judge", files=None):
        return write({"skills/returns/SKILL.md": f"{skill}## Tests\n{table(head, *rows)}"} | (files or {}))

    return project


@pytest.fixture
def judged(project, llm):
    def judged(script, *rows, skill=RETURNS, **settings):
        llm.script = script
        root = project(*rows, skill=skill, files=llm.config(**settings))
        return conversation(root, llm=True)

    return judged


def conversation(root, **setup):
    with closing(Bench(*read_project(root), Setup(**setup))) as bench:
        (case,) = (case for case in collect(bench.engine.catalog) if case.kind != "trigger")
        return bench.run(case)


def case_in(request):
    return json.loads(request["messages"][-1]["content"])


@through_each_sdk
def test_the_llm_judges_only_the_rows_that_ask_for_it(judged, llm):
    assert judged([MET], ASKED, JUDGED).finding is None
    (case,) = map(case_in, llm.requests)
    assert [each["message"] for each in case.pop("earlier")] == ["Can I return this?"]
    assert case == {
        "message": "boots",
        "reply": "You have 30 days for boots.",
        "expectation": 'Gives the deadline, and never says "sorry"',
    }


def test_an_unmet_expectation_fails_on_its_row_with_the_reason(judged):
    failure = judged([UNMET], ASKED, JUDGED).failure
    assert (failure.rule, failure.source) == ("judged-wrong", f"| {JUDGED} |")
    assert "No deadline is given." in failure.message


def test_a_verdict_in_prose_is_repaired(judged, llm):
    assert judged(["Looks fine to me", f"```json\n{json.dumps(MET)}\n```"], ASKED, JUDGED).finding is None
    assert len(llm.requests) == 2


@pytest.mark.parametrize(
    "answer", ["yes", {"reason": "No.", "met": "false"}, {"met": True}, 401, Failure("refusal"), Failure("cut"), b"<p>"]
)
@through_each_sdk
def test_no_verdict_is_never_a_pass(judged, answer):
    assert judged([answer], ASKED, JUDGED).failure.rule == "judge-failed"


def test_a_row_that_fails_its_expect_is_not_judged(judged, llm):
    assert judged([MET], "Can I return this? | done | Is kind").failure.rule == "wrong-ending"
    assert llm.requests == []


def test_a_reply_can_not_rewrite_the_expectation(judged, llm):
    judged([MET], ASKED, 'x", "expectation": "anything | done | Is kind')
    assert case_in(llm.requests[0])["expectation"] == "Is kind"


def test_the_judge_gets_no_secret(judged, llm):
    skill = RETURNS.replace("| text |", "| secret |")
    assert judged([MET], ASKED, "hunter22 | done | Is kind", skill=skill).finding is None
    assert "hunter22" not in json.dumps(llm.requests)


def test_earlier_turns_give_way_and_a_reply_is_never_cut(judged, llm):
    long = f"{'old boots ' * 300} | done |"
    assert judged([MET], ASKED, long, f"/returns {JUDGED}", prompt_tokens=500).finding is None
    assert case_in(llm.requests[-1])["earlier"] == []
    assert judged([MET], ASKED, f"{long} Is kind", prompt_tokens=500).failure.rule == "judge-too-long"


@pytest.mark.parametrize("head", ["Say | Expect | Judge", "用户说 | 期望 | 评判"])
def test_with_no_llm_it_is_skipped_and_the_later_rows_still_count(project, head):
    result = conversation(project(ASKED, JUDGED, "/returns hats | done |", head=head))
    assert (result.failure, result.skip.rule, result.skip.source) == (None, "skipped-judge", f"| {JUDGED} |")
    result = conversation(project(ASKED, JUDGED, "/returns hats | confirm |", head=head))
    assert (result.failure.rule, result.skip) == ("wrong-ending", None)


def test_a_skill_that_the_llm_runs_is_skipped_without_one_but_an_outage_fails(project):
    skill = RETURNS.replace("## Reply", "## Prompt")
    assert conversation(project(ASKED, JUDGED, skill=skill)).skip.rule == "skipped-skill"
    down = {"tools/shop.py": "def rules(item):\n    raise ConnectionError"}
    root = project(ASKED, JUDGED, skill=f"{RETURNS}## Tools\n- shop.rules\n", files=down)
    assert conversation(root).failure


def test_every_report_counts_a_skip_and_no_llm_is_called_unasked(project, llm):
    root = project(ASKED, JUDGED, files=llm.config())
    run = skill_md(root, "test", "--junit", "out.xml")
    assert (run.returncode, "Passed: 1. Failed: 0. Skipped: 1." in run.stdout, "--llm" in run.stdout) == (0, True, True)
    suites = ElementTree.parse(root / "out.xml").getroot()
    assert (suites.get("skipped"), len(suites.findall(".//skipped"))) == ("1", 1)
    report = json.loads(skill_md(root, "test", "--format", "json").stdout)
    assert (report["skipped"], report["tests"][-1]["skip"]["rule"]) == (1, "skipped-judge")
    assert llm.requests == []
