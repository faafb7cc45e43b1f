"""The wire to a real llama.cpp server. A tiny model may answer badly, but the server must speak the protocol."""

import asyncio
import json
import os

import pytest
from library_project import LIBRARY
from llm_server import through_each_sdk

from skill_md.config import read_project
from skill_md.turn.engine import Engine

pytestmark = pytest.mark.skipif(
    "SKILL_MD_LLAMA_URL" not in os.environ, reason="set SKILL_MD_LLAMA_URL to a llama.cpp server"
)
ASK = "# Ask\n## Description\nAnswer a question.\n## Prompt\nAnswer in five words.\n"


@pytest.fixture
def config(provider, monkeypatch):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "dummy")
    url = os.environ["SKILL_MD_LLAMA_URL"] + "/v1" * (provider == "openai")
    llm = {"provider": provider, "base_url": url, "model": "any", "timeout": 300, "answer_tokens": 80}
    return {"config.yaml": json.dumps({"routing": {"encoder": "none"}, "llm": llm})}


@through_each_sdk
def test_reading_a_message(start, config, caplog):
    turn = start(LIBRARY | config).send_sync("/borrow that whale novel, Moby Dick, on card 1000000001")
    assert (turn.status in ("ask", "confirm"), turn.params["card"]) == (True, "1000000001")
    assert turn.llm_calls >= 1
    assert all("stopped with" in line or "ValueError" in line or "JSONDecodeError" in line for line in caplog.messages)


@through_each_sdk
@pytest.mark.parametrize("more", ["", "## Tools\n- desk.fines\n", '## Output\n```json\n{"is_true": true}\n```\n'])
def test_running_a_skill(write, config, more):
    engine, pieces = Engine(*read_project(write(LIBRARY | config | {"skills/ask/SKILL.md": ASK + more}))), []

    async def converse():
        turn = await engine.send({"text": "/ask Is Paris in France?"}, None, pieces.append)
        await engine.close()
        return turn

    turn = asyncio.run(converse())
    assert turn.status == "done" or turn.error.code == "INVALID_OUTPUT"
    assert bool(pieces) == ("Output" not in more)
