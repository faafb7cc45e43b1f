import asyncio
import json
import re
from pathlib import Path

import pytest
from anthropic.types import ToolParam
from jsonschema import Draft202012Validator
from openai.types.chat import ChatCompletionFunctionToolParam
from pydantic import TypeAdapter
from ticket_project import OFFICE, paid

from skill_md import Turn
from skill_md.agents.exports import portable
from skill_md.cli.scaffold import copy_demo
from skill_md.testing import ToolCall

NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")


@pytest.fixture
def office(start):
    return start(OFFICE)


def by_name(office, **options):
    return {tool["name"]: tool for tool in office.tools("anthropic", **options)}


@pytest.mark.parametrize("single", [False, True])
def test_definitions_have_each_sdks_shape_and_names_that_providers_take(office, single):
    tools = office.tools("anthropic", single=single)
    assert len(tools) == (1 if single else 9)
    for tool, other in zip(tools, office.tools("openai", single=single), strict=True):
        assert TypeAdapter(ToolParam).validate_python(tool).keys() == tool.keys()
        assert TypeAdapter(ChatCompletionFunctionToolParam).validate_python(other) == other
        assert [*other["function"].values()] == [*tool.values()]
        Draft202012Validator.check_schema(tool["input_schema"])
        assert all(map(NAME.fullmatch, [tool["name"], *tool["input_schema"]["properties"]]))


def test_odd_names_stay_apart():
    ids = ["a.b", "a-b", "a·b", "查天气", "查订单", "x" * 65, "x" * 66, "a\n"]
    assert len({*map(portable, ids)}) == len(ids)
    assert all(NAME.fullmatch(portable(each)) for each in ids)


def test_a_chinese_skill_is_called_by_its_exported_names(office):
    (tool,) = (each for each in office.tools("anthropic") if "查天气" in each["description"])
    (key,) = tool["input_schema"]["required"]
    assert "城市" in tool["input_schema"]["properties"][key]["description"]
    assert office.call_tool_sync(tool["name"], {key: "武汉"}).output == {"city": "武汉"}
    single = json.dumps({"skill": tool["name"], "values": {key: "北京"}})
    assert asyncio.run(office.call_tool("call_skill", single)).output == {"city": "北京"}
    assert office.call_tool_sync(tool["name"], {key: "武汉", "城市": "北京"}).error.code == "INVALID_PARAMS"
    assert office.call_tool_sync(portable("hours.v2"), "").reply == "Nine to five."


def test_the_single_tool_shows_each_skills_schema(office):
    skill = by_name(office, single=True)["call_skill"]["input_schema"]["properties"]["skill"]
    assert skill["enum"] == [*by_name(office)]
    assert '"minimum":1,"maximum":9' in skill["description"]


def test_roles_come_from_the_host(office):
    assert by_name(office, roles=["manager"]).keys() - by_name(office).keys() == {"takings"}
    assert office.call_tool_sync("takings", {"roles": ["manager"]}).error.code == "PERMISSION_DENIED"
    assert office.call_tool_sync("takings", {}, roles=["manager"]).reply == "Plenty."


def test_descriptions_say_what_writes(office):
    assert by_name(office)["donate"]["description"].endswith(
        "It changes data.\nIt runs only once the user has confirmed."
    )
    assert "no confirmation" in by_name(office)["tip"]["description"]
    assert by_name(office)["seats"]["description"] == "About seats."
    assert "会修改数据" in by_name(office, language="zh")["donate"]["description"]


def test_only_the_host_says_yes_and_only_to_what_was_shown(office, tmp_path):
    assert office.call_tool_sync("donate", {"count": 2, "confirmed": True}).error.code == "INVALID_PARAMS"
    asked = office.call_tool_sync("donate", {"count": 2})
    assert office.call_tool_sync("donate", {"count": 3}, agreed=asked).status == "confirm"
    assert office.call_tool_sync("buy", {"count": 2}, agreed=asked).status == "confirm"
    assert paid(tmp_path) == []
    assert office.call_tool_sync("donate", {"count": 2}, agreed=asked).status == "done"
    assert paid(tmp_path) == [2]


def test_a_price_that_changed_since_the_question_is_asked_about_again(office, tmp_path):
    asked = office.call_tool_sync("buy", {"count": 2})
    (tmp_path / "price.txt").write_text("50")
    again = office.call_tool_sync("buy", {"count": 2}, agreed=asked)
    assert (again.status, again.reply[:11], paid(tmp_path)) == ("confirm", "That is 100", [])
    assert office.call_tool_sync("buy", {"count": 2}, agreed=again).output["paid"] == 2


