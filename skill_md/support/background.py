"""Work off the caller's thread. The threads are daemons, so a call that hangs never blocks exit."""

import asyncio
import contextvars
import gc
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

Result = TypeVar("Result")
_home: contextvars.ContextVar[asyncio.AbstractEventLoop] = contextvars.ContextVar("home")
SWITCH_SECONDS = 0.00001
# The collector's passes over young objects between two over all objects. The usual number is 10.
YOUNG_COLLECTIONS = 1000


class BackgroundLoop:
    """An event loop that sync and async callers share, so clients and locks stay on one loop."""

    def __init__(self, name: str) -> None:
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(_ThreadEach())
        self._is_open = True
        threading.Thread(target=self._serve, name=name, daemon=True).start()

    def submit(self, work: Coroutine[Any, Any, Result]) -> Future[Result]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._stop)

    def retire(self) -> None:
        """Close once the work in hand is done."""

        async def finish() -> None:
            while others := asyncio.all_tasks() - {asyncio.current_task()}:
                await asyncio.wait(others)
            self._stop()

        self.submit(finish())

    def _stop(self) -> None:
        self._is_open = False
        self._loop.stop()

    def _serve(self) -> None:
        while self._is_open:  # the work on it may stop the loop too
            with suppress(SystemExit, KeyboardInterrupt):  # asyncio lets these out of any task, which keeps its copy
                self._loop.run_forever()
        unfinished = asyncio.all_tasks(self._loop)
        for task in unfinished:
            task.cancel()
        if unfinished:
            self._loop.run_until_complete(asyncio.wait(unfinished))
        self._loop.run_until_complete(self._loop.shutdown_asyncgens())
        self._loop.close()


class _ThreadEach(ThreadPoolExecutor):
    """Gives each `asyncio.to_thread` a new thread. The usual pool has few, and is waited for at exit."""

    def submit(self, work: Callable[..., Result], /, *arguments: Any, **named: Any) -> Future[Result]:
        return in_thread(partial(work, *arguments, **named))


class _GivingWay:
    """Keeps the threads inside it from holding up the others, for as long as any is inside.

    Python switches threads every SWITCH_SECONDS, since a short turn frees the GIL hundreds of times, and each time
    waits a whole interval to get it back. Full garbage collections are put off, since each stops every thread.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._inside = 0
        self._usual_interval, self._usual_thresholds = sys.getswitchinterval(), gc.get_threshold()

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._usual_interval, self._usual_thresholds = sys.getswitchinterval(), gc.get_threshold()
                sys.setswitchinterval(SWITCH_SECONDS)
                gc.set_threshold(*self._usual_thresholds[:2], YOUNG_COLLECTIONS)
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                sys.setswitchinterval(self._usual_interval)
                gc.set_threshold(*self._usual_thresholds)


_giving_way = _GivingWay()


async def aside(work: Coroutine[Any, Any, Result]) -> Result:
    """Await work that would keep this loop busy, while it runs on a thread and a loop of its own."""
    home = asyncio.get_running_loop()

    def run() -> Result:
        _home.set(home)  # in the thread's own copy of the context
        with _giving_way:
            return asyncio.run(work)

    return await asyncio.wrap_future(in_thread(run))


async def at_home(work: Coroutine[Any, Any, Result]) -> Result:
    """Await work on the loop that `aside` was called on, which is where clients and locks live."""
    home = _home.get(None)
    return await (asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, home)) if home else work)


def in_thread(work: Callable[[], Result]) -> Future[Result]:
    """Run work in a thread of its own. A pool would let hung calls starve the others."""
    future: Future[Result] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True).start()
    return future
