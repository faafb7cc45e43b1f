import pytest

from skill_md.errors import StoreDown
from skill_md.store.conversations import Store


def test_a_store_that_is_down_gives_unavailable_and_recovers(shop, outage):
    replica = shop.replica()
    replica.send_sync("/pay 20")
    outage.cut()
    error = replica.send_sync("好的", id="1").error
    assert (error.code, error.retryable, error.message.isascii(), shop.calls) == ("UNAVAILABLE", True, False, [])
    outage.mend()
    assert replica.send_sync("好的", id="1").output == {"paid": 20}
    shop.wait_for(lambda: shop.sql("SELECT 1 FROM skill_md_turns WHERE error = 'UNAVAILABLE'"))


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
def test_a_connection_that_stays_open_and_never_answers_is_given_up(shop, outage, monkeypatch):
    monkeypatch.setattr("skill_md.store.database.PATIENCE_SECONDS", 1)
    monkeypatch.setattr("skill_md.store.database.POSTGRES_CONNECTIONS", 1)
    replica = shop.replica()
    replica.send_sync("/pay 20")
    outage.freeze()
    shop.wait_for(lambda: replica.send_sync("yes", id="1").error is None)
    assert shop.calls == ["pay 20"]


def test_a_replica_starts_while_the_store_is_down(shop, outage, caplog):
    outage.cut()
    replica = shop.replica()
    assert "The store can't be opened" in caplog.text
    assert replica.send_sync("/pay 20").error.code == "UNAVAILABLE"
    outage.mend()
    assert replica.send_sync("/pay 20").status == "confirm"


def test_a_write_that_ends_in_an_outage_is_answered_and_stored_later(shop, outage):
    one, other = shop.replica(), shop.replica()
    one.send_sync("/pay 20")
    paying = shop.stuck_in("pay 20", one.send_sync, "yes", id="1")
    outage.cut()
    shop.release()
    assert paying.result().output == {"paid": 20}
    outage.mend()
    assert other.send_sync("yes", id="1") == paying.result()
    assert shop.calls == ["pay 20"]


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
def test_a_chat_that_waits_for_its_next_line_stores_it_too(shop, outage):
    chat = shop.process()
    chat.send("/pay 20")
    paying = shop.stuck_in("pay 20", chat.send, "yes", id="1")
    outage.cut()
    shop.release()
    assert paying.result()["status"] == "done"
    outage.mend()
    assert shop.replica().send_sync("yes", id="1").status == "done"


def test_a_run_with_no_id_needs_no_store_and_is_logged_later(shop, outage):
    replica = shop.replica()
    outage.cut()
    turn = replica.run_sync("quote", {"seats": 2})
    assert replica.run_sync("quote", {"seats": 3}, id="1").error.code == "UNAVAILABLE"
    outage.mend()
    shop.wait_for(lambda: (turn.trace_id, "done") in shop.sql("SELECT trace_id, status FROM skill_md_turns"))


def test_a_write_that_was_marked_but_never_called_can_be_tried_again(shop, monkeypatch):
    replica = shop.replica()
    begin_write = Store.begin_write

    async def unacknowledged(store, lease, *marks):
        await begin_write(store, lease, *marks)
        lease.has_run = False
        raise StoreDown("the connection broke after the commit")

    with monkeypatch.context() as patch:
        patch.setattr(Store, "begin_write", unacknowledged)
        assert replica.run_sync("pay", {"price": 20}, confirmed=True, id="1").error.code == "UNAVAILABLE"
    assert replica.run_sync("pay", {"price": 20}, confirmed=True, id="1").status == "done"
    assert shop.calls == ["pay 20"]


def test_a_failure_to_store_after_a_write_invites_no_retry(shop, monkeypatch):
    async def fail(*_):
        raise StoreDown("down")

    monkeypatch.setattr(Store, "finish", fail)
    error = shop.replica().run_sync("pay", {"price": 20}, confirmed=True, id="1").error
    assert (error.code, error.retryable) == ("OUTCOME_UNKNOWN", False)


def test_a_store_that_comes_back_empty_is_set_up_again(shop):
    replica = shop.replica()
    for table in ("conversations", "answers", "files", "turns", "version"):
        shop.sql(f"DROP TABLE skill_md_{table}")
    replica.send_sync("hello")
    assert replica.send_sync("/pay 20").status == "confirm"
