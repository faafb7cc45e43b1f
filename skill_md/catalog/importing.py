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

# How long an import holds up the next. It is also all that a file gets that has hung and was not saved since.
PATIENCE_SECONDS = 1.0
log = logging.getLogger(__name__)

Frames = list[tuple[FrameType, int]]
_hung_files: set[tuple[str, int]] = set()


class _Import:
    """One module's import, on a thread of its own, whose id is in `threads` while it lasts."""

    def __init__(self, package: Package, name: str, seconds: float, threads: set[int]) -> None:
        self.name = name
        self._thread = 0
        self._deadline = time.monotonic() + seconds

        def work() -> ModuleType:
            self._thread = threading.get_ident()
            threads.add(self._thread)
            try:
                asyncio.set_event_loop(_top_level_loop())
                return package.load(name)
            finally:
                threads.discard(self._thread)

        self.loading = in_thread(work)

    @property
    def frames(self) -> Frames:
        """The stack of its thread, from the outermost call."""
        frame = sys._current_frames().get(self._thread)
        return [*traceback.walk_stack(frame)][::-1] if frame else []

    @property
    def is_overdue(self) -> bool:
        return time.monotonic() >= self._deadline or _innermost_file(_in_project(self.frames)) in _hung_files

    @property
    def is_in_library(self) -> bool:
        """Whether a library is being imported, which may fail if another thread starts on it too."""
        frames = self.frames
        return len(_top_levels(frames)) > len(_top_levels(_in_project(frames)))

    def is_done_in(self, seconds: float) -> bool:
        return bool(wait([self.loading], min(seconds, self._deadline - time.monotonic())).done)

    def stop(self) -> None:
        """End the thread at its next line of Python. A busy loop would slow every turn from now on."""
        if not self.loading.done():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self._thread), ctypes.py_object(SystemExit))


class Importer:
    """Imports modules in order, and gives each up after `seconds`."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._hung: dict[str | None, str] = {}

    def load(self, modules: Iterable[tuple[Package, str]]) -> dict[tuple[Package, str], ModuleType | str]:
        """Each module, or why it can't be imported. Those that hang are waited for together."""
        ended = {}
        slow: dict[tuple[Package, str], _Import] = {}
        with _as_in_a_script() as threads:
            for module in modules:
                attempt = _Import(*module, self._seconds, threads)
                patience = PATIENCE_SECONDS / (1 + len(slow))
                while not (attempt.is_done_in(patience) or attempt.is_overdue) and attempt.is_in_library:
                    patience = PATIENCE_SECONDS
                if attempt.loading.done() or (attempt.is_overdue and not slow):
                    ended[module] = self._outcome(attempt)
                else:
                    slow[module] = attempt
            for module, attempt in slow.items():
                while not (attempt.is_done_in(PATIENCE_SECONDS) or attempt.is_overdue):
                    pass
                ended[module] = self._outcome(attempt)
        return ended

    def _outcome(self, attempt: _Import) -> ModuleType | str:
        """The module, or why there is none. An import that is still running is given up."""
        frames = _in_project(attempt.frames)
        if not attempt.loading.done():
            why = f"its import outlasts limits.import_seconds, {self._seconds:g} s{_place(frames)}"
            _hung_files.add(_innermost_file(frames))
            _top_level_loop.cache_clear()  # it may be what runs for ever
            for name in (frame.f_globals["__name__"] for frame in _top_levels(frames)):
                self._hung[name] = why
                sys.modules[name] = None  # type: ignore[assignment]  # its importers fail at once, and don't wait
            attempt.stop()
            return why
        if not (error := attempt.loading.exception()):
            # Python hands over that None to a thread that was waiting for the module.
            return attempt.loading.result() or f"its import outlasts limits.import_seconds, {self._seconds:g} s"
        if isinstance(error, ImportError) and error.name in self._hung:
            return self._hung[error.name]
        log.debug("%s fails to load", attempt.name, exc_info=error)
        place = _place(_in_project(traceback.walk_tb(error.__traceback__)))
        return re.sub(rf"{PREFIX}\d+", "tools", f"{type(error).__name__}: {error}{place}")


@contextmanager
def _as_in_a_script() -> Iterator[set[int]]:
    """On the threads put in this set, `signal.signal` works as on the main one, and `os._exit` ends only the import."""
    set_handler, leave, process = signal.signal, os._exit, os.getpid()
    handlers, threads = {}, set[int]()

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
        yield threads
    finally:
        signal.signal, os._exit = set_handler, leave
    for number, handler in handlers.items():
        with suppress(ValueError, OSError, TypeError):  # an edit is not loaded by the main thread
            set_handler(number, handler)


@cache
def _top_level_loop() -> asyncio.AbstractEventLoop:
    """The loop that `asyncio.get_event_loop()` gives at a module's top level. Only the main thread gets one itself."""
    return asyncio.new_event_loop()


def _in_project(frames: Iterable[tuple[FrameType, int]]) -> Frames:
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
    """The file and line of the innermost frame, in brackets, or ""."""
    return "".join(f" ({Path(frame.f_code.co_filename).name}, line {line})" for frame, line in frames[-1:])
