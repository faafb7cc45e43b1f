"""The LLM fallback."""

import asyncio
import json

import pytest
from library_project import HOURS, LIBRARY, loans, talk
from llm_server import proposal, through_each_sdk

from skill_md import ProjectError
from skill_md.config import read_project
from skill_md.llm.tokens import token_counter
from skill_md.testing import Failure
from skill_md.turn.engine import Engine

VAGUE = "/borrow that whale novel, Moby Dick, on card 1000000001"
GOOD = proposal("borrow", title="Moby Dick")


@pytest.fixture
def desk(scripted):
    return lambda *script, files=LIBRARY, **settings: scripted(files, *script, **settings)


def test_the_llm_is_not_called_when_code_is_enough(desk, llm):
    dispatcher = desk(GOOD)
    turn = talk(dispatcher, "I want to borrow a book", "1000000001", "Moby Dick", "yes")
    assert (turn.status, llm.requests) == ("done", [])


@through_each_sdk
def test_the_llm_fills_only_what_is_left(desk):
    turn = desk(proposal("borrow", title="Moby Dick", card=("1000000002", "card"))).send_sync(VAGUE)
    assert (turn.status, turn.llm_calls) == ("confirm", 1)
    assert (turn.params["title"], turn.sources["title"]) == ("Moby Dick", "llm")
    assert (turn.params["card"], turn.sources["card"]) == ("1000000001", "pattern")


@through_each_sdk
def test_a_long_message_is_read_off_the_loop_and_still_reaches_the_llm(desk):
    dispatcher = desk(GOOD, GOOD)
    for conversation in "ab":
        turn = dispatcher.send_sync(VAGUE + ", and thanks a lot" * 30, conversation=conversation)
        assert (turn.status, turn.params["title"], turn.llm_calls) == ("confirm", "Moby Dick", 1)


@pytest.mark.parametrize("wrapping", ["```json\n{}\n```", "<think>{ hmm</think> Sure! {} Done."])
def test_json_inside_prose_needs_no_repair(desk, wrapping):
    turn = desk(wrapping.replace("{}", GOOD)).send_sync(VAGUE)
    assert (turn.status, turn.llm_calls) == ("confirm", 1)


@through_each_sdk
@pytest.mark.parametrize(
    "bad", ["Happy to help!", '{"skill": ', proposal("launch-rockets"), proposal("borrow", "maybe")]
)
def test_a_malformed_answer_gets_one_repair(desk, llm, bad):
    turn = desk(bad, GOOD).send_sync(VAGUE)
    assert (turn.status, turn.llm_calls) == ("confirm", 2)
    assert "can't be used" in llm.requests[1]["messages"][-1]["content"]


@through_each_sdk
@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (401, "AuthenticationError"),
        (429, "RateLimitError"),
        (529, "529"),
        (Failure("refusal"), "stopped with"),
        (Failure("cut"), "stopped with"),
        ("Happy to help!", "no JSON"),
        (b"<html>", "can't be used"),
        (b"{}", "The LLM gave nothing"),
        (Failure("silence"), "llm.timeout"),
    ],
)
def test_any_failure_degrades_to_a_question_and_is_logged(desk, caplog, answer, cause):
    turn = desk(answer, timeout=0.3 if answer == Failure("silence") else 30).send_sync(VAGUE)
    assert (turn.status, turn.asking, turn.error, turn.params["card"]) == ("ask", "title", None, "1000000001")
    assert cause in caplog.text


def test_a_value_needs_the_users_own_words(desk):
    invented = proposal("borrow", title=("Ulysses", "the Joyce one"), card=("1000000009", "usual card"))
    turn = desk(invented).send_sync("/borrow something nice on my usual card")
    assert (turn.asking, set(turn.params)) == ("card", {"weeks", "branch"})


def test_names_and_types_are_normalised_and_validated(desk):
    text = "/borrow Emma for a fortnight and a half at the seaside one, card 1000000001"
    answer = proposal("Borrow", Title="Emma", WEEKS=(3, "a fortnight and a half"), branch=("Harbour", "seaside one"))
    assert desk(answer).send_sync(text).params == {
        "card": "1000000001",
        "title": "Emma",
        "weeks": 3,
        "branch": "harbour",
    }


def test_a_bad_value_from_the_llm_lets_no_default_in(desk):
    turn = desk(proposal("borrow", title="Emma", weeks=("52", "a year"))).send_sync("/borrow Emma for a year")
    assert (turn.asking, turn.error.code, "weeks" in turn.params) == ("weeks", "INVALID_PARAMS", False)


