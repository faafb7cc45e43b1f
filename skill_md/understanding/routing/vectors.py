"""The vectors of a catalog's examples, kept on disk by content. Users' messages are never kept."""

import hashlib
import logging
import sqlite3
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from skill_md.understanding.routing.encoder import Encoder
from skill_md.understanding.routing.networks import Floats

VECTORS = ".skill-md/vectors.db"
CHUNK = 256
# How long encoding may take before a progress bar is shown.
QUIET_SECONDS = 1
log = logging.getLogger(__name__)


class VectorCache:
    """Saves encoding the examples again. A damaged file is rebuilt, and one that can't be written is done without."""

    def __init__(self, file: Path) -> None:
        self._file = file

    def encode(self, encoder: Encoder, texts: Sequence[str]) -> Floats:
        """The vector of each text. Only those that the file lacks are encoded, and are then added to it."""
        keys = {
            text: hashlib.blake2b(f"{encoder.identity}\n{text}".encode(), digest_size=16).digest() for text in texts
        }
        held = self._read([*keys.values()])
        lacking = [text for text, key in keys.items() if key not in held]
        for chunk in _chunks_with_progress(lacking):
            fresh = {keys[text]: vector.tobytes() for text, vector in zip(chunk, encoder.encode(chunk), strict=True)}
            held |= fresh
            self._write(fresh)  # so an interrupted build goes on where it stopped
        return np.frombuffer(b"".join(held[keys[text]] for text in texts), np.float32).reshape(len(texts), -1)

    def _open(self) -> sqlite3.Connection:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self._file)
        try:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB, checksum INTEGER)")
        except sqlite3.Error:
            database.close()
            raise
        return database

    def _read(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        held: dict[bytes, bytes] = {}
        try:
            with closing(self._open()) as database:
                for start in range(0, len(keys), CHUNK):
                    chunk = keys[start : start + CHUNK]
                    query = f"SELECT key, vector, checksum FROM vectors WHERE key IN ({','.join('?' * len(chunk))})"
                    rows = database.execute(query, chunk)
                    held |= {key: vector for key, vector, checksum in rows if zlib.crc32(key + vector) == checksum}
        except (OSError, sqlite3.Error, TypeError) as error:
            log.info("%s is of no use and starts anew: %s", self._file.name, error)
            with suppress(OSError):
                self._file.unlink()
        return held

    def _write(self, vectors: dict[bytes, bytes]) -> None:
        rows = [(key, vector, zlib.crc32(key + vector)) for key, vector in vectors.items()]
        with suppress(OSError, sqlite3.Error), closing(self._open()) as database, database:
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)


def _chunks_with_progress(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    chunks = [texts[start : start + CHUNK] for start in range(0, len(texts), CHUNK)]
    began = time.monotonic()
    while chunks and time.monotonic() - began < QUIET_SECONDS:
        yield chunks.pop()
    if chunks:
        from rich.console import Console
        from rich.progress import Progress

        console = Console(stderr=True)
        with Progress(console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal) as bar:
            yield from bar.track(chunks, description="Reading triggers")
