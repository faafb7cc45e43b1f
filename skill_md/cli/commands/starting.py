"""`init` and `new`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from skill_md.cli.app import ConfigPath, app, project
from skill_md.cli.streams import results


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(help="Where to put it.")] = Path(),
    github: Annotated[
        bool, typer.Option("--github", help="Add a workflow that runs check, test and diff on pull requests.")
    ] = False,
    pre_commit: Annotated[bool, typer.Option("--pre-commit", help="Add a git hook that runs check.")] = False,
) -> None:
    """Start a project that holds the demo shop. No file is overwritten.

    In a project that exists, --github and --pre-commit add only their own file.
    """
    from skill_md.cli.scaffold import create, demo_files
    from skill_md.cli.scaffold_git import hook, installed_source, source_advice, workflow

    source = installed_source()
    added = (workflow(folder, source) if github else {}) | (hook(folder) if pre_commit else {})
    exists = (folder / "config.yaml").exists() or (folder / "skills").is_dir()
    demo = {} if added and exists else demo_files(folder)
    create(demo | added)
    there = "" if folder == Path() else f"cd {folder} && "
    lines = [f"Created the demo shop. Try it with: {there}skill-md chat"] if demo else []
    lines += [f"Created {os.path.relpath(path)}" for path in added]
    if github:
        lines.append(source_advice(source))
    if not added:
        lines.append("There, `skill-md init --github` adds a review of pull requests, and `--pre-commit` a git hook.")
    print("\n".join(lines), file=sys.stderr)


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
