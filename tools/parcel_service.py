"""A tool may return its failure instead of raising it."""

from typing import Any

from tools.shop_db import transaction

COURIER_PHONE = "021-5555-0100"


def track(order_id: str | None = None, tracking_no: str | None = None) -> dict[str, Any]:
    with transaction() as database:
        order = database.execute(
            "SELECT order_id, tracking_no, eta FROM orders WHERE order_id = ? OR tracking_no = upper(?)",
            (order_id, tracking_no),
        ).fetchone()
        if order is None:
            return {"success": False, "error_code": "PARCEL_NOT_FOUND"}
        if order["tracking_no"] is None:
            return {"success": False, "error_code": "NOT_SHIPPED"}
        events = database.execute(
            "SELECT day, note, note_zh FROM events WHERE tracking_no = ? ORDER BY day", (order["tracking_no"],)
        )
        return {**order, "events": [dict(event) for event in events], "courier_phone": COURIER_PHONE}
