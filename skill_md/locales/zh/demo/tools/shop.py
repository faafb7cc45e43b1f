"""示例商店的工具。工具就是普通的函数：技能的参数校验通过后，按名字传进来。

数据只放在内存里，重启后恢复原样。正式使用时，把它换成对您自己系统的调用。
"""

from typing import Any

from skill_md import SkillError, tool

PRODUCTS: list[dict[str, Any]] = [
    {"name": "台灯", "price": 129, "stock": 14},
    {"name": "落地灯", "price": 349, "stock": 3},
    {"name": "陶瓷水杯", "price": 59.9, "stock": 40},
    {"name": "无线耳机", "price": 499, "stock": 0},
]
ORDERS: list[dict[str, Any]] = [
    {"order_id": "202611280000001001", "phone": "13912340001", "item": "台灯", "paid": 129, "status": "已发货"},
    {"order_id": "202611200000001002", "phone": "13912340001", "item": "陶瓷水杯", "paid": 59.9, "status": "已签收"},
    {"order_id": "202611300000001003", "phone": "13912340002", "item": "无线耳机", "paid": 499, "status": "待发货"},
]


def search_products(keyword: str, max_price: float | None = None) -> dict[str, Any]:
    found = [each for each in PRODUCTS if keyword in each["name"]]
    return {"products": [each for each in found if max_price is None or each["price"] <= max_price]}


def find_orders(phone: str) -> list[dict[str, Any]]:
    """列出供用户挑选的订单。每一行都要有一个字段，与它要填的参数同名。"""
    return [order for order in ORDERS if order["phone"] == phone.removeprefix("+86")]


def get_order(order_id: str) -> dict[str, Any]:
    for order in ORDERS:
        if order["order_id"] == order_id:
            return order | {"placed": f"{order_id[:4]}-{order_id[4:6]}-{order_id[6:8]}"}
    # 这里只给错误码。对用户怎么说，写在技能的“异常处理”里。
    raise SkillError("ORDER_NOT_FOUND")


@tool(writes=True)  # 会改动数据：用户确认之后才执行，测试时也不会真的调用。
def refund(order_id: str, reason: str) -> dict[str, Any]:
    order = get_order(order_id)
    if order["status"] == "已退款":
        raise SkillError("ALREADY_REFUNDED")
    next(each for each in ORDERS if each["order_id"] == order_id).update(status="已退款", reason=reason)
    return {"refunded": order["paid"]}
