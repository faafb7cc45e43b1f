"""Deletes all that the store holds of one user.

A row names its user by a digest, in `owner`. One from before that column is traced through the turn log, which has the
user's id unless that is a contact, and the conversation's name. The two make the conversation's key.
"""

import asyncio
import json
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from sqlalchemy import Column, Connection, Row, func, or_, select

from skill_md.errors import ProjectError, StoreDown
from skill_md.policy.masks import without_contacts
from skill_md.store import conversations as leases
from skill_md.store.conversations import key_of
from skill_md.store.database import Database
from skill_md.store.schema import answers, conversations, files, turns

# Each transaction is short, so that other users' turns go on between them.
SCANNED_AT_ONCE = 2000
DELETED_AT_ONCE = 200
COUNTED = ("conversations", "files", "answers", "turns", "unattributed")


class _OldTurn(NamedTuple):
    """A row of the turn log that has no owner, and shows this user's id or its mask."""

    trace_id: str
    at: float
    is_masked: bool
    conversation: str | None
    """The key that its conversation has if it is this user's."""
    exchange: tuple[str, str]


async def forget(database: Database, user: str) -> dict[str, int]:
    """How many rows of each kind went. `unattributed` counts old turns that stay, as they may be another user's.

    Raises ProjectError if it could not finish, and may then be called again.
    """
    if not user:
        raise ProjectError("Name the user to forget.")
    try:
        counts = await _Forgetting(database, user).run()
    except StoreDown as error:
        raise ProjectError(f"The user is not yet forgotten, since the store is down: {error}") from None
    return {name: counts[name] for name in COUNTED}


