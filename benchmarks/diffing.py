"""Time a one-file diff in a project of 200 skills, warm: python -m benchmarks.diffing. Exits 1 past 5 s."""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

from benchmarks.routing_scale import ACTIONS, KINDS, PLACES, THINGS, TRIGGERS
from benchmarks.routing_sets import write_project

SKILLS = 200
MAX_SECONDS = 5


def main() -> None:
    subjects = random.Random(0).sample(list(product(*map(str.split, (ACTIONS, KINDS, THINGS, PLACES)))), SKILLS)
    skills = [
        {
            "id": "-".join(words).lower(),
            "description": " ".join(words),
            "triggers": [t.format(*words) for t in TRIGGERS],
        }
        for words in subjects
    ]
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder), skills)
        for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "base"]):
            git = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
            subprocess.run([*git, *arguments], cwd=folder, check=True)
        write_project(Path(folder), [skills[0] | {"triggers": [skills[1]["triggers"][0], "something quite new"]}])
        times = []
        for _ in range(4):
            began = time.perf_counter()
            command = [sys.executable, "-m", "skill_md", "diff", "HEAD"]
            done = subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True, text=True)
            times.append(time.perf_counter() - began)
    warm = statistics.median(times[1:])
    print(f"{done.stdout.splitlines()[-1]}\ncold {times[0]:.1f} s, warm {warm:.1f} s")
    sys.exit(warm > MAX_SECONDS)


if __name__ == "__main__":
    main()
