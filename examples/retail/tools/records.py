"""Reads the shop's rows. What may be done with them is for the skills to say."""

from database import rows

from skill_md import SkillError


def find_customer(email: str | None, name: str | None, postcode: str | None) -> dict:
    found = rows(
        "SELECT customer, name FROM customers WHERE email = lower(?) OR (lower(name) = lower(?) AND postcode = ?)",
        *(email, name, postcode),
    )
    if len(found) != 1:
        raise SkillError("EMAIL_NOT_FOUND" if email else "NAME_NOT_FOUND")
    return found[0]


def orders(customer: str) -> list[dict]:
    return rows(
        """SELECT order_id AS "order", status, payment, title AS paid_with, address, delivered,
                  group_concat(product, ', ') AS contents, sum(items.price) AS total
           FROM orders JOIN payments USING (payment) JOIN items USING (order_id) JOIN variants USING (variant)
           WHERE orders.customer = ? GROUP BY order_id""",
        customer,
    )


def items(order: str) -> list[dict]:
    return rows(
        """SELECT item, product, style, items.price, state, final_sale
           FROM items JOIN variants USING (variant) WHERE order_id = ? ORDER BY items.rowid""",
        order,
    )


def variants(item: str) -> list[dict]:
    """The other styles of an item's product."""
    return rows(
        """SELECT other.variant AS new, other.style, other.price, other.stock
           FROM items JOIN variants AS own USING (variant) JOIN variants AS other USING (product)
           WHERE item = ? AND other.variant != own.variant ORDER BY other.rowid""",
        item,
    )


def payments(customer: str) -> list[dict]:
    return rows("SELECT payment, kind, title, balance FROM payments WHERE customer = ?", customer)
