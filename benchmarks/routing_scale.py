"""Time generated projects of growing size: python -m benchmarks.routing_scale [SKILLS...]

Exits 1 when, at the largest size, routing takes over 5 times as long as at 150 skills, a warm start over 3 times,
the process passes 1.5 GB, or an edited skill takes over 2 s to be routable. Linux only.
"""

import argparse
import random
import resource
import statistics
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

from benchmarks.routing_sets import start_seconds, write_project
from skill_md.config import read_project
from skill_md.turn.engine import Engine
from skill_md.understanding.routing.router import Router

BASE_SIZE = 150
MAX_RATIO, MAX_START_RATIO, MAX_MEGABYTES, MAX_EDIT_SECONDS = 5, 3, 1500, 2
WARM_STARTS = 5
ACTIONS = "create cancel renew export approve print share archive rename verify"
KINDS = "monthly shared draft signed foreign urgent student family retail medical"
THINGS = "invoice contract ticket report licence booking order policy permit claim"
PLACES = "Paris Tokyo Lagos Lima Oslo Delhi Cairo Sydney Toronto Madrid"
TRIGGERS = (
    "{} the {} {} for {}",
    "I need to {} a {} {} in {}",
    "can you {} my {} {} from {}",
    "how do I {} our {} {} at {}",
    "please help me {} this {} {}, {} office",
)
MESSAGE = "could someone {} that {} {} of ours in {}"


def generate(root: Path, size: int, chance: random.Random) -> dict[str, tuple[str, ...]]:
    """Writes the skills, and gives the words of each for MESSAGE."""
    subjects = chance.sample(list(product(*map(str.split, (ACTIONS, KINDS, THINGS, PLACES)))), size)
    skills = {"-".join(words).lower(): words for words in subjects}
    write_project(
        root,
        (
            {"id": name, "description": " ".join(words), "triggers": [t.format(*words) for t in TRIGGERS]}
            for name, words in skills.items()
        ),
    )
    return skills


def measure(root: Path, size: int) -> tuple[Router, list[str], float, float]:
    """The project's router, messages for it, and the seconds that an edit and a warm start take."""
    chance = random.Random(0)
    skills = generate(root, size, chance)
    cold = start_seconds(root)
    warm = statistics.median(start_seconds(root) for _ in range(WARM_STARTS))
    engine = Engine(*read_project(root))
    engine.warm_up()
    edits = []
    for name, trigger in zip(skills, ("feed the parrot", "tune my violin", "defrost the freezer"), strict=False):
        write_project(root, [{"id": name, "description": trigger, "triggers": [trigger]}])
        began = time.perf_counter()
        engine.reload()
        assert engine.router.route(f"please {trigger}").candidates[0].skill == name
        edits.append(time.perf_counter() - began)
    cases = {MESSAGE.format(*skills[name]): name for name in chance.choices([*skills][3:], k=300)}
    right = statistics.mean(engine.router.route(text).candidates[0].skill == name for text, name in cases.items())
    print(
        f"{size:6} skills  cold start {cold:.1f} s  warm {warm:.1f} s  edit {max(edits):.2f} s  top-1 {right:.0%}",
        flush=True,
    )
    return engine.router, [*cases], max(edits), warm


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[100, 1000, 10_000])
    sizes = sorted({BASE_SIZE, *parser.parse_args().sizes})
    with tempfile.TemporaryDirectory() as folder:
        measured = {size: measure(Path(folder, str(size)), size) for size in sizes}
    times: dict[int, list[float]] = {size: [] for size in sizes}
    for start in range(0, 100, 10):  # by turns, so that a busy moment hits every size
        for size, (router, messages, *_) in measured.items():
            for text in messages[start : start + 10]:
                began = time.perf_counter()
                router.route(text)
                times[size].append(1000 * (time.perf_counter() - began))
    medians = {size: statistics.median(each) for size, each in times.items()}
    for size, median in medians.items():
        print(f"{size:6} skills  routing {median:.2f} ms, {median / medians[BASE_SIZE]:.1f} times that at {BASE_SIZE}")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"peak memory, with every size loaded and three reloads of each: {peak:.0f} MB")
    slow = medians[sizes[-1]] > MAX_RATIO * medians[BASE_SIZE] or measured[sizes[-1]][2] > MAX_EDIT_SECONDS
    starts = measured[sizes[-1]][3] / measured[BASE_SIZE][3]
    print(f"a warm start at {sizes[-1]} skills takes {starts:.1f} times that at {BASE_SIZE}")
    sys.exit(slow or starts > MAX_START_RATIO or peak > MAX_MEGABYTES)


if __name__ == "__main__":
    main()
