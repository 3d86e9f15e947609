-- session: TFIZZLEWORTH
-- step: initial
SELECT c.region, SUM(o.net_amount) AS net_revenue
FROM sales.orders o JOIN sales.customers c ON c.customer_id = o.customer_id
WHERE o.ordered_on >= '2026-04-01' AND o.ordered_on < '2026-07-01'
GROUP BY c.region ORDER BY net_revenue DESC;
-- step: refinement
SELECT c.region, SUM(o.net_amount) AS net_revenue
FROM sales.orders o JOIN sales.customers c ON c.customer_id = o.customer_id
WHERE o.ordered_on >= '2026-04-01' AND o.ordered_on < '2026-07-01'
  AND c.segment = 'enterprise'
GROUP BY c.region ORDER BY net_revenue DESC;
-- step: pivot
SELECT c.customer_name, c.customer_id, SUM(o.net_amount) AS net_revenue
FROM sales.orders o JOIN sales.customers c ON c.customer_id = o.customer_id
WHERE o.ordered_on >= '2026-04-01' AND o.ordered_on < '2026-07-01'
  AND c.segment = 'enterprise'
GROUP BY 1, 2 ORDER BY net_revenue DESC;
-- step: coreference
SELECT DATE_TRUNC('month', ordered_on) AS month,
       SUM(net_amount) AS net_revenue
FROM sales.orders
WHERE ordered_on >= '2026-04-01' AND ordered_on < '2026-07-01'
  AND customer_id = {first 1 customer_id}
GROUP BY 1 ORDER BY 1;

-- session: BMOSSBOTTOM
-- step: peek
select * from sales.orders limit 10;
-- step: initial
-- error: 000904 SQL compilation error: error line 1 at position 35 invalid identifier 'ORDER_DATE'
select channel, count(*) as orders from sales.orders where order_date >= '2026-06-01' group by 1;
-- step: correction
select channel, count(*) as orders from sales.orders where ordered_on >= '2026-06-01' group by 1;
-- step: refinement
select channel, count(*) as orders, avg(net_amount) as avg_order
from sales.orders where ordered_on >= '2026-06-01' group by 1;
-- step: rerun
select channel, count(*) as orders, avg(net_amount) as avg_order
from sales.orders where ordered_on >= '2026-06-01' group by 1;
-- step: refinement
select channel, count(*) as orders, avg(net_amount) as avg_order
from sales.orders where ordered_on >= '2026-06-01' and status <> 'cancelled' group by 1;

-- session: JPICKLEWORTH
-- step: initial
SELECT DATE_TRUNC('month', ordered_on) AS month, SUM(net_amount) AS revenue
FROM sales.orders WHERE YEAR(ordered_on) = 2026 GROUP BY 1 ORDER BY 1;
-- step: clarification_request
SELECT DISTINCT status FROM sales.orders;
-- step: refinement
SELECT DATE_TRUNC('month', ordered_on) AS month, SUM(net_amount) AS revenue
FROM sales.orders WHERE YEAR(ordered_on) = 2026 AND status = 'delivered' GROUP BY 1 ORDER BY 1;
-- step: comparison
SELECT DATE_TRUNC('month', ordered_on) AS month, SUM(net_amount) AS revenue,
       LAG(SUM(net_amount)) OVER (ORDER BY DATE_TRUNC('month', ordered_on)) AS previous_month
FROM sales.orders WHERE YEAR(ordered_on) = 2026 AND status = 'delivered' GROUP BY 1 ORDER BY 1;

-- session: ZFIDDLESTICK via mode
-- step: initial
SELECT p.category, SUM(i.quantity) AS units
FROM sales.order_items i JOIN sales.products p ON p.product_id = i.product_id
GROUP BY 1 ORDER BY 2 DESC;
-- step: pivot
SELECT p.category, SUM(i.line_amount) AS product_sales
FROM sales.order_items i JOIN sales.products p ON p.product_id = i.product_id
GROUP BY 1 ORDER BY 2 DESC;
-- step: pivot
SELECT p.category, p.product_name, SUM(i.line_amount) AS product_sales
FROM sales.order_items i JOIN sales.products p ON p.product_id = i.product_id
GROUP BY 1, 2 ORDER BY 3 DESC;
-- step: refinement
SELECT p.category, p.product_name, SUM(i.line_amount) AS product_sales
FROM sales.order_items i JOIN sales.products p ON p.product_id = i.product_id
GROUP BY 1, 2 ORDER BY 3 DESC LIMIT 5;

