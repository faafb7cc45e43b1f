"""`init` and `new`."""

import os
import shlex
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from skill_md.cli.app import ConfigPath, LanguageCode, command, project, tell
from skill_md.cli.streams import results, typed
from skill_md.errors import ProjectError
from skill_md.locales import DEFAULT_LANGUAGE, sentence


@command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where to put it.")] = Path(),
    github: Annotated[
        bool, typer.Option("--github", help="Add a workflow that runs check, test and diff on pull requests.")
    ] = False,
    pre_commit: Annotated[bool, typer.Option("--pre-commit", help="Add a git hook that runs check.")] = False,
    language: Annotated[
        LanguageCode, typer.Option("--lang", help="The language of the config, the skills and their comments.")
    ] = DEFAULT_LANGUAGE,
    empty: Annotated[bool, typer.Option("--empty", help="Leave out the demo's skills and tools.")] = False,
) -> None:
    """Start a project that holds the demo shop, or an empty one. No file is overwritten.

    In a project that exists, --github and --pre-commit add only their own file.
    """
    from skill_md.cli.scaffold import create, project_files
    from skill_md.cli.scaffold_git import hook, installed_source, workflow

    source = installed_source()
    added = (workflow(folder, source) if github else {}) | (hook(folder) if pre_commit else {})
    exists = (folder / "config.yaml").exists() or (folder / "skills").is_dir()
    files = {} if added and exists else project_files(folder, language, empty=empty)
    create(files | added)
    worded = partial(sentence, language, "cli")
    there = "" if folder == Path() else f"cd {shlex.quote(typed(str(folder)))} && "
    if files:
        tell(worded("init.empty" if empty else "init.demo", there=there))
    tell(*(worded("init.created", path=typed(os.path.relpath(path))) for path in added))
    if github:
        tell(worded("init.source" if source else "init.no_source", source=source))
    if not added:
        tell(worded("init.more"))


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
        files = workspace.files(draft)
        create(files)
        print(*(typed(os.path.relpath(path)) for path in files), sep="\n", file=out)
        if draft.findings:
            tell(workspace.report(draft))
        tell(*draft.notes)
