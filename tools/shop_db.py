"""The shop's SQLite database, seeded on first use. Delete shop.db to start again."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

FILE = Path(__file__).parent.parent / "shop.db"

# Money is in fen, so that sums are exact.
SEED = """
CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT, name_zh TEXT, keywords TEXT, price INTEGER, stock INTEGER);
CREATE TABLE orders (order_id TEXT PRIMARY KEY, phone TEXT, product INTEGER, paid INTEGER, status TEXT,
                     tracking_no TEXT, eta TEXT);
CREATE TABLE events (tracking_no TEXT, day TEXT, note TEXT, note_zh TEXT);
CREATE TABLE refunds (id INTEGER PRIMARY KEY, order_id TEXT, amount INTEGER, reason TEXT);
INSERT INTO products VALUES
    (1, 'Desk lamp', '台灯', 'lamp light 灯', 12900, 14),
    (2, 'Floor lamp', '落地灯', 'lamp light 灯', 34900, 3),
    (3, 'Ceramic mug', '陶瓷水杯', 'mug cup 杯', 5990, 40),
    (4, 'Wireless headphones', '无线耳机', 'headphone earphone 耳机', 49900, 8),
    (5, 'Electric kettle', '电热水壶', 'kettle 壶', 15900, 0),
    (6, 'Backpack', '双肩背包', 'backpack bag 背包 书包', 23900, 21),
    (7, 'Keyboard', '机械键盘', 'keyboard 键盘', 32900, 6);
INSERT INTO orders VALUES
    ('202611280000001001', '13912340001', 1, 12900, 'shipped', 'SF4400120001', date('now', '+2 days')),
    ('202611200000001002', '13912340001', 3, 5990, 'delivered', 'SF4400120002', NULL),
    ('202611300000001003', '13912340002', 4, 49900, 'being packed', NULL, NULL);
INSERT INTO events VALUES
    ('SF4400120001', date('now', '-2 days'), 'Picked up in Hangzhou', '已在杭州揽收'),
    ('SF4400120001', date('now', '-1 days'), 'Left the Shanghai hub', '已离开上海转运中心'),
    ('SF4400120002', date('now', '-9 days'), 'Picked up in Hangzhou', '已在杭州揽收'),
    ('SF4400120002', date('now', '-7 days'), 'Delivered and signed for', '已签收');
PRAGMA user_version = 1
"""


@contextmanager
def transaction() -> Iterator[sqlite3.Connection]:
    """Commits at the end, or rolls back on an error. One runs at a time, so two refunds can't overdraw an order."""
    with closing(sqlite3.connect(FILE, isolation_level=None)) as database, database:
        database.row_factory = sqlite3.Row
        database.execute("BEGIN IMMEDIATE")
        if not database.execute("PRAGMA user_version").fetchone()[0]:
            for statement in SEED.split(";"):
                database.execute(statement)
        yield database
