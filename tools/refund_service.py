"""A tool that changes something says so, and no edit of the SKILL.md can then pass it off as a read."""

from typing import Any

from skill_md import SkillError, tool
from tools.shop_db import transaction

LEFT = """
SELECT paid - (SELECT coalesce(sum(amount), 0) FROM refunds WHERE order_id = :id) FROM orders WHERE order_id = :id
"""


@tool(writes=True)
def create_refund(order_id: str, reason: str, amount: float | None = None) -> dict[str, Any]:
    with transaction() as database:
        order = database.execute(LEFT, {"id": order_id}).fetchone()
        if order is None:
            raise SkillError("ORDER_NOT_FOUND")
        left = order[0]
        fen = left if amount is None else round(amount * 100)
        if left == 0:
            raise SkillError("ALREADY_REFUNDED")
        if fen > left:
            raise SkillError("AMOUNT_TOO_HIGH", left=left / 100)  # the message's template can use `left`
        refund = database.execute("INSERT INTO refunds VALUES (NULL, ?, ?, ?)", (order_id, fen, reason))
        if fen == left:
            database.execute("UPDATE orders SET status = 'refunded' WHERE order_id = ?", (order_id,))
    return {"refund_id": refund.lastrowid, "order_id": order_id, "refunded": fen / 100}
