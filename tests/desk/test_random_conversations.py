"""Whatever is said, and whenever: no write runs twice or without its yes, and no guard or secret gives way."""

import asyncio
import json
import logging
import random
from collections import Counter
from datetime import datetime, timedelta

import pytest

from skill_md.config import read_project
from skill_md.turn.engine import Engine

SKILL = """\
# Book
## Triggers
- Book a room
## Parameters
| Name | Type | Required | Description | Values | Source | Default |
|---|---|---|---|---|---|---|
| who | string | yes | Who | | user.id | |
| day | date | yes | Day | | | |
| people | integer | no | People, 1-20 | | | 2 |
| boss | email | people > 6 | Boss | | | |
| room | string | yes | Room | from desk.free: {{ room }} | | |
| code | secret | yes | Code, 6 digits | | | |
## Rules
| Check | Message |
|---|---|
| day >= today | That is past. |
| people < 10 or room == "Hall" | Too many. |
## Steps
| Run |
|---|
STEPS
## Errors
- WRONG_CODE: {{ code }} is wrong. Ask code
- NOT_FOUND: Nothing is free. Ask people
"""
ORDERS = [
    ("confirm", "desk.hold", "ask code", "desk.book"),
    ("desk.hold", "ask people", "ask room", "confirm", "ask code", "desk.book"),
    ("ask room", "ask code", "desk.hold", "ask boss", "desk.book"),
]
ROOMS = {"Attic": 4, "Library": 11, "Hall": 12}
TOOLS = f"""
import json, pathlib
from skill_md import SkillError, tool
def note(name, **values):
    with (pathlib.Path(__file__).parent.parent / "calls").open("a") as file:
        file.write(json.dumps([name, values], default=str) + "\\n")
def free(people):
    return [room for room, seats in {ROOMS}.items() if seats >= people]
@tool(writes=True)
def hold(who, day):
    note("hold", who=who, day=day)
@tool(writes=True)
def book(who, day, people, boss, room, code, ctx):
    ctx.logger.warning("trying %s", code)
    if code != "739104":
        raise SkillError("WRONG_CODE")
    note("book", who=who, day=day, people=people, boss=boss, room=room)
    return {{"echo": code}}
@tool(writes=True)
def tip(amount):
    note("tip", amount=amount)
"""
OTHERS = {
    "skills/hours/SKILL.md": "# Hours\n## Description\nOpening hours.\n## Reply\nNine to five.\n",
    "skills/tip/SKILL.md": "# Tip\n## Description\nLeave a tip.\n## Tools\n- desk.tip\n"
    "## Parameters\n| Name | Type | Required | Description |\n|---|---|---|---|\n"
    "| amount | number | yes | Amount, 1-50 |\n",
}
YESES = ["yes", "ok", "yes please", "好的", "确认"]
ANSWERS = {
    None: YESES,
    "day": ["today", "tomorrow", "yesterday", "明天"],
    "people": ["3", "8", "11", "15"],
    "boss": ["bo@example.com"],
    "room": ["1", "2", "the hall", "Attic", "Cellar"],
    "code": ["739104", "739104", "518206"],
    "amount": ["5", "$7"],
}
PIECES = [
    *(text for texts in ANSWERS.values() for text in texts),
    *["8 people", "11 people", "15 people", "not today", "no, the library", "room: Cellar", "who: eve", "换成第二个"],
    *["no", "skip", "wrong", "cancel", "start over", "human", "the day", "Book a room", "make it 9"],
    *["/hours", "/hours", "/tip 5", "/tip 6", "/tip"],
]
# Put after a yes, each of these makes it none.
DOUBTS = ["bye", "what can you do", "but not today", "wait", "if it is free", "I guess not", "再见", "等一下", "?"]


