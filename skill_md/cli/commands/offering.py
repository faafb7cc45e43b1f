"""`mcp`."""

import json
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

from skill_md.cli.app import ConfigPath, Roles, command, project, tell
from skill_md.cli.streams import messages, results, start_log, typed
from skill_md.errors import ProjectError

if TYPE_CHECKING:
    from skill_md.catalog.skills import Catalog


@command()
def mcp(
    context: typer.Context,
    config: ConfigPath = None,
    user: Annotated[
        str | None, typer.Option(metavar="USER", help="The caller's id, or a JSON object with id and attributes.")
    ] = None,
    roles: Roles = None,
    elicit_only: Annotated[
        bool, typer.Option("--elicit-only", help="Take a yes only from the client's own dialog, never from its model.")
    ] = False,
) -> None:
    """Offer the skills as MCP tools, over stdio."""
    import asyncio
    import importlib.util

    if not importlib.util.find_spec("mcp"):
        raise ProjectError("MCP needs an extra: pip install '.[mcp]' in skill-md's folder.")

    from skill_md.agents.mcp_server import McpServer
    from skill_md.cli.views import left_out
    from skill_md.turn.engine import Engine

    caller: dict[str, Any] = {"user": _parse_user(typed(user or "")), "roles": [*map(typed, roles or ())]}

    def warn(catalog: "Catalog") -> None:
        tell(*left_out(catalog, "en"), *_out_of_reach(catalog, caller["user"]))

    root, settings = project(context, config)
    # The client's model does the routing, so no start waits for an encoder.
    settings = settings.model_copy(update={"routing": settings.routing.model_copy(update={"encoder": "none"})})
    start_log(root, also_stderr=True)
    with messages() as lines, results() as out:
        engine = Engine(root, settings)
        engine.warm_up()
        tell(*engine.notices)
        warn(engine.catalog)
        asyncio.run(McpServer(engine, caller, elicit_only=elicit_only).serve(lines, out, warn))


def _out_of_reach(catalog: "Catalog", user: Mapping[str, Any]) -> Iterator[str]:
    """Yield a line for each reason why a skill won't run for this caller."""
    from skill_md.agents.exports import needs_file
    from skill_md.policy.consent import needs_conversation

    skills = catalog.skills.values()
    if kept_back := [skill.id for skill in skills if needs_conversation(skill, catalog)]:
        yield f"These run only in a conversation, so they are not offered: {', '.join(kept_back)}"
    if kept_back := [skill.id for skill in skills if needs_file(skill)]:
        yield f"These need a file from the user, so they are not offered: {', '.join(kept_back)}"
    needed = [
        (skill.id, each.attribute)
        for skill in skills
        for each in skill.contract.parameters
        if each.source and each.required and each.default is None
    ]
    if lacking := sorted({attribute for _, attribute in needed if attribute and attribute not in user}):
        yield f"Some skills will refuse this caller, since --user gives no {', '.join(lacking)}."
    if provided := dict.fromkeys(skill for skill, attribute in needed if not attribute):
        yield f"These will refuse, as only another skill in a conversation can fill their Source: {', '.join(provided)}"


def _parse_user(user: str) -> dict[str, Any]:
    """Return the attributes that --user gives, as an id or as a JSON object."""
    from skill_md.turn.model import Message

    try:
        given = json.loads(user) if user.lstrip().startswith("{") else user or None
        return Message.model_validate({"text": "", "user": given}).user
    except ValueError:
        raise ProjectError('--user takes an id, or a JSON object such as {"id": "ann", "office": "Leeds"}.') from None
