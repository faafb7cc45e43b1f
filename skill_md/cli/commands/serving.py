"""`serve`."""

import socket
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skill_md.cli.app import ConfigPath, command, project, project_path, tell
from skill_md.cli.streams import lasting_output, start_log
from skill_md.errors import ProjectError

if TYPE_CHECKING:
    from skill_md.config import Config
    from skill_md.server.access import Gate


@command()
def serve(
    context: typer.Context,
    config: ConfigPath = None,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 picks a free one.")] = 8000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any address but loopback needs server.keys.")
    ] = "127.0.0.1",
    edit: Annotated[bool, typer.Option("--edit", help="Let the page edit SKILL.md files. Loopback only.")] = False,
    workers: Annotated[int, typer.Option(min=1, max=256, metavar="N", help="Processes, to use more cores.")] = 1,
) -> None:
    """Serve the HTTP API and the web page."""
    if not all(map(find_spec, ("fastapi", "uvicorn", "prometheus_client"))):
        raise ProjectError("serve needs an extra: pip install '.[server]' in skill-md's folder.")
    from skill_md.server.access import Gate
    from skill_md.server.running import listen
    from skill_md.server.workers import supervise

    root, settings = project(context, config)
    if workers > 1 and edit:
        raise ProjectError("--edit works in one process only. Leave out --workers.")
    gate = Gate(settings.server)  # each worker process gets a copy
    with listen(host, port, has_keys=gate.has_keys, edit=edit) as listener:
        editing = project_path(context, config).absolute() if edit else None
        work = partial(_serve, root, settings, gate, listener, editing, is_alone=workers == 1)
        if workers == 1:
            work(tell)
        else:
            supervise(work, listener, workers, tell)


@lasting_output()
def _serve(
    root: Path,
    settings: "Config",
    gate: "Gate",
    listener: socket.socket,
    editing: Path | None,
    on_ready: Callable[[str], None],
    *,
    is_alone: bool,
) -> None:
    """Load the project and serve it until a signal, in this process. Each worker runs this too."""
    from skill_md.catalog.skills import Catalog
    from skill_md.cli.views import left_out, warn_of_losses
    from skill_md.locales import say
    from skill_md.server.running import Server, address_of
    from skill_md.turn.engine import Engine

    def announce_reload(catalog: Catalog) -> None:
        tell(*left_out(catalog, "en"), say("en", "terminal.reloaded", count=len(catalog.skills)))

    start_log(root, also_stderr=True)
    engine = Engine(root, settings)
    engine.watch(announce_reload)
    if not (is_alone or engine.store.database.file or engine.store.database.is_postgres):
        raise ProjectError("Workers can't share a store in memory. Set store.url to a file or to PostgreSQL.")
    warn_of_losses(engine)
    server = Server(engine, gate, editing)
    on_ready(f"Serving {len(engine.catalog.skills)} skills at {address_of(listener)}")
    server.run_until_signalled(listener)
