"""What config.yaml says about versions and defaults."""

from collections import Counter

import pytest

from skill_md import ProjectError
from skill_md.catalog.loader import Loader
from skill_md.config import read_project

TABLE = """## Parameters
| Name | Type | Required | Default | Values |
|---|---|---|---|---|
| store | enum | yes | Leeds | Leeds, York |
| sizes | list[int] | no | | |
"""
FILES = {
    f"skills/stock_v{n}/SKILL.md": f"---\ndescription: Stock.\nversion: {version}\n---\n{TABLE}## Reply\nv{version}\n"
    for n, version in enumerate(["1.9", "1.10", "2.0"])
}
USERS = [f"user{n}" for n in range(300)]


def configured(text):
    return FILES | {"config.yaml": f"routing: {{encoder: none}}\n{text}\n"}


@pytest.mark.parametrize(
    ("text", "version"), [("", "2.0"), ("versions: {stock: 1.10}", "1.10"), ("versions: {stock: v1.9.0}", "1.9")]
)
def test_the_highest_or_the_pinned_version_answers_and_is_recorded(start, text, version):
    shop = start(configured(text))
    for turn in shop.run_sync("stock"), shop.send_sync("/stock"):
        assert (turn.version, turn.reply) == (version, f"v{version}")


def test_a_split_holds_across_restarts_and_a_wider_one_moves_no_one_back(start):
    def versions(share):
        shop = start(configured(f"versions:\n  stock: {{2.0: {share}%, 1.9: {100 - share}%}}"))
        turns = {user: shop.run_sync("stock", user=user) for user in USERS}
        assert all(turn.reply == f"v{turn.version}" for turn in turns.values())
        assert all(shop.send_sync("/stock", user=user).version == turns[user].version for user in USERS[:20])
        return {user: turn.version for user, turn in turns.items()}

    narrow, wide = versions(10), versions(50)
    assert narrow == versions(10)
    assert 15 < Counter(narrow.values())["2.0"] < 45
    assert 125 < Counter(wide.values())["2.0"] < 175
    assert {wide[user] for user in USERS if narrow[user] == "2.0"} == {"2.0"}


def test_no_other_version_runs_in_place_of_a_missing_pin(start):
    assert start(configured("versions: {stock: 1.8}")).run_sync("stock").error.code == "NOT_FOUND"


@pytest.mark.parametrize("value", ["latest", "{1.9: 50, 2.0: 40}", "{1.9: half, 2.0: half}", "[1.9, 2.0]"])
def test_a_bad_split_is_refused_with_its_line(start, value):
    with pytest.raises(ProjectError, match=r"config\.yaml:3: versions\.stock"):
        start(configured(f"versions:\n  stock: {value}"))


def test_the_configs_default_replaces_the_files_and_yields_to_the_caller(start):
    shop = start(configured("defaults: {stock: {store: York, sizes: [1, 2]}}"))
    turn = shop.run_sync("stock")
    assert (turn.params, turn.sources["store"]) == ({"store": "York", "sizes": [1, 2]}, "default")
    assert shop.run_sync("stock", {"store": "Leeds"}).params["store"] == "Leeds"


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("versions: {stokc: 1.9}", "config-skill"),
        ("defaults: {stokc: {store: York}}", "config-skill"),
        ("versions: {stock: 1.1}", "config-version"),
        ("defaults: {stock: {shop: York}}", "config-parameter"),
        ("defaults: {stock: {store: Paris}}", "config-default"),
    ],
)
def test_a_slip_is_reported(write, text, rule):
    assert Loader(*read_project(write(configured(text)))).load().findings[-1].rule == rule