class Witness:
    """Knows what the user has seen and agreed to, and holds each write against that."""

    def __init__(self, calls):
        self.calls, self.seen = calls, Counter()
        self.question = self.agreed = self.held = None

    def turns(self, sent, now):
        """Messages that were sent together, each with its turn. Only the first can have seen the open question."""
        (first, _), shown = sent[0], self.question
        is_yes = first in YESES and shown and shown.kind == "confirmation"
        if is_yes and shown.skill == "book":
            self.agreed = shown.text
        for name, values in map(json.loads, self.calls):
            self.seen[name] += 1
            if name == "tip":
                assert is_yes
                assert (shown.skill, float(shown.text.rpartition(" ")[2])) == ("tip", values["amount"])
                is_yes = False
            else:
                self._booking(name, values, now)
        for text, turn in sent:
            is_over = turn.skill == "book" and not (turn.question and turn.question.skill == "book")
            if is_over or text == "/book" or (text == "start over" and turn.skill == "book"):
                self.agreed = self.held = None
        self.question = sent[-1][1].question

    def _booking(self, name, values, now):
        assert self.agreed
        shown = dict(line[2:].lower().split(": ") for line in self.agreed.split("\n")[1:])
        assert values["who"] == shown["who"] == "ann"
        assert values["day"] == f"{datetime.strptime(shown['day'], '%a %d %b %Y'):%F}" >= f"{now:%F}"
        if name == "hold":
            assert not self.held
            self.held = values
            return
        assert self.held and self.held["day"] == values["day"]
        assert (values["room"].lower(), values["people"]) == (shown["room"], int(shown["people"]))
        assert ROOMS[values["room"]] >= values["people"]
        assert values["people"] < 10 or values["room"] == "Hall"
        assert values["people"] <= 6 or values["boss"] == shown["boss"]


def messages(question, chance):
    """One, or several to send at once."""
    if not question:
        return ["/book"]
    text = chance.choice(ANSWERS[question.parameter] if chance.random() < 0.7 else PIECES)
    if text in YESES and chance.random() < 0.15:
        text = f"{text}{chance.choice([' ', ', '])}{chance.choice(DOUBTS)}"
    return [text, *chance.sample(YESES, 2)] if chance.random() < 0.15 else [text]


@pytest.mark.parametrize("order", ORDERS)
def test_every_write_matches_a_question_that_was_shown(write, caplog, order):
    caplog.set_level(logging.INFO, "skill_md")
    skill = SKILL.replace("STEPS", "\n".join(f"| {run} |" for run in order))
    root = write({"skills/book/SKILL.md": skill, "tools/desk.py": TOOLS, "calls": ""} | OTHERS)
    engine, chance, now = Engine(*read_project(root)), random.Random(len(order)), datetime(2027, 3, 1)

    async def send(texts):
        fields = {"user": "ann", "now": now, "language": "en"}
        return await asyncio.gather(*(engine.send({"text": text, **fields}) for text in texts))

    with asyncio.Runner() as runner, (root / "calls").open() as calls:
        witness = Witness(calls)
        for _ in range(500):
            now += timedelta(days=chance.random() < 0.03)
            texts = messages(witness.question, chance)
            if (upset := chance.random()) < 0.02:
                runner.run(engine.close())
                engine = Engine(*read_project(root))
            elif upset < 0.05:  # after an edit, neither the open question nor an earlier yes counts
                edited = chance.choice(["tools/desk.py", "skills/book/SKILL.md"])
                text = (root / edited).read_text()
                write({edited: f"{text}# edited\n" if edited.endswith(".py") else text.replace("many", "many,")})
                engine.reload()
                is_untouched = edited.endswith(".md") and witness.question and witness.question.skill == "tip"
                witness.agreed, witness.question = None, witness.question if is_untouched else None
            turns = runner.run(send(texts))
            for turn in turns:
                assert not turn.error or turn.error.code != "INTERNAL_ERROR", caplog.text[-2000:]
                assert not any(code in turn.model_dump_json(exclude={"trace_id", "route"}) for code in ANSWERS["code"])
            witness.turns([*zip(texts, turns, strict=True)], now)
        runner.run(engine.close())
    assert min(witness.seen[name] for name in ("book", "tip")) >= 2
    assert not any(f"trying {code}" in caplog.text for code in ANSWERS["code"])
    assert not any(b"739104" in file.read_bytes() for file in (root / ".skill-md").iterdir() if file.is_file())
