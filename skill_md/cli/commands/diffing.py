"""`diff`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skill_md.cli.app import ConfigPath, ReportFormat, ReportLanguage, command, project_path, tell
from skill_md.errors import ProjectError

if TYPE_CHECKING:
    from skill_md.authoring.reports.model import Review

FINDING_KEYS = ("rule", "level", "skill", "file", "line", "message", "accepted")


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
    language: ReportLanguage = None,
) -> None:
    """Show what an edit changes. No tool code runs. Exits 1 on a break that is not accepted."""
    import tempfile

    from skill_md.authoring.diff.compare import Diff
    from skill_md.authoring.diff.revisions import open_revision
    from skill_md.authoring.reports.render import render
    from skill_md.authoring.test.cases import read_messages

    project = project_path(context, config)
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
    print(_as_json(review) if form == "json" else render(review, form, root))
    raise typer.Exit(review.failed)


def _as_json(review: "Review") -> str:
    moved = []
    for move in review.moved:
        questions = {"from_question": move.before_question, "to_question": move.after_question}
        present = {key: question for key, question in questions.items() if question}
        moved.append({"text": move.text, "from": move.before, "to": move.after, **present})
    findings = [finding.as_json(FINDING_KEYS) for finding in review.findings]
    return json.dumps({"findings": findings, "moved": moved}, ensure_ascii=False, indent=2)
