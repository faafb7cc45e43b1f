"""The shop's SQLite database, seeded on first use. Delete shop.db to start again."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

FOLDER = Path(__file__).parent.parent


@contextmanager
def transaction() -> Iterator[sqlite3.Connection]:
    """Commits at the end, or rolls back on an error. One runs at a time."""
    with closing(sqlite3.connect(FOLDER / "shop.db", isolation_level=None)) as database, database:
        database.row_factory = sqlite3.Row
        database.execute("BEGIN IMMEDIATE")
        if not database.execute("PRAGMA user_version").fetchone()[0]:
            for statement in (FOLDER / "seed.sql").read_text("utf-8").split(";"):
                database.execute(statement)
        yield database


def rows(query: str, *values: object) -> list[dict]:
    with transaction() as database:
        return [dict(row) for row in database.execute(query, values)]
