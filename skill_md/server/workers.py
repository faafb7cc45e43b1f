"""Several server processes on one listening socket. They share the store, as replicas do."""

import multiprocessing
import os
import signal
import socket
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import cast

from skill_md.errors import ProjectError

Serve = Callable[[Callable[[str], None]], None]
"""Serves until a signal. Once it is ready, it calls its argument with a line that says so."""


def supervise(serve: Serve, listener: socket.socket, count: int, tell: Callable[[str], None]) -> None:
    """Keep this many workers serving until a signal. One that dies is replaced, and one that can't start ends all."""
    workers: list[BaseProcess] = []
    # Both signals raise KeyboardInterrupt.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        # One by one, so that the first fills the caches and migrates the store for the others.
        ready = [_start(serve, workers) for _ in range(count)]
        tell(f"{ready[0]}, in {count} processes")
        while ended := wait([worker.sentinel for worker in workers]):
            for worker in [each for each in workers if each.sentinel in ended]:
                worker.join()
                workers.remove(worker)
                tell(f"Worker {worker.pid} ended with code {worker.exitcode}, so another starts.")
                _start(serve, workers)
    except KeyboardInterrupt:
        pass
    finally:
        listener.close()  # or new callers would wait on it, and not be sent elsewhere
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.join()


def _start(serve: Serve, workers: list[BaseProcess]) -> str:
    """Start a worker, add it to `workers`, and return its line once it is ready. Raises its ProjectError."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    with ours:
        with theirs:
            worker = context.Process(target=_work, args=(serve, theirs))
            worker.start()
        workers.append(worker)
        try:
            first_message = ours.recv()
        except EOFError:
            raise ProjectError("A worker ended before it could serve.") from None
    if isinstance(first_message, ProjectError):
        raise first_message
    return str(first_message)


def _work(serve: Serve, supervisor: Connection) -> None:
    # A terminal's Ctrl-C reaches the whole group, and uvicorn takes a second signal as an order to drop open turns.
    if hasattr(os, "setpgrp"):
        os.setpgrp()
    threading.Thread(target=_stop_with_supervisor, daemon=True).start()
    try:
        serve(supervisor.send)
    except ProjectError as error:
        supervisor.send(error)


def _stop_with_supervisor() -> None:
    """Stop this worker when its supervisor has gone, even if that was killed."""
    cast("BaseProcess", multiprocessing.parent_process()).join()
    os.kill(os.getpid(), signal.SIGTERM)
