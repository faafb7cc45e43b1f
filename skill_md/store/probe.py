"""Finds out whether the store takes a write, for `/health` and `doctor`."""

import secrets

from sqlalchemy import Connection

from skill_md.store.schema import answers

PROBE_BYTES, PROBE_BYTES_AFTER_FAILURE = 1000, 256_000


def write_and_delete(connection: Connection, size: int) -> None:
    """Write a row of this many bytes, and delete it. Every message writes, so a read-only store counts as down."""
    key = secrets.token_hex(32)
    filler = secrets.token_hex(size // 2)  # PostgreSQL would compress all but random text
    connection.execute(answers.insert(), {"key": key, "turn": filler, "saved_at": 0})
    connection.execute(answers.delete().where(answers.c.key == key))
