"""Whether `check` grows linearly from 100 to 1,000 skills: python -m benchmarks.checking

Half of the skills have a table, a tool and error codes. One in twenty is worded like its neighbour.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.routing_sets import write_project

# Two skills load every module that the larger projects do, and stand for the start.
SIZES = (2, 100, 1000)
RUNS = 7
# Ten times the skills may take this many times as long, once the start is taken off. Quadratic would be 100.
MOST_GROWTH = 15

FRAMES = ("I want to {} my {}", "how do I {} the {}", "please {} a {} for me", "can you {} our {}", "{} this {} now")
TERMS = """
## Parameters
| Name | Type | Required |
|---|---|---|
| count | integer | yes |

## Tools
- {module}.look_up

## Errors
- SOLD_OUT: None left.
"""
TOOL = """\
from skill_md import SkillError

def look_up(count: int) -> dict[str, int]:
    if count > 9:
        raise SkillError("SOLD_OUT")
    return {"count": count}
"""


def write_skills(root: Path, count: int) -> None:
    chance = random.Random(0)

    def word() -> str:
        return "".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(4))

    skills: list[dict[str, Any]] = []
    for number in range(count):
        verb, noun = word(), f"{word()} {word()}"
        triggers = [frame.format(verb, noun) for frame in FRAMES]
        if number % 20 == 1:
            triggers = [f"{text} {word()[:4]}" for text in skills[-1]["triggers"]]
        skills.append({"id": f"skill-{number}", "description": f"Helps to {verb} a {noun}.", "triggers": triggers})
    write_project(root, skills)
    (root / "tools").mkdir()
    for number in range(0, count, 2):
        (root / f"tools/service_{number}.py").write_text(TOOL, "utf-8")
        with (root / f"skills/skill-{number}/SKILL.md").open("a", encoding="utf-8") as file:
            file.write(TERMS.format(module=f"service_{number}"))


def seconds_to_check(root: Path, count: int) -> float:
    command = [sys.executable, "-m", "skill_md", "check", "--format", "json", "-c", str(root)]
    began = time.perf_counter()
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert len(report["skills"]) == count
    assert len(report["findings"]) >= count // 20
    return time.perf_counter() - began


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        roots = {count: Path(folder, str(count)) for count in SIZES}
        for count, root in roots.items():
            write_skills(root, count)
        # The sizes take turns, so that a busy spell on the machine does not fall on one of them.
        rounds = [[seconds_to_check(root, count) for count, root in roots.items()] for _ in range(RUNS)]
    start, small, large = best = [min(times) for times in zip(*rounds, strict=True)]
    for count, seconds in zip(SIZES, best, strict=True):
        print(f"{count:>5} skills: {seconds:.2f} s")
    growth = (large - start) / (small - start)
    print(f"growth: {large / small:.1f} times, or {growth:.1f} without the start (at most {MOST_GROWTH})")
    return int(growth > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
