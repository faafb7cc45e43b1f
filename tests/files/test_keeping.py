"""Where a file waits, and for how long. On SQLite, and on PostgreSQL if there is one."""

import pytest
import sqlalchemy
from claims_project import PDF, calls, got, only, settings

from skill_md import Dispatcher, File

A, B = File("a.pdf", PDF), File("b.pdf", PDF[::-1])


@pytest.fixture
def replica(write, url):
    """Starts one. Each sweeps the store when it closes, if it has had a message."""
    root = write(only("scan", "card", "staff") | settings(store={"url": url.render_as_string(hide_password=False)}))
    return lambda: Dispatcher(root)


@pytest.fixture
def sql(url):
    def sql(statement):
        with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).begin() as connection:
            result = connection.exec_driver_sql(statement)
            return [row[0] for row in result] if result.returns_rows else None

    return sql


def stored(sql):
    return sorted(map(bytes, sql("SELECT content FROM skill_md_files")))


def test_a_file_waits_in_the_store_for_any_replica_and_goes_with_its_request(replica, sql, tmp_path):
    with replica() as first:
        first.send_sync("/card", files=[A], id="1")
    assert stored(sql) == [PDF]
    assert "TOP-SECRET" not in str(sql("SELECT state FROM skill_md_conversations"))
    with replica() as second, replica() as third:
        assert second.send_sync("/card", files=[A], id="1").asking == "back"
        second.send_sync("", files=[B])
        assert third.send_sync("yes").status == "done"
    assert calls(tmp_path) == [{"front": got("a.pdf"), "back": got("b.pdf", PDF[::-1])}]
    assert stored(sql) == []


def test_a_replaced_or_cancelled_file_goes_and_another_users_stays(replica, sql):
    with replica() as office:
        for user in ("ann", "bob"):
            office.send_sync("/scan", files=[A], user=user)
        office.send_sync("", files=[B], user="ann")
        assert stored(sql) == sorted([A.content, B.content])
        office.send_sync("cancel", user="ann")
        assert stored(sql) == [A.content]
        assert office.send_sync("yes", user="bob").status == "done"


def test_a_waiting_request_keeps_its_file_through_anothers_write(replica, tmp_path):
    with replica() as office:
        office.send_sync("/card", files=[A])
        office.send_sync("/scan", files=[B])
        assert office.send_sync("yes").question.parameter == "back"
        office.send_sync("", files=[File("copy.pdf", PDF)])
        office.send_sync("yes")
    assert calls(tmp_path)[1] == {"front": got("a.pdf"), "back": got("copy.pdf")}


@pytest.mark.parametrize("comes_back", [False, True])
def test_files_expire_with_their_conversation(replica, sql, comes_back):
    with replica() as office:
        office.send_sync("/scan", files=[A], conversation="old")
    sql("UPDATE skill_md_conversations SET saved_at = saved_at - 7200")
    with replica() as office:
        if comes_back:
            assert "has expired" in office.send_sync("yes", conversation="old").reply
        office.send_sync("/scan", files=[B], conversation="new")
    assert stored(sql) == [B.content]


def test_a_file_that_is_gone_from_the_store_runs_nothing(replica, sql, tmp_path):
    with replica() as office:
        office.send_sync("/scan", files=[A])
        sql("DELETE FROM skill_md_files")
        assert office.send_sync("yes").error.code == "INTERNAL_ERROR"
    assert calls(tmp_path) == []
