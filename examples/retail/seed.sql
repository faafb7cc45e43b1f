-- Every customer, address and order here is made up.
CREATE TABLE customers (customer TEXT PRIMARY KEY, name TEXT, email TEXT, postcode TEXT);
CREATE TABLE payments (payment TEXT PRIMARY KEY, customer TEXT, kind TEXT, title TEXT, balance REAL);
CREATE TABLE variants (variant TEXT PRIMARY KEY, product TEXT, style TEXT, price REAL, stock INTEGER, final_sale INTEGER);
CREATE TABLE orders (order_id TEXT PRIMARY KEY, customer TEXT, status TEXT, payment TEXT, address TEXT, delivered TEXT, note TEXT);
CREATE TABLE items (item TEXT PRIMARY KEY, order_id TEXT, variant TEXT, price REAL, state TEXT);
-- What a payment method was charged for an order. A refund is below zero.
CREATE TABLE charges (order_id TEXT, payment TEXT, amount REAL);
CREATE TABLE tickets (ticket INTEGER PRIMARY KEY, customer TEXT, transcript TEXT);

INSERT INTO customers VALUES
    ('ann', 'Ann Example', 'ann@example.com', '10001'),
    ('ben', 'Ben Sample', 'ben@example.com', '20002'),
    ('cleo', 'Cleo Tester', 'cleo@example.com', '30003');

INSERT INTO payments VALUES
    ('ann-visa', 'ann', 'card', 'Visa ending 4242', NULL),
    ('ann-paypal', 'ann', 'wallet', 'PayPal', NULL),
    ('ann-gift', 'ann', 'gift card', 'Gift card', 30),
    ('ben-master', 'ben', 'card', 'Mastercard ending 4444', NULL),
    ('ben-paypal', 'ben', 'wallet', 'PayPal', NULL),
    ('ben-gift', 'ben', 'gift card', 'Gift card', 10),
    ('cleo-visa', 'cleo', 'card', 'Visa ending 1881', NULL);

INSERT INTO variants VALUES
    ('lamp-white', 'Desk lamp', 'white', 40, 9, 0),
    ('lamp-black', 'Desk lamp', 'black', 42, 4, 0),
    ('lamp-brass', 'Desk lamp', 'brass', 55, 2, 0),
    ('kettle-steel', 'Kettle', 'steel', 35, 6, 0),
    ('kettle-glass', 'Kettle', 'glass', 45, 3, 0),
    ('kettle-copper', 'Kettle', 'copper', 60, 0, 0),
    ('shirt-blue-m', 'T-shirt', 'blue, medium', 18, 8, 0),
    ('shirt-blue-l', 'T-shirt', 'blue, large', 18, 8, 0),
    ('shirt-red-m', 'T-shirt', 'red, medium', 16, 5, 0),
    ('shirt-red-l', 'T-shirt', 'red, large', 16, 5, 0),
    ('pack-green', 'Backpack', 'green', 64, 7, 0),
    ('pack-grey', 'Backpack', 'grey', 59, 7, 0),
    ('pack-navy', 'Backpack', 'navy', 64, 1, 0),
    ('mug-cream', 'Mug', 'cream', 9.5, 30, 0),
    ('mug-yellow', 'Mug', 'yellow', 9.5, 12, 0),
    ('headphones', 'Headphones', 'wireless', 120, 5, 0),
    ('umbrella', 'Umbrella', 'folding', 22, 5, 0),
    ('socks', 'Socks', 'wool', 6, 0, 1);

INSERT INTO orders VALUES
    ('W1001', 'ann', 'delivered', 'ann-visa', '1 Sample Street, Springfield, 10001', date('now', '-5 days'), NULL),
    ('W1002', 'ann', 'pending', 'ann-visa', '1 Sample Street, Springfield, 10001', NULL, NULL),
    ('W1003', 'ann', 'pending', 'ann-paypal', '1 Sample Street, Springfield, 10001', NULL, NULL),
    ('W1004', 'ann', 'shipped', 'ann-visa', '1 Sample Street, Springfield, 10001', NULL, NULL),
    ('W2001', 'ben', 'delivered', 'ben-master', '2 Example Road, Fairview, 20002', date('now', '-5 days'), NULL),
    ('W2002', 'ben', 'pending', 'ben-master', '2 Example Road, Fairview, 20002', NULL, NULL),
    ('W2003', 'ben', 'pending', 'ben-paypal', '2 Example Road, Fairview, 20002', NULL, NULL),
    ('W2004', 'ben', 'shipped', 'ben-master', '2 Example Road, Fairview, 20002', NULL, NULL),
    ('W3001', 'cleo', 'delivered', 'cleo-visa', '3 Test Lane, Riverton, 30003', '2025-03-03', NULL);

-- Ann and Ben have ordered the same things.
WITH ordered (ending, variant) AS (VALUES
    ('001', 'lamp-white'), ('001', 'kettle-steel'), ('001', 'shirt-blue-m'), ('001', 'socks'),
    ('002', 'pack-green'), ('002', 'mug-cream'), ('003', 'headphones'), ('004', 'umbrella'))
INSERT INTO items
SELECT order_id || '-' || variant, order_id, variant, price, 'kept'
FROM ordered CROSS JOIN orders JOIN variants USING (variant)
WHERE order_id LIKE '%' || ending AND (customer != 'cleo' OR variant = 'lamp-white');

INSERT INTO charges SELECT order_id, payment, sum(price) FROM orders JOIN items USING (order_id) GROUP BY order_id;

PRAGMA user_version = 1
