"""`chat` and `run`."""

import gc
import sys
from datetime import datetime
from typing import Annotated

import typer

from skill_md.cli.app import ConfigPath, Roles, SkillId, User, command, project
from skill_md.cli.streams import inert, messages, results, start_log, typed
from skill_md.config import Provider
from skill_md.errors import ProjectError


@command()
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
    # Saves a tenth of the start. Not for a server, which would then hold on to many large requests.
    gc.set_threshold(10_000)
    from skill_md.cli.chat import Chat, chat_in_json
    from skill_md.cli.engines import open_engine

    root, settings = project(context, config)
    if llm and llm != settings.llm.provider:
        # Another provider's model and address would send this one's key to the wrong place.
        others = {} if settings.llm.provider == "none" else {"model": None, "base_url": None}
        settings = settings.model_copy(update={"llm": settings.llm.model_copy(update={"provider": llm, **others})})
    start_log(root, also_stderr=as_json)
    with messages() as lines, results() as out, open_engine(root, settings) as (engine, runner):
        engine.warm_up()
        caller = {"user": user, "roles": roles}
        if as_json:
            chat_in_json(engine, runner, caller, lines, out)
        else:
            Chat(engine, runner, caller, lines, out).loop()


@command()
def run(
    context: typer.Context,
    skill: SkillId,
    pairs: Annotated[list[str] | None, typer.Argument(metavar="NAME=VALUE", help="The parameters.")] = None,
    config: ConfigPath = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Go ahead with a skill that needs a yes.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole turn as JSON.")] = False,
    user: User = None,
    roles: Roles = None,
) -> None:
    """Run one skill on the given values."""
    from skill_md.cli.engines import open_engine
    from skill_md.cli.paths import with_paths
    from skill_md.cli.views import pick_skill

    values = _parse_pairs(pairs or [])
    root, settings = project(context, config)
    start_log(root, also_stderr=True)
    with results() as out, open_engine(root, settings) as (engine, runner):
        caller = {"user": user, "roles": roles, "now": datetime.now(settings.timezone)}  # so both runs mean one day
        contract = pick_skill(engine.catalog, typed(skill)).contract
        skill = contract.id
        given = with_paths(contract, values)
        turn = runner.run(engine.run(skill, given, caller, yes, None, opens_paths=True))
        if turn.question and sys.stdin.isatty() and not as_json:
            print(inert(turn.question.text), file=sys.stderr)
            typer.confirm("Go ahead?", abort=True, err=True)
            turn = runner.run(engine.run(skill, given, caller, turn, None, opens_paths=True))
        if as_json or turn.status == "done":
            print(turn.model_dump_json() if as_json else inert(turn.reply), file=out)
    if turn.status == "confirm":
        raise ProjectError(f"{skill} needs a yes, so it did not run. Add --yes.")
    if turn.error:
        print(inert(f"{turn.error.code}: {turn.error.message}"), file=sys.stderr)
        raise typer.Exit(1)


def _parse_pairs(pairs: list[str]) -> dict[str, str]:
    values: dict[str, str] = {}
    for pair in pairs:
        name, equals, value = typed(pair).partition("=")
        if not equals:
            raise ProjectError(f"Write {name} as NAME=VALUE.")
        if name in values:
            raise ProjectError(f"{name} is given twice.")
        values[name] = value
    return values
