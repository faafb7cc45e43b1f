"""`init` and `new`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from skill_md.cli.app import ConfigPath, command, project, tell
from skill_md.cli.streams import results, typed
from skill_md.errors import ProjectError


@command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where to put it.")] = Path(),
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


@command()
def new(
    context: typer.Context,
    skill: Annotated[
        str | None, typer.Argument(metavar="ID", help="Such as gift-card or 会员卡. A draft can name itself.")
    ] = None,
    function: Annotated[
        str | None, typer.Option("--from", metavar="MODULE.FUNCTION", help="Draft it from this tool, with no LLM.")
    ] = None,
    describe: Annotated[str | None, typer.Option(metavar="TEXT", help="Have the LLM draft it from this.")] = None,
    config: ConfigPath = None,
) -> None:
    """Write a SKILL.md and a tool to start from, or draft a SKILL.md. No file is overwritten."""
    import asyncio

    from skill_md.authoring.drafting.drafts import NoDraft, Workspace
    from skill_md.authoring.drafting.from_description import draft_described
    from skill_md.authoring.drafting.from_function import draft_from
    from skill_md.authoring.drafting.starter import starter
    from skill_md.cli.scaffold import create
    from skill_md.contract.model import skill_id

    root, settings = project(context, config)
    skill = skill and skill_id(typed(skill))
    with results() as out:
        workspace = Workspace(root, settings)
        try:
            if function is not None and describe is None:
                draft = draft_from(workspace, typed(function), skill)
            elif describe is not None and function is None:
                draft = asyncio.run(draft_described(workspace, typed(describe), skill, tell))
            elif skill and function is None:
                draft = starter(workspace, skill)
            else:
                raise ProjectError(workspace.worded("usage"))
        except NoDraft as error:
            tell(str(error))
            raise typer.Exit(1) from None
        create(files := workspace.files(draft))
        print(*(typed(os.path.relpath(path)) for path in files), sep="\n", file=out)
        if draft.findings:
            tell(workspace.report(draft))
        tell(*draft.notes)
