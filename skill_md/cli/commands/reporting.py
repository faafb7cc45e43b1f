"""`log` and `stats`."""

import json
import sys
from dataclasses import asdict
from typing import Annotated, Literal

import typer

from skill_md.cli.app import ConfigPath, Days, Format, ReportLanguage, command, project
from skill_md.cli.streams import inert
from skill_md.errors import ProjectError
from skill_md.locales import lookup, sentence

# How many rows there are where no option says.
TURNS_LISTED = 50
UNMATCHED_LISTED = 10
UNMATCHED_EXPORTED = 1000
MAX_ROWS = 50_000
# The values of `Status`, which would cost every command the engine's import.
StatusName = Literal["done", "ask", "confirm", "clarify", "cancelled", "handoff", "no_match", "error"]


@command()
def log(
    context: typer.Context,
    trace: Annotated[
        str | None, typer.Argument(metavar="TRACE", help="A trace id, or its start. Default: the latest turn.")
    ] = None,
    config: ConfigPath = None,
    last: Annotated[
        int | None, typer.Option(min=1, max=MAX_ROWS, metavar="N", help="List this many of the latest turns.")
    ] = None,
    conversation: Annotated[str | None, typer.Option(metavar="NAME", help="List only this conversation's.")] = None,
    user: Annotated[str | None, typer.Option(metavar="ID", help="List only this user's.")] = None,
    skill: Annotated[str | None, typer.Option(metavar="ID", help="List only this skill's.")] = None,
    status: Annotated[StatusName | None, typer.Option(help="List only those that ended so.")] = None,
    form: Format = "text",
    lang: ReportLanguage = None,
) -> None:
    """Show a logged turn. It has the message, candidates, values, calls and tokens."""
    from skill_md.authoring.usage.turns import from_log, latest, traced
    from skill_md.cli.usage_views import turn_list, turn_text

    filters = {"conversation": conversation, "user": user, "skill": skill, "status": status}
    last = last or (TURNS_LISTED if any(filters.values()) else None)
    if trace is not None and last:
        raise ProjectError("Give a trace, or --last and filters, not both.")
    root, settings = project(context, config)
    language = lang or settings.language
    records = from_log(
        root, settings.store, lambda on: latest(on, last or 1, **filters) if trace is None else [traced(on, trace)]
    )
    if not records:
        print(lookup(language, "usage", "log.no_match" if any(filters.values()) else "log.empty"), file=sys.stderr)
    elif form == "json":
        print("\n".join(json.dumps(asdict(record), ensure_ascii=False) for record in records))
    else:
        zone = settings.timezone
        print(inert(turn_list(records, zone) if last else turn_text(records[0], zone, language)))


@command()
def stats(
    context: typer.Context,
    config: ConfigPath = None,
    days: Days = 30,
    only_unmatched: Annotated[
        bool, typer.Option("--unmatched", help="Print only the unmatched messages, for `eval` and `diff --messages`.")
    ] = False,
    top: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=MAX_ROWS,
            metavar="N",
            help=f"How many of those. Default: {UNMATCHED_LISTED}, or {UNMATCHED_EXPORTED} with --unmatched.",
        ),
    ] = None,
    form: Annotated[Literal["text", "json", "csv"], typer.Option("--format", help="How to print the result.")] = "text",
    lang: ReportLanguage = None,
) -> None:
    """Show how each skill is used, and which messages found none. No tool code runs."""
    from skill_md.authoring.usage.figures import figures, unmatched
    from skill_md.authoring.usage.turns import from_log
    from skill_md.catalog.loader import Loader
    from skill_md.cli.usage_views import figures_csv, figures_text, unmatched_export
    from skill_md.contract.model import skill_id

    root, settings = project(context, config)
    if only_unmatched:
        messages = from_log(root, settings.store, lambda on: unmatched(on, days, top or UNMATCHED_EXPORTED))
        exported = unmatched_export(messages, form)
        print(inert(exported) if form == "text" else exported, end="")
        if not messages:
            print(sentence(lang or settings.language, "usage", "stats.none", days=days), file=sys.stderr)
        return
    catalog = Loader(root, settings, untrusted=lambda path: True).load()
    handoff = skill_id(settings.handoff or "")
    found = from_log(
        root,
        settings.store,
        lambda on: figures(on, catalog, handoff, days, top or UNMATCHED_LISTED, settings.store.conversation_minutes),
    )
    if form == "json":
        print(json.dumps(asdict(found), ensure_ascii=False, indent=2))
    elif form == "csv":
        print(figures_csv(found), end="")
    else:
        print(inert(figures_text(found, lang or settings.language)))
