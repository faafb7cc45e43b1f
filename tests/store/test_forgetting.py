import json
from concurrent.futures import wait
from pathlib import Path

import pytest
from command_line import skill_md

from skill_md import File, ProjectError

TABLES = ("conversations", "files", "answers", "turns")
NOTHING = dict.fromkeys((*TABLES, "unattributed"), 0)
only_sqlite = pytest.mark.parametrize("url", ["sqlite"], indirect=True)


def rows(shop):
    return {name: sorted(shop.sql(f"SELECT * FROM skill_md_{name}"), key=str) for name in TABLES}


def leave_traces(replica, user, mark="0"):
    replica.send_sync("/reset 739104", user=user, id="1")
    replica.send_sync("/shelve", conversation="c2", user=user, files=[File("a.pdf", f"file-{mark}".encode())])
    replica.run_sync("quote", {"seats": 2}, user=user, id="2")
    replica.run_sync("pay", {"price": 20}, user=user)


@pytest.mark.parametrize(
    ("user", "other"), [("ann", "Ann"), ("ann@example.com", "bo@example.com"), ("13800138000", "13900139000")]
)
def test_all_of_one_user_goes_and_nothing_else(shop, monkeypatch, user, other):
    monkeypatch.setattr("skill_md.turn.forgetting.SCANNED_AT_ONCE", 3)
    monkeypatch.setattr("skill_md.turn.forgetting.DELETED_AT_ONCE", 2)
    with shop.replica() as replica:
        leave_traces(replica, other)
        leave_traces(replica, None)
    before, replica = rows(shop), shop.replica()
    leave_traces(replica, user)
    assert replica.forget_sync(user) == {"conversations": 3, "files": 1, "answers": 3, "turns": 4, "unattributed": 0}
    assert replica.forget_sync(user) == NOTHING
    replica.close()
    assert rows(shop) == before


def test_it_needs_no_turn_log(shop):
    shop.configure(log_days=0)
    leave_traces(replica := shop.replica(), "ann@example.com")
    replica.forget_sync("ann@example.com")
    assert rows(shop) == {name: [] for name in TABLES}


@only_sqlite
def test_no_byte_is_left_in_the_files_and_no_result_in_the_cache(shop):
    skill = shop.root / "skills/quote/SKILL.md"
    skill.write_text(f"---\ncache: 1h\n---\n{skill.read_text()}")
    leave_traces(replica := shop.replica(), "annabel", "of-annabel")
    replica.run_sync("quote", {"seats": 2}, user="annabel")
    assert shop.calls == ["quote 2"]
    replica.forget_sync("annabel")
    assert [file.name for file in shop.root.glob("store.db*") if b"annabel" in file.read_bytes()] == []
    replica.run_sync("quote", {"seats": 2}, user="annabel")
    assert shop.calls == ["quote 2"] * 2


def test_a_write_at_work_is_waited_for(shop, monkeypatch):
    replica, other = shop.replica(), shop.replica()
    replica.send_sync("/pay 20", user="ann")
    turn = shop.stuck_in("pay 20", replica.send_sync, "yes", user="ann", id="1")
    with monkeypatch.context() as patch, pytest.raises(ProjectError, match="still at work"):
        patch.setattr("skill_md.store.conversations.WAIT_SECONDS", 0)
        other.forget_sync("ann")
    forgotten = shop.threads.submit(other.forget_sync, "ann")
    assert not wait([forgotten], 0.3).done
    shop.release()
    assert (turn.result().status, forgotten.result()["turns"]) == ("done", 2)
    assert rows(shop) == {name: [] for name in TABLES}


def test_a_store_that_is_down_is_no_success(shop, outage):
    replica = shop.replica()
    replica.send_sync("/pay 20", user="ann")
    outage.cut()
    with pytest.raises(ProjectError, match="not yet forgotten"):
        replica.forget_sync("ann")
    outage.mend()
    assert replica.forget_sync("ann")["conversations"] == 1


@pytest.mark.parametrize(
    ("user", "gone", "counts"),
    [
        ("ann", {"/pay 11", "/quote 12", ""}, {"conversations": 2, "answers": 2, "turns": 3}),
        ("ann@example.com", {"/pay 31"}, {"conversations": 1, "answers": 1, "turns": 1, "unattributed": 1}),
        ("+8613800138000", {"/pay 51"}, {"conversations": 1, "answers": 1, "turns": 1}),
    ],
)
def test_a_store_of_the_first_release_is_cleared_as_far_as_its_rows_allow(shop, user, gone, counts):
    for statement in Path(__file__).with_name("users_of_revision_1.sql").read_text("utf-8").split(";\n")[:-1]:
        shop.sql(statement)
    texts = "SELECT text FROM skill_md_turns"
    before = set(shop.sql(texts))
    assert json.loads(skill_md(shop.root, "forget", user, "--format", "json").stdout) == NOTHING | counts
    assert {text for (text,) in before - set(shop.sql(texts))} == gone


@only_sqlite
def test_the_command_says_what_went_and_refuses_where_there_is_no_store(shop):
    result = skill_md(shop.root, "forget", "ann")
    assert (result.returncode, "no store" in result.stderr, Path(shop.url.database).exists()) == (2, True, False)
    shop.replica().send_sync("/pay 20", user="ann")
    assert "Conversations: 1." in skill_md(shop.root, "forget", "ann").stdout
