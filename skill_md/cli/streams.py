"""Keeps stdin and stdout from the tools, and sends the log to a file."""

import io
import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import TextIO

from skill_md.support.lasting import Lasting

LOG_FILE = ".skill-md/skill-md.log"
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")


def use_utf8() -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8-sig" if stream is sys.stdin else "utf-8", errors="replace")


def typed(argument: str) -> str:
    """Return a command-line argument as it was typed, also in an ASCII locale."""
    return os.fsencode(argument).decode("utf-8", "replace")


def inert(text: str) -> str:
    """Remove the control characters by which a text could move the cursor or restyle the terminal."""
    return _CONTROL.sub("", text)


@contextmanager
def results() -> Iterator[TextIO]:
    """Yield the real stdout. Whatever tools or their child processes print from here on goes to stderr."""
    sys.stdout.flush()
    with _copy_of(1) as real:
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        with lasting_output():
            yield real


@contextmanager
def lasting_output() -> Iterator[None]:
    """Keep a tool that closes stdout or stderr from taking it from the command and the other tools."""
    before = sys.stdout, sys.stderr
    with _copy_of(1) as out, _copy_of(2) as err:
        lasting_out, lasting_err = Lasting(out, 1), Lasting(err, 2)
        sys.stdout, sys.stderr = lasting_out, lasting_err
        try:
            yield
        finally:
            sys.stdout, sys.stderr = before
            lasting_out.stream, lasting_err.stream = before  # a tool's log handler may write until exit


@contextmanager
def messages() -> Iterator[TextIO]:
    """Yield the real stdin. To tools and their child processes it is empty from here on."""
    with os.fdopen(os.dup(0), encoding="utf-8-sig", errors="replace", newline="\n") as real:
        with Path(os.devnull).open("rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        sys.stdin = Lasting(sys.stdin, 0)
        yield real


def _copy_of(number: int) -> TextIO:
    return os.fdopen(os.dup(number), "w", encoding="utf-8", errors="replace", buffering=1)


def start_log(root: Path, *, also_stderr: bool) -> None:
    """Send the log to the project's log file, and with `also_stderr` its warnings and errors to stderr too.

    A chat's user should see no traceback, while a script's owner should.
    """
    logger = logging.getLogger("skill_md")
    logger.setLevel(logging.INFO)
    logger.propagate = False
    handlers: list[logging.Handler] = [logging.NullHandler()]
    with suppress(OSError):  # a read-only project still runs
        (root / LOG_FILE).parent.mkdir(exist_ok=True)
        handlers.append(RotatingFileHandler(root / LOG_FILE, maxBytes=5_000_000, backupCount=2, encoding="utf-8"))
    if also_stderr:
        handlers.append(logging.StreamHandler())
        handlers[-1].setLevel(logging.WARNING)
    for handler in handlers:
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        logger.addHandler(handler)
