"""Time the router on generated catalogs: python -m benchmarks.routing_scale [SKILLS...]"""

import argparse
import random
import resource
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from itertools import product

from benchmarks.routing_sets import contract_of, remembering
from skill_md.routing.router import Router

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


def median_ms(work: Callable[[str], object], texts: Sequence[str]) -> float:
    times = []
    for text in texts:
        start = time.perf_counter()
        work(text)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[5, 150, 1000, 10_000])
    encoder = remembering("english")
    assert encoder
    subjects = list(product(*map(str.split, (ACTIONS, KINDS, THINGS, PLACES))))
    chance = random.Random(0)
    chance.shuffle(subjects)
    for size in parser.parse_args().sizes:
        skills = {"-".join(subject).lower(): subject for subject in subjects[:size]}
        contracts = [
            contract_of({"id": name, "description": " ".join(words), "triggers": [t.format(*words) for t in TRIGGERS]})
            for name, words in skills.items()
        ]
        encoder.vectors.clear()
        start = time.perf_counter()
        Router(contracts, encoder)
        cold = time.perf_counter()
        router = Router(contracts, encoder)
        warm = time.perf_counter()
        # The number keeps the encoder from remembering a message.
        cases = {
            f"{MESSAGE.format(*skills[name])} {n}": name for n, name in enumerate(chance.choices([*skills], k=300))
        }
        routing = median_ms(router.route, [*cases])
        encoding = median_ms(lambda text: encoder.encode([text]), [text.upper() for text in cases])
        right = sum(router.route(text).candidates[0].skill == name for text, name in cases.items())
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        print(
            f"{size:6} skills  build {cold - start:.2f} s, {warm - cold:.2f} s with vectors at hand  "
            f"route {routing:.2f} ms, encoder alone {encoding:.2f} ms  "
            f"top1 {right / len(cases):.0%}  peak {peak:.0f} MB",
            flush=True,
        )


if __name__ == "__main__":
    main()
