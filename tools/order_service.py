"""A tool is a plain function. It gets the skill's parameters by name, already checked."""

from typing import Any

from skill_md import SkillError
from tools.shop_db import transaction

ORDERS = """
SELECT order_id, name AS item, name_zh AS item_zh, status, paid / 100.0 AS paid,
       (SELECT total(amount) / 100 FROM refunds WHERE refunds.order_id = orders.order_id) AS refunded
FROM orders JOIN products ON products.id = orders.product
WHERE order_id = coalesce(:order_id, order_id) AND phone = coalesce(:phone, phone)
ORDER BY order_id DESC
"""


def query_order(order_id: str | None = None, phone: str | None = None) -> dict[str, Any]:
    with transaction() as database:
        rows = database.execute(ORDERS, {"order_id": order_id, "phone": phone and phone.removeprefix("+86")})
        orders = [dict(row) for row in rows]
    if not orders:
        raise SkillError("ORDER_NOT_FOUND")
    # With order_id in the output, "refund it" knows which order is meant.
    return {"orders": orders, "order_id": orders[0]["order_id"] if len(orders) == 1 else None}
