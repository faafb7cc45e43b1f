"""`test`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from skill_md.cli.app import ConfigPath, ReportFormat, ReportLanguage, Roles, User, command, project, tell
from skill_md.cli.streams import inert, results, start_log, typed
from skill_md.errors import ProjectError
from skill_md.locales import sentence


@command("test")
def run_tests(
    context: typer.Context,
    ids: Annotated[list[str] | None, typer.Argument(metavar="ID", help="The skills to test. Default: all.")] = None,
    config: ConfigPath = None,
    form: ReportFormat = "text",
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the results as JUnit XML.")] = None,
    now: Annotated[
        str | None, typer.Option(metavar="TIME", help="What relative dates count from. Default: 2026-01-14T09:00.")
    ] = None,
    user: User = None,
    roles: Roles = None,
    allow_writes: Annotated[
        bool, typer.Option("--allow-writes", help="Run tools that write and have no stub.")
    ] = False,
    llm: Annotated[bool, typer.Option("--llm", help="Use the LLM of config.yaml.")] = False,
    lang: ReportLanguage = None,
) -> None:
    """Run the Tests tables, triggers and Not for lines. Exits 1 when one fails."""
    from skill_md.authoring.reports.render import render
    from skill_md.authoring.test.bench import Bench, Setup
    from skill_md.authoring.test.outcomes import as_json, as_junit, as_review
    from skill_md.authoring.test.suite import collect
    from skill_md.cli.views import pick_skill

    root, settings = project(context, config)
    setup = Setup(now=now, user=user, roles=tuple(roles or ()), allow_writes=allow_writes, llm=llm, language=lang)
    start_log(root, also_stderr=False)
    with results() as out, closing(Bench(root, settings, setup)) as bench:
        catalog = bench.engine.catalog
        chosen = {skill.id: skill for skill in (pick_skill(catalog, typed(name)) for name in ids or ())}
        outcomes = [bench.run(case) for case in collect(catalog, list(chosen.values()))]
        notices = bench.engine.notices
        tell(*notices)
        review = as_review(outcomes, bench.language, notices)
        report = as_json(outcomes, notices) if form == "json" else render(review, form, root)
        print(inert(report), file=out)
    if junit:
        _write(junit, as_junit(outcomes, notices), bench.language)
    raise typer.Exit(review.failed)


def _write(file: Path, content: bytes, language: str) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    except OSError as error:
        raise ProjectError(sentence(language, "testing", "unwritable", file=file, problem=error.strerror)) from None
