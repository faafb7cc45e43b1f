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
"""
ANSWERS = {
    None: ["yes"],
    "day": ["today", "tomorrow", "yesterday", "明天"],
    "people": ["3", "8", "11", "15"],
    "boss": ["bo@example.com"],
    "room": ["1", "2", "the hall", "Attic", "Cellar"],
    "code": ["739104", "739104", "518206"],
}
PIECES = [
    *(text for texts in ANSWERS.values() for text in texts),
    *["8 people", "11 people", "15 people", "not today", "no, the library", "room: Cellar", "who: eve", "换成第二个"],
    *["no", "skip", "wrong", "cancel", "start over", "human", "/hours", "the day", "Book a room"],
]


@pytest.mark.parametrize("order", ORDERS)
def test_random_conversations_keep_every_guard(write, caplog, order):
    caplog.set_level(logging.INFO, "skill_md")
    skill = SKILL.replace("STEPS", "\n".join(f"| {run} |" for run in order))
    hours = "# Hours\n## Description\nOpening hours.\n## Reply\nNine to five.\n"
    root = write({"skills/book/SKILL.md": skill, "skills/hours/SKILL.md": hours, "tools/desk.py": TOOLS, "calls": ""})
    engine, chance, now = Engine(*read_project(root)), random.Random(len(order)), datetime(2027, 3, 1)
    seen, agreed, held, asking, shown, is_over = Counter(), None, None, None, None, True

    with asyncio.Runner() as runner, (root / "calls").open() as calls:
        for _ in range(500):
            now += timedelta(days=chance.random() < 0.03)
            text = chance.choice(ANSWERS[asking] if chance.random() < 0.65 else PIECES)
            text = "/book" if is_over else text
            if text in ("/book", "start over"):
                agreed = held = None
            agreed = shown if text == "yes" and shown else agreed
            turn = runner.run(engine.send({"text": text, "user": "ann", "now": now}))
            assert not turn.error or turn.error.code != "INTERNAL_ERROR", caplog.text[-2000:]
            assert not any(code in turn.model_dump_json(exclude={"trace_id", "route"}) for code in ANSWERS["code"])

            for name, values in map(json.loads, calls):
                seen[name] += 1
                assert agreed and all(agreed.get(key) == value for key, value in values.items())
                assert values["who"] == "ann"
                assert values["day"] >= f"{now:%F}"
                if name == "hold":
                    assert not held
                    held = values
                else:
                    assert held and held["day"] == values["day"]
                    assert ROOMS[values["room"]] >= values["people"]
                    assert values["people"] < 10 or values["room"] == "Hall"
                    assert values["people"] <= 6 or values["boss"]
            if turn.skill == "hours":  # the question comes again after the detour
                is_over = "Back to" not in turn.reply
            elif turn.status != "handoff":
                asking, is_over = turn.asking, turn.status not in ("ask", "confirm")
                shown = turn.params if turn.status == "confirm" else None
        runner.run(engine.close())
    assert seen["book"] >= 4
    assert not any(f"trying {code}" in caplog.text for code in ANSWERS["code"])