class _Forgetting:
    def __init__(self, database: Database, user: str) -> None:
        self._database, self._user, self._owner = database, user, key_of(user)
        self._masked: str = without_contacts(user)
        self._counts = Counter[str]()

    async def run(self) -> Counter[str]:
        """What leads to other rows goes last, so that a second try still finds them."""
        old = await self._old_turns()
        keys = {key_of(self._user, "default"), *(turn.conversation for turn in old if turn.conversation)}
        own = select(turns.c.conversation).where(turns.c.owner == self._owner)
        keys |= {row.conversation async for row in self._scan(turns.c.trace_id, own) if row.conversation}
        own = select(conversations.c.key).where(conversations.c.owner == self._owner)
        keys |= {row.key async for row in self._scan(conversations.c.key, own)}

        traces, masked = {turn.trace_id for turn in old if not turn.is_masked}, [turn for turn in old if turn.is_masked]
        for batch in _batches(keys if masked else ()):
            traces |= await self._database.run(partial(_in_history, keys=batch, old=masked))
        self._counts["unattributed"] = len(old) - len(traces)
        for batch in _batches(keys):
            await self._end(batch)

        # Only now, since the turns that were waited for have added theirs.
        own = select(turns.c.trace_id).where(turns.c.owner == self._owner)
        traces |= {row.trace_id async for row in self._scan(turns.c.trace_id, own)}
        await self._delete("answers", answers.c.key, await self._answers(traces))
        await self._delete("turns", turns.c.trace_id, traces)
        if self._database.file:  # the write-ahead log still holds the pages as they were
            await self._database.run(lambda on: on.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all())
        return self._counts

    async def _old_turns(self) -> list[_OldTurn]:
        # Not LIKE, which in SQLite takes Ann for ann.
        starts = {json.dumps({"user": each})[:-1] + "," for each in (self._user, self._masked)}
        is_like = or_(*(func.substr(turns.c.details, 1, len(start)) == start for start in starts))
        query = select(turns.c.trace_id, turns.c.at, turns.c.text, turns.c.details)
        found = []
        async for row in self._scan(turns.c.trace_id, query.where(turns.c.owner.is_(None), is_like)):
            details = json.loads(row.details)
            # A conversation is often named after its user, and was then masked too.
            name = details["conversation"]
            key = None if name is None else key_of(self._user, name.replace(details["user"], self._user))
            found.append(
                _OldTurn(
                    row.trace_id, row.at, details["user"] != self._user, key, _exchange(row.text, details["reply"])
                )
            )
        return found

    async def _answers(self, traces: set[str]) -> list[str]:
        row = answers.c
        query = select(row.key, row.owner, row.turn).where((row.owner == self._owner) | row.owner.is_(None))
        return [
            each.key
            async for each in self._scan(row.key, query)
            if each.owner or _in_the_clear(each.turn).get("trace_id") in traces
        ]

    async def _end(self, keys: list[str]) -> None:
        """Deletes conversations. A turn that is at work is waited for, or its write would go unreported."""
        row, deadline = conversations.c, time.monotonic() + leases.WAIT_SECONDS

        def end(connection: Connection) -> tuple[Counter[str], list[str]]:
            idle = conversations.delete().where(row.key.in_(keys), row.held_until < self._database.now)
            ended = connection.execute(idle).rowcount
            held = [*connection.scalars(select(row.key).where(row.key.in_(keys)))]
            dropped = connection.execute(files.delete().where(files.c.conversation.in_({*keys} - {*held}))).rowcount
            return Counter(conversations=ended, files=dropped), held

        while keys:
            counts, keys = await self._database.run(end, durably=True)
            self._counts += counts
            if keys and time.monotonic() > deadline:
                raise ProjectError("The user is not yet forgotten, since a turn of theirs is still at work.")
            await asyncio.sleep(0.1 if keys else 0)

    async def _delete(self, kind: str, key: Column[str], values: Iterable[str]) -> None:
        def delete(connection: Connection, batch: list[str]) -> int:
            return connection.execute(key.table.delete().where(key.in_(batch))).rowcount

        for batch in _batches(values):
            self._counts[kind] += await self._database.run(partial(delete, batch=batch), durably=True)

    async def _scan(self, key: Column[str], query: Any) -> AsyncIterator[Row[Any]]:
        """The query's rows, by stretches of its table's key. No index serves it, as each would slow every turn."""

        def stretch(connection: Connection, after: str) -> tuple[list[Row[Any]], str | None]:
            last = connection.scalar(select(key).where(key > after).order_by(key).offset(SCANNED_AT_ONCE - 1).limit(1))
            return [*connection.execute(query.where(key > after, *([key <= last] if last else [])))], last

        after: str | None = ""
        while after is not None:
            rows, after = await self._database.run(partial(stretch, after=after))
            for row in rows:
                yield row


def _in_history(connection: Connection, keys: list[str], old: list[_OldTurn]) -> set[str]:
    """The turns that these conversations remember: for each message and its reply, the latest that has both."""
    traces: set[str] = set()
    for row in connection.execute(conversations.select().where(conversations.c.key.in_(keys))):
        texts = _in_the_clear(row.state).get("history", [])
        wanted = Counter(_exchange(said, reply) for (who, said), (_, reply) in pairwise(texts) if who == "user")
        # A turn is stored just after its time is taken, if by another clock.
        candidates = (turn for turn in old if turn.conversation == row.key and turn.at < row.saved_at + 1)
        for turn in sorted(candidates, key=lambda turn: -turn.at):
            if wanted[turn.exchange]:
                wanted[turn.exchange] -= 1
                traces.add(turn.trace_id)
    return traces


def _exchange(said: str, reply: str) -> tuple[str, str]:
    """What the log and a conversation's history have in common, though they mask and cut a text differently."""
    return without_contacts(said)[:200], without_contacts(reply)[:200]


def _in_the_clear(stored: str | None) -> dict[str, Any]:
    """Of a stored state or turn, the part that needs no key. A damaged one tells nothing."""
    try:
        return dict(json.loads((stored or "").partition("\n")[0]))
    except ValueError:
        return {}


def _batches(values: Iterable[str]) -> list[list[str]]:
    listed = sorted(values)
    return [listed[start : start + DELETED_AT_ONCE] for start in range(0, len(listed), DELETED_AT_ONCE)]
