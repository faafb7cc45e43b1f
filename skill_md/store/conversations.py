"""One turn of a conversation at a time, across replicas that share only the database.

A turn holds a lease on its conversation's row, and renews it while it works. Every write to the row names the holder,
so a process that stalls past its lease can change nothing. A lock would tie up a connection for each slow tool.
"""

import asyncio
import hashlib
import logging
import secrets
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

from sqlalchemy import Connection, bindparam, select

from skill_md.config import StoreConfig
from skill_md.errors import StoreDown
from skill_md.store import turn_log
from skill_md.store.database import Database
from skill_md.store.schema import answers, conversations, turns
from skill_md.store.turn_log import Record

LEASE_SECONDS = 6.0
RENEW_SECONDS = 1.5
WAIT_SECONDS = 60
ANSWER_SECONDS = 24 * 3600
SWEEP_SECONDS = 300
SWEPT_AT_ONCE = 5000
MAX_UNLOGGED = 10_000
LOG_DELAY_SECONDS = 0.25
log = logging.getLogger(__name__)
Work = Callable[[Connection], object]


class Busy(Exception):
    """An earlier turn of the conversation is still at work."""


def key_of(*names: str | None) -> str:
    return hashlib.sha256(ascii(names).encode()).hexdigest()


@dataclass
class Lease:
    key: str
    holder: str = field(default_factory=lambda: secrets.token_hex(16))
    state: str | None = None
    answer: str | None = None
    """The turn that this very message got before."""
    running: str | None = None
    """The write that an earlier turn began and never finished."""
    follows_a_break: bool = False
    """Whether the turn before ended without being stored."""
    has_run: bool = False
    is_finished: bool = False


