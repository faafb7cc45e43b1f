"""The connection: opened and migrated on first use, and again after an outage."""

import asyncio
import importlib.util
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy
from sqlalchemy import URL, ColumnElement, Connection, Double, event, literal_column
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, SQLAlchemyError
from sqlalchemy.pool import StaticPool

from skill_md.config import MEMORY, StoreConfig, expanded
from skill_md.errors import ProjectError, StoreDown
from skill_md.store.schema import REVISION, versions

POSTGRES_CONNECTIONS = 8
PATIENCE_SECONDS = 5
MIGRATION_LOCK = 0x736B696C6C
Result = TypeVar("Result")


class Database:
    def __init__(self, root: Path, config: StoreConfig) -> None:
        url = _url(root, expanded(config.url))
        self.is_postgres = url.get_backend_name() == "postgresql"
        self.file = None if self.is_postgres or not url.database else Path(url.database)
        # SQLite writes one at a time anyway, and one connection never waits for its own process.
        self._threads = ThreadPoolExecutor(POSTGRES_CONNECTIONS if self.is_postgres else 1, "skill-md store")
        self._engine = _postgres(url) if self.is_postgres else _sqlite(url)
        self.insert: Callable[..., Any] = postgresql.insert if self.is_postgres else sqlite.insert
        clock = (
            "extract(epoch from clock_timestamp())" if self.is_postgres else "(julianday('now') - 2440587.5) * 86400"
        )
        self.now: ColumnElement[Any] = literal_column(f"({clock})", Double)
        """By the database's clock, which is the one that replicas agree on."""
        self._opening, self._is_open = threading.Lock(), False

    async def run(self, work: Callable[[Connection], Result], *, durably: bool = False) -> Result:
        """In one transaction. Every commit survives a killed process, and one made `durably` a power cut too."""
        try:
            async with asyncio.timeout(2 * PATIENCE_SECONDS):
                return await asyncio.wrap_future(self._threads.submit(self._run, work, durably))
        except TimeoutError:
            raise StoreDown(f"no answer in {2 * PATIENCE_SECONDS} s") from None

    def run_sync(self, work: Callable[[Connection], Result]) -> Result:
        return self._threads.submit(self._run, work, False).result()

    def close(self) -> None:
        self._threads.submit(self._engine.dispose)
        self._threads.shutdown()

    def _run(self, work: Callable[[Connection], Result], durably: bool) -> Result:
        try:
            if not self._is_open:
                self._open()
            with self._engine.connect() as connection:
                syncs = durably and not self.is_postgres
                if syncs:
                    connection.exec_driver_sql("PRAGMA synchronous = FULL")
                result = work(connection)
                connection.commit()
                if syncs:
                    connection.exec_driver_sql("PRAGMA synchronous = NORMAL")
                return result
        except (SQLAlchemyError, OSError) as error:
            raise StoreDown(" ".join(str(getattr(error, "orig", None) or error).split())) from None

    def _open(self) -> None:
        if self.file:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            if not self.file.exists():
                self.file.touch(0o600)  # it holds what users said
        with self._engine.connect() as connection, self._opening:
            has_tables = sqlalchemy.inspect(connection).has_table(versions.name)
            if not has_tables or connection.scalar(versions.select()) != REVISION:
                connection.rollback()
                self._migrate(connection)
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


def _url(root: Path, text: str) -> URL:
    if text == MEMORY:
        return URL.create("sqlite")
    try:
        url = sqlalchemy.make_url(text) if "://" in text else URL.create("sqlite", database=text)
    except (ArgumentError, ValueError):
        raise ProjectError("store.url can't be read. Write postgresql://USER:PASSWORD@HOST/DATABASE.") from None
    if url.get_backend_name() == "sqlite":
        return URL.create(
            "sqlite", database=None if url.database in (None, "", ":memory:") else str(root / str(url.database))
        )
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise ProjectError(f"store.url names {url.get_backend_name()}. The store is a SQLite file or PostgreSQL.")
    if not importlib.util.find_spec("psycopg"):
        raise ProjectError("PostgreSQL needs an extra: pip install '.[postgres]' in skill-md's folder.")
    return url.set(drivername="postgresql+psycopg")


def _postgres(url: URL) -> sqlalchemy.Engine:
    patience = {"connect_timeout": PATIENCE_SECONDS, "tcp_user_timeout": PATIENCE_SECONDS * 1000}
    return sqlalchemy.create_engine(
        url,
        pool_size=POSTGRES_CONNECTIONS,
        pool_pre_ping=True,
        hide_parameters=True,
        connect_args={name: value for name, value in patience.items() if name not in url.query},
    )


def _sqlite(url: URL) -> sqlalchemy.Engine:
    engine = sqlalchemy.create_engine(
        url, poolclass=StaticPool, hide_parameters=True, connect_args={"timeout": PATIENCE_SECONDS}
    )

    @event.listens_for(engine, "connect")
    def prepare(connection: Any, _: object) -> None:
        for pragma in ("journal_mode = WAL", "synchronous = NORMAL", "secure_delete = ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine
