"""One turn of a conversation at a time, across replicas that share only the database.

A turn holds a lease on its conversation's row, and renews it while it works. Every write to the row names the holder,
so a process that stalls past its lease can change nothing. A lock would tie up a connection for each slow tool.
"""

import asyncio
import hashlib
import logging
import secrets
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from sqlalchemy import Connection, bindparam, select

from skill_md.config import StoreConfig
from skill_md.errors import StoreDown
from skill_md.store import expiry, files, turn_log
from skill_md.store.database import Database
from skill_md.store.files import Changes
from skill_md.store.schema import answers, conversations
from skill_md.store.turn_log import Record
from skill_md.store.vault import Vault

LEASE_SECONDS = 6.0
RENEW_SECONDS = 1.5
WAIT_SECONDS = 60
SWEEP_SECONDS = 300
MAX_UNLOGGED = 10_000
LOGGED_AT_ONCE = 500
CHORE_SECONDS = 0.25
CLOCK_TICK = 0.002  # SQLite's clock counts milliseconds
log = logging.getLogger(__name__)
Work = Callable[[Connection], object]


class Busy(Exception):
    """An earlier turn of the conversation is still at work."""


def key_of(*names: str | None) -> str:
    return hashlib.sha256(ascii(names).encode()).hexdigest()


def owner_of(user: Mapping[str, Any]) -> str | None:
    """What marks a row as this user's."""
    return key_of(user["id"]) if user else None


@dataclass
class Lease:
    key: str
    owner: str | None = None
    holder: str = field(default_factory=lambda: secrets.token_hex(16))
    state: str | None = None
    """Of a conversation that has expired, only its remnant."""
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


