"""`route` and `eval`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from skill_md.cli.app import ConfigPath, Format, command, project
from skill_md.cli.streams import inert, results, typed


@command()
def route(
    context: typer.Context,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="A user's message.")],
    config: ConfigPath = None,
    form: Format = "text",
) -> None:
    """Show where a message would go, and why. Nothing runs."""
    from skill_md.cli.engines import open_engine
    from skill_md.cli.routing_views import route_json, route_text
    from skill_md.cli.views import warn_of_losses

    with results() as out, open_engine(*project(context, config)) as (engine, _):
        language = engine.config.language
        routing = engine.router.route(typed(text))
        warn_of_losses(engine, language)
        skills = engine.catalog.skills
        print(route_json(routing, skills) if form == "json" else inert(route_text(routing, skills, language)), file=out)


@command("eval")
def evaluate_routing(
    context: typer.Context,
    cases: Annotated[
        Path | None,
        typer.Argument(metavar="CASES", help="CSV or JSON lines, with text and skill. Default: the triggers."),
    ] = None,
    config: ConfigPath = None,
    form: Format = "text",
) -> None:
    """Measure routing on labelled messages. No tool runs. Exits 1 when a row can't be judged."""
    from skill_md.authoring.test.cases import read_cases
    from skill_md.authoring.test.evaluation import cross_validate, evaluate, summary
    from skill_md.cli.engines import open_engine
    from skill_md.cli.routing_views import evaluation_text
    from skill_md.cli.views import warn_of_losses

    labelled = read_cases(cases) if cases else None
    with results() as out, open_engine(*project(context, config)) as (engine, runner):
        language = engine.config.language
        engine.warm_up()
        warn_of_losses(engine, language)
        figures = summary(runner.run(evaluate(engine, labelled)) if labelled else [*cross_validate(engine)])
        as_json = json.dumps(figures, ensure_ascii=False, indent=2)
        print(as_json if form == "json" else inert(evaluation_text(figures, language)), file=out)
    raise typer.Exit(bool(figures["errors"]))
