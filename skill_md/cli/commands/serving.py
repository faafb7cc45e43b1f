"""`serve`."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from skill_md.cli.app import ConfigPath, command, project, tell
from skill_md.cli.streams import lasting_output, start_log
from skill_md.errors import ProjectError


@command()
def serve(
    context: typer.Context,
    config: ConfigPath = None,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 picks a free one.")] = 8000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any address but loopback needs server.keys.")
    ] = "127.0.0.1",
    edit: Annotated[bool, typer.Option("--edit", help="Let the page edit SKILL.md files. Loopback only.")] = False,
) -> None:
    """Serve the HTTP API and the web page."""
    if not all(map(find_spec, ("fastapi", "uvicorn", "prometheus_client"))):
        raise ProjectError("serve needs an extra: pip install '.[server]' in skill-md's folder.")
    from skill_md.catalog.skills import Catalog
    from skill_md.cli.views import left_out, warn_of_losses
    from skill_md.locales import say
    from skill_md.server.access import Gate
    from skill_md.server.running import Server, address_of, listen
    from skill_md.turn.engine import Engine

    def tell_of_reload(catalog: Catalog) -> None:
        tell(*left_out(catalog, "en"), say("en", "terminal.reloaded", count=len(catalog.skills)))

    root, settings = project(context, config)
    gate = Gate(settings.server)
    with listen(host, port, has_keys=gate.has_keys, edit=edit) as listener, lasting_output():
        start_log(root, also_stderr=True)
        engine = Engine(root, settings)
        engine.watch(tell_of_reload)
        warn_of_losses(engine)
        server = Server(engine, gate, (config or context.obj or Path()).absolute() if edit else None)
        print(f"Serving {len(engine.catalog.skills)} skills at {address_of(listener)}", file=sys.stderr, flush=True)
        server.run_until_signalled(listener)
