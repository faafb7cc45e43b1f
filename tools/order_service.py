"""A tool is a plain function. It gets the skill's parameters by name, already checked."""

from typing import Any

from skill_md import Context, SkillError, tool
from tools.shop_db import transaction

ORDERS = """
SELECT order_id, name AS item, name_zh AS item_zh, status, paid / 100.0 AS paid,
       (SELECT total(amount) / 100 FROM refunds WHERE refunds.order_id = orders.order_id) AS refunded
FROM orders JOIN products ON products.id = orders.product
WHERE order_id = coalesce(:order_id, order_id) AND phone = coalesce(:phone, phone)
ORDER BY order_id DESC
"""
OWED = """
SELECT status, tracking_no, paid - (SELECT coalesce(sum(amount), 0) FROM refunds WHERE order_id = :id) AS owed
FROM orders WHERE order_id = :id
"""


def query_order(order_id: str | None = None, phone: str | None = None) -> dict[str, Any]:
    with transaction() as database:
        rows = database.execute(ORDERS, {"order_id": order_id, "phone": phone and phone.removeprefix("+86")})
        orders = [dict(row) for row in rows]
    if not orders:
        raise SkillError("ORDER_NOT_FOUND")
    # With order_id in the output, "refund it" knows which order is meant.
    only = orders[0] if len(orders) == 1 else {}
    number = only.get("order_id")  # It starts with the day of the order.
    placed = number and f"{number[:4]}-{number[4:6]}-{number[6:8]}"
    return {"orders": orders, "order_id": number, "status": only.get("status"), "placed": placed}


def find_orders(phone: str, ctx: Context) -> list[dict[str, Any]]:
    """The rows that a user picks from. Each has a field named like the parameter that it fills."""
    name = "item_zh" if ctx.language == "zh" else "item"
    return [order | {"item": order[name]} for order in query_order(phone=phone)["orders"]]


@tool(writes=True)
def cancel_order(order_id: str) -> dict[str, Any]:
    with transaction() as database:
        order = database.execute(OWED, {"id": order_id}).fetchone()
        if order is None:
            raise SkillError("ORDER_NOT_FOUND")
        # The skill has looked already, but the parcel may have left since.
        if order["tracking_no"]:
            raise SkillError("ALREADY_SHIPPED")
        if order["status"] != "being packed":
            raise SkillError("ALREADY_CANCELLED")
        database.execute("UPDATE orders SET status = 'cancelled' WHERE order_id = ?", (order_id,))
        database.execute("INSERT INTO refunds VALUES (NULL, ?, ?, 'cancelled')", (order_id, order["owed"]))
    return {"refunded": order["owed"] / 100}
