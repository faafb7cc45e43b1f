"""Times what the engine adds to a tool call. Exits 1 past 0.5 ms for an async tool or 2 ms for an isolated one.

Run it as `python benchmarks/execution.py`. The tools return at once, so all of a `Dispatcher.run` is the engine's:
the check of its value, the policies, the call, the output check, the reply and the change of threads.
"""

import asyncio
import statistics
import sys
import tempfile
import time
from pathlib import Path

from skill_md import Dispatcher

CALLS, WARM_UP = 3000, 200
TOOLS = """
async def at_once(sku): return {"count": 3}
def in_a_thread(sku): return {"count": 3}
"""
SKILL = """\
---
description: Count a product.
isolate: {isolate}
---
## Parameters
| Name | Required | Description |
|---|---|---|
| sku | yes | Product code, 8 digits |
## Tools
- stock.{tool}
## Output
- count
## Reply
{{{{ count }}}} of {{{{ sku }}}} left.
## Errors
- UNAVAILABLE: Try later. retry 2
"""
# The tool, whether it is isolated, and the target in milliseconds.
KINDS = {"async": ("at_once", "no", 0.5), "sync": ("in_a_thread", "no", None), "isolated": ("in_a_thread", "yes", 2)}


def write_project(root: Path) -> None:
    files = {"config.yaml": "routing: {encoder: none}\n", "tools/stock.py": TOOLS}
    for kind, (tool, isolate, _) in KINDS.items():
        files[f"skills/{kind}/SKILL.md"] = SKILL.format(tool=tool, isolate=isolate)
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "utf-8")


async def milliseconds(dispatcher: Dispatcher, skill: str) -> list[float]:
    times = []
    for _ in range(WARM_UP + CALLS):
        began = time.perf_counter()
        turn = await dispatcher.run(skill, {"sku": "12345678"}, user="ann")
        times.append((time.perf_counter() - began) * 1000)
        assert turn.reply == "3 of 12345678 left.", turn
    return times


def main() -> None:
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder))
        with Dispatcher(folder) as dispatcher:
            for kind, (*_, target) in KINDS.items():
                times = asyncio.run(milliseconds(dispatcher, kind))
                median, high = statistics.median(times[WARM_UP:]), statistics.quantiles(times[WARM_UP:], n=20)[-1]
                print(f"{kind:<9} median {median:.2f} ms, 95th percentile {high:.2f} ms, first call {times[0]:.0f} ms")
                missed |= target is not None and median > target
    sys.exit(missed)


if __name__ == "__main__":
    main()
