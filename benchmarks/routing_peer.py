"""Time us beside semantic-router, and count prompt tokens: python -m benchmarks.routing_peer PYTHON SET.json

PYTHON is an interpreter that has semantic-router 1.1.1 and onnxruntime. Exits 1 when a ratio is over its limit.
"""

import argparse
import asyncio
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from benchmarks.routing_sets import seconds_to_answer, start_seconds, write_project
from skill_md.config import read_project
from skill_md.contract.model import Contract
from skill_md.llm.tokens import token_counter
from skill_md.state import State
from skill_md.support import hub
from skill_md.turn.engine import Engine
from skill_md.understanding.prompt import write_prompt
from skill_md.understanding.routing.encoder import ENGLISH, WEIGHTS
from skill_md.values.types import Conventions

LIMITS = {"routing call": 0.75, "whole turn": 1.25, "warm start": 0.5, "prompt tokens": 0.05}
MESSAGES, ROUND = 1000, 50


async def call_times(engine: Engine, peer: Sequence[str], texts: Sequence[str]) -> list[float]:
    """The median ms of our routing call, our whole turn and the peer's call, taken by turns."""
    routing, turns, theirs = [], [], []
    with subprocess.Popen(peer, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdin and process.stdout
        for start in range(0, len(texts), ROUND):
            batch = texts[start : start + ROUND]
            print(*map(json.dumps, batch), sep="\n", file=process.stdin, flush=True)
            theirs += [float(process.stdout.readline()) for _ in batch]
            for text in batch:
                began = time.perf_counter()
                engine.router.route(text)
                routing.append(time.perf_counter() - began)
            for text in batch:
                began = time.perf_counter()
                (await engine.send({"text": text, "conversation": text[:200]})).model_dump_json()
                turns.append(time.perf_counter() - began)
    return [1000 * statistics.median(each) for each in (routing, turns, theirs)]


def prompt_tokens(engine: Engine, texts: Sequence[str]) -> tuple[float, float]:
    """A turn's mean, with a prompt only where the router is unsure, and that of one prompt with every skill's card."""
    count, skills = token_counter("gpt2"), engine.catalog.skills

    def size(contracts: Sequence[Contract], text: str) -> int:
        request = write_prompt(contracts, State(), text, Conventions(datetime(2027, 1, 4)), 10**6, count)
        return sum(map(count, [*request.system, request.messages[0].text]))

    routings = ((text, engine.router.route(text)) for text in texts)
    unsure = [(text, each.candidates) for text, each in routings if each.outcome == "unsure" and not each.tied]
    ours = sum(size([skills[match.skill].contract for match in matches], text) for text, matches in unsure)
    return ours / len(texts), size([skill.contract for skill in skills.values()], texts[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("set", type=Path)
    arguments = parser.parse_args()
    catalog = json.loads(arguments.set.read_bytes())[0]
    texts = [case["text"] for case in catalog["cases"]]
    files = [hub.fetch(ENGLISH, WEIGHTS[0]), hub.fetch(ENGLISH, "tokenizer.json"), arguments.set]
    peer = [arguments.python, str(Path(__file__).with_name("routing_peer_worker.py")), *map(str, files)]
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder), catalog["skills"])
        _, *starts = ((start_seconds(Path(folder)), seconds_to_answer(peer, '"hello"')) for _ in range(4))
        engine = Engine(*read_project(Path(folder)))
        routing, turn, theirs = asyncio.run(call_times(engine, peer, texts[:: max(len(texts) // MESSAGES, 1)]))
        our_start, their_start = map(statistics.median, zip(*starts, strict=True))
        rows = {
            "routing call": (routing, theirs, "ms"),
            "whole turn": (turn, theirs, "ms"),
            "warm start": (our_start, their_start, "s"),
            "prompt tokens": (*prompt_tokens(engine, texts), "tokens"),
        }
    for name, (ours, other, unit) in rows.items():
        print(f"{name:14} {ours:7.2f} against {other:8.2f} {unit:6}  ratio {ours / other:.3f}, limit {LIMITS[name]}")
    sys.exit(any(ours / other > LIMITS[name] for name, (ours, other, _) in rows.items()))


if __name__ == "__main__":
    main()