-- session: TFIZZLEWORTH
-- step: initial
SELECT c.segment, COUNT(DISTINCT o.customer_id) AS buyers
FROM sales.orders o JOIN sales.customers c ON c.customer_id = o.customer_id
WHERE c.region = 'emea' GROUP BY 1;
-- step: correction
SELECT c.segment, COUNT(DISTINCT o.customer_id) AS buyers
FROM sales.orders o JOIN sales.customers c ON c.customer_id = o.customer_id
WHERE c.region = 'EMEA' GROUP BY 1;
-- step: refinement
SELECT c.segment, COUNT(DISTINCT o.customer_id) AS buyers
FROM sales.orders o JOIN sales.customers c ON c.customer_id = o.customer_id
WHERE c.region = 'APAC' GROUP BY 1;
-- step: comparison
SELECT c.segment, c.region, COUNT(DISTINCT o.customer_id) AS buyers
FROM sales.orders o JOIN sales.customers c ON c.customer_id = o.customer_id
WHERE c.region IN ('APAC', 'EMEA') GROUP BY 1, 2;

-- session: HDILLYDALE
-- step: initial
-- Ottoline Bramblewick rang about her account, call back on 202-555-0143
SELECT o.order_id, o.ordered_on, o.status, o.net_amount
FROM sales.orders o JOIN sales.customers c ON c.customer_id = o.customer_id
WHERE c.customer_name = 'Wobbleton Kayaks' ORDER BY o.ordered_on DESC, o.order_id;
-- step: refinement
SELECT o.order_id, o.ordered_on, o.status, o.net_amount
FROM sales.orders o JOIN sales.customers c ON c.customer_id = o.customer_id
WHERE c.customer_name = 'Wobbleton Kayaks' AND o.status = 'returned' ORDER BY o.ordered_on DESC, o.order_id;
-- step: coreference
SELECT p.product_name, i.quantity, i.line_amount
FROM sales.order_items i JOIN sales.products p ON p.product_id = i.product_id
WHERE i.order_id = {first 1 order_id};

-- session: JPICKLEWORTH
-- step: initial
SELECT c.region, SUM(o.net_amount) AS actual
FROM sales.orders o JOIN sales.customers c ON c.customer_id = o.customer_id
WHERE o.ordered_on BETWEEN '2026-06-01' AND '2026-06-30' GROUP BY 1;
-- step: peek
DESCRIBE TABLE sales.targets;
-- step: comparison
WITH actuals AS (
    SELECT c.region, SUM(o.net_amount) AS actual
    FROM sales.orders o JOIN sales.customers c ON c.customer_id = o.customer_id
    WHERE o.ordered_on BETWEEN '2026-06-01' AND '2026-06-30' GROUP BY 1
), plan AS (
    SELECT region, SUM(target_amount) AS target FROM sales.targets WHERE target_month = '2026-06-01' GROUP BY 1
)
SELECT a.region, a.actual, p.target FROM actuals a JOIN plan p ON p.region = a.region;

-- session: BMOSSBOTTOM
-- step: initial
select customer_id, sum(disc_amt) as discounts
from sales.orders where year(ordered_on) = 2026 group by 1 order by 2 desc limit 10;
-- step: coreference
select customer_name, segment, region from sales.customers where customer_id in ({first 3 customer_id});
-- step: refinement
select customer_name, segment, region, contact_email from sales.customers where customer_id in ({same});

-- session: OTUMBLEWICK via looker
-- step: initial
SELECT orders.channel AS "orders.channel", COALESCE(SUM(orders.net_amount), 0) AS "orders.net_revenue"
FROM sales.orders AS orders
GROUP BY 1 ORDER BY 2 DESC FETCH NEXT 500 ROWS ONLY;
-- step: refinement
SELECT orders.channel AS "orders.channel", COALESCE(SUM(orders.net_amount), 0) AS "orders.net_revenue"
FROM sales.orders AS orders
WHERE (orders.status) = 'delivered'
GROUP BY 1 ORDER BY 2 DESC FETCH NEXT 500 ROWS ONLY;
-- step: pivot
SELECT customers.segment AS "customers.segment", COALESCE(SUM(orders.net_amount), 0) AS "orders.net_revenue"
FROM sales.orders AS orders
LEFT JOIN sales.customers AS customers ON orders.customer_id = customers.customer_id
WHERE (orders.status) = 'delivered'
GROUP BY 1 ORDER BY 2 DESC FETCH NEXT 500 ROWS ONLY;

-- session: TFIZZLEWORTH
-- step: initial
CREATE TEMPORARY TABLE big_orders AS
SELECT order_id, customer_id, channel, net_amount FROM sales.orders WHERE net_amount > 9000;
-- step: pivot
SELECT channel, COUNT(*) AS orders FROM big_orders GROUP BY channel;
-- step: coreference
SELECT customer_name, region FROM sales.customers WHERE customer_id IN (SELECT customer_id FROM big_orders);