class Store:
    """Lives on one event loop. Its methods raise StoreDown, and work again once the database does."""

    def __init__(self, database: Database, config: StoreConfig) -> None:
        self.database, self._config = database, config
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._held: dict[str, str] = {}
        self._unsaved: dict[str, Work] = {}
        self._unlogged: deque[Record] = deque()
        # A thread, since the loop may be busy, or stand still between two messages.
        self._keeper = threading.Thread(target=self._keep_house, name="skill-md housekeeping", daemon=True)
        self._closing, self._saving = threading.Event(), threading.Lock()
        self._flushing = threading.Lock()
        self._renewed_at = self._swept_at = -float("inf")
        self._sql = _Statements(database)
        self.vault = Vault(database.file, is_shared=database.is_postgres)

    @asynccontextmanager
    async def hold(
        self, key: str, message_id: str | None, arrived: float, owner: str | None = None
    ) -> AsyncIterator[Lease]:
        """`arrived` is when the message reached the engine, by `time.monotonic`."""
        lock = self._locks.setdefault(key, asyncio.Lock())
        lease = Lease(key, owner, is_overtaken=lock.locked())
        deadline = asyncio.get_running_loop().time() + WAIT_SECONDS
        try:
            async with asyncio.timeout_at(deadline):
                await lock.acquire()
        except TimeoutError:
            raise Busy from None
        try:
            self._keep()
            await self._acquire(lease, message_id, arrived, deadline)
            self._held[key] = lease.holder
            yield lease
        finally:
            if self._held.pop(key, None) and not (lease.is_finished or lease.answer):
                self._save_later(key, partial(self._abandon, lease))
            lock.release()

    async def begin_write(self, lease: Lease, state: str, running: str) -> None:
        """Spend the yes. Only once this has returned may the tool be called."""
        values = _of(lease) | {"new_state": state, "new_running": running}

        def begin(connection: Connection) -> bool:
            if is_held := bool(connection.execute(self._sql.begin_write, values).rowcount):
                lease.files.apply(connection, lease.key)
            return is_held

        if not await self.database.run(begin, durably=True):
            raise StoreDown("another replica has taken over the conversation")
        lease.has_run = True

    async def finish(
        self, lease: Lease, state: str, remnant: str | None, turn: str, ids: set[str], record: Record
    ) -> None:
        """Store the turn under its messages' ids. After a write it is kept until it can be, and nothing is raised."""

        values = _of(lease) | {"new_state": state, "new_remnant": remnant}

        def save(connection: Connection) -> bool:
            is_held = connection.execute(self._sql.finish, values).rowcount
            if is_held:
                lease.files.apply(connection, lease.key)
            for each in ids if is_held else ():
                connection.execute(
                    self._sql.answer, {"key": key_of(lease.key, each), "turn": turn, "owner": lease.owner}
                )
            # The log is where to learn what became of a write that another replica has called unknown.
            if self._config.log_days and (is_held or lease.has_run):
                turn_log.add(connection, [record])
            return bool(is_held)

        try:
            if not await self.database.run(save) and not lease.has_run:
                raise StoreDown("another replica has taken over the conversation")
        except StoreDown:
            if not lease.has_run:
                raise
            self._save_later(lease.key, save)
        lease.is_finished = True

    async def read_file(self, lease: Lease, sha256: str) -> bytes | None:
        """Only one of the lease's own conversation."""
        return await self.database.run(partial(files.read, conversation=lease.key, sha256=sha256))

    async def keep_approval(self, key: str, user: Mapping[str, Any]) -> None:
        """Note the question of a direct run, so that one yes to it can be taken, on any replica."""
        values = {"key": key, "turn": "", "owner": owner_of(user)}
        await self.database.run(lambda on: on.execute(self._sql.answer, values))

    async def take_approval(self, key: str) -> bool:
        """Whether that question was put and has had no yes yet. From now on it has."""
        return bool(await self.database.run(lambda on: on.execute(self._sql.take, {"own_key": key}).rowcount))

    def log_later(self, record: Record) -> None:
        """For a turn that has nothing else to store, and so need not wait."""
        self._keep()
        if self._config.log_days and len(self._unlogged) < MAX_UNLOGGED:
            self._unlogged.append(record)

    def flush(self) -> None:
        """Writes what was left for later. It blocks, so it is not for the loop's thread."""
        with self._flushing:
            self._catch_up()

    async def close(self) -> None:
        self._closing.set()
        if self._keeper.is_alive():
            await asyncio.to_thread(self._keeper.join)
        await asyncio.to_thread(self.database.close)

    async def _acquire(self, lease: Lease, message_id: str | None, arrived: float, deadline: float) -> None:
        def acquire(connection: Connection) -> bool:
            if unsaved := self._unsaved.get(lease.key):
                unsaved(connection)
            waited = time.monotonic() - arrived
            row = connection.execute(self._sql.acquire, _of(lease) | {"new_owner": lease.owner}).first()
            # Two spans are compared, each on its own clock, since replicas need not agree on the time.
            lease.is_overtaken |= not row or waited > row.idle + CLOCK_TICK
            if row and message_id is not None:
                lease.answer = connection.scalar(self._sql.answered, {"key": key_of(lease.key, message_id)})
            if row and lease.answer:
                connection.execute(self._sql.give_back, _of(lease))
            elif row:
                has_expired = row.idle >= self._config.conversation_minutes * 60
                lease.state = row.remnant if has_expired else row.state
                if has_expired:  # this turn makes it live again, so no sweep would take them
                    files.drop_all(connection, lease.key)
                lease.running, lease.follows_a_break = row.running, row.open_turns > 1
            return row is not None

        pause = 0.005
        while not await self.database.run(acquire):
            if asyncio.get_running_loop().time() > deadline:
                raise Busy
            await asyncio.sleep(pause := min(pause * 2, 0.2))
        with self._saving:
            self._unsaved.pop(lease.key, None)

    def _abandon(self, lease: Lease, connection: Connection) -> None:
        """A write that was never called is taken back: its mark may be stored although `begin_write` failed."""
        before = {} if lease.has_run else {"state": lease.state, "running": lease.running}
        connection.execute(self._sql.abandon, _of(lease) | before)

    def _save_later(self, key: str, work: Work) -> None:
        with self._saving:
            self._unsaved[key] = work

    def _keep(self) -> None:
        if not self._keeper.ident:
            self._keeper.start()

    def _keep_house(self) -> None:
        """Each chore may be done twice, and is tried again until the database is back."""
        is_last = False
        while not is_last:
            is_last = self._closing.wait(CHORE_SECONDS)
            try:
                self.flush()
                if time.monotonic() - self._swept_at > SWEEP_SECONDS:
                    sweep = partial(expiry.sweep, clock=self.database.now, config=self._config)
                    self._swept_at = self._swept_at if self._do(sweep) else time.monotonic()
            except StoreDown as error:
                log.debug("The store is down: %s", error)
            except Exception:
                if not threading.main_thread().is_alive():  # Python is exiting, and nobody closed the store
                    return
                log.exception("The store's housekeeping failed")

    def _catch_up(self) -> None:
        self._renew()
        for key, work in self._unsaved.copy().items():
            self._do(work)
            with self._saving:
                if self._unsaved.get(key) is work:
                    del self._unsaved[key]
        for _ in range(0, len(self._unlogged), LOGGED_AT_ONCE):
            records = [self._unlogged.popleft() for _ in range(min(LOGGED_AT_ONCE, len(self._unlogged)))]
            try:
                self._do(partial(turn_log.add, records=records))
            except StoreDown:
                self._unlogged.extendleft(records)
                raise

    def _do(self, chore: Work) -> object:
        self._renew()
        return self.database.run_sync(chore, briefly=True)

    def _renew(self) -> None:
        began = time.monotonic()
        if began - self._renewed_at >= RENEW_SECONDS:
            if held := self._held.copy():
                values = {"keys": [*held], "holders": [*held.values()]}
                self.database.run_sync(lambda connection: connection.execute(self._sql.renew, values), briefly=True)
            self._renewed_at = began


