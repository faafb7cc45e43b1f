"""Writes the shop's rows, once a skill's rules have passed and the customer has said yes."""

from sqlite3 import Connection

from database import transaction

from skill_md import SkillError, tool


@tool(writes=True)
def cancel(order: list[str], reason: str) -> None:
    with transaction() as database:
        for each in order:
            _update(database, "orders", each, {"status": "pending"}, status="cancelled", note=reason)
            _refund_all(database, each)


@tool(writes=True)
def set_address(order: str, address: dict) -> None:
    with transaction() as database:
        line = "{street}, {city}, {postcode}".format(**address)
        _update(database, "orders", order, {"status": "pending"}, address=line)


@tool(writes=True)
def set_payment(order: str, payment: str) -> None:
    with transaction() as database:
        _update(database, "orders", order, {"status": "pending"}, payment=payment)
        _charge(database, order, payment, _refund_all(database, order))


@tool(writes=True)
def take_back(order: str, item: list[str], payment: str) -> None:
    with transaction() as database:
        for each in item:
            _update(database, "items", each, {"state": "kept"}, state="returned")
            _charge(database, order, payment, -_row(database, "items", each)["price"])


@tool(writes=True)
def swap(order: str, status: str, swaps: list[dict], payment: str, state: str) -> None:
    """Puts each new variant in its item's place, leaves the item in `state`, and settles the difference."""
    with transaction() as database:
        _update(database, "orders", order, {"status": status}, status=status)
        for each in swaps:
            old, new = _row(database, "items", each["item"]), _row(database, "variants", each["new"])
            _update(
                database, "items", each["item"], {"state": "kept"}, variant=each["new"], price=new["price"], state=state
            )
            _update(database, "variants", each["new"], {}, stock=new["stock"] - 1)
            _charge(database, order, payment, new["price"] - old["price"])


@tool(writes=True)
def open_ticket(customer: str | None, transcript: str) -> dict:
    with transaction() as database:
        return {"ticket": database.execute("INSERT INTO tickets VALUES (NULL, ?, ?)", [customer, transcript]).lastrowid}


KEYS = {"orders": "order_id", "items": "item", "variants": "variant"}


def _row(database: Connection, table: str, key: str) -> dict:
    return dict(database.execute(f"SELECT * FROM {table} WHERE {KEYS[table]} = ?", [key]).fetchone())


def _update(database: Connection, table: str, key: str, was: dict, **values: object) -> None:
    """The warehouse may have moved the row on since the customer saw it, and then nothing is written."""
    if not was.items() <= _row(database, table, key).items():
        raise SkillError("ORDER_CHANGED")
    columns = ", ".join(f"{name} = ?" for name in values)
    database.execute(f"UPDATE {table} SET {columns} WHERE {KEYS[table]} = ?", [*values.values(), key])


def _charge(database: Connection, order: str, payment: str, amount: float) -> None:
    database.execute("INSERT INTO charges VALUES (?, ?, ?)", [order, payment, amount])
    database.execute("UPDATE payments SET balance = balance - ? WHERE payment = ?", [amount, payment])


def _refund_all(database: Connection, order: str) -> float:
    paid = database.execute("SELECT payment, sum(amount) FROM charges WHERE order_id = ? GROUP BY payment", [order])
    amounts = dict(map(tuple, paid))
    for payment, amount in amounts.items():
        _charge(database, order, payment, -amount)
    return sum(amounts.values())
