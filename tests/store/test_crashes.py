"""Replicas are processes here, and die of SIGKILL."""

import random
from collections import deque

import pytest

CONVERSATIONS = 200


def test_a_write_that_is_killed_is_unknown_and_not_repeated(shop):
    doomed, other = shop.process(), shop.replica()
    other.send_sync("/pay 20")
    shop.stuck_in("pay 20", doomed.send, "yes", id="1")
    doomed.kill()
    shop.release()
    shop.end_leases()
    turn = other.send_sync("/login hunter2", id="2")
    assert (turn.error.code, turn.error.retryable, turn.params) == ("OUTCOME_UNKNOWN", False, {"price": 20})
    assert other.send_sync("yes", id="1") == turn
    assert other.send_sync("yes").status == "no_match"
    assert shop.calls == ["pay 20"]
    assert "hunter2" not in shop.everything_stored()


def test_a_yes_after_a_killed_turn_does_not_stand_for_what_was_shown_before_it(shop):
    doomed, other = shop.process(), shop.replica()
    other.send_sync("/pay 20")
    shop.stuck_in("quote 5", doomed.send, "/quote 5")
    doomed.kill()
    shop.end_leases()
    assert other.send_sync("yes").status == "confirm"
    assert shop.calls == ["quote 5"]


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
def test_no_answered_turn_is_lost_and_no_write_repeated_when_a_replica_is_killed(shop):
    replicas, chance = [shop.process(), shop.process()], random.Random(8)
    prices = range(1000, 1000 + CONVERSATIONS)
    chats = {price: ("/pay", str(price), "yes") for price in prices}
    turns = {price: [] for price in prices}
    # Each conversation changes replica with every turn.
    queues = deque(prices[::2]), deque(prices[1::2])
    fatal, unanswered = prices[CONVERSATIONS // 2], []

    def message(price, step):
        return {"text": chats[price][step], "conversation": price, "id": step}

    def serve(side):
        while any(len(each) < 3 for each in turns.values()):
            shop.wait_for(lambda: queues[side] or all(len(each) == 3 for each in turns.values()))
            if not queues[side]:
                return
            queues[side].rotate(chance.randrange(CONVERSATIONS))
            price = queues[side].popleft()
            if turn := replicas[side].send(**message(price, len(turns[price]))):
                turns[price].append(turn)
            if len(turns[price]) < 3:
                queues[1 - side].append(price)
            if not turn:
                unanswered.append(price)
                shop.release()
                replicas[side] = shop.process()

    (shop.root / f"hold-{fatal}").touch()
    serving = [shop.threads.submit(serve, side) for side in (0, 1)]
    shop.wait_for(lambda: f"pay {fatal}" in shop.calls)
    replicas[0].kill()
    assert [each.result() for each in serving] == [None, None]

    assert unanswered == [fatal]
    assert sorted(shop.calls) == [f"pay {price}" for price in prices]
    assert turns[fatal][2]["error"]["code"] == "OUTCOME_UNKNOWN"
    for price, (asked, shown, paid) in turns.items():
        assert (asked["status"], shown["params"]) == ("ask", {"price": price})
        assert price == fatal or paid["output"] == {"paid": price}
    for price in prices[::10]:
        assert [replicas[0].send(**message(price, step)) for step in range(3)] == turns[price]
    logged = [trace for (trace,) in shop.sql("SELECT trace_id FROM skill_md_turns")]
    assert sorted(logged) == sorted(turn["trace_id"] for each in turns.values() for turn in each)
    assert len(shop.sql("SELECT 1 FROM skill_md_answers")) == len(logged)
    assert len(shop.calls) == CONVERSATIONS
