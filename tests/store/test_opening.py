import re
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from command_line import skill_md
from sqlalchemy import URL

from skill_md import Dispatcher, File, ProjectError
from skill_md.config import StoreConfig
from skill_md.store import schema, turn_log
from skill_md.store.address import read_url
from skill_md.store.database import Database

FORMATS = sorted(Path(__file__).with_name("formats").glob("*.sql"))
only_sqlite = pytest.mark.parametrize("url", ["sqlite"], indirect=True)


def test_the_migrations_make_the_schema(shop):
    shop.replica()
    with shop.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": schema.versions.name})
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == schema.REVISION


def test_processes_start_together_on_an_empty_database(shop):
    processes = [shop.process() for _ in range(2)]
    assert [turn["status"] for turn in shop.threads.map(lambda each: each.send("/pay 20"), processes)] == [
        "confirm"
    ] * 2


def test_many_open_an_empty_database_in_the_same_instant(shop):
    config, together = StoreConfig(url=shop.url.render_as_string(hide_password=False)), threading.Barrier(8)
    shop.opened += [Database(shop.root, config) for _ in range(8)]

    def revision(database):
        together.wait()
        return database.run_sync(lambda connection: connection.scalar(schema.versions.select()))

    assert set(shop.threads.map(revision, shop.opened)) == {schema.REVISION}


def test_todays_format_has_a_dump():
    assert schema.REVISION in [dump.stem for dump in FORMATS]


@pytest.mark.parametrize("dump", FORMATS, ids=lambda dump: dump.stem)
def test_a_database_of_every_release_opens_and_goes_on(shop, dump, monkeypatch):
    monkeypatch.setenv("SKILL_MD_STORE_KEY", "a key for the tests only")
    for statement in dump.read_text("utf-8").split(";\n")[:-1]:
        in_postgres = re.sub(
            r"X'(\w+)'\)$", r"decode('\1', 'hex'))", statement.replace("content BLOB", "content BYTEA")
        )
        shop.sql(in_postgres if shop.is_postgres else statement)
    shop.end_leases()
    shop.configure(conversation_minutes=1e9, log_days=1e6)
    replica = shop.replica()

    def statuses(conversation, *texts, **caller):
        return [replica.send_sync(text, conversation=conversation, **caller).status for text in texts]

    # Revision 1 did not note the tools' code, so no yes from before it counts.
    yes, agreed = (["yes", "yes"], ["confirm", "done"]) if dump.stem == "1" else (["yes"], ["done"])
    assert statuses("waiting", "/pay 20", user="ann", id="1") == ["confirm"]
    assert statuses("waiting", *yes, user="ann") == agreed
    assert statuses("paused", *yes) == agreed
    assert statuses("asked", "739104") == ["done"]
    assert statuses("question", "4") == ["done"]
    assert statuses("secret", "bo@example.com") == ["done"]
    assert replica.send_sync("yes", conversation="killed").error.code == "OUTCOME_UNKNOWN"
    writes = [call for call in shop.calls if not call.startswith("quote")]
    assert writes == ["pay 20", "pay 30", "reset 739104", "send bo@example.com", "reset 518206"]
    if dump.stem in ("1", "2"):
        assert statuses("attached", "/shelve", files=[File("a.pdf", b"\0\xff")]) == ["confirm"]
    assert (statuses("attached", "yes"), shop.calls[-1]) == (["done"], "send a.pdf")
    with shop.engine.connect() as connection:
        assert "/buy 3" in [record.text for record in turn_log.read(connection, schema.turns.select())]


def test_a_database_of_a_later_release_is_left_alone(shop, caplog):
    with shop.replica() as replica:
        replica.send_sync("/pay 20")
    shop.sql("UPDATE skill_md_version SET version_num = '999'")
    before = shop.everything_stored()
    with shop.replica() as replica:
        assert replica.send_sync("yes").error.code == "UNAVAILABLE"
    assert "a later release" in caplog.text
    assert shop.everything_stored() == before


def test_a_damaged_row_starts_its_conversation_anew(shop):
    replica = shop.replica()
    replica.send_sync("/pay 20")
    shop.sql("UPDATE skill_md_conversations SET state = '{\"tasks\": [{'")
    assert replica.send_sync("yes").status == "no_match"


