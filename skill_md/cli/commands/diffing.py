"""`diff`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from skill_md.cli.app import ConfigPath, ReportFormat, command, tell
from skill_md.errors import ProjectError
from skill_md.locales import LANGUAGES


@command()
def diff(
    context: typer.Context,
    base: Annotated[str, typer.Argument(metavar="BASE", help="A git ref, or a project's folder.")],
    head: Annotated[str | None, typer.Argument(metavar="HEAD", help="The same. Default: the working tree.")] = None,
    config: ConfigPath = None,
    form: ReportFormat = "text",
    messages: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Real messages to replay too: text, CSV or JSON lines.")
    ] = None,
    accept: Annotated[bool, typer.Option("--accept", help="Let breaking changes pass.")] = False,
    language: Annotated[
        str | None,
        typer.Option("--lang", metavar="|".join(LANGUAGES), help="The language of the report. Default: the config's."),
    ] = None,
) -> None:
    """Show what an edit changes. No tool code runs. Exits 1 on a break that is not accepted."""
    import tempfile

    from skill_md.authoring.diff.compare import Diff
    from skill_md.authoring.diff.revisions import open_revision
    from skill_md.authoring.reports.render import render
    from skill_md.authoring.test.cases import read_messages

    if language not in (None, *LANGUAGES):
        raise ProjectError(f"--lang should be one of {', '.join(LANGUAGES)}.")
    project = config or context.obj or Path()
    root = (project if project.is_dir() else project.parent).resolve()
    texts = read_messages(messages) if messages else []
    with tempfile.TemporaryDirectory() as scratch:
        new = open_revision(project, head, Path(scratch, "head"), language)
        old = open_revision(project, base, Path(scratch, "base"), language)
        if not (old.catalog.loaded or new.catalog.loaded or new.catalog.findings):
            raise ProjectError(f"Neither side has a skill at {root}. Name the project's folder with --config.")
        comparison = Diff(old, new, root, language or new.config.language, accept)
        review = comparison.review(texts)
    tell(*comparison.notices)
    keys = ("rule", "level", "skill", "file", "line", "message", "accepted")
    findings = [finding.as_json(keys) for finding in review.findings]
    moved = [
        {"text": move.text, "from": move.before, "to": move.after}
        | {
            key: row
            for key, row in (("from_question", move.before_question), ("to_question", move.after_question))
            if row
        }
        for move in review.moved
    ]
    as_json = json.dumps({"findings": findings, "moved": moved}, ensure_ascii=False, indent=2)
    print(as_json if form == "json" else render(review, form, root))
    raise typer.Exit(review.failed)
