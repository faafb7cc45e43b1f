"""Ten thousand calls against a backend that fails in every way, while its files are edited."""

import asyncio
import gc
import logging
import random
import sys
import threading
from collections import Counter

from skill_md import Turn
from skill_md.catalog import watcher
from skill_md.errors import Base
from skill_md.execution import policies

ROUNDS, CALLS, AT_ONCE = 10, 1000, 30
BACKEND = """
    import probe, random
    EDITION, BALLAST = {edition}, [[] for _ in range(2000)]

    def attempt(ticket, effect):
        "Whether the call hangs. A fault may come before the effect or after it."
        probe.tries[ticket] += 1
        dice = random.Random(ticket * 100 + probe.tries[ticket])
        fault = dice.choice([None] * 24 + ["hang", "junk", ConnectionResetError, TimeoutError, KeyError, SystemExit])
        if dice.random() < 0.03:
            raise ConnectionRefusedError
        if not fault or dice.random() < 0.5:
            effect()
        if isinstance(fault, type):
            raise fault
        return fault

    def finish(fault):
        if fault == "hang":
            probe.gate.wait()
        return {{"edition": object() if fault == "junk" else EDITION}}

    def read(ticket): return finish(attempt(ticket, int))

    async def read_async(ticket):
        fault = attempt(ticket, int)
        return await asyncio.sleep(60) if fault == "hang" else finish(fault)

    @tool(writes=True)
    def pay(ticket, ctx): return finish(attempt(ticket, lambda: probe.writes.append((ticket, random.random()))))

    @tool(writes=True, idempotent=True)
    def put(ticket, ctx): return finish(attempt(ticket, lambda: probe.writes.append((ticket, ctx.idempotency_key))))
"""
ISOLATED = """
import os, time
def far(ticket):
    if ticket == 4800: os._exit(1)
    if ticket == 4990: time.sleep(60)
"""
REST = """
## Parameters
| Name | Type |
|---|---|
| ticket | integer |
## Errors
- TIMEOUT: Slow. retry 2
- UNAVAILABLE: Down. retry 2
- OUTCOME_UNKNOWN: Unsure. retry 2
- INTERNAL_ERROR: Broken. retry 1
"""
QUICK = "timeout: 0.1s\nfallback: read-async"
SKILLS = {name: (QUICK, f"mine.{name}{REST}") for name in ("read", "read_async", "pay", "put")} | {
    "chain": (QUICK, f"## Steps\n| Run |\n|---|\n| read |\n| pay |\n| mine.read_async |\n{REST}"),
    "far": ("isolate: yes\ntimeout: 0.2s", f"## Tools\n- remote.far{REST}"),
}
WRITES = ("pay", "put", "chain")


def test_every_call_ends_typed_no_write_repeats_and_nothing_grows(
    project, files, write, probe, eventually, monkeypatch, caplog, request
):
    monkeypatch.setattr(watcher, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(policies, "OPEN_SECONDS", 0.01)
    caplog.set_level(logging.CRITICAL, "skill_md")  # a kept record keeps its traceback's frames
    write({"tools/remote.py": ISOLATED})
    shop, dice = project(BACKEND.format(edition=0), SKILLS, limits={"workers": 1}), random.Random(6)
    codes, editions, sizes = Counter(), set(), []

    async def call(ticket, skill, rooms):
        async with rooms[skill == "far"]:
            turn = await shop.run(skill, {"ticket": ticket}, confirmed=True, user=f"u{ticket % 50}")
        assert isinstance(turn, Turn)
        assert turn.status == "done" or Base(turn.error.base)
        codes[turn.error.base if turn.error else "done"] += 1
        editions.add((turn.output or {}).get("edition"))
        return turn

    async def one_round(number):
        # Every edit costs a worker's start, so only one round has isolated calls.
        plan = {
            ticket: "far" if number == 4 and ticket % 5 == 0 else dice.choice(list(SKILLS)[:-1])
            for ticket in range(number * CALLS, (number + 1) * CALLS)
        }
        rooms = asyncio.Semaphore(AT_ONCE), asyncio.Semaphore(1)  # a worker's start holds up no other call
        turns = dict(zip(plan, await asyncio.gather(*(call(*each, rooms) for each in plan.items())), strict=True))
        probe.gate.set()
        written = Counter(ticket for ticket, _ in set(probe.writes))  # the backend drops a key that it has seen
        assert max(written.values()) == 1
        for ticket, turn in turns.items():
            if plan[ticket] == turn.skill and turn.skill in WRITES and not turn.error:
                assert ticket in written
            if plan[ticket] in ("pay", "chain") and ticket in written and turn.error:
                assert not turn.error.retryable

    def unnamed_threads():
        return [thread for thread in threading.enumerate() if not thread.name.startswith(("skill-md", "Main"))]

    gc.collect(), gc.freeze()  # so that each collection looks only at what is new
    request.addfinalizer(gc.unfreeze)
    before = set(unnamed_threads())
    for number in range(ROUNDS):
        probe.tries, probe.writes, probe.gate = Counter(), [], threading.Event()
        write(files("def read(:" if number % 4 == 2 else BACKEND.format(edition=number), SKILLS, limits={"workers": 1}))
        asyncio.run(one_round(number))
        eventually(lambda: set(unnamed_threads()) <= before)
        gc.collect(), gc.collect()  # the first lets a package go, and the second its modules
        sizes.append((sys.getallocatedblocks(), threading.active_count()))

    assert codes.total() == ROUNDS * CALLS
    assert codes.keys() >= {"done", "TIMEOUT", "UNAVAILABLE", "OUTCOME_UNKNOWN", "INVALID_OUTPUT", "INTERNAL_ERROR"}
    assert len(editions - {None}) > 3
    (early_blocks, early_threads), (late_blocks, late_threads) = min(sizes[1:4]), min(sizes[-3:])
    assert late_threads <= early_threads
    assert late_blocks - early_blocks < 2000  # one block kept a call would be 6,000, and an edition's ballast 2,000
