"""The demo shop as `skill-md init` makes it, with the real encoder."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from command_line import skill_md
from library_project import talk

from skill_md import Dispatcher
from skill_md.catalog.loader import Loader
from skill_md.cli.chat import suggestion
from skill_md.config import read_project
from skill_md.locales import LANGUAGES, language_of

LAMP, MUG, HEADPHONES = "202611280000001001", "202611200000001002", "202611300000001003"


@pytest.fixture
def shop(tmp_path):
    assert skill_md(tmp_path, "init", ".").returncode == 0
    with Dispatcher(tmp_path) as dispatcher:
        yield dispatcher


def test_the_demo_is_clean_and_every_suggested_line_works(shop, tmp_path):
    catalog = Loader(*read_project(tmp_path)).load()
    assert (len(catalog.skills), catalog.findings) == (8, ())
    for skill in catalog.skills.values():
        for language in LANGUAGES:
            turn = shop.send_sync(line := suggestion(skill.contract, language), conversation=line)
            assert (turn.skill, turn.error, language_of(turn.reply)) == (skill.id, None, language)
            assert turn.status == "done" or skill.writes or turn.asking == skill.contract.pasted_text


def test_a_refund_changes_the_database(shop, tmp_path):
    turn = talk(shop, f"Where is my order {MUG}?", "I want a refund for it, it's broken", "make it 500", "yes")
    assert (turn.error.code, turn.asking) == ("AMOUNT_TOO_HIGH", "amount")
    assert talk(shop, "9.90", "yes").output["refunded"] == 9.9
    assert talk(shop, f"我要退款，订单{MUG}，不想要了", "确认").output["refunded"] == 50
    assert "已退款" in shop.send_sync(f"查一下我的订单{MUG}").reply
    assert talk(shop, f"/refund {MUG} late", "yes").error.code == "ALREADY_REFUNDED"
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        assert database.execute("SELECT amount, reason FROM refunds").fetchall() == [
            (990, "damaged"),
            (5000, "not_needed"),
        ]


def test_only_an_unshipped_order_is_cancelled_and_only_once(shop):
    assert talk(shop, f"Cancel my order {LAMP} if it hasn't shipped").error.code == "ALREADY_SHIPPED"
    assert talk(shop, f"/refund {HEADPHONES} late", "make it 99", "yes").output["refunded"] == 99
    assert talk(shop, f"订单{HEADPHONES}还没发货的话就取消", "确认").output["refunded"] == 400
    assert "已取消" in shop.send_sync(f"查一下我的订单{HEADPHONES}").reply
    assert talk(shop, f"/cancel-order {HEADPHONES}", "yes").error.code == "ALREADY_CANCELLED"
    assert talk(shop, f"/refund {HEADPHONES} late", "yes").error.code == "ALREADY_REFUNDED"


def test_the_other_skills_answer_in_both_languages(shop):
    for text, words in [
        ("show me the orders for 139 1234 0001", f"{LAMP} (Desk lamp, ¥129) is shipped.\nOrder {MUG}"),
        ("帮我查下快递，单号SF4400120001", "已在杭州揽收\n- "),
        (f"Track my parcel {HEADPHONES}", "hasn't shipped"),
        ("do you sell lamps under 200?", "Desk lamp, ¥129, in stock"),
        ("有没有水壶", "暂时缺货"),
        ("/product-search '; DROP TABLE products", "found nothing"),
        ("退款多久到账", "3个工作日"),
    ]:
        assert words in shop.send_sync(text, conversation=text).reply


def test_dispatcher_py_works_from_any_folder(shop, tmp_path):
    command = [sys.executable, tmp_path / "dispatcher.py"]
    done = subprocess.run(command, cwd=tmp_path.parent, input=b"/refund-policy\n", capture_output=True, check=True)
    assert b"3 working days" in done.stdout


@pytest.mark.parametrize(
    ("said", "opening"),
    [
        ("Where is order 202611280000001001? And then I want to cancel order 202611300000001003", "I take one"),
        ("查一下订单202611280000001001，然后再帮我申请退款", "我一次只处理一件事"),
        ("还没发货，我要退款", "请告诉我"),
        ("The lamp is broken and I want a refund", "Please tell me"),
    ],
)
def test_two_requests_are_told_from_one_with_its_reason(shop, said, opening):
    assert shop.send_sync(said).reply.startswith(opening)


@pytest.mark.parametrize(
    ("said", "status"),
    [
        *((said, "done") for said in ("yes, cancel it", "Yes please cancel", "确认取消", "是的，取消")),
        *((said, "confirm") for said in ("cancel it", "取消吧", "yes, cancel it?")),
        *((said, "cancelled") for said in ("no", "cancel", "don't cancel it", "不取消了", "算了")),
    ],
)
def test_cancel_is_not_misread_where_the_skill_itself_cancels(shop, said, status):
    turn = talk(shop, f"Cancel order {HEADPHONES}", said)
    assert turn.status == status
    assert turn.reply.endswith(("Nothing was changed.", "没有做任何改动。")) == (status == "cancelled")
