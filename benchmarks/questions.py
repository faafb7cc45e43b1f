"""Times one file of 500 questions against 500 skills with the same words: python -m benchmarks.questions [ROWS]

Exits 1 when the table takes over 1.2 times as long to load or to route, or an edit of one row encodes any other.
"""

import argparse
import gc
import random
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from unittest import mock

from benchmarks.routing_scale import ACTIONS, KINDS, MESSAGE, PLACES, THINGS, TRIGGERS
from skill_md.config import read_project
from skill_md.turn.engine import Engine
from skill_md.understanding.routing.vectors import VectorCache

MAX_RATIO = 1.2
ROUNDS, MESSAGES = 3, 200

Row = list[str]
"""An answer, then a question and its other wordings."""
Writer = Callable[[Sequence[Row]], None]


def write_table(root: Path, rows: Sequence[Row]) -> None:
    lines = [f"| {question} | {'; '.join(also)} | {answer} |\n" for answer, question, *also in rows]
    _save(root / "skills/desk", "## Questions\n| Question | Also asked | Answer |\n|---|---|---|\n" + "".join(lines))


def write_skills(root: Path, rows: Sequence[Row]) -> None:
    for answer, *wordings in rows:
        triggers = "".join(f"- {each}\n" for each in wordings)
        _save(root / "skills" / wordings[0].replace(" ", "-"), f"## Triggers\n{triggers}## Reply\n{answer}\n")


def _save(folder: Path, text: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if not (file := folder / "SKILL.md").exists() or file.read_text("utf-8") != text:
        file.write_text(text, "utf-8")


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def measure(root: Path, write: Writer, rows: Sequence[Row], messages: Sequence[str]) -> dict[str, float]:
    """A load parses the files and builds the router. The encoder's own start is the same for both, and is left out."""
    write(rows)
    gc.collect()
    began = time.perf_counter()
    engine = Engine(*read_project(root))
    times = {"parse": time.perf_counter() - began}
    _ = engine.encoder
    times["load"] = times["parse"] + seconds(lambda: engine.router)
    times["route"] = statistics.median(seconds(partial(engine.router.route, text)) for text in messages)
    write([["It has moved.", *rows[0][1:]], *rows[1:]])
    times["edit an answer"] = seconds(engine.reload)
    write([[*rows[0][:-1], "feed the parrot"], *rows[1:]])
    with mock.patch.object(VectorCache, "encode", autospec=True, side_effect=VectorCache.encode) as encode:
        times["edit a wording"] = seconds(engine.reload)
    if (encoded := [text for call in encode.call_args_list for text in call.args[2]]) != ["feed the parrot"]:
        sys.exit(f"An edit of one wording encoded {len(encoded)} texts.")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="?", type=int, default=500)
    parser.add_argument("--wordings", type=int, default=3, choices=range(2, len(TRIGGERS) + 1), help="of each row")
    chance, options = random.Random(0), parser.parse_args()
    subjects = chance.sample(list(product(*map(str.split, (ACTIONS, KINDS, THINGS, PLACES)))), options.rows)
    triggers = TRIGGERS[: options.wordings]
    rows = [[f"Ask at window {n}.", *(each.format(*words) for each in triggers)] for n, words in enumerate(subjects)]
    messages = [MESSAGE.format(*each) for each in chance.choices(subjects, k=MESSAGES)]
    times = defaultdict[str, tuple[list[float], list[float]]](lambda: ([], []))
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(ROUNDS + 1):  # by turns, so that a busy moment hits both
            for side, write in enumerate((write_table, write_skills)):
                root = Path(folder, str(side))
                for name, took in measure(root, partial(write, root), rows, messages).items():
                    times[name][side].append(1000 * took)
    ratios = {}
    for name, sides in times.items():
        table, skills = (statistics.median(each[1:]) for each in sides)  # the first round put the vectors on disk
        ratios[name] = table / skills
        print(f"{name:15} table {table:8.2f} ms  skills {skills:8.2f} ms  ratio {ratios[name]:.2f}")
    sys.exit(max(ratios["load"], ratios["route"]) > MAX_RATIO)


if __name__ == "__main__":
    main()
