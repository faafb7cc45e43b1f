"""Deletes what has been kept long enough."""

from sqlalchemy import ColumnElement, Connection, select

from skill_md.config import StoreConfig
from skill_md.store.schema import answers, conversations, files, turns

DAY = 24 * 3600
ANSWER_SECONDS = DAY
UNFINISHED_SECONDS = 30 * DAY
SWEPT_AT_ONCE = 2000
CONVERSATIONS_WITH_FILES_AT_ONCE = 10


def sweep(connection: Connection, clock: ColumnElement[float], config: StoreConfig) -> bool:
    """Delete one short batch of what has expired, and say whether more is left."""
    # As a number, since PostgreSQL uses no index to compare with a running clock.
    now, row = connection.execute(select(clock)).scalar_one(), conversations.c
    idle = (row.saved_at < now - config.conversation_minutes * 60) & (row.held_until < now)
    # A user who comes back much later is still told of an unfinished write or request. The rest goes.
    is_over = (row.running.is_(None) & row.remnant.is_(None)) | (row.saved_at < now - UNFINISHED_SECONDS)
    chores = (
        (conversations.delete(), row.key, idle & is_over),
        (conversations.update().values(state=None), row.key, idle & row.state.is_not(None)),
        (answers.delete(), answers.c.key, answers.c.saved_at < now - ANSWER_SECONDS),
        (turns.delete(), turns.c.trace_id, turns.c.at < now - config.log_days * DAY),
    )
    counts = []
    for statement, key, expired in chores:
        batch = select(key).where(expired).limit(SWEPT_AT_ONCE).with_for_update(skip_locked=True)
        counts.append(connection.execute(statement.where(key.in_(batch))).rowcount)
    return _sweep_files(connection, idle) or max(counts) >= SWEPT_AT_ONCE


def _sweep_files(connection: Connection, idle: ColumnElement[bool]) -> bool:
    """Delete the files of conversations that have expired or are gone. Files are large, so the batch is small."""
    is_alive = select(conversations.c.key).where(conversations.c.key == files.c.conversation, ~idle).exists()
    owners = select(files.c.conversation).where(~is_alive).distinct().limit(CONVERSATIONS_WITH_FILES_AT_ONCE)
    if expired := connection.scalars(owners).all():
        connection.execute(files.delete().where(files.c.conversation.in_(expired), ~is_alive))
    return len(expired) >= CONVERSATIONS_WITH_FILES_AT_ONCE
