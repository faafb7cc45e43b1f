"""The program in a worker process: loads tools and calls them, one at a time, until its parent goes.

`workers` lists the messages that pass between the two.
"""

import asyncio
import inspect
import logging
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Awaitable, Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from skill_md.catalog.modules import Package
from skill_md.catalog.tools import Tool
from skill_md.errors import Base, SkillError
from skill_md.execution.calls import bound, coded, fields_or_raise
from skill_md.execution.in_process import Settled, settle
from skill_md.execution.output import NOT_JSON, as_json
from skill_md.support.files import File
from skill_md.support.lasting import Lasting
from skill_md.toolkit import Context

GRACE_SECONDS = 2  # past a call's timeout, after which the worker ends itself if the engine has not


class Parent(logging.Handler):
    """The pipe to the engine, which also takes this process's log lines."""

    def __init__(self) -> None:
        super().__init__()
        self._in, self._out = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)  # a tool's print must not get into the pipe
        stderr = os.fdopen(os.dup(2), "w", 1, sys.stderr.encoding, "backslashreplace")
        sys.stdin, sys.stdout, sys.stderr = Lasting(sys.stdin, 0), Lasting(stderr, 1), Lasting(stderr, 2)
        self.inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._talking = threading.RLock()
        self._call: object = None
        """A token of the call that is running, or None between calls."""
        self._pid = os.getpid()
        self.call_id = 0
        threading.Thread(target=self._listen, daemon=True).start()

    def _is_forked(self) -> bool:
        """Whether this is a child that the tool has forked, and not the worker itself."""
        return os.getpid() != self._pid

    def send(self, *message: object) -> None:
        if self._is_forked():  # it has returned from the tool too
            os._exit(0)
        with self._talking:
            self._out.write(pickle.dumps((self.call_id, *message)))
            self._out.flush()

    @contextmanager
    def serving(self) -> Iterator[Callable[..., Future[Any]]]:
        """One call's way to the engine. A thread that the call leaves behind must not act for the next caller."""
        self._call = call = object()
        try:
            yield partial(self._request, call)
        finally:
            if not self._is_forked():  # in a forked child, the lock may be held for good
                with self._talking:
                    self._call = None

    def _request(self, call: object, kind: str, text: str, values: Mapping[str, Any] | None = None) -> Future[Any]:
        if self._is_forked():
            raise SkillError(Base.INTERNAL_ERROR, "a forked child has no ctx")
        with self._talking:
            if call is self._call:
                self.send(kind, text, _portable(values or {}))
                result, error = self.inbox.get()
            else:
                result, error = None, (Base.TIMEOUT, {})
        future: Future[Any] = Future()
        if error:
            future.set_exception(SkillError(error[0], **error[1]))
        else:
            future.set_result(result)
        return future

    def emit(self, record: logging.LogRecord) -> None:
        if not self._is_forked():
            with self._talking:
                if self._call:  # between calls no one reads the pipe
                    self.send("log", record.levelno, self.format(record))

    def _listen(self) -> None:
        with suppress(Exception):
            while True:
                self.inbox.put(pickle.load(self._in))
        # The engine has gone, even if by SIGKILL, and nothing may be left running.
        if sys.platform != "win32":
            os.killpg(0, signal.SIGKILL)
        os._exit(0)


def main() -> None:
    parent = Parent()
    logger = logging.getLogger("skill_md")
    logger.addHandler(parent)
    logger.setLevel(logging.INFO)
    package = Package.from_recipe(parent.inbox.get())
    loop = asyncio.new_event_loop()
    _confine(*map(int, sys.argv[1:]))
    tools: dict[str, Tool] = {}
    while True:
        parent.call_id, kind, name, *details = parent.inbox.get()
        arguments, context_fields, timeout, writes = details or ({}, {}, 0, False)
        try:
            if kind == "load":
                module, _, function = name.rpartition(".")
                tools[name] = Tool(name, getattr(package.load(module), function))
                parent.send("done", None)
                continue
            _die_in(timeout + GRACE_SECONDS)
            with parent.serving() as request:
                context = Context(**context_fields, logger=logging.LoggerAdapter(logger), _request=request)
                result = bound(tools[name], arguments, context)()
                loop = asyncio.new_event_loop() if loop.is_closed() else loop
                result = _awaited(result, loop) if inspect.isawaitable(result) else result
            parent.send("done", _portable(fields_or_raise(result)))
        except BaseException as error:
            failure = coded(error, writes)
            detail = "".join(traceback.format_exception(error))
            is_sound = not isinstance(error, MemoryError)
            parent.send("failed", str(failure.code), detail, _portable(failure.facts), is_sound)
        finally:
            _die_in(0)


def _awaited(work: Awaitable[Any], loop: asyncio.AbstractEventLoop) -> Any:
    """Runs async work to its end. `run_until_complete` would fail this call or the next, if the tool stops the loop."""
    ends: list[Settled] = []
    task = loop.create_task(settle(lambda: work, ends, threading.Lock()))
    task.add_done_callback(lambda _: loop.stop())
    while not task.done():
        with suppress(SystemExit, KeyboardInterrupt):  # asyncio lets these out of any task, which keeps its copy
            loop.run_forever()
    result, error = ends[0] if ends else (None, asyncio.CancelledError())
    if error:
        raise error
    return result


def _confine(megabytes: int, lifeline: int) -> None:
    """Has the kernel cap memory, and kill this process and its children once the engine's end of a pipe closes."""
    if sys.platform == "linux":
        import fcntl
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * 2**20,) * 2)
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def _die_in(seconds: float) -> None:
    """Has the kernel end this process after so many seconds. 0 calls that off.

    A loop in C code keeps the listener from running, but not the kernel.
    """
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_REAL, seconds)


def _portable(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields without the tool's own classes, which mean nothing in another process.

    What is not JSON stays so, for the output check to refuse.
    """
    portable = {}
    for name, value in fields.items():
        try:
            portable[name] = _plain(value)
        except NOT_JSON:
            portable[name] = object()
    return portable


def _plain(value: Any) -> Any:
    if type(value) in (str, int, float, bool, type(None), File) or type(value).__module__ in ("datetime", "decimal"):
        return value
    if type(value) is list:
        return [_plain(each) for each in value]
    if type(value) is dict and all(type(name) is str for name in value):
        return {name: _plain(each) for name, each in value.items()}
    return as_json(value)


if __name__ == "__main__":
    main()