-- session: HDILLYDALE
-- step: initial
SELECT SUM(net_amount) AS revenue FROM sales.orders WHERE ordered_on BETWEEN '2026-01-01' AND '2026-03-31';
-- step: refinement
SELECT SUM(net_amount) AS revenue FROM sales.orders WHERE ordered_on BETWEEN '2026-04-01' AND '2026-06-30';
-- step: comparison
SELECT SUM(CASE WHEN ordered_on BETWEEN '2026-01-01' AND '2026-03-31' THEN net_amount END) AS q1,
       SUM(CASE WHEN ordered_on BETWEEN '2026-04-01' AND '2026-06-30' THEN net_amount END) AS q2
FROM sales.orders;
-- step: pivot
SELECT channel,
       SUM(CASE WHEN ordered_on BETWEEN '2026-01-01' AND '2026-03-31' THEN net_amount END) AS q1,
       SUM(CASE WHEN ordered_on BETWEEN '2026-04-01' AND '2026-06-30' THEN net_amount END) AS q2
FROM sales.orders GROUP BY channel;

-- session: ZFIDDLESTICK via mode
-- step: initial
SELECT product_name, list_price FROM sales.products WHERE category = 'tents';
-- step: refinement
SELECT product_name, list_price FROM sales.products WHERE category = 'tents' ORDER BY list_price DESC;
-- step: reset
SELECT region, COUNT(*) AS customers FROM sales.customers GROUP BY region;
-- step: refinement
SELECT product_name, list_price, unit_cost FROM sales.products WHERE category = 'tents' ORDER BY list_price DESC;
-- step: refinement
SELECT region, COUNT(*) AS customers FROM sales.customers WHERE signed_up_on >= '2024-01-01' GROUP BY region;

-- session: BMOSSBOTTOM
-- step: initial
-- error: 001003 SQL compilation error: syntax error line 1 at position 61 unexpected 'sales'.
select status, count(*) as orders, sum(net_amount) as net form sales.orders group by 1;
-- step: correction
select status, count(*) as orders, sum(net_amount) as net from sales.orders group by 1;
-- step: refinement
select status, count(*) as orders, sum(net_amount) as net from sales.orders where channel = 'web' group by 1;
-- step: pivot
select count(*) as orders, sum(net_amount) as net from sales.orders where channel = 'web';

-- session: JPICKLEWORTH
-- step: initial
SELECT customer_id, COUNT(*) AS orders, SUM(net_amount) AS revenue
FROM sales.orders WHERE status = 'delivered' GROUP BY customer_id;
-- step: refinement
SELECT * FROM TABLE(RESULT_SCAN(LAST_QUERY_ID())) WHERE orders >= 40;
-- step: refinement
SELECT customer_id, COUNT(*) AS orders, SUM(net_amount) AS revenue
FROM sales.orders WHERE status = 'delivered' GROUP BY customer_id
HAVING COUNT(*) >= 40 ORDER BY revenue DESC LIMIT 5;

-- session: HDILLYDALE
-- step: initial
-- error: 100038 Numeric value 'Puddlejump Outdoors' is not recognized
SELECT contact_name, contact_email FROM sales.customers WHERE customer_id = 'Puddlejump Outdoors';
-- step: correction
SELECT contact_name, contact_email FROM sales.customers WHERE customer_name = 'Puddlejump Outdoors';
-- step: refinement
SELECT contact_name, contact_email FROM sales.customers WHERE customer_name ILIKE '%snorewood%';

-- session: WGRUMBLETON
-- step: initial
SELECT DATE_TRUNC('quarter', ordered_on) AS quarter, SUM(disc_amt) / SUM(gross_amount) AS discount_rate
FROM sales.orders GROUP BY ALL ORDER BY quarter;
-- step: refinement
SELECT DATE_TRUNC('quarter', ordered_on) AS quarter, SUM(disc_amt) / SUM(gross_amount) AS discount_rate
FROM sales.orders WHERE channel = 'partner' GROUP BY ALL ORDER BY quarter;
-- step: pivot
SELECT DATE_TRUNC('month', ordered_on) AS month, SUM(disc_amt) / SUM(gross_amount) AS discount_rate
FROM sales.orders WHERE channel = 'partner' GROUP BY ALL ORDER BY month;
-- step: refinement
SELECT DATE_TRUNC('month', ordered_on) AS month, SUM(disc_amt) / SUM(gross_amount) AS discount_rate
FROM sales.orders GROUP BY ALL ORDER BY month;

-- session: WGRUMBLETON
-- step: initial
SELECT c.region, AVG(o.net_amount) AS aov
FROM sales.orders o JOIN sales.customers c ON c.customer_id = o.order_id GROUP BY 1;
-- step: correction
SELECT c.region, AVG(o.net_amount) AS aov
FROM sales.orders o JOIN sales.customers c ON c.customer_id = o.customer_id GROUP BY 1;
-- step: clarification_request
SELECT DISTINCT segment FROM sales.customers;
-- step: refinement
SELECT c.region, AVG(o.net_amount) AS aov
FROM sales.orders o JOIN sales.customers c ON c.customer_id = o.customer_id
WHERE c.segment IN ('small', 'midmarket') GROUP BY 1;
