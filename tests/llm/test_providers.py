"""The providers' own rules, which the loopback server enforces."""

import asyncio
import json
import re
from pathlib import Path

import pytest
from library_project import LIBRARY, talk
from llm_server import proposal
from prompt_project import ADVISE, ANN, CITE, PROJECT, RESERVE, SEARCH, SHELVE
from strict_llm import Ending

from skill_md import ProjectError
from skill_md.config import LlmConfig, parse_config, read_project
from skill_md.llm.client import LlmClient, Usage
from skill_md.llm.openai_api import length_field
from skill_md.llm.protocol import Entry, Request, portable, said
from skill_md.testing import ToolCall
from skill_md.turn.engine import Engine

HAIKU, GPT, DEEPSEEK = "claude-haiku-5-5", "gpt-6-luna", "deepseek-flash"
VAGUE = "/borrow that whale novel, Moby Dick, on card 1000000001"
each_protocol = pytest.mark.parametrize("model", [HAIKU, DEEPSEEK])


@pytest.fixture
def hosted(start, strict):
    def hosted(model, files, *script, **settings):
        strict.script = list(script)
        return start(files | strict.config_for(model, **settings))

    return hosted


@pytest.fixture
def streamed(write, strict):
    """For each message, its turn and the pieces that were streamed."""

    async def converse(engine, texts):
        results = []
        for text in texts:
            pieces = []
            results.append((await engine.send({"text": text}, None, pieces.append), "".join(pieces)))
        await engine.close()
        return results

    def streamed(model, *texts, **settings):
        return asyncio.run(
            converse(Engine(*read_project(write(PROJECT | strict.config_for(model, **settings)))), texts)
        )

    return streamed


def thoughts_in(request):
    blocks = [block for each in request["messages"] if isinstance(each["content"], list) for block in each["content"]]
    return sum(block["type"] == "thinking" for block in blocks)


@pytest.mark.parametrize("model", [HAIKU, "claude-opus-5-5", "claude-haiku-4-5", GPT, "gpt-4.1", DEEPSEEK, "kimi-k2.5"])
def test_tool_rounds_go_on_after_earlier_talk_a_yes_and_a_follow_up(hosted, strict, model):
    dispatcher = hosted(model, PROJECT, [SEARCH, SEARCH], RESERVE, "Reserved.", SEARCH, "Omoo.")
    turn = talk(dispatcher, "When is the reading room open?", "Recommend me a book", "yes", **ANN)
    assert (turn.reply, dispatcher.send_sync("shorter", **ANN).reply, strict.refusals) == ("Reserved.", "Omoo.", [])
    before, after = (request["messages"] for request in strict.requests[1:3])
    assert (after[: len(before)], "reading room" in json.dumps(after)) == (before, True)


def test_claude_gets_its_thinking_back_in_place_even_from_another_process(hosted, strict):
    first = hosted(HAIKU, PROJECT, [SEARCH, SEARCH], RESERVE)
    talk(first, "When is the reading room open?", "Recommend me a book", **ANN)
    first.close()
    assert hosted(HAIKU, PROJECT, "Reserved.").send_sync("yes", **ANN).reply == "Reserved."
    assert [*map(thoughts_in, strict.requests)] == [0, 2, 3]


def test_thinking_that_was_stored_without_its_prefix_is_left_out(strict):
    calls, thoughts = [{"id": "1", "name": "find", "arguments": "{}"}], [{"type": "thinking", "signature": "old"}]
    stored = Entry(role="assistant", text="", calls=calls, thoughts=thoughts)
    request = Request((), (*said("A book"), stored, Entry(role="tool", text="{}", call_id="1")), None)
    llm, strict.script = LlmClient(LlmConfig(provider="anthropic", base_url=strict.url)), ["Omoo."]
    with asyncio.Runner() as runner:
        runner.run(llm.counter())
        assert runner.run(llm.converse(request, Usage(), None)).text == "Omoo."
        runner.run(llm.close())
    assert [block["type"] for block in strict.requests[0]["messages"][1]["content"]] == ["tool_use"]


def test_thinking_is_left_out_once_a_result_before_it_was_dropped(hosted, strict):
    long = ToolCall("stacks.search", {"topic": "whales", "most": 99})
    turn = hosted(HAIKU, PROJECT, long, SEARCH, long, SEARCH, "Omoo.", skill_tokens=3500).send_sync("/advise", **ANN)
    assert (turn.reply, strict.refusals, "dropped" in json.dumps(strict.requests[3])) == ("Omoo.", [], True)
    assert [*map(thoughts_in, strict.requests)] == [0, 1, 2, 1, 2]


