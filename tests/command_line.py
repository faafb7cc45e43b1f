"""Runs `skill-md` as a user does."""

import gc
import logging
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, chdir, contextmanager
from unittest import mock

from skill_md.cli import main
from skill_md.support.background import in_thread

COMMAND = [sys.executable, "-m", "skill_md"]
HUNG_SECONDS = 120


def skill_md(folder, *arguments, stdin=""):
    """Runs a command in this process, which saves the imports. It takes over the streams, so one runs at a time."""
    arguments, code = [*map(os.fspath, arguments)], 0
    with ExitStack() as stack:
        streams = [stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8")) for _ in range(3)]
        streams[0].write(stdin)
        streams[0].seek(0)
        with chdir(folder), _standard_streams(streams), _fresh_logging(), _same_collector():
            try:
                # A command starts an event loop, and an async test's thread has one already.
                in_thread(lambda: main(arguments)).result(HUNG_SECONDS)
            except SystemExit as ending:
                code = ending.code or 0
        for stream in streams:
            stream.seek(0)
        return subprocess.CompletedProcess(arguments, code, streams[1].read(), streams[2].read())


def skill_md_process(folder, *arguments, stdin="", **env):
    """For what only a process shows: its locale, what it reads at import, what it imports, and how it ends."""
    return subprocess.run(
        [*COMMAND, *arguments],
        cwd=folder,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env=os.environ | env,
        timeout=HUNG_SECONDS,
        check=False,
    )


@contextmanager
def _standard_streams(files):
    """The descriptors are replaced too, since commands and their children write to them."""
    with ExitStack() as stack:
        for number, (name, file) in enumerate(zip(("stdin", "stdout", "stderr"), files, strict=True)):
            original = os.dup(number)
            stack.callback(os.close, original)
            stack.callback(os.dup2, original, number)
            os.dup2(file.fileno(), number)
            stream = stack.enter_context(open(number, "w" if number else "r", 1, "utf-8", closefd=False))
            stack.enter_context(mock.patch.object(sys, name, stream))
        yield


@contextmanager
def _fresh_logging():
    """Without pytest's handlers, a stray record reaches stderr as it would for a user."""
    logger = logging.getLogger("skill_md")
    level = logger.level
    with mock.patch.object(logging.root, "handlers", []), mock.patch.multiple(logger, handlers=[], propagate=True):
        try:
            yield
        finally:
            logger.setLevel(level)
            for handler in logger.handlers:
                handler.close()


@contextmanager
def _same_collector():
    """`chat` changes how often garbage is collected."""
    thresholds = gc.get_threshold()
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
