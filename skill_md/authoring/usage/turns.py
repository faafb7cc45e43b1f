"""Opens the turn log by itself, and finds turns in it."""

import re
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from sqlalchemy import Connection

from skill_md.config import MEMORY, StoreConfig
from skill_md.errors import ProjectError, StoreDown
from skill_md.store import turn_log
from skill_md.store.database import Database
from skill_md.store.schema import turns
from skill_md.store.turn_log import Record

T = TypeVar("T")


def from_log(root: Path, config: StoreConfig, work: Callable[[Connection], T]) -> T:
    with closing(Database(root, config)) as database:
        if not (database.is_postgres or database.file) or not config.log_days:
            raise ProjectError(
                f"No log is kept, since store.{'url is memory' if config.log_days else 'log_days is 0'}."
            )
        if database.file and not database.file.exists():  # looking should create nothing
            with closing(Database(root, StoreConfig(url=MEMORY))) as empty:
                return empty.run_sync(work)
        try:
            return database.run_sync(work)
        except StoreDown as error:
            raise ProjectError(f"The store can't be read: {error}") from None


def latest(connection: Connection, count: int) -> list[Record]:
    """The oldest of them first."""
    return [*turn_log.read(connection, turns.select().order_by(turns.c.at.desc()).limit(count))][::-1]


def traced(connection: Connection, start: str) -> Record:
    """The one turn whose trace id starts so."""
    start, trace = start.strip("[] ").lower(), turns.c.trace_id
    if not re.fullmatch("[0-9a-f]{1,32}", start):
        raise ProjectError("A trace id is made of the digits and a to f. `skill-md log --last 20` lists some.")
    # Unlike LIKE, a range uses the index in both databases.
    found = [*turn_log.read(connection, turns.select().where(trace.between(start, start.ljust(32, "f"))).limit(2))]
    if len(found) != 1:
        raise ProjectError(
            f"Several traces start with {start}. Give more of it."
            if found
            else f"No turn has the trace {start}. The log keeps a turn for store.log_days."
        )
    return found[0]