@pytest.mark.parametrize(
    ("model", "settings", "fields"),
    [
        (HAIKU, {}, {"thinking": {"type": "disabled"}, "effort": "low"}),
        (HAIKU, {"effort": "max"}, {"thinking": {"type": "disabled"}, "effort": "low"}),
        ("claude-sonnet-5-5", {}, {"thinking": {"type": "between_tools"}, "effort": "low"}),
        ("claude-opus-5-5", {}, {"effort": "low"}),
        ("claude-haiku-4-5", {}, {}),
        (GPT, {}, {"reasoning_effort": "none"}),
        (GPT, {"reading_effort": "High"}, {"reasoning_effort": "high"}),
        (GPT, {"reading_effort": "default"}, {}),
        ("gpt-4.1", {}, {}),
        (DEEPSEEK, {}, {"thinking": {"type": "disabled"}}),
        ("qwen3-32b", {"extra_body": {"enable_thinking": False}}, {"enable_thinking": False}),
        ("local", {"effort": "high"}, {"reasoning_effort": "low"}),
        ("local", {"effort": "none"}, {"reasoning_effort": "none"}),
    ],
)
def test_a_message_is_read_with_the_least_thinking(hosted, strict, model, settings, fields):
    turn = hosted(model, LIBRARY, proposal("borrow", title="Moby Dick"), **settings).send_sync(VAGUE)
    sent = strict.requests[0] | strict.requests[0].get("output_config", {})
    names = ("thinking", "effort", "reasoning_effort", "enable_thinking")
    assert (turn.status, {name: sent[name] for name in names if name in sent}) == ("confirm", fields)


def test_effort_and_extra_fields_join_the_schema(hosted, strict):
    settings = {"effort": "high", "extra_body": {"output_config": {"mode": "x"}, "top_k": 5}}
    assert hosted(HAIKU, PROJECT, {"shelf": "fiction", "floor": 2}, **settings).send_sync("/shelve a whale").output
    (sent,) = strict.requests
    assert (sent["output_config"].keys(), sent["top_k"]) == ({"format", "effort", "mode"}, 5)
    assert sent["output_config"]["effort"] == "high"


def test_openai_thinks_as_set_except_beside_tools(hosted, strict):
    talk(hosted(GPT, PROJECT, "ok", effort="high"), "/blurb a whale", "/advise", **ANN)
    assert [each["reasoning_effort"] for each in strict.requests] == ["high", "none"]


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        (
            "{a: false, b: [yes, 0.5, -3], c: {d: '007', e: low}}",
            {"a": False, "b": [True, 0.5, -3], "c": {"d": "007", "e": "low"}},
        ),
        ("""'{"user": "12", "stop": null}'""", {"user": "12", "stop": None}),
    ],
)
def test_extra_fields_have_their_json_types(text, fields):
    assert parse_config(f"llm:\n  extra_body: {text}", "c").llm.extra_body == fields


@pytest.mark.parametrize("line", ["extra_body: {stream: true}", "extra_body: fast", "extra_body: '{a'", "effort: lots"])
def test_a_wrong_setting_is_named(line):
    with pytest.raises(ProjectError, match=f"c:2: llm.{line.partition(':')[0]}"):
        parse_config(f"llm:\n  {line}", "c")


@pytest.mark.parametrize(("settings", "status"), [({}, "error"), ({"thinking_tokens": 4000}, "done")])
def test_a_model_that_is_not_known_to_think_gets_room_by_a_setting(hosted, settings, status):
    assert hosted("local", PROJECT, "ok", **settings).send_sync("/blurb a whale").status == status


@each_protocol
def test_reasoning_extends_the_deadline_even_where_nothing_is_shown(hosted, strict, model):
    strict.thinking_pauses = [0.1] * 25
    turn = hosted(model, PROJECT, {"shelf": "fiction", "floor": 2}, timeout=2).send_sync("/shelve a whale")
    assert turn.reply == "fiction, floor 2"


def test_reasoning_with_only_a_closing_tag_is_no_part_of_the_reply_or_of_later_streams(streamed, strict):
    strict.script = [
        "Whales, then.\n</think>\n\nA sea.",
        'It says "moth"</think>A lamp.',
        "A plain one.",
        "End with `</think>`.",
    ]
    results = streamed("gpt-4.1", *(f"/blurb a {word}" for word in ("whale", "moth", "cat", "tag")))
    assert [turn.reply for turn, _ in results] == ["A sea.", "A lamp.", "A plain one.", "End with `</think>`."]
    assert all(turn.reply == shown for turn, shown in results[1:])


