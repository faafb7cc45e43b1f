"""The commands and their options. Each imports what it needs, so that none pays for another's start."""

import json
import os
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from skill_md.cli.streams import inert, results, start_log, typed
from skill_md.config import Config, Provider, read_project
from skill_md.errors import ProjectError

app = typer.Typer(
    help="Write a SKILL.md, drop in a tool, chat with it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

ConfigPath = Annotated[
    Path | None,
    typer.Option("--config", "-c", help="The project's config.yaml or folder. Default: the current folder."),
]
SkillId = Annotated[str, typer.Argument(metavar="ID", help="A skill's id, as `list` prints it.")]
Format = Annotated[Literal["text", "json"], typer.Option("--format", help="How to print the result.")]
User = Annotated[str | None, typer.Option("--user", help="The caller's id.")]
Roles = Annotated[list[str] | None, typer.Option("--role", help="A role that the caller has. Repeat it for more.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"skill-md {version('skill-md')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    context: typer.Context,
    config: ConfigPath = None,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    context.obj = config


def _project(context: typer.Context, config: Path | None) -> tuple[Path, Config]:
    return read_project(config or context.obj or Path())


@app.command()
def chat(
    context: typer.Context,
    config: ConfigPath = None,
    llm: Annotated[Provider | None, typer.Option(help="Use this provider instead of llm.provider.")] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Read one JSON message a line, and print one turn a line.")
    ] = False,
    user: User = None,
    roles: Roles = None,
) -> None:
    """Talk to the project's skills."""
    from skill_md.cli.chat import Chat, chat_in_json
    from skill_md.engine import Engine

    root, settings = _project(context, config)
    if llm and llm != settings.llm.provider:
        # Another provider's model and address would send this one's key to the wrong place.
        others = {} if settings.llm.provider == "none" else {"model": None, "base_url": None}
        settings = settings.model_copy(update={"llm": settings.llm.model_copy(update={"provider": llm, **others})})
    start_log(root, also_stderr=as_json)
    with results() as out:
        engine = Engine(root, settings)
        engine.warm_up()
        caller = {"user": user, "roles": roles}
        if as_json:
            chat_in_json(engine, caller, out)
        else:
            Chat(engine, caller, out).loop()


@app.command()
def run(
    context: typer.Context,
    skill: SkillId,
    pairs: Annotated[list[str] | None, typer.Argument(metavar="[NAME=VALUE]...", help="The parameters.")] = None,
    config: ConfigPath = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Go ahead with a skill that needs a yes.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole turn as JSON.")] = False,
    user: User = None,
    roles: Roles = None,
) -> None:
    """Run one skill on the given values."""
    import asyncio

    from skill_md.cli.views import pick_skill
    from skill_md.engine import Engine

    values: dict[str, str] = {}
    for pair in pairs or ():
        name, equals, value = typed(pair).partition("=")
        if not equals or name in values:
            raise ProjectError(f"{name} is given twice." if equals else f"Write {name} as NAME=VALUE.")
        values[name] = value
    root, settings = _project(context, config)
    start_log(root, also_stderr=True)
    with results() as out:
        engine = Engine(root, settings)
        caller, skill = {"user": user, "roles": roles}, pick_skill(engine.catalog, skill).id
        turn = asyncio.run(engine.run(skill, values, caller, yes, None))
        if turn.status == "confirm" and sys.stdin.isatty() and not as_json:
            print(inert(turn.reply.rpartition("\n")[0]), file=sys.stderr)
            typer.confirm("Go ahead?", abort=True, err=True)
            turn = asyncio.run(engine.run(skill, turn.params, caller, True, None))
        if as_json or turn.status == "done":
            print(turn.model_dump_json() if as_json else inert(turn.reply), file=out)
    if turn.status == "confirm":
        raise ProjectError(f"{skill} needs a yes, so it did not run. Add --yes.")
    if turn.error:
        print(inert(f"{turn.error.code}: {turn.error.message}"), file=sys.stderr)
        raise typer.Exit(1)


@app.command()
def check(
    context: typer.Context,
    config: ConfigPath = None,
    form: Format = "text",
) -> None:
    """Load every skill and report what is wrong. Exits 1 on an error."""
    from skill_md.catalog.loader import Loader
    from skill_md.cli.views import check_json, check_text
    from skill_md.review.advice import advice

    root, settings = _project(context, config)
    with results() as out:
        catalog = Loader(root, settings, settings.language).load()
        catalog = replace(catalog, findings=(*catalog.findings, *advice(catalog, settings, settings.language)))
        print(check_json(catalog) if form == "json" else inert(check_text(catalog)), file=out)
    raise typer.Exit(any(finding.level == "error" for finding in catalog.findings))


@app.command()
def route(
    context: typer.Context,
    text: Annotated[str, typer.Argument(help="A user's message.")],
    config: ConfigPath = None,
    form: Format = "text",
) -> None:
    """Show where a message would go, and why. Nothing runs."""
    from skill_md.cli.routing_views import route_text
    from skill_md.cli.views import warn_of_losses
    from skill_md.engine import Engine

    with results() as out:
        engine = Engine(*_project(context, config))
        routing = engine.router.route(typed(text))
        warn_of_losses(engine)
        print(
            json.dumps(asdict(routing), ensure_ascii=False) if form == "json" else inert(route_text(routing)), file=out
        )


@app.command("eval")
def evaluate_routing(
    context: typer.Context,
    cases: Annotated[
        Path | None, typer.Argument(help="CSV or JSON lines, with text and skill. Default: the triggers.")
    ] = None,
    config: ConfigPath = None,
    form: Format = "text",
) -> None:
    """Measure routing on labelled messages. No tool runs. Exits 1 when a row can't be judged."""
    import asyncio

    from skill_md.cli.routing_views import evaluation_text
    from skill_md.cli.views import warn_of_losses
    from skill_md.engine import Engine
    from skill_md.review.cases import read_cases
    from skill_md.review.evaluation import cross_validate, evaluate, summary

    labelled = read_cases(cases) if cases else None
    with results() as out:
        engine = Engine(*_project(context, config))
        engine.warm_up()
        warn_of_losses(engine)
        figures = summary(asyncio.run(evaluate(engine, labelled)) if labelled else [*cross_validate(engine)])
        print(
            json.dumps(figures, ensure_ascii=False, indent=2) if form == "json" else inert(evaluation_text(figures)),
            file=out,
        )
    raise typer.Exit(bool(figures["errors"]))


@app.command("list")
def list_skills(context: typer.Context, config: ConfigPath = None) -> None:
    """List the skills that run."""
    from skill_md.catalog.loader import Loader
    from skill_md.cli.views import left_out, skill_table

    root, settings = _project(context, config)
    with results() as out:
        catalog = Loader(root, settings).load()
        print(inert(skill_table(catalog.skills.values(), settings.language)), file=out)
        for line in left_out(catalog, "en"):
            print(inert(line), file=sys.stderr)


@app.command()
def show(context: typer.Context, skill: SkillId, config: ConfigPath = None) -> None:
    """Print a skill's contract as the engine understood it."""
    from skill_md.catalog.loader import Loader
    from skill_md.cli.card import card
    from skill_md.cli.views import pick_skill

    root, settings = _project(context, config)
    with results() as out:
        print(inert(card(pick_skill(Loader(root, settings).load(), skill), settings.language)), file=out)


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

    root, settings = _project(context, config)
    with results() as out:
        for path in write_skill(root, settings, skill):
            print(os.path.relpath(path), file=out)
