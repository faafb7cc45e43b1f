"""Load one `skill-md serve` on loopback, with SQLite: python -m benchmarks.serving [--turns N] [--waiting N]

Every turn is a new user's message with an id. It is routed, gives a value and calls a sync tool, with no LLM.
Exits 1 below 200 turns a second, when the conversations that wait on a slow tool make a quick turn take over 1.5
times as long, when a message at the length limit delays one by over 100 ms, or when memory grows by over 5% after the
first fifth of the turns. With --workers it measures only the rate. Linux only.
"""

import argparse
import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from itertools import count, product
from pathlib import Path

from benchmarks.routing_scale import ACTIONS, KINDS, PLACES, THINGS, TRIGGERS

MIN_RATE, MAX_DELAY, MAX_GROWTH = 200, 1.5, 0.05
MAX_STALL_MS, LONG = 100, 99_000
SHAPES = ("12 ", "a ", "明天3点", "x@y.", "1-2 ", "next friday at 5, ", "\n")
STRETCHES, QUICK_TURNS = 5, 200
MESSAGE = "I need to {} the {} {} for {}, reference {number:08}"
SKILL = """\
---
description: {description}
timeout: 300
---
## Triggers
{triggers}
## Parameters
| Name | Required | Description |
|---|---|---|
| reference | yes | Reference, 8 digits |
## Tools
- office.{tool}
## Reply
{{{{ reference }}}} is {{{{ state }}}}.
"""
# For the long messages, since the finders of these types have the most to do.
MANY_TYPES = """\
---
description: Book a party
---
## Parameters
| Name | Type | Required | Description |
|---|---|---|---|
| day | date | yes | Day |
| start | time | yes | Start |
| guests | integer | yes | Guests |
| budget | number | yes | Budget in dollars |
| email | email | yes | Email |
| phone | phone | yes | Phone |
## Reply
Booked.
"""
TOOLS = """\
import threading

opened = threading.Event()

def quick(reference):
    return {"state": "filed"}

def wait(reference):
    opened.wait()
    return quick(reference)

def release(reference):
    opened.set()
    return quick(reference)
"""


def write_project(root: Path, size: int) -> list[tuple[str, ...]]:
    """Returns the words of each quick skill."""
    subjects = random.Random(0).sample(list(product(*map(str.split, (ACTIONS, KINDS, THINGS, PLACES)))), size - 3)
    files = {"config.yaml": "", "tools/office.py": TOOLS, "skills/party/SKILL.md": MANY_TYPES}
    for words in subjects:
        triggers = "\n".join(f"- {each.format(*words)}" for each in TRIGGERS)
        skill = SKILL.format(description=" ".join(words), triggers=triggers, tool="quick")
        files[f"skills/{'-'.join(words).lower()}/SKILL.md"] = skill
    for tool in ("wait", "release"):
        files[f"skills/{tool}/SKILL.md"] = SKILL.format(description=tool, triggers=f"- {tool}", tool=tool)
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "utf-8")
    return subjects