@pytest.mark.parametrize("model", ["gpt-4.1", DEEPSEEK], ids=["whole", "streamed"])
@pytest.mark.parametrize(
    ("reason", "code"),
    [
        ("sensitive", "REJECTED"),
        ("network_error", "UNAVAILABLE"),
        ("insufficient_system_resource", "UNAVAILABLE"),
        ("model_context_window_exceeded", "INVALID_OUTPUT"),
        ("eos_token", None),
    ],
)
def test_only_a_good_ending_is_an_answer(hosted, model, reason, code):
    turn = hosted(model, PROJECT, Ending(reason)).send_sync("/blurb a whale")
    assert (turn.error and turn.error.code, "dark" in turn.reply) == (code, not code)


@pytest.mark.parametrize("count", [16, 17])
def test_an_output_with_many_fields_keeps_to_claudes_limit(hosted, strict, count):
    names = [f"f{number}" for number in range(count)]
    skill = SHELVE[: SHELVE.index("| shelf |")] + "".join(f"| {name} | integer | |\n" for name in names)
    turn = hosted(HAIKU, {"skills/shelve/SKILL.md": skill}, dict.fromkeys(names, 1)).send_sync("/shelve a whale")
    assert (len(turn.output), "output_config" in strict.requests[0]) == (count, count == 16)


def test_a_choice_in_another_case_needs_no_repair(hosted):
    turn = hosted(HAIKU, PROJECT, {"shelf": "Fiction", "floor": 2}).send_sync("/shelve a whale")
    assert (turn.output["shelf"], turn.llm_calls) == ("fiction", 1)


def test_chinese_names_and_an_arguments_case_reach_the_function_as_it_has_them(hosted, strict):
    source = (
        "from typing import Literal\nfrom skill_md import tool\n\n@tool(writes=False)\n"
        "def find(书名: str, kinds: list[Literal['large print', 'audio']]):\n    return {'got': [书名, kinds]}\n"
    )
    files = {
        "skills/advise/SKILL.md": ADVISE[: ADVISE.index("- stacks")] + "- stacks.find\n",
        "tools/stacks.py": source,
    }
    call = ToolCall("stacks.find", {portable("书名"): "Audio", "kinds": ["Large Print"]})
    assert hosted(HAIKU, files, call, "ok").send_sync("/advise", **ANN).reply == "ok"
    offered, result = strict.requests[1]["tools"][0], strict.requests[1]["messages"][-1]["content"][0]
    assert offered["input_schema"]["properties"][portable("书名")]["description"] == "书名"
    assert json.loads(result["content"]) == {"got": ["Audio", ["large print"]]}


@pytest.mark.parametrize(("model", "name"), [("local", "max_tokens"), (GPT, "max_completion_tokens")])
def test_a_server_named_by_the_environment_gets_its_length_field(hosted, strict, monkeypatch, model, name):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{strict.url}/v1")
    assert hosted(model, PROJECT, "ok", base_url=None, effort="none").send_sync("/blurb a whale").reply == "ok"
    assert name in strict.requests[0]
    assert length_field("api.openai.com", "gpt-4.1") == "max_completion_tokens"


def test_a_chinese_file_is_read_in_pages_that_fit(hosted, strict):
    text = "".join(f"第{number}条：书名需要加书名号，译者写在著者之后。" for number in range(1000))
    files = {"skills/cite/SKILL.md": CITE, "skills/cite/references/style.md": text}
    assert (
        hosted(HAIKU, files, ToolCall("read_file", {"path": "references/style.md"}), "ok").send_sync("/cite Omoo").reply
        == "ok"
    )
    page = json.loads(strict.requests[1]["messages"][-1]["content"][0]["content"])
    assert (page["text"], page["next_offset"] > 2000) == (text[: page["next_offset"]], True)


def test_a_server_that_refuses_to_count_a_stream_is_asked_only_once(streamed, strict):
    strict.script, strict.unknown_fields = ["A sea."], {"stream_options"}
    assert [shown for _, shown in streamed("gpt-4.1", "/blurb a whale", "/blurb a moth")] == ["A sea."] * 2
    assert len(strict.refusals) == 1


def test_the_manuals_agent_skips_thinking_blocks(write, strict, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs/agents.md").read_text("utf-8")
    monkeypatch.chdir(write(LIBRARY | {"config.yaml": "routing: {encoder: none}"}))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", strict.url)
    strict.script = [ToolCall("hours"), "From nine."]
    exec(re.search(r"(?s)```python\n(.*?)```", page)[1], {"input": lambda prompt: "When do you open?"})
    assert capsys.readouterr().out == "From nine.\n"
