"""`query` is free text from the user, so it stays out of the SQL."""

from typing import Any

from skill_md import SkillError
from tools.shop_db import transaction


def search(query: str, max_price: float | None = None) -> dict[str, Any]:
    with transaction() as database:
        rows = database.execute(
            "SELECT name, name_zh, keywords, price / 100.0 AS price, stock FROM products"
        ).fetchall()
    wanted = query.lower()
    named = [row for row in rows if row["name"].lower() in wanted or row["name_zh"] in wanted]
    fitting = named or [row for row in rows if any(keyword in wanted for keyword in row["keywords"].split())]
    products = [
        {column: row[column] for column in ("name", "name_zh", "price", "stock")}
        for row in fitting
        if max_price is None or row["price"] <= max_price
    ]
    if not products:
        names, names_zh = [row["name"].lower() for row in rows], [row["name_zh"] for row in rows]
        raise SkillError("PRODUCT_NOT_FOUND", names=names, names_zh=names_zh)
    return {"products": products}