class Store:
    """Lives on one event loop. Its methods raise StoreDown, and work again once the database does."""

    def __init__(self, database: Database, config: StoreConfig) -> None:
        self.database, self._config = database, config
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._held: dict[str, str] = {}
        self._unsaved: dict[str, Work] = {}
        self._unlogged: list[Record] = []
        self._keeper: asyncio.Task[None] | None = None
        self._swept_at = -float("inf")
        self._sql = _Statements(database)

    @asynccontextmanager
    async def hold(self, key: str, message_id: str | None) -> AsyncIterator[Lease]:
        lease, lock = Lease(key), self._locks.setdefault(key, asyncio.Lock())
        deadline = asyncio.get_running_loop().time() + WAIT_SECONDS
        try:
            async with asyncio.timeout_at(deadline):
                await lock.acquire()
        except TimeoutError:
            raise Busy from None
        try:
            await self._acquire(lease, message_id, deadline)
            self._held[key] = lease.holder
            self._keep()
            yield lease
        finally:
            if self._held.pop(key, None) and not (lease.is_finished or lease.answer):
                self._unsaved[key] = lambda connection: connection.execute(self._sql.abandon, _of(lease))
                self._keep()
            lock.release()

    async def begin_write(self, lease: Lease, state: str, running: str) -> None:
        """Spend the yes. Only once this has returned may the tool be called."""
        values = _of(lease) | {"new_state": state, "new_running": running}
        if not await self.database.run(lambda on: on.execute(self._sql.begin_write, values).rowcount, durably=True):
            raise StoreDown("another replica has taken over the conversation")
        lease.has_run = True

    async def finish(self, lease: Lease, state: str, turn: str, ids: set[str], record: Record) -> None:
        """Store the turn under its messages' ids. After a write it is kept until it can be, and nothing is raised."""

        def save(connection: Connection) -> bool:
            is_held = connection.execute(self._sql.finish, _of(lease) | {"new_state": state}).rowcount
            for each in ids if is_held else ():
                connection.execute(self._sql.answer, {"key": key_of(lease.key, each), "turn": turn})
            turn_log.add(connection, [record] if is_held and self._config.log_days else [])
            return bool(is_held)

        try:
            if not await self.database.run(save) and not lease.has_run:
                raise StoreDown("another replica has taken over the conversation")
        except StoreDown:
            if not lease.has_run:
                raise
            self._unsaved[lease.key] = save
        lease.is_finished = True

    def log_later(self, record: Record) -> None:
        """For a turn that has nothing else to store, and so need not wait."""
        if self._config.log_days and len(self._unlogged) < MAX_UNLOGGED:
            self._unlogged.append(record)
            self._keep()

    async def close(self) -> None:
        if self._keeper:
            self._keeper.cancel()
        with suppress(StoreDown):
            await self._catch_up()
        self.database.close()

    async def _acquire(self, lease: Lease, message_id: str | None, deadline: float) -> None:
        def acquire(connection: Connection) -> bool:
            if unsaved := self._unsaved.get(lease.key):
                unsaved(connection)
            row = connection.execute(self._sql.acquire, _of(lease)).first()
            if row and message_id is not None:
                lease.answer = connection.scalar(self._sql.answered, {"key": key_of(lease.key, message_id)})
            if row and lease.answer:
                connection.execute(self._sql.give_back, _of(lease))
            elif row:
                lease.state = row.state if row.idle < self._config.conversation_minutes * 60 else None
                lease.running, lease.follows_a_break = row.running, row.open_turns > 1
            return row is not None

        pause = 0.005
        while not await self.database.run(acquire):
            if asyncio.get_running_loop().time() > deadline:
                raise Busy
            await asyncio.sleep(pause := min(pause * 2, 0.2))
        self._unsaved.pop(lease.key, None)

    def _keep(self) -> None:
        if not self._keeper or self._keeper.done():
            self._keeper = asyncio.create_task(self._keep_house())

    async def _keep_house(self) -> None:
        """Runs while there is anything to renew or to store."""
        renewed_at = time.monotonic()
        while True:
            await asyncio.sleep(LOG_DELAY_SECONDS)
            try:
                if self._held and time.monotonic() - renewed_at >= RENEW_SECONDS:
                    renewed_at, held = time.monotonic(), {"keys": [*self._held], "holders": [*self._held.values()]}
                    await self.database.run(lambda connection, held=held: connection.execute(self._sql.renew, held))  # type: ignore[misc]
                await self._catch_up()
                if time.monotonic() - self._swept_at > SWEEP_SECONDS and not await self.database.run(self._sweep):
                    self._swept_at = time.monotonic()
            except StoreDown as error:
                log.debug("The store is down: %s", error)
                await asyncio.sleep(RENEW_SECONDS)
            if not (self._held or self._unsaved or self._unlogged):
                return

    async def _catch_up(self) -> None:
        for key, work in list(self._unsaved.items()):
            await self.database.run(work)
            if self._unsaved.get(key) is work:
                del self._unsaved[key]
        records, self._unlogged = self._unlogged, []
        if records:  # lost if the store is down: a record must not be stored twice
            await asyncio.shield(self.database.run(lambda connection: turn_log.add(connection, records)))

    def _sweep(self, connection: Connection) -> bool:
        """Delete what has expired, and say whether more is left."""
        now, row, days = self.database.now, conversations.c, self._config.log_days
        idle = (row.saved_at < now - self._config.conversation_minutes * 60) & (row.held_until < now)
        expired = (
            # An unfinished write is reported to a user who comes back much later, too.
            (row.key, idle & (row.running.is_(None) | (row.saved_at < now - 30 * ANSWER_SECONDS))),
            (answers.c.key, answers.c.saved_at < now - ANSWER_SECONDS),
            (turns.c.trace_id, turns.c.at < now - days * 24 * 3600),
        )
        counts = (
            connection.execute(
                key.table.delete().where(old, key.in_(select(key).where(old).limit(SWEPT_AT_ONCE)))
            ).rowcount
            for key, old in expired
        )
        return max(counts) >= SWEPT_AT_ONCE


def _of(lease: Lease) -> dict[str, Any]:
    return {"own_key": lease.key, "own_holder": lease.holder}


class _Statements:
    """Built once, since building one takes longer than running it."""

    def __init__(self, database: Database) -> None:
        now, row = database.now, conversations.c
        until, holder = now + LEASE_SECONDS, bindparam("own_holder", type_=row.holder.type)
        own = conversations.update().where(row.key == bindparam("own_key"), row.holder == holder)
        self.acquire = (
            database.insert(conversations)
            .values(key=bindparam("own_key"), saved_at=now, holder=holder, held_until=until, open_turns=1)
            .on_conflict_do_update(
                index_elements=[row.key],
                set_={"holder": holder, "held_until": until, "open_turns": row.open_turns + 1},
                where=row.held_until < now,
            )
            .returning(row.state, row.running, row.open_turns, (now - row.saved_at).label("idle"))
        )
        self.renew = (
            conversations.update()
            .where(row.key.in_(bindparam("keys", expanding=True)), row.holder.in_(bindparam("holders", expanding=True)))
            .values(held_until=until)
        )
        saving = own.values(state=bindparam("new_state"), saved_at=now)
        self.begin_write = saving.values(running=bindparam("new_running"), held_until=until)
        self.finish = saving.values(running=None, holder=None, held_until=0, open_turns=0)
        self.abandon = own.values(holder=None, held_until=0)
        self.give_back = self.abandon.values(open_turns=row.open_turns - 1)
        self.answered = select(answers.c.turn).where(answers.c.key == bindparam("key"))
        self.answer = database.insert(answers).values(saved_at=now).on_conflict_do_nothing()
