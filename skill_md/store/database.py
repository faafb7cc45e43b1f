"""The connection: opened and migrated on first use, and again after an outage."""

import asyncio
import logging
import socket
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy
from sqlalchemy import URL, ColumnElement, Connection, Double, event, literal_column
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, SQLAlchemyError
from sqlalchemy.pool import StaticPool

from skill_md.config import StoreConfig, expanded
from skill_md.errors import ProjectError, StoreDown
from skill_md.store.address import UNREADABLE, read_url
from skill_md.store.schema import REVISION, versions
from skill_md.store.sqlite_file import SqliteFile

POSTGRES_CONNECTIONS = 8
PATIENCE_SECONDS = 5
MIGRATION_LOCK = 0x736B696C6C
Result = TypeVar("Result")
log = logging.getLogger(__name__)
_migrating = threading.Lock()  # Alembic keeps its connection in a global


class Database:
    """Runs transactions on threads of its own, and turns every failure of the database into StoreDown."""

    def __init__(self, root: Path, config: StoreConfig) -> None:
        url = read_url(root, expanded(config.url))
        self.is_postgres = url.get_backend_name() == "postgresql"
        self.file = None if self.is_postgres or not url.database else Path(url.database)
        self._on_disk = SqliteFile(self.file) if self.file else None
        # SQLite writes one at a time anyway, and one connection never waits for its own process.
        self._threads = ThreadPoolExecutor(POSTGRES_CONNECTIONS if self.is_postgres else 1, "skill-md store")
        self._sockets: dict[object, socket.socket] = {}
        self._answered_at = time.monotonic()
        try:
            self._engine = _postgres(url, self._sockets) if self.is_postgres else _sqlite(url)
        except ArgumentError:
            raise ProjectError(UNREADABLE) from None
        self.insert: Callable[..., Any] = postgresql.insert if self.is_postgres else sqlite.insert
        clock = (
            "date_part('epoch', clock_timestamp())" if self.is_postgres else "(julianday('now') - 2440587.5) * 86400"
        )
        self.now: ColumnElement[Any] = literal_column(f"({clock})", Double)
        """By the database's clock, which is the one that replicas agree on."""
        self._kept: Connection | None = None
        self._is_open = False
        self.failures = 0
        """How many transactions the database has failed."""

    async def run(self, work: Callable[[Connection], Result], *, durably: bool = False) -> Result:
        """Do work in one transaction.

        Every commit survives a killed process, and one made `durably` a power cut too.
        After StoreDown, the work may have been committed or not.
        """
        deadline = time.monotonic() + 2 * PATIENCE_SECONDS

        def in_time(connection: Connection) -> Result:
            result = work(connection)
            if time.monotonic() > deadline:  # the caller has been told that it failed
                raise StoreDown("too late")
            return result

        try:
            async with asyncio.timeout(2 * PATIENCE_SECONDS):
                return await asyncio.wrap_future(self._threads.submit(self._run, in_time, durably))
        except TimeoutError:
            raise self._give_up() from None

    def run_sync(self, work: Callable[[Connection], Result], *, briefly: bool = False) -> Result:
        """Do work in one transaction, and block until it is done.

        A reader may take its time, but work that locks rows is done `briefly`, under a turn's limits.
        """

        def at_leisure(connection: Connection) -> Result:
            if self.is_postgres:
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            return work(connection)

        future = self._threads.submit(self._run, work if briefly else at_leisure, False)
        try:
            return future.result(2 * PATIENCE_SECONDS if briefly else None)
        except TimeoutError:
            future.cancel()
            raise self._give_up() from None

    def close(self) -> None:
        self._threads.shutdown()
        self._disconnect()

    def _give_up(self) -> StoreDown:
        """The error for a timeout. It also cuts the connections, which a frozen server would keep waiting for good."""
        if time.monotonic() - self._answered_at > 1.5 * PATIENCE_SECONDS:  # or else there is just too much to do
            for each in self._sockets.copy().values():
                with suppress(OSError):
                    each.shutdown(socket.SHUT_RDWR)
        return StoreDown(f"no answer in {2 * PATIENCE_SECONDS} s")

    def _run(self, work: Callable[[Connection], Result], durably: bool) -> Result:
        try:
            if self._is_open and self._on_disk and self._on_disk.has_moved():
                self._leave(self._on_disk)
            if not self._is_open:
                self._open()
            with self._connection() as connection:
                syncs = durably and self.file
                if syncs:
                    connection.exec_driver_sql("PRAGMA synchronous = FULL")
                result = work(connection)
                connection.commit()
                if syncs:
                    connection.exec_driver_sql("PRAGMA synchronous = NORMAL")
                self._answered_at = time.monotonic()
                return result
        except (SQLAlchemyError, OSError) as error:
            # What comes back may be another file, or an empty database.
            self.failures += 1
            self._is_open = False
            if self.file:
                self._disconnect()
            why = " ".join(str(getattr(error, "orig", None) or error).split())
            raise StoreDown(f"{self.file}: {why}" if self.file else why) from None

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        """A connection for one transaction. SQLite's only one is kept, since the pool adds a fifth to each query."""
        if self.is_postgres:
            with self._engine.connect() as connection:
                yield connection
            return
        self._kept = self._kept or self._engine.connect()
        try:
            yield self._kept
        finally:
            self._kept.rollback()

    def _disconnect(self) -> None:
        if self._kept:
            self._kept.close()
        self._kept = None
        self._engine.dispose()

    def _leave(self, moved: SqliteFile) -> None:
        log.warning("%s was moved, replaced or deleted, so the store is now whatever has that name", self.file)
        moved.unlink_sidecars()
        with self._connection() as connection:  # or the moved file would lack its latest turns
            connection.exec_driver_sql("PRAGMA wal_checkpoint")
        self._disconnect()
        self._is_open = False

    def _open(self) -> None:
        if self._on_disk:
            self._on_disk.create()
        with self._connection() as connection:
            has_tables = sqlalchemy.inspect(connection).has_table(versions.name)
            if not has_tables or connection.scalar(versions.select()) != REVISION:
                connection.rollback()
                with _migrating:
                    self._migrate(connection)
        if self._on_disk:
            self._on_disk.note_opened()
        self._is_open = True

    def _migrate(self, connection: Connection) -> None:
        from alembic import command
        from alembic.config import Config
        from alembic.util import CommandError

        # Replicas may start together.
        connection.exec_driver_sql(
            f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})" if self.is_postgres else "BEGIN IMMEDIATE"
        )
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
        try:
            command.upgrade(config, "head")
        except CommandError:
            raise StoreDown("a later release of skill-md has written to it, so upgrade this one") from None
        connection.commit()


