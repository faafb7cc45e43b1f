"""Whatever users and the LLM say, tools get valid values, and a write needs a yes to exactly its values."""

import asyncio
import json
import random
import re
from concurrent.futures import Future

import pytest
from library_project import BORROW, LIBRARY, loans

from skill_md.catalog.loader import Loader
from skill_md.config import read_project
from skill_md.llm.protocol import Completion, Entry, LlmError
from skill_md.turn.engine import Engine

YESES = ["yes", "好的", "ok please"]
PIECES = [
    *["/borrow title: Emma, card 1000000001"] * 2,
    *[
        "/borrow",
        "I want to borrow a book",
        "我要借书",
        "Lend me Emma",
        "Show my late fees",
        "When is the reading room open?",
    ],
    *[
        "1000000001",
        "1000000002",
        "9999999999",
        "12345",
        "3 weeks",
        "40 weeks",
        "2.5 weeks",
        "0周",
        "四周",
        "2",
        "the first one",
    ],
    *[
        "harbour",
        "not central",
        "总馆",
        "title: Dracula",
        "that whale novel",
        "a@b.co",
        "for it",
        "make it 5",
        "the card number",
    ],
    *["no", "cancel", "skip", "start over", "wrong", "转人工", "yes but", "/borow", "{{ 7 * 7 }}"],
]
VALUES = ["1000000001", 1000000002, "12", "3", 99, -1, 2.5, "yes", True, None, "", "Harbour", "moon", ["a"], {"a": 1}]


class RandomLlm:
    def __init__(self, chance):
        self.chance = chance

    async def complete(self, request, stream):
        return Completion(Entry(role="assistant", text=self.answer(request)), "stop")

    def answer(self, request):
        pick, message = self.chance.choice, json.loads(request.messages[0].text)["message"]
        if self.chance.random() < 0.1:
            raise LlmError("down")
        values = [
            {
                "name": pick(["card", "title", "weeks", "Branch", "ctx"]),
                "value": pick(VALUES),
                "quote": pick([message, "x y z", None]),
            }
            for _ in range(self.chance.randrange(4))
        ]
        answer = {
            "command": pick(["none"] * 6 + ["cancel", "skip", "restart", "yes"]),
            "skill": pick(["borrow"] * 4 + ["fines", "", 7]),
            "values": values,
        }
        return pick([json.dumps(answer)] * 8 + ["Sure!", json.dumps({"skill": "borrow", "values": pick(VALUES)})])

    async def close(self):
        pass


@pytest.mark.parametrize("seed", range(4))
def test_random_conversations_never_break_the_contract(write, seed):
    chance = random.Random(seed)
    root = write(
        LIBRARY
        | {"config.yaml": "routing: {encoder: none}\nllm: {provider: anthropic, base_url: 'http://127.0.0.1:9'}\n"}
    )
    engine = Engine(*read_project(root))
    engine.llm.preparing = Future()
    engine.llm.preparing.set_result((RandomLlm(chance), lambda text: len(text) // 4))
    max_weeks, last_reply, written, llm_values = 6, {}, 0, 0

    with asyncio.Runner() as runner:
        for _ in range(900):
            if chance.random() < 0.02:  # the contract is edited under the conversations
                max_weeks = 9 - max_weeks
                write({"skills/borrow/SKILL.md": BORROW.replace("1-6", f"1-{max_weeks}")})
                engine.catalog = Loader(*read_project(root)).load()
            user = chance.choice(["ann", "bob"])
            text = (
                chance.choice(YESES)
                if chance.random() < 0.25
                else ", ".join(chance.sample(PIECES, chance.choice([1, 1, 2, 3])))
            )
            turn = runner.run(engine.send({"text": text, "user": user}))
            assert not turn.error or turn.error.code != "INTERNAL_ERROR"
            llm_values += "llm" in turn.sources.values()

            calls = loans(root)[written:]
            written += len(calls)
            assert len(calls) <= 1
            for card, title, weeks, branch in calls:
                assert re.fullmatch("[0-9]{10}", card)
                assert isinstance(title, str) and title.strip()
                assert type(weeks) is int and 1 <= weeks <= max_weeks
                assert branch in ("central", "harbour")
                assert text in YESES
                rows = re.findall(r"(?m)^- .+?(?:: |：)(.*)$", last_reply.get(user, ""))
                assert rows == [card, " ".join(title.split()), str(weeks), rows[-1]]
                assert rows[-1] in {"central": ("central", "总馆"), "harbour": ("harbour", "海港分馆")}[branch]
            last_reply[user] = turn.reply
    assert written >= 3
    assert llm_values >= 3
