"""The example, with its real tools and its database."""

import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from skill_md import Dispatcher

EXAMPLE = Path(__file__).parent.parent / "examples/retail"


class Shop:
    def __init__(self, dispatcher, root):
        self.dispatcher, self.file, self.conversation = dispatcher, root / "shop.db", "default"

    def say(self, *texts):
        return [self.dispatcher.send_sync(text, conversation=self.conversation) for text in texts][-1]

    def rows(self, query):
        with closing(sqlite3.connect(self.file)) as database, database:
            return database.execute(query).fetchall()

    def paid(self, order):
        return dict(self.rows(f"SELECT payment, sum(amount) FROM charges WHERE order_id = '{order}' GROUP BY payment"))


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    root = tmp_path_factory.mktemp("retail")
    shutil.copytree(EXAMPLE, root, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".skill-md", "shop.db*"))
    with Dispatcher(root) as dispatcher:
        yield Shop(dispatcher, root)


@pytest.fixture
def shop(started, request):
    """With a new database, and Ann in a new conversation."""
    started.file.unlink(missing_ok=True)
    started.conversation = request.node.name
    started.say("My email is ann@example.com")
    return started


def test_each_line_of_the_readme_starts_its_skill(shop):
    rows = re.findall(r"(?m)^\| (.+?) \| \[(.+?)\]", (EXAMPLE / "README.md").read_text())
    turns = [shop.say("cancel", text) for text, _ in rows]
    assert [turn.skill for turn in turns[:-1]] == [skill for _, skill in rows[:-1]]
    assert ([turn.error for turn in turns], turns[-1].status) == ([None] * 10, "handoff")
    assert shop.rows("SELECT customer FROM tickets") == [("ann",)]


def test_cancelled_orders_are_refunded(shop):
    shop.say("Cancel orders W1002 and W1003", "I don't need them", "yes")
    assert shop.rows("SELECT order_id FROM orders WHERE status = 'cancelled'") == [("W1002",), ("W1003",)]
    assert (shop.paid("W1002"), shop.paid("W1003")) == ({"ann-visa": 0}, {"ann-paypal": 0})


def test_an_order_that_ships_before_the_yes_stops_the_whole_request(shop):
    shop.say("Cancel orders W1002 and W1003", "by mistake")
    shop.rows("UPDATE orders SET status = 'shipped' WHERE order_id = 'W1003'")
    assert shop.say("yes").error.code == "ORDER_CHANGED"
    assert shop.rows("SELECT order_id FROM orders WHERE status = 'cancelled'") == []


def test_the_address_and_the_payment_change(shop):
    shop.say("Send order W1002 to 5 Mill Road, Fairview, postcode 20002", "the city is wrong", "Salem", "yes")
    shop.say("Pay for W1002 with PayPal instead", "yes")
    assert shop.rows("SELECT address FROM orders WHERE order_id = 'W1002'") == [("5 Mill Road, Salem, 20002",)]
    assert shop.paid("W1002") == {"ann-visa": 0, "ann-paypal": 73.5}


def test_an_item_is_returned_once(shop):
    shop.say("Return the lamp and the kettle", "put it on my gift card", "yes")
    assert shop.rows("SELECT balance FROM payments WHERE payment = 'ann-gift'") == [(105,)]
    assert "only once: Desk lamp" in shop.say("Return the lamp from W1001").reply


def test_an_exchange_charges_the_difference_that_was_shown(shop):
    asked = shop.say("Exchange the lamp and the t-shirt in order W1001", "brass", "red", "large", "use paypal")
    assert "difference of $13.00 to PayPal" in asked.reply
    shop.say("yes")
    assert shop.rows("SELECT variant FROM items WHERE state = 'exchanged'") == [("lamp-brass",), ("shirt-red-l",)]
    assert shop.paid("W1001")["ann-paypal"] == 13


def test_an_exchange_of_a_pending_order_becomes_a_change(shop):
    asked = shop.say("I want to exchange the backpack in order W1002 for the grey one")
    assert (asked.skill, asked.status, shop.paid("W1002")) == ("change-items", "confirm", {"ann-visa": 73.5})
    shop.say("yes")
    assert shop.paid("W1002") == {"ann-visa": 68.5}


def test_a_request_that_names_another_customer_is_theirs(shop):
    turn = shop.say("Where is my order W1002?", "Cancel my order, I'm ben@example.com")
    assert turn.options == ["W2001", "W2002", "W2003", "W2004"]