def _postgres(url: URL, sockets: dict[object, socket.socket]) -> sqlalchemy.Engine:
    """An engine that sets nothing on a session, since PgBouncer hands that to another client after each transaction."""
    patience = PATIENCE_SECONDS * 1000
    options = {
        "connect_timeout": PATIENCE_SECONDS,
        "tcp_user_timeout": patience,
        "keepalives_idle": PATIENCE_SECONDS,
        "keepalives_interval": 1,
        "client_encoding": "utf8",
        "application_name": "skill-md",
        "prepare_threshold": None,
    }
    engine = sqlalchemy.create_engine(
        url,
        pool_size=POSTGRES_CONNECTIONS,
        pool_pre_ping=True,
        hide_parameters=True,
        isolation_level="READ COMMITTED",
        connect_args={name: value for name, value in options.items() if name not in url.query},
    )

    @event.listens_for(engine, "begin")
    def limit(connection: Connection) -> None:
        # A replica that stalls inside a transaction would keep its rows locked, and the others' threads waiting.
        connection.exec_driver_sql(
            f"SET LOCAL idle_in_transaction_session_timeout = {patience}; SET LOCAL lock_timeout = {1.5 * patience:.0f}"
        )

    @event.listens_for(engine, "connect")
    def remember(connection: Any, _: object) -> None:
        sockets[connection] = socket.socket(fileno=socket.dup(connection.fileno()))

    @event.listens_for(engine, "close")
    def forget(connection: object, _: object) -> None:
        if duplicate := sockets.pop(connection, None):
            duplicate.close()

    return engine


def _sqlite(url: URL) -> sqlalchemy.Engine:
    options = {"timeout": PATIENCE_SECONDS, "check_same_thread": False}
    engine = sqlalchemy.create_engine(url, poolclass=StaticPool, hide_parameters=True, connect_args=options)

    @event.listens_for(engine, "connect")
    def prepare(connection: sqlite3.Connection, _: object) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:  # SQLite doesn't wait for this lock by itself
                if error.sqlite_errorname != "SQLITE_BUSY" or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA secure_delete = ON")

    return engine
