"""Times `log` and `stats`, start included, on a log of a million turns. Exits 1 past 10 s.

Run it as `python benchmarks/usage.py [URL]`. The URL is that of an empty PostgreSQL database, which it fills.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from sqlalchemy import Connection

from skill_md.cli.scaffold import copy_demo
from skill_md.config import read_project
from skill_md.store.database import Database
from skill_md.store.schema import turns

TURNS, DAYS, SKILLS = 1_000_000, 120, 150
MAX_SECONDS = 10
ROUTE = {"by": "local", "confidence": 0.9, "candidates": [{"skill": "skill-1", "score": 0.9}] * 5}
DETAILS = {"user": "ann", "conversation": "c1", "reply": "word " * 30, "params": {}, "sources": {}, "route": ROUTE}


def rows() -> Iterator[dict[str, object]]:
    chance, now = random.Random(0), time.time()
    details = json.dumps(DETAILS | {"calls": [], "tokens": {"prompt": 0, "answer": 0}})
    for index in range(TURNS):
        (status,) = chance.choices(["done", "ask", "error", "no_match"], [60, 25, 5, 10])
        yield {
            "trace_id": f"{chance.getrandbits(80):020x}",
            "at": now - (1 - index / TURNS) * DAYS * 86400,
            "status": status,
            "skill": None if status == "no_match" else f"skill-{chance.randrange(SKILLS)}",
            "version": None if status == "no_match" else "1.0",
            "error": "TIMEOUT" if status == "error" else None,
            "llm_calls": int(chance.random() < 0.2),
            "milliseconds": chance.lognormvariate(3, 1.5),
            "unmatched": status == "no_match",
            "text": f"a message about thing number {chance.randrange(50_000)}",
            "details": details,
        }


def fill(connection: Connection) -> None:
    left = rows()
    while batch := [*islice(left, 10_000)]:
        connection.execute(turns.insert(), batch)
    connection.exec_driver_sql(f"ANALYZE {turns.name}" if sys.argv[1:] else "SELECT 1")


def seconds(root: Path, command: str) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", "skill_md", *command.split()], cwd=root, check=True, capture_output=True)
    return time.perf_counter() - began


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        copy_demo(root := Path(folder))
        (root / "config.yaml").write_text(json.dumps({"store": {"url": sys.argv[1]}} if sys.argv[1:] else {}))
        with closing(Database(root, read_project(root)[1].store)) as database:
            database.run_sync(fill)
        commands = ["log", f"log {next(rows())['trace_id']}", "stats", f"stats --days {DAYS}", "stats --unmatched"]
        best = {command: min(seconds(root, command) for _ in range(2)) for command in commands}
    for command, took in best.items():
        print(f"{took:5.1f} s  {command}")
    return max(best.values()) > MAX_SECONDS


if __name__ == "__main__":
    sys.exit(main())
