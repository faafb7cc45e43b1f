"""Opens the turn log by itself, and finds turns in it."""

import json
import re
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from sqlalchemy import ColumnElement, Connection

from skill_md.config import MEMORY, StoreConfig
from skill_md.errors import ProjectError, StoreDown
from skill_md.store import turn_log
from skill_md.store.conversations import key_of
from skill_md.store.database import Database
from skill_md.store.schema import turns
from skill_md.store.turn_log import LogRow

T = TypeVar("T")
DAY = 24 * 3600


def days_ago(days: int) -> float:
    return time.time() - days * DAY


def from_log(root: Path, config: StoreConfig, work: Callable[[Connection], T]) -> T:
    """Open the store without an engine, and return what `work` makes of it. Raises ProjectError if no log is kept."""
    with closing(Database(root, config)) as database:
        if not (database.is_postgres or database.file) or not config.log_days:
            reason = "store.url is memory" if config.log_days else "store.log_days is 0"
            raise ProjectError(f"No log is kept, since {reason}.")
        if database.file and not database.file.exists():  # looking should create nothing
            with closing(Database(root, StoreConfig(url=MEMORY))) as empty:
                return empty.run_sync(work)
        try:
            return database.run_sync(work)
        except StoreDown as error:
            raise ProjectError(f"The store can't be read: {error}") from None


def latest(
    connection: Connection,
    count: int,
    *,
    conversation: str | None = None,
    user: str | None = None,
    skill: str | None = None,
    status: str | None = None,
) -> list[LogRow]:
    """The latest `count` turns that match every filter given, the oldest of them first."""
    filters = [column == wanted for column, wanted in ((turns.c.skill, skill), (turns.c.status, status)) if wanted]
    if user:  # a row from before the column has only its details, where a contact is masked
        filters.append((turns.c.owner == key_of(user)) | (turns.c.owner.is_(None) & _detail("user", user)))
    if conversation:
        filters.append((turns.c.conversation == key_of(user, conversation)) | _detail("conversation", conversation))
    query = turns.select().where(*filters).order_by(turns.c.at.desc()).limit(count)
    return [*turn_log.read(connection, query)][::-1]


def leading_to(connection: Connection, trace: str, count: int) -> list[LogRow]:
    """The turn with this trace id and those just before it in its conversation, at most `count`, in order."""
    if not (last := traced(connection, trace)).conversation:
        return [last]
    query = turns.select().where(turns.c.conversation == last.conversation, turns.c.at <= last.at)
    return [*turn_log.read(connection, query.order_by(turns.c.at.desc()).limit(count))][::-1]


def _detail(name: str, value: str) -> ColumnElement[bool]:
    """A filter for the turns whose details have this user or conversation.

    It goes by the order in which details are written, so that a parameter of the same name can't pass for one.
    """
    before, after = ("{", '"conversation"') if name == "user" else (", ", '"reply"')
    return turns.c.details.contains(f"{before}{json.dumps({name: value})[1:-1]}, {after}", autoescape=True)


def traced(connection: Connection, start: str) -> LogRow:
    """The one turn whose trace id starts so."""
    start, trace = start.strip("[] ").lower(), turns.c.trace_id
    if not re.fullmatch("[0-9a-f]{1,32}", start):
        raise ProjectError("A trace id is made of the digits and a to f. `skill-md log --last 20` lists some.")
    # Unlike LIKE, a range uses the index in both databases.
    found = [*turn_log.read(connection, turns.select().where(trace.between(start, start.ljust(32, "f"))).limit(2))]
    if not found:
        raise ProjectError(f"No turn has the trace {start}. The log keeps a turn for store.log_days.")
    if len(found) > 1:
        raise ProjectError(f"Several traces start with {start}. Give more of it.")
    return found[0]