@only_sqlite
@pytest.mark.parametrize(
    "damage", [lambda data: b"no database" * 99, lambda data: data[:5000], lambda data: data[:4096].ljust(len(data))]
)
def test_a_damaged_file_is_named_and_kept_and_can_be_removed(shop, damage, caplog):
    file = Path(shop.url.database)
    shop.replica().close()
    file.write_bytes(damaged := damage(file.read_bytes()))
    replica = shop.replica()
    assert replica.send_sync("/pay 20").error.code == "UNAVAILABLE"
    assert "store.db: " in caplog.text
    assert file.read_bytes() == damaged
    file.unlink()
    shop.wait_for(lambda: replica.send_sync("/pay 20").status == "confirm")


@only_sqlite
def test_only_its_owner_reads_the_file(shop):
    shop.replica().send_sync("hello")
    assert {file.stat().st_mode & 0o777 for file in shop.root.glob("store.db*")} == {0o600}


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
def test_a_failed_connection_prints_no_password(shop):
    shop.configure(shop.url.set(username="nobody_at_all", password="hunter2@/%"))
    result = skill_md(shop.root, "chat", "--json", stdin='{"text": "hello"}\n')
    assert "UNAVAILABLE" in result.stdout
    assert "hunter2" not in result.stdout + result.stderr + (shop.root / ".skill-md/skill-md.log").read_text()


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://ann:x@hunter2@127.0.0.1/shop",
        "postgresql://ann:x@hunter2/y@127.0.0.1/shop",
        "postgresql://ann:hunter2/shop",
        "postgresql://ann:hunter2@127.0.0.1/shop?port=x",
        "postgresql:/ann:hunter2@127.0.0.1/shop",
        "postgresql//ann:hunter2@127.0.0.1/shop",
        "jdbc:postgresql://127.0.0.1/shop?password=hunter2",
        "ann:hunter2@127.0.0.1/shop",
        "host=127.0.0.1 password=hunter2",
        "mysql://ann:hunter2@127.0.0.1/shop",
        "sqlite://store.db",
        "$DATABASE_URL",
    ],
)
def test_a_mistyped_address_is_refused_without_its_password(write, address):
    with pytest.raises(ProjectError, match=r"store\.url") as refusal:
        Dispatcher(write({"config.yaml": f"routing: {{encoder: none}}\nstore: {{url: '{address}'}}\n"}))
    assert "hunter2" not in str(refusal.value)


def test_the_usual_spellings_of_an_address(tmp_path):
    file, server = URL.create("sqlite", database=str(tmp_path / "a.db")), "://ann:a%40b@127.0.0.1/shop"
    assert {read_url(tmp_path, text) for text in ("a.db", "sqlite:///a.db", file.database)} == {file}
    assert {read_url(tmp_path, text).database for text in ("memory", "Memory", ":memory:")} == {None}
    assert {read_url(tmp_path, kind + server) for kind in ("postgres", "PostgreSQL", "postgresql+asyncpg")} == {
        URL.create("postgresql+psycopg", "ann", "a@b", "127.0.0.1", database="shop")
    }


@only_sqlite
@pytest.mark.parametrize("endings", [[""], ["", "-wal", "-shm"]], ids=["alone", "with its sidecars"])
@pytest.mark.parametrize("is_newcomer_first", [True, False])
def test_processes_stay_together_when_the_file_is_moved(shop, endings, is_newcomer_first):
    old = shop.process()
    assert old.send("/quote 7")["status"] == "done"
    for ending in endings:
        (shop.root / f"store.db{ending}").rename(shop.root / f"moved.db{ending}")
    asking, agreeing = (shop.process(), old) if is_newcomer_first else (old, None)
    assert asking.send("/pay 20")["status"] == "confirm"
    assert (agreeing or shop.process()).send("yes")["status"] == "done"
    with closing(sqlite3.connect(shop.root / "moved.db")) as moved:
        assert moved.execute("SELECT text FROM skill_md_turns").fetchall() == [("/quote 7",)]


@only_sqlite
def test_a_backup_that_is_moved_into_place_is_taken_up(shop):
    replica = shop.replica()
    replica.send_sync("/pay 20")
    shop.sql(f"VACUUM INTO '{shop.root / 'copy.db'}'")
    replica.send_sync("/quote 7", conversation="later")
    (shop.root / "copy.db").replace(shop.url.database)
    assert replica.send_sync("hello", conversation="other").status == "no_match"
    assert shop.sql("SELECT text FROM skill_md_turns ORDER BY at") == [("/pay 20",), ("hello",)]
