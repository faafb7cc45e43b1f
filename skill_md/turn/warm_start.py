"""What a large project keeps from one start for the next: its parsed files and its router.

The file is a pickle, so it is trusted as the project's tools are. Nothing that reads a stranger's project opens it.
"""

import gc
import hashlib
import logging
import pickle
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pydantic

from skill_md.catalog.discovery import Parsed
from skill_md.contract.model import Contract
from skill_md.understanding.routing.encoder import Encoder
from skill_md.understanding.routing.router import Router

WARM_START = ".skill-md/start.cache"
# A start that parses fewer skills, and solves the router for fewer triggers, would gain little from the file.
MANY_SKILLS, MANY_TRIGGERS = 300, 1000
log = logging.getLogger(__name__)


class WarmStart:
    """Reads and writes that file. One that is missing, damaged or another release's counts as empty."""

    def __init__(self, root: Path) -> None:
        self._file = root / WARM_START
        self.parsed = Parsed()
        self._router: Router | None = None
        self._encoder: str | None = None
        try:
            with self._file.open("rb") as kept, without_collection():
                if kept.readline() == _release():
                    self.parsed, self._router, self._encoder = pickle.load(kept)
        except FileNotFoundError:
            pass
        except Exception as error:  # a cut or damaged pickle may raise anything
            log.info("%s is of no use and starts anew: %r", self._file.name, error)

    def router_for(self, encoder: Encoder | None) -> Router | None:
        """The router of the last start, if it was built with this encoder."""
        return self._router if self._encoder == (encoder and encoder.identity) else None

    def keep(self, router: Router, encoder: Encoder | None) -> None:
        """Write the file, if this start did much that the next need not."""
        used = self.parsed.used
        redone = self.parsed.anew if self.router_for(encoder) else [each for each, _ in used.values() if each]
        self.parsed, self._router = Parsed(), None  # or they would outlive every edit
        if not _are_many(redone):
            return
        with suppress(OSError):  # a read-only project still runs
            self._file.parent.mkdir(exist_ok=True)
            with TemporaryDirectory(dir=self._file.parent) as folder:  # so that a full disk leaves no half of it
                draft = Path(folder, self._file.name)
                with draft.open("wb") as file:
                    file.write(_release())
                    pickle.dump((Parsed(used), router, encoder and encoder.identity), file, protocol=5)
                draft.chmod(0o600)
                draft.replace(self._file)


def _are_many(contracts: Sequence[Contract]) -> bool:
    """Each row of a Questions table counts as a skill."""
    skills = [each for contract in contracts for each in contract.candidates]
    return len(skills) >= MANY_SKILLS or sum(len(each.triggers) for each in skills) >= MANY_TRIGGERS


@contextmanager
def without_collection() -> Iterator[None]:
    """Pause the garbage collector while many lasting objects are made, or it would scan them again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@cache
def _release() -> bytes:
    """A line that differs whenever a parse or a router could."""
    package = Path(__file__).parents[1]
    sources = sorted(path for path in package.rglob("*") if path.suffix in (".py", ".toml"))
    digest = hashlib.sha256(f"{sys.version} {np.__version__} {pydantic.VERSION}".encode())
    for path in sources:
        digest.update(path.read_bytes())
    return f"{digest.hexdigest()}\n".encode()
