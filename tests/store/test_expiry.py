import pytest

from skill_md.store import expiry, housekeeping

HOUR, DAY = 3600, 24 * 3600


def counts(shop):
    return [len(shop.sql(f"SELECT 1 FROM skill_md_{name}")) for name in ("conversations", "answers", "turns")]


def sweep(shop):
    """As any process does that has handled something, however short its life."""
    with shop.replica() as replica:
        replica.run_sync("quote", {"seats": 1})
    shop.sql("DELETE FROM skill_md_turns WHERE skill = 'quote'")


@pytest.mark.parametrize(("minutes", "status"), [(9, "done"), (11, "no_match")])
def test_a_yes_counts_only_until_the_conversation_expires(shop, minutes, status):
    shop.configure(conversation_minutes=10)
    replica = shop.replica()
    replica.send_sync("/pay 20")
    shop.age(minutes * 60)
    assert replica.send_sync("yes").status == status


@pytest.mark.parametrize("is_swept", [False, True])
def test_a_yes_after_expiry_is_told_so_once(shop, is_swept):
    replica = shop.replica()
    replica.send_sync("/pay 20")
    shop.age(2 * DAY)
    if is_swept:
        sweep(shop)
        assert shop.sql("SELECT state FROM skill_md_conversations") == [(None,)]
    assert ["has expired" in replica.send_sync("yes").reply for _ in range(2)] == [True, False]
    assert "pay 20" not in shop.calls


def test_a_password_that_comes_after_expiry_is_not_kept(shop):
    replica = shop.replica()
    replica.send_sync("/login")
    shop.age(2 * DAY)
    sweep(shop)
    assert "has expired" in replica.send_sync("Green Tiger jumps").reply
    assert "Tiger" not in shop.everything_stored()


def test_each_thing_is_kept_for_its_own_time(shop):
    shop.configure(log_days=3)
    with shop.replica() as replica:
        replica.send_sync("hello", id="1")
    for seconds, left in ((HOUR / 2, [1, 1, 1]), (HOUR, [0, 1, 1]), (DAY, [0, 0, 1]), (2 * DAY, [0, 0, 0])):
        shop.age(seconds)
        sweep(shop)
        assert counts(shop) == left


def test_an_idle_replica_goes_on_sweeping_batch_by_batch(shop, monkeypatch):
    monkeypatch.setattr(housekeeping, "SWEEP_SECONDS", 0.1)
    monkeypatch.setattr(expiry, "SWEPT_AT_ONCE", 2)
    replica = shop.replica()
    for number in range(5):
        replica.send_sync("/pay 20", conversation=str(number), id="1")
    shop.age(365 * DAY)
    shop.wait_for(lambda: counts(shop) == [0, 0, 0])


def test_an_unfinished_write_outlives_the_rest_of_its_conversation(shop):
    with shop.replica() as replica:
        replica.send_sync("/pay 20")
    running = '{"skill": "pay", "params": {"price": 20}, "id": null, "trace": "0"}'
    shop.sql(f"UPDATE skill_md_conversations SET running = '{running}'")
    shop.age(20 * DAY)
    sweep(shop)
    assert shop.sql("SELECT state FROM skill_md_conversations") == [(None,)]
    assert shop.replica().send_sync("hello").error.code == "OUTCOME_UNKNOWN"


def test_no_days_means_no_log(shop):
    shop.configure(log_days=0)
    with shop.replica() as replica:
        replica.send_sync("/pay 20")
        replica.run_sync("quote", {"seats": 1})
        assert counts(shop) == [1, 0, 0]
    assert counts(shop) == [1, 0, 0]