def test_the_price_that_is_paid_is_the_one_that_was_compared(start, tmp_path):
    rising = "import itertools\nprices = itertools.chain([10, 10], itertools.repeat(50))\n"
    tools = OFFICE["tools/office.py"] + rising + "def quote(count):\n    return {'price': next(prices)}\n"
    office = start(OFFICE | {"tools/office.py": tools})
    asked = office.call_tool_sync("buy", {"count": 1})
    assert office.call_tool_sync("buy", {"count": 1}, agreed=asked).output == {"price": 10, "paid": 1}


def test_a_yes_is_spent_once_even_on_another_replica(office, start, tmp_path):
    asked = office.call_tool_sync("donate", {"count": 2})
    kept = Turn.model_validate_json(asked.model_dump_json())
    turns = [each.call_tool_sync("donate", {"count": 2}, agreed=kept) for each in (office, office, start({}))]
    assert (turns, paid(tmp_path)) == ([turns[0]] * 3, [2])
    office.call_tool_sync("donate", {"count": 2}, agreed=office.call_tool_sync("donate", {"count": 2}))
    assert paid(tmp_path) == [2, 2]


def test_a_repeat_under_one_id_writes_once(office, tmp_path):
    turns = [office.call_tool_sync("tip", {"count": 2}, id="call-1") for _ in range(2)]
    assert (turns[0], paid(tmp_path)) == (turns[1], [2])


def test_a_skill_that_writes_before_its_question_is_kept_back(office, tmp_path):
    assert "deposit" not in by_name(office)
    assert (office.call_tool_sync("deposit", {"count": 1}).error.code, paid(tmp_path)) == ("REJECTED", [])


def test_a_prompt_skill_is_offered_where_an_llm_can_run_it_and_cannot_write(start, llm_server):
    prompt = "# Poem\n## Description\nA poem.\n## Prompt\nWrite a poem.\n"
    files = {"skills/poem/SKILL.md": prompt, "skills/busk/SKILL.md": f"{prompt}## Tools\n- office.pay\n"}
    assert by_name(start(OFFICE | files)).keys().isdisjoint({"poem", "busk"})
    llm_server.script = ["Roses."]
    office = start(llm_server.config("anthropic"))
    assert "busk" not in by_name(office)
    (argument,) = by_name(office)["poem"]["input_schema"]["properties"]
    assert office.call_tool_sync("poem", {argument: "about walruses"}).reply == "Roses."
    assert "about walruses" in json.dumps(llm_server.requests)
    assert office.call_tool_sync("busk", {}).error.code == "REJECTED"


@pytest.mark.parametrize(
    ("name", "arguments", "code"),
    [
        ("nothing", {}, "NOT_FOUND"),
        ("seats", '{"row": ', "INVALID_PARAMS"),
        ("seats", "[1]", "INVALID_PARAMS"),
        ("seats", {"row": 10}, "INVALID_PARAMS"),
        ("seats", None, "INVALID_PARAMS"),
        ("call_skill", {"skill": ["seats"]}, "INVALID_PARAMS"),
        ("call_skill", {"skill": "guess", "values": 3}, "INVALID_PARAMS"),
        ("call_skill", {"skill": "donate", "values": {"count": 1}, "agreed": True}, "INVALID_PARAMS"),
        ("call_skill", {"skill": "call_skill", "values": {}}, "NOT_FOUND"),
    ],
)
def test_a_models_slip_comes_back_as_a_turn(office, name, arguments, code):
    assert office.call_tool_sync(name, arguments).error.code == code


def test_the_hosts_slips_are_named(office):
    assert "user" in office.call_tool_sync("guess", {}, user={"name": "Ann"}).reply
    with pytest.raises(ValueError, match="anthropic or openai"):
        office.tools("other")


@pytest.mark.parametrize(("answer", "told"), [("yes", '"refunded":129'), ("no", "did not confirm")])
def test_the_manuals_agent_runs_through_the_real_sdk(tmp_path, write, monkeypatch, llm_server, answer, told):
    page = (Path(__file__).parents[2] / "docs/agents.md").read_text("utf-8")
    copy_demo(tmp_path)
    monkeypatch.chdir(write({"config.yaml": "routing: {encoder: none}"}))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", llm_server.url)
    llm_server.script = [ToolCall("refund", {"order_id": "202611280000001001", "reason": "late"}), "That is all."]
    typed = iter(["Refund my lamp", answer])
    exec(re.search(r"(?s)```python\n(.*?)```", page)[1], {"input": lambda prompt: next(typed)})
    assert told in llm_server.requests[1]["messages"][-1]["content"][0]["content"]
    assert all(f"| `{name}` | `{portable(name)}` |" in page for name in ("hours.v2", "查天气"))
