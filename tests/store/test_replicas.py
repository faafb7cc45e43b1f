import asyncio
import time

import pytest

from skill_md.config import read_project
from skill_md.errors import StoreDown
from skill_md.store import conversations, housekeeping
from skill_md.store.conversations import Store
from skill_md.store.database import Database


def test_a_conversation_survives_a_restart_before_every_turn(shop):
    statuses = []
    for text in ("/pay", "20", "yes", "yes"):
        with shop.replica() as replica:
            statuses.append(replica.send_sync(text).status)
    assert statuses == ["ask", "confirm", "done", "no_match"]
    assert shop.calls == ["pay 20"]


def test_a_conversation_belongs_to_its_user(shop):
    replica = shop.replica()
    replica.send_sync("/pay 20", user="ann", id="1")
    assert replica.send_sync("yes", user="bob", id="1").status == "no_match"
    assert shop.calls == []


def test_a_turn_waits_for_the_one_before_it_however_slow_and_for_no_other(shop, monkeypatch):
    monkeypatch.setattr(conversations, "LEASE_SECONDS", 1.5)
    monkeypatch.setattr(housekeeping, "RENEW_SECONDS", 0.1)
    one, other = shop.replica(), shop.replica()
    slow = shop.stuck_in("quote 3", one.send_sync, "/buy 3")
    yes = shop.threads.submit(other.send_sync, "yes")
    assert other.send_sync("/quote 4", conversation="elsewhere").status == "done"
    time.sleep(2)
    assert not yes.done()
    shop.release()
    assert (slow.result().status, yes.result().status) == ("confirm", "confirm")  # it came before its question
    assert other.send_sync("yes").output["paid"] == 30


def test_a_message_that_has_waited_too_long_is_refused(shop, monkeypatch):
    monkeypatch.setattr(conversations, "WAIT_SECONDS", 0.1)
    one, other = shop.replica(), shop.replica()
    shop.stuck_in("quote 3", one.send_sync, "/quote 3")
    assert [each.send_sync("/quote 4").error.code for each in (one, other)] == ["RATE_LIMITED"] * 2


@pytest.mark.parametrize(("message_id", "done"), [(None, 1), ("same", 20)])
def test_twenty_yeses_at_once_make_one_call(shop, message_id, done):
    replicas = [shop.replica() for _ in range(4)]
    replicas[0].send_sync("/pay 20")
    turns = list(shop.threads.map(lambda replica: replica.send_sync("yes", id=message_id), replicas * 5))
    assert sorted(turn.status for turn in turns) == ["done"] * done + ["no_match"] * (20 - done)
    assert shop.calls == ["pay 20"]


def test_a_repeat_gets_the_same_turn_and_leaves_the_conversation_as_it_is(shop):
    one, other = shop.replica(), shop.replica()
    first = one.send_sync("/pay 20", id="1")
    paid = one.send_sync("yes", id="2")
    one.send_sync("/pay 30", id="3")
    assert (other.send_sync("/pay 20", id="1"), other.send_sync("yes", id="2")) == (first, paid)
    assert shop.calls == ["pay 20"]
    assert other.send_sync("yes", id="4").output == {"paid": 30}


def test_a_repeated_run_gets_the_same_turn(shop):
    one, other = shop.replica(), shop.replica()
    assert one.run_sync("pay", {"price": 20}, id="1").status == "confirm"
    turns = list(shop.threads.map(lambda on: on.run_sync("pay", {"price": 20}, confirmed=True, id="1"), [one, other]))
    assert turns[0] == turns[1]
    assert shop.calls == ["pay 20"]
    one.run_sync("pay", {"price": 20}, confirmed=True, id="2")
    assert shop.calls == ["pay 20"] * 2


@pytest.mark.parametrize(
    ("start", "answer", "calls"),
    [
        ("/buy 3", "yes", ["quote 3", "pay 30"]),
        ("/reset a@example.com", "739104", ["send a@example.com", "reset 739104"]),
    ],
)
def test_a_paused_run_resumes_on_another_replica(shop, start, answer, calls):
    with shop.replica() as one:
        one.send_sync(start)
    assert shop.replica().send_sync(answer).status == "done"
    assert shop.calls == calls


def test_a_stalled_writer_changes_nothing_but_the_log(shop, monkeypatch):
    monkeypatch.setattr(housekeeping, "RENEW_SECONDS", 1e9)
    one, other = shop.replica(), shop.replica()
    one.send_sync("/pay 20")
    stalled = shop.stuck_in("pay 20", one.send_sync, "yes", id="1")
    shop.end_leases()
    unknown = other.send_sync("yes", id="1")
    assert unknown.error.code == "OUTCOME_UNKNOWN"
    other.send_sync("/pay 30")
    shop.release()
    assert (stalled.result().trace_id,) in shop.sql("SELECT trace_id FROM skill_md_turns WHERE status = 'done'")
    assert one.send_sync("yes", id="1") == unknown
    one.send_sync("yes")
    assert shop.calls == ["pay 20", "pay 30"]


def test_a_stalled_turn_is_neither_stored_nor_shown(shop, monkeypatch):
    monkeypatch.setattr(housekeeping, "RENEW_SECONDS", 1e9)
    one, other = shop.replica(), shop.replica()
    stalled = shop.stuck_in("quote 3", one.send_sync, "/quote 3")
    shop.end_leases()
    other.send_sync("/pay 50")
    shop.release()
    assert stalled.result().error.code == "UNAVAILABLE"
    assert one.send_sync("yes").output == {"paid": 50}


def test_a_stalled_holder_may_not_begin_a_write(shop, monkeypatch):
    monkeypatch.setattr(housekeeping, "RENEW_SECONDS", 1e9)
    root, config = read_project(shop.root)
    one, other = (Store(Database(root, config.store), config.store) for _ in range(2))

    async def race():
        async with one.hold("key", None, 0) as stalled:
            shop.end_leases()
            async with other.hold("key", None, 0) as lease:
                with pytest.raises(StoreDown, match="taken over"):
                    await one.begin_write(stalled, "{}", "stalled")
                await other.begin_write(lease, "{}", "current")
        await asyncio.gather(one.close(), other.close())

    asyncio.run(race())
    assert shop.sql("SELECT running FROM skill_md_conversations") == [("current",)]


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
def test_a_replica_that_stalls_in_a_transaction_loses_its_locks(shop, monkeypatch):
    replica = shop.replica()
    replica.send_sync("/pay 20")
    monkeypatch.setattr("skill_md.store.database.PATIENCE_SECONDS", 1)
    root, config = read_project(shop.root)
    database, turns = Database(root, config.store), []
    monkeypatch.undo()

    def stall(connection):
        connection.exec_driver_sql("UPDATE skill_md_conversations SET state = NULL")
        turns.append(replica.send_sync("yes"))

    with pytest.raises(StoreDown, match="connection"):
        database.run_sync(stall, briefly=True)
    assert turns[0].output == {"paid": 20}
    assert database.run_sync(lambda reader: [reader.exec_driver_sql("SELECT 1"), time.sleep(1.2), "read"])[2] == "read"
    database.close()


@pytest.mark.parametrize("text", ["a\0b", "half \ud83d", "'; DROP TABLE skill_md_turns; --", "%s :key 😀 退款"])
def test_any_text_can_be_stored(shop, text):
    replica, whole = shop.replica(), text.replace("\ud83d", "")
    fields = {"conversation": whole, "user": text, "id": whole}
    turn = replica.send_sync(text, **fields)
    assert turn.error is None
    assert replica.send_sync(text, **fields) == turn
