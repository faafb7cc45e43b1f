"""Time whole turns at 150 skills, with the store on: python -m benchmarks.store [--url URL] [--turns N]

Every message has an id. A conversation is a routed message, a request, its value and the yes to a write. Exits 1 under
150 turns a second, or when memory grows by over 10 MB after the first fifth of the turns. Linux only.
"""

import argparse
import asyncio
import json
import random
import resource
import secrets
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.routing_scale import BASE_SIZE, MESSAGE, generate
from skill_md.config import StoreConfig, read_project
from skill_md.turn.engine import Engine

MIN_RATE, MAX_GROWTH_MEGABYTES = 150, 10
USERS, SAMPLES = 16, 300
KINDS = ("routed", "question", "confirmation", "write")
FILES = {
    "skills/pay/SKILL.md": "# Pay\n## Description\nPay a bill.\n## Tools\n- till.pay\n"
    "## Parameters\n| Name | Type | Required |\n|---|---|---|\n| price | integer | yes |\n",
    "tools/till.py": "from skill_md import tool\n@tool(writes=True)\nasync def pay(price): return {'paid': price}\n",
}
Chats = Iterator[list[dict[str, str]]]


def chats(skills: dict[str, tuple[str, ...]], count: int) -> Chats:
    for words in random.choices([*skills.values()], k=count):
        who = {"user": secrets.token_hex(8), "conversation": secrets.token_hex(8)}
        texts = (MESSAGE.format(*words), "/pay", str(random.randrange(1, 10**6)), "yes")
        yield [{"text": text, "id": kind, **who} for text, kind in zip(texts, KINDS, strict=True)]


async def send(engine: Engine, message: dict[str, str]) -> None:
    turn = await engine.send(message)
    assert not turn.error and (message["id"] != "write" or turn.output), turn


async def one_at_a_time(engine: Engine, some: Chats) -> None:
    """CPU time counts every thread, and moves less than the clock does on a busy machine."""
    times: dict[str, list[tuple[float, float]]] = {kind: [] for kind in KINDS}
    for message in (message for chat in some for message in chat):
        clock, cpu = time.perf_counter(), time.process_time()
        await send(engine, message)
        times[message["id"]].append((time.perf_counter() - clock, time.process_time() - cpu))
    for kind, pairs in times.items():
        clock, cpu = (1000 * statistics.median(each) for each in zip(*pairs, strict=True))
        print(f"{kind:<13} median {clock:.2f} ms, and {cpu:.2f} ms of CPU")


async def together(engine: Engine, some: Chats) -> None:
    async def user() -> None:
        for chat in some:
            for message in chat:
                await send(engine, message)

    await asyncio.gather(*(user() for _ in range(USERS)))


def megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


async def measure(engine: Engine, skills: dict[str, tuple[str, ...]], turns: int) -> bool:
    await one_at_a_time(engine, chats(skills, SAMPLES))
    fifth, sizes, began = turns // len(KINDS) // 5, [], time.perf_counter()
    for _ in range(5):
        await together(engine, chats(skills, fifth))
        sizes.append(megabytes())
    rate = 5 * fifth * len(KINDS) / (time.perf_counter() - began)
    await engine.close()
    print(f"{USERS} users at once: {rate:.0f} turns a second")
    print(f"memory after each fifth of {turns:,} turns:", *(f"{size:.0f}" for size in sizes), "MB")
    return rate >= MIN_RATE and sizes[-1] - sizes[0] <= MAX_GROWTH_MEGABYTES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", default=StoreConfig().url, help="as store.url, of a database that may fill with junk")
    parser.add_argument("--turns", type=int, default=50_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        skills = generate(root, BASE_SIZE - 1, random.Random(0))
        for name, text in (FILES | {"config.yaml": json.dumps({"store": {"url": arguments.url}})}).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text, "utf-8")
        engine = Engine(*read_project(root))
        engine.warm_up()
        sys.exit(not asyncio.run(measure(engine, skills, arguments.turns)))


if __name__ == "__main__":
    main()
