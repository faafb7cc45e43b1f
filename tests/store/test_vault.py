"""A secret that waits is encrypted, and a lost key costs only a question."""

from pathlib import Path

import pytest

from skill_md import ProjectError

KEY = "SKILL_MD_STORE_KEY"
only_sqlite = pytest.mark.parametrize("url", ["sqlite"], indirect=True)


def test_replicas_with_one_key_share_a_secret_that_nobody_can_read(shop, monkeypatch):
    monkeypatch.setenv(KEY, "k" * 32)
    assert shop.replica().send_sync("/reset 518206", id="1").asking == "account"
    assert "518206" not in shop.everything_stored()
    assert shop.replica().send_sync("bo@example.com").status == "done"
    assert "reset 518206" in shop.calls


@only_sqlite
def test_the_key_is_made_beside_the_file_when_first_needed(shop):
    key, replica = Path(f"{shop.url.database}.key"), shop.replica()
    replica.send_sync("/pay 20", conversation="other")
    assert not key.exists()
    replica.send_sync("/reset 518206")
    assert key.stat().st_mode & 0o777 == 0o600
    assert not any(b"518206" in file.read_bytes() for file in key.parent.glob("store.db*"))
    assert shop.replica().send_sync("bo@example.com").status == "done"


@only_sqlite
def test_with_the_key_lost_the_value_is_asked_for_again(shop):
    replica = shop.replica()
    replica.send_sync("/reset 518206")
    Path(f"{shop.url.database}.key").unlink()
    turn = replica.send_sync("bo@example.com")
    assert (turn.asking, turn.params) == ("code", {"account": "bo@example.com"})
    assert replica.send_sync("739104").status == "done"
    assert shop.calls == ["send bo@example.com", "reset 739104"]


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
def test_postgres_with_no_key_warns_and_goes_on(shop, caplog):
    shop.replica().send_sync("/reset 518206")
    assert f"{KEY} is not set" in caplog.text
    assert shop.replica().send_sync("bo@example.com").status == "done"


@only_sqlite
def test_a_short_key_is_refused(shop, monkeypatch):
    monkeypatch.setenv(KEY, "short")
    with pytest.raises(ProjectError, match="at least 16"):
        shop.replica()
