"""`inbox`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from skill_md.cli.app import ConfigPath, Days, Format, ReportLanguage, command, project
from skill_md.cli.streams import inert, results
from skill_md.errors import ProjectError


@command()
def inbox(
    context: typer.Context,
    trace: Annotated[
        str | None, typer.Argument(metavar="TRACE", help="A listed message's trace id, or its start.")
    ] = None,
    config: ConfigPath = None,
    days: Days = 7,
    top: Annotated[int, typer.Option(min=1, max=2000, metavar="N", help="How many groups to list.")] = 20,
    trigger: Annotated[str | None, typer.Option(metavar="SKILL", help="Make the message a trigger.")] = None,
    not_for: Annotated[str | None, typer.Option(metavar="SKILL", help="Make it a Not for line.")] = None,
    off_topic: Annotated[bool, typer.Option("--off-topic", help="Make it an example of what no skill is for.")] = False,
    test: Annotated[str | None, typer.Option(metavar="SKILL", help="Make it a row under Tests.")] = None,
    text: Annotated[str | None, typer.Option(metavar="TEXT", help="Use these words instead.")] = None,
    save: Annotated[bool, typer.Option("--save", help="Write the edit, after its replay.")] = False,
    form: Format = "text",
    lang: ReportLanguage = None,
) -> None:
    """List the conversations that went badly, or replay an edit that would help one."""
    from skill_md.authoring.inbox import grouping, suggestions, troubles
    from skill_md.authoring.inbox.personal import impersonal
    from skill_md.authoring.project import on_disk
    from skill_md.authoring.usage.turns import from_log, traced
    from skill_md.cli.engines import open_engine
    from skill_md.cli.inbox_views import effect_text, groups_text
    from skill_md.contract.model import skill_id

    options: dict[suggestions.Kind, str | bool | None] = {
        "trigger": trigger,
        "not_for": not_for,
        "off_topic": off_topic,
        "test": test,
    }
    edits = {kind: skill for kind, skill in options.items() if skill}
    if len(edits) != (1 if trace or text else 0):
        raise ProjectError("Give a trace or --text, with one of --trigger, --not-for, --off-topic and --test.")
    with results() as out, open_engine(*project(context, config)) as (engine, _):
        root, store, language = engine.root, engine.config.store, lang or engine.config.language
        if not edits:
            found = from_log(root, store, lambda on: troubles.troubled(on, days, store.conversation_minutes))
            groups = grouping.groups(found, engine.encoder)[:top]
            as_json = json.dumps([*map(asdict, groups)], ensure_ascii=False, indent=2)
            print(as_json if form == "json" else inert(groups_text(groups, days, language)), file=out)
            return
        ((kind, skill),) = edits.items()
        message = text or impersonal(from_log(root, store, lambda on: traced(on, trace or "")).text)
        suggestion = suggestions.Suggestion(kind, message, skill_id(skill) if isinstance(skill, str) else None)
        edit = suggestions.edit_for(suggestion, engine, language)
        logged = from_log(root, store, lambda on: troubles.requests(on, days))
        effect = suggestions.effect_of(suggestion, edit, engine, logged)
        if save:
            _save(root / on_disk(edit.file), edit.text)
        moved = {key: [each._asdict() for each in getattr(effect, key)] for key in ("gains", "moves")}
        as_json = json.dumps({"file": edit.file, "text": message, "saved": save, **moved}, ensure_ascii=False, indent=2)
        print(
            as_json if form == "json" else inert(effect_text(message, edit.file, effect, language, is_saved=save)),
            file=out,
        )


def _save(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    except OSError as error:
        raise ProjectError(f"{path} can't be written: {error.strerror}.") from None
