"""Runs a tool in this process, but never on the engine's loop: a tool that blocks must not stop its own clock."""

import asyncio
import inspect
import threading
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from skill_md.support.background import BackgroundLoop, in_thread

# A loop that takes longer than this to start a call is blocked by another.
STALL_SECONDS = 0.5

Settled = tuple[Any, BaseException | None]
"""How a call ended: its result, or what it raised."""


class InProcess:
    """Each sync call has a thread of its own. Async calls share a loop, so that they can share a client."""

    def __init__(self) -> None:
        self._loop: BackgroundLoop | None = None
        self._stalled = 0.0
        """How long calls have waited in vain. It adds up, since each may time out before STALL_SECONDS."""

    async def call(self, work: partial[Any]) -> Settled:
        if inspect.iscoroutinefunction(work):
            return await self._on_loop(work)
        result, error = await asyncio.wrap_future(in_thread(partial(_settled, work)))
        return await self._on_loop(lambda: result) if inspect.isawaitable(result) else (result, error)

    def close(self) -> None:
        if self._loop:
            self._loop.close()
            self._loop = None

    async def _on_loop(self, work: Callable[[], Awaitable[Any]]) -> Settled:
        """Runs async work on the tools' loop. While another tool blocks that loop, it tries again on a new one."""
        while True:
            loop = self._loop = self._loop or BackgroundLoop("skill-md tools")
            claim = threading.Lock()  # the loop takes it to begin this try, and we take it to call the try off
            ends: list[Settled] = []
            running = asyncio.wrap_future(loop.submit(settle(work, ends, claim)))
            submitted = time.monotonic()
            is_called_off = False
            try:
                await asyncio.wait([running], timeout=STALL_SECONDS)
                is_called_off = claim.acquire(blocking=False)
                if not is_called_off:
                    self._stalled = 0
                    await asyncio.wait([running])
                    return ends[0]
            finally:
                running.cancel()
                # A call that timed out before it began never begins either.
                if is_called_off or claim.acquire(blocking=False):
                    self._note_stall(loop, time.monotonic() - submitted)

    def _note_stall(self, loop: BackgroundLoop, seconds: float) -> None:
        """Gives up the loop once calls have waited for it in vain for STALL_SECONDS."""
        if self._loop is not loop:  # another call has replaced it already
            return
        self._stalled += seconds
        if self._stalled >= STALL_SECONDS:
            loop.retire()
            self._loop = None
            self._stalled = 0


def _settled(work: Callable[[], Any]) -> Settled:
    try:
        return work(), None
    except BaseException as error:  # sys.exit() in a tool ends the call, not the engine
        return None, error


async def settle(work: Callable[[], Awaitable[Any]], ends: list[Settled], claim: threading.Lock) -> None:
    """Runs the work, unless `claim` is taken, and adds how it ended to `ends`.

    It is not returned, since a task's own result is lost when the tool cancels every task.
    """
    if claim.acquire(blocking=False):
        try:
            ends.append((await work(), None))
        except BaseException as error:
            ends.append((None, error))
