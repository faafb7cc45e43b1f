"""One turn of a conversation at a time, across replicas that share only the database.

A turn holds a lease on its conversation's row, and renews it while it works. Every write to the row names the holder,
so a process that stalls past its lease can change nothing. A lock would tie up a connection for each slow tool.
"""

import asyncio
import hashlib
import secrets
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from sqlalchemy import Connection

from skill_md.config import StoreConfig
from skill_md.errors import StoreDown
from skill_md.store import files, turn_log
from skill_md.store.database import Database
from skill_md.store.files import Changes
from skill_md.store.housekeeping import Housekeeper
from skill_md.store.statements import Statements
from skill_md.store.turn_log import LogRow
from skill_md.store.vault import Vault

LEASE_SECONDS = 6.0
WAIT_SECONDS = 60
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.01, 0.2
CLOCK_TICK = 0.002  # SQLite's clock counts milliseconds
TAKEN_OVER = "another replica has taken over the conversation"


class Busy(Exception):
    """An earlier turn of the conversation is still at work."""


def key_of(*names: str | None) -> str:
    """A row's key. It is a digest, since a user's id or a conversation's name may be a contact."""
    return hashlib.sha256(ascii(names).encode()).hexdigest()


def owner_of(user: Mapping[str, Any]) -> str | None:
    """What marks a row as this user's."""
    return key_of(user["id"]) if user else None


@dataclass
class Lease:
    """One turn's hold on a conversation, with what the conversation's row held when it was taken."""

    key: str
    owner: str | None = None
    holder: str = field(default_factory=lambda: secrets.token_hex(16))
    state: str | None = None
    """The stored state, or only its remnant if the conversation has expired."""
    answer: str | None = None
    """The turn that this very message got before."""
    running: str | None = None
    """The write that an earlier turn began and never finished."""
    follows_a_break: bool = False
    """Whether the turn before ended without being stored."""
    is_overtaken: bool = False
    """Whether the turn before ended after this message had arrived, so that its sender can't have seen that one."""
    files: Changes = field(default_factory=Changes)
    """Stored together with the next state."""
    has_run: bool = False
    """Whether a write may have been called."""
    is_finished: bool = False

    @property
    def parameters(self) -> dict[str, Any]:
        """The values by which a statement changes the row only while this lease holds it."""
        return {"own_key": self.key, "own_holder": self.holder}


