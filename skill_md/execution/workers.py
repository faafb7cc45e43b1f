"""Warm processes for `isolate: yes`, which can be killed. They guard against accidents, and are no sandbox.

A worker runs `worker_main`, and talks in pickles over its standard input and output. It is first sent its package's
recipe, and then orders. Each order, and each message in answer to it, is a tuple that starts with the order's number:

    orders    "load", tool
              "call", tool, arguments, the context's fields, timeout, writes
    answers   "done", fields
              "failed", code, traceback, facts, whether the worker can be used again
              "log", level, text
              "progress" | "run" | "llm", text, values: a request of `ctx`, which is sent (result, error) in return
"""

import asyncio
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields
from typing import Any

from skill_md.catalog.modules import Package
from skill_md.catalog.tools import Tool
from skill_md.errors import Base, SkillError
from skill_md.support.background import in_thread
from skill_md.toolkit import Context

# For Python and the engine's own modules. The tool's get limits.import_seconds on top.
START_SECONDS = 30
_SENT_FIELDS = [field.name for field in fields(Context) if field.name not in ("logger", "_request")]


class Worker:
    """One process, for the modules of one package. Its methods block, and end when the process is killed."""

    def __init__(self, package: Package, megabytes: int) -> None:
        self.package, self.home = package.name, package.home
        self._setup = package.recipe()
        self._loaded: set[str] = set()
        self._call_id = 0
        # Nothing is ever written to this pipe. The worker only learns from it when this process ends.
        lifeline, held = os.pipe()
        self._lifeline = os.fdopen(held, "wb")
        command = [sys.executable, "-P", "-m", "skill_md.execution.worker_main", str(megabytes), str(lifeline)]
        env = os.environ | {"PYTHONPATH": os.pathsep.join(path or "." for path in sys.path)}
        pipe, shared = subprocess.PIPE, [lifeline] if sys.platform == "linux" else []
        try:
            # In a session of its own, Ctrl-C does not reach it and its children can be killed with it.
            self._process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, pass_fds=shared, env=env, start_new_session=True
            )
        finally:
            os.close(lifeline)
        self.is_sound = True
        """False once it has run out of memory."""

    def has(self, tool: Tool) -> bool:
        return tool.name in self._loaded

    def prepare(self, tool: Tool) -> None:
        """Has the worker import a tool."""
        if not self._loaded:
            self._send(self._setup)
        self._start("load", tool.name)
        kind, *rest = self._receive()
        if kind != "done":
            raise SkillError(Base.INTERNAL_ERROR, f"a worker can't load {tool.name}: {rest[1]}")
        self._loaded.add(tool.name)

    def call(self, tool: Tool, arguments: Mapping[str, Any], context: Context, timeout: float, writes: bool) -> Any:
        """Has the worker call a tool, serves its `ctx` meanwhile, and returns its fields."""
        context_fields = {name: getattr(context, name) for name in _SENT_FIELDS}
        self._start("call", tool.name, arguments, context_fields, timeout, writes)
        while True:
            kind, *rest = self._receive()
            if kind == "done":
                return rest[0]
            if kind == "failed":
                code, detail, facts, self.is_sound = rest
                raise SkillError(code, detail, **facts)
            if kind == "log":
                context.logger.log(rest[0], "%s", rest[1])
                continue
            try:
                self._send((context._request(kind, *rest).result(), None))
            except SkillError as error:
                self._send((None, (error.code, error.facts)))

    def kill(self) -> None:
        with suppress(OSError, AttributeError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        self._lifeline.close()
        in_thread(self._close_pipes)  # it waits for their reader, which a child that left the session can hold up

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def _close_pipes(self) -> None:
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()

    def _start(self, *order: object) -> None:
        self._call_id += 1
        self._send((self._call_id, *order))

    def _send(self, message: object) -> None:
        assert self._process.stdin
        self._process.stdin.write(pickle.dumps(message))
        self._process.stdin.flush()

    def _receive(self) -> Any:
        """The worker's next message. Raises ValueError for one about another call, after which it can't be trusted."""
        assert self._process.stdout
        call_id, *reply = pickle.load(self._process.stdout)
        if call_id != self._call_id:
            raise ValueError(f"a reply to call {call_id} came during call {self._call_id}")
        return reply


class Workers:
    """The pool of at most `most` workers."""

    def __init__(self, most: int, megabytes: int, import_seconds: float) -> None:
        self._most, self._megabytes, self._import_seconds = most, megabytes, import_seconds
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._free = asyncio.Semaphore(most)

    async def call(
        self, tool: Tool, arguments: Mapping[str, Any], context: Context, timeout: float, writes: bool
    ) -> dict[str, Any]:
        """Calls a tool in a worker, and returns its fields. A worker that times out or breaks is killed."""
        try:
            async with asyncio.timeout(timeout):
                await self._free.acquire()
        except TimeoutError:
            raise SkillError(Base.RATE_LIMITED, f"all {self._most} workers are busy (limits.workers)") from None
        try:
            worker = self._take(tool)
        except OSError as error:
            self._free.release()
            raise SkillError(Base.UNAVAILABLE, f"a worker can't start: {error}") from None
        began = is_reusable = False
        try:
            if not worker.has(tool):  # a start is no part of the call's time
                async with asyncio.timeout(START_SECONDS + self._import_seconds):
                    await asyncio.wrap_future(in_thread(lambda: worker.prepare(tool)))
            began = True
            async with asyncio.timeout(timeout):
                work = in_thread(lambda: worker.call(tool, arguments, context, timeout, writes))
                result: dict[str, Any] = await asyncio.wrap_future(work)
            is_reusable = True
            return result
        except SkillError:
            is_reusable = began and worker.is_sound
            raise
        except TimeoutError:
            code = Base.OUTCOME_UNKNOWN if writes and began else Base.TIMEOUT
            why = f"no result in {timeout:g} s" if began else f"the import of {tool.name} hangs"
            raise SkillError(code, f"{why}, so its worker was killed") from None
        except Exception as error:
            code = Base.OUTCOME_UNKNOWN if writes and began else Base.INTERNAL_ERROR
            raise SkillError(code, f"its worker ended: {error!r}") from None
        finally:
            self._busy.discard(worker)
            if is_reusable:
                self._idle.append(worker)
            else:
                worker.kill()
            self._free.release()

    def close(self) -> None:
        for worker in (*self._idle, *self._busy):
            worker.kill()
        self._idle.clear()

    def _take(self, tool: Tool) -> Worker:
        """An idle worker for the tool's package, or else a new one, marked as busy."""
        assert tool.package
        package = tool.package
        for each in [each for each in self._idle if each.home == package.home]:
            if each.package != package.name or not each.is_alive():  # its code was edited since, or it has died
                self._idle.remove(each)
                each.kill()
        worker = next((each for each in reversed(self._idle) if each.package == package.name), None)
        if worker:
            self._idle.remove(worker)
        elif len(self._idle) + len(self._busy) >= self._most:  # the one that has waited longest makes room
            self._idle.pop(0).kill()
        worker = worker or Worker(package, self._megabytes)
        self._busy.add(worker)
        return worker
