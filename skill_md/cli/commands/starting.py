"""`init` and `new`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from skill_md.cli.app import ConfigPath, app, project
from skill_md.cli.streams import results


@app.command()
def init(folder: Annotated[Path, typer.Argument(help="Where to put it.")] = Path()) -> None:
    """Start a project that holds the demo shop. No file is overwritten."""
    from skill_md.cli.scaffold import copy_demo

    copy_demo(folder)
    there = "" if folder == Path() else f"cd {folder} && "
    print(f"Created the demo shop. Try it with: {there}skill-md chat", file=sys.stderr)


@app.command()
def new(
    context: typer.Context,
    skill: Annotated[str, typer.Argument(metavar="ID", help="Such as gift-card.")],
    config: ConfigPath = None,
) -> None:
    """Write a SKILL.md and a tool to start from."""
    from skill_md.cli.scaffold import write_skill

    root, settings = project(context, config)
    with results() as out:
        for path in write_skill(root, settings, skill):
            print(os.path.relpath(path), file=out)
