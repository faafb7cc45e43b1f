"""`mcp`."""

import json
from typing import Annotated, Any

import typer

from skill_md.cli.app import ConfigPath, Roles, command, project, tell
from skill_md.cli.streams import results, start_log, typed
from skill_md.errors import ProjectError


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
    from skill_md.catalog.skills import Catalog
    from skill_md.cli.views import left_out
    from skill_md.policy.consent import needs_conversation
    from skill_md.turn.engine import Engine

    caller: dict[str, Any] = {"user": _attributes(typed(user or "")), "roles": [*map(typed, roles or ())]}

    def warn(catalog: Catalog) -> None:
        lines = left_out(catalog, "en")
        if kept_back := [skill.id for skill in catalog.skills.values() if needs_conversation(skill, catalog)]:
            lines.append(f"These run only in a conversation, so they are not offered: {', '.join(kept_back)}")
        needed = {
            each.source
            for skill in catalog.skills.values()
            for each in skill.contract.parameters
            if each.source and each.required and each.default is None
        }
        if lacking := sorted(needed - caller["user"].keys()):
            lines.append(f"Some skills will refuse this caller, since --user gives no {', '.join(lacking)}.")
        tell(*lines)

    root, settings = project(context, config)
    # The client's model does the routing, so no start waits for an encoder.
    settings = settings.model_copy(update={"routing": settings.routing.model_copy(update={"encoder": "none"})})
    start_log(root, also_stderr=True)
    with results() as out:
        engine = Engine(root, settings)
        engine.warm_up()
        tell(*engine.notices)
        warn(engine.catalog)
        asyncio.run(McpServer(engine, caller, elicit_only=elicit_only).serve(out, warn))


def _attributes(user: str) -> dict[str, Any]:
    from skill_md.turn.model import Message

    try:
        given = json.loads(user) if user.lstrip().startswith("{") else user or None
        return Message.model_validate({"text": "", "user": given}).user
    except ValueError:
        raise ProjectError('--user takes an id, or a JSON object such as {"id": "ann", "office": "Leeds"}.') from None
