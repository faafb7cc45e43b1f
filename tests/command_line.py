"""Runs `skill-md` as a user does."""

import os
import subprocess
import sys

COMMAND = [sys.executable, "-m", "skill_md"]


def skill_md(folder, *arguments, stdin="", **env):
    return subprocess.run(
        [*COMMAND, *arguments],
        cwd=folder,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env=os.environ | env,
        timeout=120,
        check=False,
    )