@contextmanager
def serving(root: Path, workers: int = 1) -> Iterator[int]:
    """The port of a server on the project."""
    command = [sys.executable, "-m", "skill_md", "serve", "--port", "0", "-c", str(root), f"--workers={workers}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process, ThreadPoolExecutor(1) as pool:
        try:
            assert process.stderr
            for line in process.stderr:
                print(line, end="", flush=True)
                if found := re.search(r"^Serving .*:(\d+)", line):
                    pool.submit(sys.stderr.writelines, process.stderr)
                    yield int(found[1])
                    break
        finally:
            process.terminate()


class Load:
    def __init__(self, port: int, subjects: list[tuple[str, ...]]) -> None:
        self._port, self._subjects, self._numbers = port, subjects, count(10_000_000)
        self.statuses: Counter[str] = Counter()

    def connect(self) -> HTTPConnection:
        return HTTPConnection("127.0.0.1", self._port, timeout=300)

    def send(self, connection: HTTPConnection, skill: str | None = None) -> HTTPConnection:
        number = next(self._numbers)
        words = self._subjects[number % len(self._subjects)]
        text = f"/{skill} {number}" if skill else MESSAGE.format(*words, number=number)
        message = {"text": text, "user": f"u{number}", "conversation": f"c{number}", "id": f"m{number}"}
        connection.request("POST", "/v1/chat", json.dumps(message).encode())
        return connection

    def receive(self, connection: HTTPConnection) -> None:
        turn = json.load(connection.getresponse())
        assert not turn["error"] and not turn["llm_calls"], turn
        self.statuses[turn["status"]] += 1

    def milliseconds(self, turns: int) -> list[float]:
        """Of one client's turns, one after another."""
        times = []
        with closing(self.connect()) as connection:
            for _ in range(turns):
                began = time.perf_counter()
                self.receive(self.send(connection))
                times.append((time.perf_counter() - began) * 1000)
        return times

    def send_long(self, filler: str) -> float:
        """The seconds that a request with this after it takes."""
        began, text = time.perf_counter(), f"/party {filler}"
        with closing(self.connect()) as connection:
            connection.request("POST", "/v1/chat", json.dumps({"text": text, "user": str(began)}).encode())
            assert connection.getresponse().status == 200
        return time.perf_counter() - began

    def metric(self, name: str) -> float:
        with closing(self.connect()) as connection:
            connection.request("GET", "/metrics")
            return float(re.findall(rf"(?m)^{name} (.+)", connection.getresponse().read().decode())[0])


def spread(times: list[float]) -> str:
    return f"median {statistics.median(times):.1f} ms, 95th percentile {statistics.quantiles(times, n=20)[-1]:.1f} ms"


def keeps_pace(load: Load, turns: int, clients: int, *, has_metrics: bool) -> bool:
    """Metrics are each process's own, so with several they say nothing of the whole."""
    each, rates, megabytes = turns // STRETCHES // clients, [], []
    for stretch in range(1, STRETCHES + 1):
        began, spent = time.perf_counter(), load.metric("process_cpu_seconds_total")
        with ThreadPoolExecutor(clients) as pool:
            times = [one for client in pool.map(load.milliseconds, [each] * clients) for one in client]
        rates.append(len(times) / (time.perf_counter() - began))
        cost = (load.metric("process_cpu_seconds_total") - spent) / len(times) * 1000
        megabytes.append(load.metric("process_resident_memory_bytes") / 2**20)
        figures = f"{rates[-1]:.0f} a second, {spread(times)}"
        figures += f", {cost:.1f} ms of CPU each, {megabytes[-1]:.0f} MB" if has_metrics else ""
        print(f"{stretch * len(times):6} turns: {figures}", flush=True)
    rate, growth = statistics.harmonic_mean(rates), megabytes[-1] / megabytes[0] - 1 if has_metrics else 0
    print(f"{clients} clients: {rate:.0f} turns a second.")
    if has_metrics:
        print(f"Memory changed by {growth:+.1%} after the first fifth.")
    return rate >= MIN_RATE and growth <= MAX_GROWTH


def stays_quick(load: Load, waiting: int) -> bool:
    alone = load.milliseconds(QUICK_TURNS)
    slow = [load.send(load.connect(), "wait") for _ in range(waiting)]
    while load.metric("skill_md_open_turns") < waiting:
        time.sleep(0.1)
    beside = load.milliseconds(QUICK_TURNS)
    assert load.metric("skill_md_open_turns") == waiting
    for connection in [load.send(load.connect(), "release"), *slow]:
        with closing(connection):
            load.receive(connection)
    alone += load.milliseconds(QUICK_TURNS)
    print(f"A quick turn alone: {spread(alone)}\nBeside {waiting} that wait: {spread(beside)}")
    return statistics.median(beside) <= MAX_DELAY * statistics.median(alone)


def is_not_stalled(load: Load) -> bool:
    usual, delays = statistics.median(load.milliseconds(QUICK_TURNS)), []
    for shape in SHAPES:
        with ThreadPoolExecutor(1) as pool:
            long, times = pool.submit(load.send_long, (shape * LONG)[:LONG]), load.milliseconds(1)
            while not long.done():
                time.sleep(0.05)  # turns with no pause would leave the long one no time
                times += load.milliseconds(1)
        delays.append(max(times) - usual)
        print(f"Beside {LONG:,} characters of {shape!r}, which take {long.result():.1f} s: {delays[-1]:.0f} ms more")
    return max(delays) <= MAX_STALL_MS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"skills": 150, "turns": 50_000, "clients": 8, "waiting": 200, "workers": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"default: {default}")
    sizes = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        subjects = write_project(Path(folder), sizes.skills)
        with serving(Path(folder), sizes.workers) as port:
            load = Load(port, subjects)
            met = [keeps_pace(load, sizes.turns, sizes.clients, has_metrics=sizes.workers == 1)]
            met += [stays_quick(load, sizes.waiting), is_not_stalled(load)] if sizes.workers == 1 else []
    print("Statuses:", ", ".join(f"{number} {status}" for status, number in load.statuses.most_common()))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
