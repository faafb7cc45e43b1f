"""What is kept of each turn for `log` and `stats`."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Select
from sqlalchemy.dialects import postgresql, sqlite

from skill_md.store.schema import turns

# Stands for the skill in a turn that deals with steps of a plan. No file can have this id.
PLAN = "(plan)"
_ADD = {
    "postgresql": postgresql.insert(turns).on_conflict_do_nothing(),
    "sqlite": sqlite.insert(turns).on_conflict_do_nothing(),
}


@dataclass(frozen=True, kw_only=True)
class LogRow:
    """One row of the turn log."""

    trace_id: str
    at: float
    status: str
    skill: str | None
    version: str | None
    error: str | None
    llm_calls: int
    milliseconds: float
    unmatched: bool
    """Whether it was a request for which no skill was chosen."""
    text: str
    """Empty for a run outside any conversation."""
    details: dict[str, Any]
    """`user`, `conversation`, `reply`, `params`, `sources`, `route`, `calls`, `tokens`, and a plan's `planned`."""
    owner: str | None = None
    """A digest of the user's id."""
    conversation: str | None = None
    """The conversation's key."""
    trouble: str | None = None
    """How the turn went badly, where its status does not show that."""


def add(connection: Connection, rows: Sequence[LogRow]) -> None:
    """Add rows to the log. One that is there already is left as it is, so a commit in doubt can be tried again."""
    if rows:
        connection.execute(_ADD[connection.dialect.name], [*map(_columns, rows)])


def _columns(row: LogRow) -> dict[str, Any]:
    # PostgreSQL takes no NUL in a text.
    return vars(row) | {"text": row.text.replace("\0", ""), "details": json.dumps(row.details)}


def read(connection: Connection, query: Select[Any]) -> Iterator[LogRow]:
    """The results of a query that selects whole rows of `turns`."""
    for row in connection.execute(query).mappings():
        yield LogRow(**dict(row) | {"details": json.loads(row["details"])})
