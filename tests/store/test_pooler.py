"""Replicas behind a real PgBouncer in transaction mode, which `.ci/with-postgres` starts."""

import os
import secrets
from contextlib import ExitStack

import pytest
import sqlalchemy

PGBOUNCER = "SKILL_MD_TEST_PGBOUNCER"


@pytest.fixture
def url():
    """Of a database of its own, since PgBouncer passes on no search path."""
    if not os.environ.get(PGBOUNCER):
        pytest.skip(f"needs PgBouncer: set {PGBOUNCER} to its URL")
    pooler, name = sqlalchemy.make_url(os.environ[PGBOUNCER]), f"test_{secrets.token_hex(6)}"
    pooler = pooler.set(drivername="postgresql+psycopg")
    engine = sqlalchemy.create_engine(pooler, isolation_level="AUTOCOMMIT", poolclass=sqlalchemy.NullPool)
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        yield pooler.set(database=name)
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


def test_every_turn_is_answered_and_every_write_runs_once(shop):
    replicas = [shop.replica(), shop.replica()]

    def pay(price):
        texts = (f"/pay {price}", "yes")
        return tuple(each.send_sync(text, user=price).status for each, text in zip(replicas, texts, strict=True))

    assert set(shop.threads.map(pay, range(1, 41))) == {("confirm", "done")}
    assert sorted(shop.calls) == sorted(f"pay {price}" for price in range(1, 41))


def test_other_clients_get_none_of_our_settings(shop):
    replica = shop.replica()
    list(shop.threads.map(lambda number: replica.send_sync("/quote 1", user=number), range(1, 21)))
    limits = "SELECT current_setting('lock_timeout'), current_setting('idle_in_transaction_session_timeout')"
    own = replica._engine.store.database.run_sync(lambda on: on.exec_driver_sql(limits).one(), briefly=True)
    assert own == ("7500ms", "5s")
    replica.close()
    with ExitStack() as stack:  # an open transaction keeps its server connection, so two see the whole pool
        others = [stack.enter_context(shop.engine.connect()) for _ in range(2)]
        assert [each.exec_driver_sql(limits).one() for each in others] == [("0", "0")] * 2
        assert [each.exec_driver_sql("SELECT name FROM pg_prepared_statements").all() for each in others] == [[], []]
