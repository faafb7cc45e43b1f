import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from threading import Event

import pytest
from library_project import LIBRARY, loans, talk

from skill_md import Dispatcher, ProjectError
from skill_md.understanding.routing.similarity import Space

READY = "/borrow title: Emma, card 1000000001"
SLOW = {
    "skills/slow/SKILL.md": "# Slow\n## Tools\n- slow.wait\n",
    "tools/slow.py": "import asyncio\nasync def wait(): await asyncio.sleep(60)\n",
}
DAY = "# Day\n## Parameters\n| Name | Type | Default |\n|---|---|---|\n| day | date | today |\n## Reply\n{{ day }}\n"


def test_a_turn_has_the_documented_shape(start):
    turn = start(LIBRARY).send_sync("How much do I owe in fines? 1000000001").model_dump()
    route, trace_id = turn.pop("route"), turn.pop("trace_id")
    assert turn == {
        "status": "done",
        "reply": "You owe 1.5.",
        "skill": "fines",
        "version": "1.0",
        "params": {"card": "1000000001"},
        "sources": {"card": "pattern"},
        "asking": None,
        "options": [],
        "question": None,
        "sensitive": False,
        "handoff": None,
        "language": "en",
        "output": {"owed": 1.5},
        "told": [],
        "error": None,
        "transcript": None,
        "llm_calls": 0,
    }
    assert (route["by"], route["candidates"][0]["skill"], len(route["candidates"])) == ("local", "fines", 3)
    assert trace_id


def test_one_dispatcher_serves_several_event_loops(start):
    dispatcher = start(LIBRARY)
    assert asyncio.run(dispatcher.send("/fines")).status == "ask"
    assert asyncio.run(dispatcher.send("1000000001")).status == "done"
    assert asyncio.run(dispatcher.run("fines", {"email": "ann@example.com"})).output == {"owed": 1.5}


def test_many_yeses_at_once_make_one_call(start, tmp_path):
    dispatcher = start(LIBRARY)
    dispatcher.send_sync(READY)
    with ThreadPoolExecutor(10) as pool:
        statuses = [turn.status for turn in pool.map(dispatcher.send_sync, ["yes"] * 10)]
    assert (statuses.count("done"), len(loans(tmp_path))) == (1, 1)


def test_a_conversation_belongs_to_its_user(start, tmp_path):
    dispatcher = start(LIBRARY)
    dispatcher.send_sync(READY, user="ann")
    for other in ({"user": "bob"}, {}, {"user": "ann", "conversation": "second"}):
        assert dispatcher.send_sync("yes", **other).status == "no_match"
    assert dispatcher.send_sync("yes", user={"id": "ann", "tier": "gold"}).status == "done"
    assert loans(tmp_path) == [["1000000001", "Emma", 2, "central"]]


def test_a_direct_write_needs_confirmed(start, tmp_path):
    dispatcher, values = start(LIBRARY), {"card": "1000000001", "title": "Emma"}
    assert (dispatcher.run_sync("borrow", values).status, loans(tmp_path)) == ("confirm", [])
    assert dispatcher.run_sync("borrow", values, confirmed="no").status == "confirm"
    assert dispatcher.run_sync("borrow", values, confirmed=True).status == "done"


@pytest.mark.parametrize(
    ("skill", "values", "code", "words"),
    [
        ("fine", {}, "NOT_FOUND", "/fines"),
        ("fines", {}, "INVALID_PARAMS", "card number or the email address"),
        ("fines", {"card": "12"}, "INVALID_PARAMS", "10 digits"),
        ("fines", {"crad": "1000000001"}, "INVALID_PARAMS", "crad"),
        ("borrow", {"card": "1000000001", "title": "Emma", "weeks": 9}, "INVALID_PARAMS", "1 to 6"),
    ],
)
def test_a_direct_run_names_what_is_wrong(start, skill, values, code, words):
    turn = start(LIBRARY).run_sync(skill, values, confirmed=True)
    assert (turn.status, turn.error.code) == ("error", code)
    assert words in turn.reply


@pytest.mark.parametrize(
    ("text", "words"), [("x" * 100_001, "100,000"), (" ", "empty"), (None, "text")], ids=["long", "empty", "no text"]
)
def test_a_refused_message_loses_nothing(start, text, words):
    dispatcher = start(LIBRARY)
    turn = talk(dispatcher, READY, text)
    assert turn.error.code == "INVALID_PARAMS"
    assert words in turn.reply
    assert "done" in [dispatcher.send_sync("yes").status for _ in range(2)]


def test_half_a_character_is_survived(start):
    assert talk(start(LIBRARY), "/borrow 1000000001", "Em\ud83dma").params["title"] == "Em?ma"


def test_a_skill_for_a_role_is_hidden_from_others(start):
    guarded = LIBRARY["skills/hours/SKILL.md"] + "## Roles\nstaff\n"
    dispatcher = start(LIBRARY | {"skills/hours/SKILL.md": guarded})
    turn = dispatcher.send_sync("When is the reading room open?")
    assert "hours" not in turn.model_dump_json()
    assert "Reading room" not in turn.reply
    assert dispatcher.send_sync("/hours").error.code == "PERMISSION_DENIED"
    assert dispatcher.send_sync("When is the reading room open?", roles=["staff"]).status == "done"


def test_today_is_that_of_the_configured_timezone(start):
    dispatcher = start(
        {"skills/day/SKILL.md": DAY, "config.yaml": "routing: {encoder: none}\ntimezone: Asia/Shanghai\n"}
    )
    assert dispatcher.send_sync("/day", now=datetime(2027, 3, 1, 20, tzinfo=UTC)).reply == "2027-03-02"


def test_a_folder_with_no_project_is_refused(tmp_path):
    with pytest.raises(ProjectError, match="skill-md init"):
        Dispatcher(tmp_path)


def test_a_closed_dispatcher_says_so(write):
    with Dispatcher(write(LIBRARY) / "config.yaml") as dispatcher:
        assert dispatcher.send_sync("/hours").status == "done"
    with pytest.raises(RuntimeError, match="closed"):
        dispatcher.send_sync("/hours")


def test_a_slow_encoder_holds_up_no_other_turn(start, monkeypatch):
    dispatcher, encode = start(LIBRARY), Space._encode
    assert dispatcher.send_sync("/hours").status == "done"
    began, may_end, seen = Event(), Event(), []

    def slowly(space, texts):
        seen.append(texts)
        began.set()
        assert may_end.wait(30)
        return encode(space, texts)

    async def chat():
        routed = asyncio.create_task(dispatcher.send("How much do I owe in fines? 1000000001", conversation="first"))
        assert await asyncio.to_thread(began.wait, 30)
        picked = await dispatcher.send("/fines my card is 1000000001", conversation="second")
        may_end.set()
        return picked.reply, (await routed).reply

    monkeypatch.setattr(Space, "_encode", slowly)
    assert asyncio.run(chat()) == ("You owe 1.5.", "You owe 1.5.")
    assert len(seen) == 1
