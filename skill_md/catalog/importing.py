"""Runs the top level of a tool module, which may hang or exit, without the engine doing the same."""

import asyncio
import ctypes
import logging
import os
import re
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from skill_md.catalog.modules import PREFIX, Package
from skill_md.support.background import in_thread

# How long a file gets that has hung before and was not saved since. Each edit imports it again.
RETRY_SECONDS = 1.0
log = logging.getLogger(__name__)

Frames = list[tuple[FrameType, int]]
_hung_files: set[tuple[str, int]] = set()


class Importer:
    """Imports each module on a thread of its own, which is given up after `seconds`."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._hung: dict[str | None, str] = {}

    def load(self, package: Package, name: str) -> ModuleType | str:
        """The module, or why it can't be imported."""
        threads: list[int] = []

        def work() -> ModuleType:
            threads.append(threading.get_ident())
            asyncio.set_event_loop(_top_level_loop())
            return package.load(name)

        with _as_in_a_script(threads):
            loading, ends = in_thread(work), time.monotonic() + self._seconds
            while not wait([loading], min(RETRY_SECONDS, ends - time.monotonic())).done:
                frames = _running_in(threads)
                if frames and (time.monotonic() >= ends or _innermost_file(frames) in _hung_files):
                    return self._give_up(threads[0], frames)
                if time.monotonic() >= ends + RETRY_SECONDS:  # it waits for another thread's import
                    return self._overdue([])
        if not (error := loading.exception()):
            return loading.result()
        if isinstance(error, ImportError) and error.name in self._hung:
            return self._hung[error.name]
        log.debug("%s fails to load", name, exc_info=error)
        place = _place(_own(traceback.walk_tb(error.__traceback__)))
        return re.sub(rf"{PREFIX}\d+", "tools", f"{type(error).__name__}: {error}{place}")

    def _give_up(self, thread: int, frames: Frames) -> str:
        _hung_files.add(_innermost_file(frames))
        _top_level_loop.cache_clear()  # it may be what runs for ever
        for name in (frame.f_globals["__name__"] for frame in _top_levels(frames)):
            self._hung[name] = self._overdue(frames)
            sys.modules[name] = None  # type: ignore[assignment]  # its importers fail at once, and don't wait for it
        # It ends at its next line of Python. A busy loop would slow every turn from now on.
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(SystemExit))
        return self._overdue(frames)

    def _overdue(self, frames: Frames) -> str:
        return f"its import outlasts limits.import_seconds, {self._seconds:g} s{_place(frames)}"


@contextmanager
def _as_in_a_script(threads: list[int]) -> Iterator[None]:
    """On these threads `signal.signal` works as on the main one, and `os._exit` ends only the import."""
    set_handler, leave, process = signal.signal, os._exit, os.getpid()
    handlers = {}

    def is_importing() -> bool:
        return threading.get_ident() in threads and os.getpid() == process

    def set_handler_later(number: int, handler: Any) -> Any:
        if not is_importing():
            return set_handler(number, handler)
        handlers[number] = handler
        return signal.getsignal(number)

    def leave_import(status: int) -> Any:
        return sys.exit(status) if is_importing() else leave(status)

    signal.signal, os._exit = set_handler_later, leave_import  # type: ignore[assignment]
    try:
        yield
    finally:
        signal.signal, os._exit = set_handler, leave
        threads.clear()  # a module may have kept either function, and a later thread may get the same id
    for number, handler in handlers.items():
        with suppress(ValueError, OSError, TypeError):  # an edit is not loaded by the main thread
            set_handler(number, handler)


@cache
def _top_level_loop() -> asyncio.AbstractEventLoop:
    """For `asyncio.get_event_loop()`, which makes one only on the main thread."""
    return asyncio.new_event_loop()


def _running_in(threads: list[int]) -> Frames:
    frame = sys._current_frames().get(threads[0]) if threads else None
    return _own(traceback.walk_stack(frame))[::-1] if frame else []


def _own(frames: Iterable[tuple[FrameType, int]]) -> Frames:
    return [(frame, line) for frame, line in frames if str(frame.f_globals.get("__name__")).startswith(PREFIX)]


def _top_levels(frames: Frames) -> list[FrameType]:
    return [frame for frame, _ in frames if frame.f_code.co_name == "<module>"]


def _innermost_file(frames: Frames) -> tuple[str, int]:
    """The file whose top level is running, and when it was saved."""
    with suppress(OSError, IndexError):
        file = _top_levels(frames)[-1].f_code.co_filename
        return file, Path(file).stat().st_mtime_ns
    return "", time.monotonic_ns()


def _place(frames: Frames) -> str:
    return "".join(f" ({Path(frame.f_code.co_filename).name}, line {line})" for frame, line in frames[-1:])
