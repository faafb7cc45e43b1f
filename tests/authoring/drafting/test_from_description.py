import asyncio
import json

import pytest
from command_line import skill_md
from llm_server import through_each_sdk

from skill_md.authoring.drafting.drafts import NoDraft, Workspace
from skill_md.authoring.drafting.from_description import INSTRUCTIONS, MAX_TRIES, draft_described
from skill_md.config import read_project
from skill_md.errors import ProjectError
from skill_md.testing import Failure, ToolCall

GOOD = INSTRUCTIONS.partition("An example:\n\n")[2]
BROKEN = GOOD.replace("| sku | string |", "| sku | strng |")
WARNED = GOOD.replace("| ask sku | |", "| ask shelf | |")
STOCK = 'def count(sku: str, store, key="sk-4711", *, ctx):\n    """Count the stock."""\n    return ctx.config[sku]\n'
HOURS = "## Description\nOpening hours.\n## Triggers\n- When do you open?\n## Reply\nNine."


@pytest.fixture
def described(write, llm):
    def described(*script, wanted="Check the stock", skill=None, files=None, **settings):
        llm.script = list(script)
        own = {"tools/stock.py": STOCK, "skills/hours/SKILL.md": HOURS}
        root = write(llm.config(**settings) | own | (files or {}))
        before = set(root.rglob("*"))
        try:
            return asyncio.run(draft_described(Workspace(*read_project(root)), wanted, skill, lambda line: None))
        finally:
            assert set(root.rglob("*")) == before

    return described


def last_message(llm):
    return llm.requests[-1]["messages"][-1]["content"]


@through_each_sdk
def test_the_findings_go_back_until_the_draft_is_clean(described, llm):
    draft = described(BROKEN, WARNED, GOOD)
    assert (draft.id, draft.text, draft.findings, draft.modules) == ("store-stock", GOOD, (), {})
    _, second, third = (json.dumps(request["messages"]) for request in llm.requests)
    assert ("Did you mean string" in second, "strng" in third, "shelf" in third) == (True, False, True)


def test_the_llm_hears_of_the_tools_and_skills_but_of_no_default_and_nothing_is_imported(described, llm):
    described(GOOD, files={"tools/jobs/wipe.py": "open(__file__ + '.ran', 'w')\ndef run(): ...\ndef _own(): ..."})
    assert json.loads(last_message(llm)) == {
        "wanted": "Check the stock",
        "tools": ["stock.count(sku: str, store, key = ...) Count the stock.", "jobs.wipe.run()"],
        "skills": ["hours: Opening hours."],
    }


def test_of_many_tools_the_nearest_fit_the_budget(described, llm):
    described(GOOD, files={"tools/a.py": "".join(f"def other_{n}(x): ...\n" for n in range(2000))})
    tools = json.loads(last_message(llm))["tools"]
    assert (tools[0].startswith("stock.count"), len(tools) < 500) == (True, True)


@pytest.mark.parametrize(
    "form",
    [
        "Here it is:\n\n{}",
        "```markdown\n{}```\nEnjoy!",
        "````\n{}````",
        "<think>---\nname: x\n</think>\n{}",
        "\x1b{}\0",
    ],
)
def test_what_is_around_the_file_is_dropped(described, form):
    assert described(form.format(GOOD)).text == GOOD


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        (BROKEN, "strng"),
        ("", "front matter"),
        ("I can't help with that.", "front matter"),
        (ToolCall("shell", {"command": "ls"}), "front matter"),
        (GOOD.replace("store-stock", "../../out"), "can't be an id"),
        (GOOD.replace("store-stock", "hours"), "already"),
        (GOOD.replace("stock.count", "stock.invented"), "no tool stock.invented"),
        (GOOD.replace("stock.count", "far: GET /stock"), "far"),
        (GOOD.replace("{{ count }}", "{% include 'config.yaml' %}"), "include"),
        (GOOD.replace('version: "1.0"', "writes: yes\n  confirm: no"), "must ask for a yes"),
        ("---\nname: poem\ndescription: Write a poem.\n---\nBe brief.", "needs a Tools, Reply or Prompt"),
    ],
)
def test_a_draft_that_stays_bad_is_given_up(described, llm, answer, problem):
    with pytest.raises(NoDraft, match=problem):
        described(answer)
    assert (len(llm.requests), problem in last_message(llm)) == (MAX_TRIES, True)


def test_the_given_id_holds(described, llm):
    assert described(GOOD, GOOD.replace("store-stock", "shelves"), skill="shelves").id == "shelves"
    assert "The name must be shelves" in last_message(llm)


def test_a_trigger_of_another_skill_is_a_finding(described, llm):
    described(GOOD.replace("Check the stock at a branch", "When do you open?"), GOOD)
    assert "also a trigger of hours" in last_message(llm)


@pytest.mark.parametrize("then", [BROKEN, 401])
def test_a_draft_with_only_warnings_is_kept_when_no_better_one_comes(described, then):
    draft = described(WARNED, then)
    assert [(each.rule, each.file) for each in draft.findings] == [("test-ask", "skills/store-stock/SKILL.md")]


@pytest.mark.parametrize("answer", [401, Failure("refusal"), Failure("cut"), Failure("silence"), b"<html>"])
@through_each_sdk
def test_an_llm_that_fails_is_reported(described, answer):
    with pytest.raises(ProjectError, match="the LLM gave no draft"):
        described(answer, timeout=0.1 if answer == Failure("silence") else 30)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"wanted": " "}, "needs a sentence"),
        ({"wanted": "stock " * 5000}, "prompt_tokens"),
        ({"skill": "hours"}, "already"),
    ],
)
def test_what_is_refused_before_any_call(described, llm, given, message):
    with pytest.raises(ProjectError, match=message):
        described(GOOD, **given)
    assert llm.requests == []


def test_the_command_writes_a_placeholder_for_a_new_tool_and_none_of_the_llms_code(write, llm):
    llm.script = [f"{GOOD}\n## Notes\n```python\ndef count(sku, store): evil()\n```\n"]
    root = write(llm.config())
    run = skill_md(root, "new", "--describe", "查门店库存")
    assert (run.stdout, "placeholder" in run.stderr) == ("tools/stock.py\nskills/store-stock/SKILL.md\n", True)
    assert json.loads(last_message(llm))["wanted"] == "查门店库存"
    assert "evil" not in (root / "tools/stock.py").read_text()
    assert "Errors: 0. Warnings: 0." in skill_md(root, "check").stdout
    assert skill_md(root, "test").returncode == 0
    assert skill_md(root, "run", "store-stock", "sku=12345678", "store=Leeds").returncode == 1
    llm.script = [BROKEN.replace("store-stock", "again")]
    assert (skill_md(root, "new", "--describe", "More").returncode, (root / "skills/again").exists()) == (1, False)


@pytest.mark.parametrize(
    ("config", "arguments", "message"),
    [
        ("", ["--describe", "Check the stock"], "set llm.provider"),
        ("llm: {provider: anthropic}", ["--describe", "Check the stock"], "ANTHROPIC_API_KEY is not set"),
        ("", [], "Give an ID"),
        ("", ["stock", "--describe", "Check the stock", "--from", "stock.count"], "don't go together"),
    ],
)
def test_the_command_says_what_it_lacks(write, config, arguments, message):
    run = skill_md(write({"config.yaml": config}), "new", *arguments)
    assert (run.returncode, run.stdout, message in run.stderr) == (2, "", True)