class Store:
    """Keeps conversations, the answers to messages with an id, and the turn log.

    It lives on one event loop. Its methods raise StoreDown, and work again once the database does.
    """

    def __init__(self, database: Database, config: StoreConfig) -> None:
        self.database, self._config = database, config
        self.vault = Vault(database.file, is_shared=database.is_postgres)
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._sql = Statements(database, LEASE_SECONDS)
        self._housekeeper = Housekeeper(database, self._sql, config)

    @asynccontextmanager
    async def hold(
        self, key: str, message_id: str | None, arrived: float, owner: str | None = None
    ) -> AsyncIterator[Lease]:
        """Wait for a conversation's earlier turns, and hold it. Raises Busy if they take too long.

        `arrived` is when the message reached the engine, by `time.monotonic`.
        """
        lock = self._locks.setdefault(key, asyncio.Lock())
        lease = Lease(key, owner, is_overtaken=lock.locked())
        deadline = asyncio.get_running_loop().time() + WAIT_SECONDS
        try:
            async with asyncio.timeout_at(deadline):
                await lock.acquire()
        except TimeoutError:
            raise Busy from None
        try:
            self._housekeeper.start()
            await self._acquire(lease, message_id, arrived, deadline)
            self._housekeeper.leases[key] = lease.holder
            yield lease
        finally:
            was_acquired = self._housekeeper.leases.pop(key, None)
            if was_acquired and not (lease.is_finished or lease.answer):
                self._housekeeper.save_later(key, partial(self._abandon, lease))
            lock.release()

    async def begin_write(self, lease: Lease, state: str, running: str) -> None:
        """Store the state in which the yes is spent. Only once this has returned may the tool be called."""
        values = lease.parameters | {"new_state": state, "new_running": running}

        def begin(connection: Connection) -> bool:
            if is_held := bool(connection.execute(self._sql.begin_write, values).rowcount):
                lease.files.apply(connection, lease.key)
            return is_held

        if not await self.database.run(begin, durably=True):
            raise StoreDown(TAKEN_OVER)
        lease.has_run = True

    async def finish(
        self, lease: Lease, state: str, remnant: str | None, turn: str, ids: set[str], log_row: LogRow
    ) -> None:
        """Store the new state, the log's row, and the turn under its messages' ids, and free the conversation.

        After a write nothing is raised: what can't be stored now is stored once the database is back.
        """
        values = lease.parameters | {"new_state": state, "new_remnant": remnant}

        def save(connection: Connection) -> bool:
            is_held = bool(connection.execute(self._sql.finish, values).rowcount)
            if is_held:
                lease.files.apply(connection, lease.key)
                for message_id in ids:
                    answer = {"key": key_of(lease.key, message_id), "turn": turn, "owner": lease.owner}
                    connection.execute(self._sql.add_answer, answer)
            # The log is where to learn what became of a write that another replica has called unknown.
            if self._config.log_days and (is_held or lease.has_run):
                turn_log.add(connection, [log_row])
            return is_held

        try:
            if not await self.database.run(save) and not lease.has_run:
                raise StoreDown(TAKEN_OVER)
        except StoreDown:
            if not lease.has_run:
                raise
            self._housekeeper.save_later(lease.key, save)
        lease.is_finished = True

    async def read_file(self, lease: Lease, sha256: str) -> bytes | None:
        """The bytes of a file, if it belongs to the lease's own conversation."""
        return await self.database.run(partial(files.read, conversation=lease.key, sha256=sha256))

    async def keep_approval(self, key: str, user: Mapping[str, Any]) -> None:
        """Note the question of a direct run, so that one yes to it can be taken, on any replica."""
        values = {"key": key, "turn": "", "owner": owner_of(user)}
        await self.database.run(lambda connection: connection.execute(self._sql.add_answer, values))

    async def take_approval(self, key: str) -> bool:
        """Spend the yes to a direct run's question. False if it was never put, or has had its yes."""
        statement, values = self._sql.take_approval, {"own_key": key}
        return bool(await self.database.run(lambda connection: connection.execute(statement, values).rowcount))

    def log_later(self, log_row: LogRow) -> None:
        """Log a turn that has nothing else to store, and so need not wait for the database."""
        self._housekeeper.start()
        if self._config.log_days:
            self._housekeeper.log_later(log_row)

    async def flush(self) -> None:
        """Write all that was left for later."""
        await asyncio.to_thread(self._housekeeper.flush)

    async def close(self) -> None:
        await asyncio.to_thread(self._housekeeper.stop)
        await asyncio.to_thread(self.database.close)

    async def _acquire(self, lease: Lease, message_id: str | None, arrived: float, deadline: float) -> None:
        """Try for the lease until no other replica holds it."""
        pause = FIRST_PAUSE_SECONDS
        while not await self.database.run(partial(self._try_to_acquire, lease, message_id, arrived)):
            if asyncio.get_running_loop().time() > deadline:
                raise Busy
            await asyncio.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
        self._housekeeper.mark_saved(lease.key)

    def _try_to_acquire(self, lease: Lease, message_id: str | None, arrived: float, connection: Connection) -> bool:
        """Take the lease if it is free, and fill it in from the row."""
        if unsaved := self._housekeeper.unsaved(lease.key):
            unsaved(connection)
        waited = time.monotonic() - arrived
        row = connection.execute(self._sql.acquire, lease.parameters | {"new_owner": lease.owner}).first()
        if row is None:
            lease.is_overtaken = True
            return False
        # Two spans are compared, each on its own clock, since replicas need not agree on the time.
        lease.is_overtaken |= waited > row.idle + CLOCK_TICK
        if message_id is not None:
            lease.answer = connection.scalar(self._sql.read_answer, {"key": key_of(lease.key, message_id)})
        if lease.answer:
            connection.execute(self._sql.give_back, lease.parameters)
            return True
        has_expired = row.idle >= self._config.conversation_minutes * 60
        if has_expired:  # this turn makes it live again, so no sweep would take its files
            files.drop_all(connection, lease.key)
        lease.state = row.remnant if has_expired else row.state
        lease.running = row.running
        lease.follows_a_break = row.open_turns > 1
        return True

    def _abandon(self, lease: Lease, connection: Connection) -> None:
        """Free the conversation of a turn that never finished.

        The mark of a write that was never called is taken back, since it may be stored although `begin_write` failed.
        """
        before = {} if lease.has_run else {"state": lease.state, "running": lease.running}
        connection.execute(self._sql.abandon, lease.parameters | before)