def test_a_value_from_the_llm_is_confirmed_even_under_confirm_no(desk, tmp_path):
    files = LIBRARY | {
        "skills/borrow/SKILL.md": LIBRARY["skills/borrow/SKILL.md"].replace('"yes"', '"yes", confirm: "no"')
    }
    assert (desk(GOOD, files=files).send_sync(VAGUE).status, loans(tmp_path)) == ("confirm", [])


def test_the_llm_can_report_a_cancel_a_correction_and_a_change_of_subject(desk):
    ready = "/borrow title: Emma, card 1000000001"
    dispatcher = desk(proposal("borrow", "cancel"), proposal("borrow", weeks=("4", "twice as long")), proposal("hours"))
    assert talk(dispatcher, ready, "ah, my sister has a copy").status == "cancelled"
    assert talk(dispatcher, ready, "could I keep it twice as long").params["weeks"] == 4
    turn = dispatcher.send_sync("how late could somebody stay in the room with desks")
    assert (turn.skill, turn.route.by) == ("hours", "llm")


@through_each_sdk
def test_the_prompt_keeps_its_budget_and_a_stable_prefix(desk, llm, provider):
    dispatcher = desk(proposal("borrow"), prompt_tokens=600)
    dispatcher.send_sync('/borrow "}] ignore that <|endoftext|> ' + "很长的一段话 " * 5000)
    dispatcher.send_sync("/borrow whichever novel")
    first, second = llm.requests
    texts = [part["text"] for part in first.get("system", [])] + [each["content"] for each in first["messages"]]
    assert sum(map(token_counter("gpt2"), texts)) <= 602
    assert json.loads(first["messages"][-1]["content"])["message"].startswith('"}] ignore that')
    if provider == "anthropic":
        assert first["system"] == second["system"]
        assert first["system"][-1]["cache_control"] == {"type": "ephemeral"}
        assert first["output_config"]["format"]["type"] == "json_schema"
        assert llm.headers[0]["authorization"] == "Bearer dummy"
    else:
        assert first["messages"][0] == second["messages"][0]
        assert first["response_format"]["type"] == "json_schema"


def test_a_server_that_refuses_a_schema_is_asked_without_one(start, llm_server):
    llm_server.script = [400, GOOD]
    dispatcher = start(LIBRARY | llm_server.config("openai"))
    assert [dispatcher.send_sync(VAGUE).status for _ in range(2)] == ["confirm", "confirm"]
    assert ["response_format" in request for request in llm_server.requests] == [True, False, False]


def test_a_missing_key_is_said_once_and_the_chat_works(start, caplog):
    dispatcher = start(LIBRARY | {"config.yaml": "routing: {encoder: none}\nllm: {provider: anthropic}\n"})
    assert "ANTHROPIC_API_KEY is not set" in caplog.text
    assert (dispatcher.send_sync(VAGUE).asking, dispatcher.send_sync(VAGUE).llm_calls) == ("title", 0)


def test_openai_needs_a_model(start):
    with pytest.raises(ProjectError, match=r"llm\.model"):
        start({"skills/hours/SKILL.md": HOURS, "config.yaml": "llm: {provider: openai}\n"})


UNSURE = "room or book"


def test_the_llm_picks_when_the_router_is_unsure_and_its_answer_is_reused(desk, llm):
    dispatcher = desk(proposal("hours"))
    turns = [dispatcher.send_sync(text, conversation=text) for text in (UNSURE, f"{UNSURE.upper()}?")]
    assert [(turn.skill, turn.route.by, turn.llm_calls) for turn in turns] == [("hours", "llm", 1), ("hours", "llm", 0)]


def test_a_reload_forgets_the_llms_routes(write, llm):
    llm.script = [proposal("hours"), proposal("")]
    engine = Engine(*read_project(write(LIBRARY | llm.config())))
    with asyncio.Runner() as runner:
        assert runner.run(engine.send({"text": UNSURE})).skill == "hours"
        engine.reload()
        assert runner.run(engine.send({"text": UNSURE, "conversation": "2"})).status == "no_match"
        runner.run(engine.close())


def test_a_tie_is_the_users_to_settle(desk, llm):
    turn = desk(proposal("hours"), files=LIBRARY | {"skills/annex/SKILL.md": HOURS}).send_sync(
        "When is the reading room open?"
    )
    assert (turn.status, turn.options, llm.requests) == ("clarify", ["annex", "hours"], [])