def _of(lease: Lease) -> dict[str, Any]:
    return {"own_key": lease.key, "own_holder": lease.holder}


class _Statements:
    """Built once, since building one takes longer than running it."""

    def __init__(self, database: Database) -> None:
        now, row = database.now, conversations.c
        until, holder = now + LEASE_SECONDS, bindparam("own_holder", type_=row.holder.type)
        own = conversations.update().where(row.key == bindparam("own_key"), row.holder == holder)
        owner = bindparam("new_owner", type_=row.owner.type)
        self.acquire = (
            database.insert(conversations)
            .values(key=bindparam("own_key"), saved_at=now, holder=holder, held_until=until, open_turns=1, owner=owner)
            .on_conflict_do_update(
                index_elements=[row.key],
                set_={"holder": holder, "held_until": until, "open_turns": row.open_turns + 1, "owner": owner},
                where=row.held_until < now,
            )
            .returning(row.state, row.remnant, row.running, row.open_turns, (now - row.saved_at).label("idle"))
        )
        self.renew = (
            conversations.update()
            .where(row.key.in_(bindparam("keys", expanding=True)), row.holder.in_(bindparam("holders", expanding=True)))
            .values(held_until=until)
        )
        saving = own.values(state=bindparam("new_state"), saved_at=now)
        self.begin_write = saving.values(running=bindparam("new_running"), held_until=until)
        self.finish = saving.values(
            remnant=bindparam("new_remnant"), running=None, holder=None, held_until=0, open_turns=0
        )
        self.abandon = own.values(holder=None, held_until=0)
        self.give_back = self.abandon.values(open_turns=row.open_turns - 1)
        self.answered = select(answers.c.turn).where(answers.c.key == bindparam("key"))
        is_recent = answers.c.saved_at > now - expiry.ANSWER_SECONDS
        self.take = answers.delete().where(answers.c.key == bindparam("own_key"), is_recent)
        self.answer = database.insert(answers).values(saved_at=now).on_conflict_do_nothing()
