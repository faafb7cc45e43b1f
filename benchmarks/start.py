"""Times a warm start of the demo at a terminal, up to its first prompt. Exits 1 past 1.5 s or 250 MB.

Run it as `python benchmarks/start.py`, on Linux.
"""

import os
import pty
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from skill_md.cli.scaffold import copy_demo

MAX_SECONDS = 1.5
MAX_MEGABYTES = 250
RUNS = 7
PROMPT = b"\x1b[?2004h"  # a prompt switches bracketed paste on


def start(project: Path) -> tuple[float, float, float]:
    """Seconds to the first prompt, seconds from there to the first answer, and the peak memory in MB."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    terminal, child = pty.openpty()

    def wait_for(text: bytes) -> float:
        seen = b""
        while text not in seen:
            seen += os.read(terminal, 4096)
        return time.perf_counter()

    began = time.perf_counter()
    command = [sys.executable, str(project / "dispatcher.py")]
    process = subprocess.Popen(
        command, stdin=child, stdout=child, stderr=child, env=env | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    )
    os.close(child)
    prompted = wait_for(PROMPT)
    os.write(terminal, b"Where is my order 202611280000001001?\r")
    answered = wait_for(b"Desk lamp")
    process.terminate()
    *_, usage = os.wait4(process.pid, 0)
    os.close(terminal)
    return prompted - began, answered - prompted, usage.ru_maxrss / 1024


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        copy_demo(Path(folder))
        _, *warm = (start(Path(folder)) for _ in range(RUNS + 1))
    prompt, answer, memory = map(statistics.median, zip(*warm, strict=True))
    print(f"first prompt {prompt:.2f} s, first answer {answer:.2f} s later, peak memory {memory:.0f} MB")
    sys.exit(prompt > MAX_SECONDS or memory > MAX_MEGABYTES)


if __name__ == "__main__":
    main()
