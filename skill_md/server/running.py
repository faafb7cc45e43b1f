"""Puts the routes together, listens, and stops gracefully."""

import asyncio
import gc
import signal
import socket
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from skill_md.errors import ProjectError
from skill_md.server import api, page
from skill_md.server.access import Gate, is_loopback
from skill_md.server.editor.routes import Editor
from skill_md.server.refusals import Refusal
from skill_md.server.requests import language_asked
from skill_md.server.turns import Turns, response
from skill_md.turn.engine import Engine

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types rendered"
)
HEADERS = {
    "Content-Security-Policy": CONTENT_SECURITY_POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
# Longer than a load balancer's usual minute, or it would send requests into connections that are closing.
KEEP_ALIVE_SECONDS = 75
# After `shutdown_seconds`, the time to tell the clients of stopped turns what became of them.
LAST_ANSWER_SECONDS = 2


def listen(host: str, port: int, *, has_keys: bool, edit: bool) -> socket.socket:
    """Open the listening socket. Raises ProjectError if others could reach it with no key, or reach the editor."""
    try:
        choices = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, _, _, _, address = min(choices, key=lambda choice: choice[0] != socket.AF_INET)  # IPv4 first
        if not is_loopback(str(address[0])):
            if edit:
                raise ProjectError("--edit works on loopback only. Leave out --host.")
            if not has_keys:
                raise ProjectError(f"Others can reach {host}, so it needs API keys. Add server.keys to config.yaml.")
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        why = getattr(error, "strerror", None) or str(error)
        raise ProjectError(f"Can't listen on {host}, port {port}: {why.partition(' (')[0]}.") from None
    # asyncio sets this only on sockets of its own making. Without it, every answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class Server(uvicorn.Server):
    """Serves an engine, and closes it at the end. `editing` is the config file or folder of a project to edit."""

    def __init__(self, engine: Engine, gate: Gate, editing: Path | None = None) -> None:
        self._engine, self._turns = engine, Turns(engine, gate)
        # FastAPI's own pages load from a CDN, and its telemetry would export exceptions unmasked.
        app = FastAPI(openapi_url=None, redirect_slashes=False, telemetry={"logs": False})
        app.include_router(api.routes(engine, gate, self._turns))
        app.include_router(page.file_routes(gate))
        app.include_router(page.routes(engine, gate, self._turns, can_edit=editing is not None))
        self._editor = Editor(engine, gate, editing) if editing else None
        if self._editor:
            app.include_router(self._editor.router)
        for kind in (Refusal, HTTPException, Exception):
            app.add_exception_handler(kind, self._refuse)
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            headers=[*HEADERS.items()],
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=round(engine.config.server.shutdown_seconds) + LAST_ANSWER_SECONDS,
        )
        super().__init__(config)

    def run_until_signalled(self, listener: socket.socket) -> None:
        # uvicorn raises the signal again once it has stopped, which would make a clean stop look like a crash.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: setattr(self, "should_exit", True))
        # What is loaded stays, so the collector need not stop every turn to look at it.
        gc.freeze()
        self.run([listener])

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Take no more requests, let the open turns end, and close the engine. A second Ctrl-C stops the turns."""
        finishing = asyncio.create_task(self._turns.finish())
        await super().shutdown(sockets)
        while not (finishing.done() or self.force_exit):  # turns whose clients have left
            await asyncio.wait([finishing], timeout=0.1)
        await self._turns.stop()
        if self._editor:
            await asyncio.to_thread(self._editor.close)
        await self._engine.close()

    async def _refuse(self, request: Request, error: Exception) -> Response:
        """Answer any exception of a route in the shape of a turn."""
        if isinstance(error, HTTPException):  # from the router, which found no route
            refusal = Refusal("WRONG_METHOD" if error.status_code == 405 else "NOT_FOUND")
            headers = error.headers or {}
        else:
            refusal = error if isinstance(error, Refusal) else Refusal("INTERNAL_ERROR")
            headers = {}
        self._turns.metrics.refusals.labels(refusal.code).inc()
        answer = response(refusal.turn(language_asked(request, self._engine.config.language)), refusal.status)
        answer.headers.update(headers)
        return answer
