-- The warehouse of Fablewick Outfitters, a wholesaler of camping gear that does not exist.
-- No key or query joins one schema to another, so a release can be split between them.

-- A number in [0, 1) that depends on its arguments alone: the rows are the same on every machine.
CREATE TEMP MACRO chance(n, purpose) AS ('0x' || md5(purpose || n)[:8])::BIGINT / 4294967296;
CREATE TEMP MACRO up_to(n, purpose, highest) AS 1 + floor(chance(n, purpose) * highest)::INTEGER;
CREATE TEMP MACRO pick(n, purpose, choices) AS choices[up_to(n, purpose, len(choices))];
CREATE TEMP MACRO some_day(n, purpose) AS DATE '2025-01-01' + floor(pow(chance(n, purpose), 0.85) * 546)::INTEGER;
CREATE TEMP MACRO person(n) AS
    ['Ottoline', 'Barnaby', 'Isolde', 'Caspian', 'Marigold', 'Thaddeus', 'Philippa', 'Leopold', 'Wilhelmina',
     'Ignatius', 'Rosalind', 'Cornelius', 'Henrietta', 'Ambrose', 'Clementine', 'Percival', 'Araminta'][1 + n % 17]
    || ' ' ||
    ['Bramblewick', 'Fernwhistle', 'Puddlefoot', 'Tumbleby', 'Snickerby', 'Wimblethorpe', 'Crumpleton', 'Dapplegate',
     'Hobblestone', 'Nettlebrook', 'Pennywhistle', 'Rumblewood', 'Twiddleton', 'Wobblesworth', 'Dimblewick',
     'Fiddlecombe', 'Gigglesby', 'Muddlecott', 'Noodleman'][1 + n % 19];
CREATE TEMP MACRO email(name) AS lower(replace(name, ' ', '.')) || '@example.com';


CREATE SCHEMA sales;

CREATE TABLE sales.customers (
    customer_id INTEGER PRIMARY KEY,
    customer_name VARCHAR,
    contact_name VARCHAR,
    contact_email VARCHAR,
    segment VARCHAR,
    region VARCHAR,
    signed_up_on DATE
);
COMMENT ON TABLE sales.customers IS 'One row for each shop or chain that buys from us.';
COMMENT ON COLUMN sales.customers.contact_name IS 'The buyer who places the orders.';
COMMENT ON COLUMN sales.customers.segment IS 'Size of the business: enterprise, midmarket or small.';
COMMENT ON COLUMN sales.customers.region IS 'Sales region';
COMMENT ON COLUMN sales.customers.signed_up_on IS 'Sign-up date';
INSERT INTO sales.customers
SELECT
    410000 + n * 37,
    ['Wobbleton', 'Puddlejump', 'Snorewood', 'Mudlarkin', 'Drizzlemoor', 'Yonderhop', 'Blisterby', 'Gustwick',
     'Squelchford', 'Tanglefen', 'Shiverdale', 'Midgewater', 'Ramblenook'][1 + n % 13]
        || ' ' || ['Kayaks', 'Outdoors', 'Supply', 'Trading', 'Expeditions', 'Sports', 'Provisions'][1 + n % 7],
    person(n),
    email(person(n)),
    pick(n, 'segment', ['enterprise', 'midmarket', 'midmarket', 'small', 'small']),
    pick(n, 'region', ['AMER', 'AMER', 'EMEA', 'EMEA', 'APAC']),
    DATE '2022-01-01' + up_to(n, 'signed up', 1090)
FROM range(91) AS numbers (n);

CREATE TABLE sales.products (
    product_id INTEGER PRIMARY KEY,
    product_name VARCHAR,
    category VARCHAR,
    list_price DECIMAL(10, 2),
    unit_cost DECIMAL(10, 2)
);
COMMENT ON TABLE sales.products IS 'One row for each article in the catalogue.';
COMMENT ON COLUMN sales.products.list_price IS 'Price of one unit before any discount, in US dollars.';
COMMENT ON COLUMN sales.products.unit_cost IS 'What one unit costs us, in US dollars.';
INSERT INTO sales.products
SELECT
    7100 + n * 3,
    ['Basic', 'Compact', 'Classic', 'Alpine', 'Winter', 'Ultralight', 'Family'][1 + n % 7]
        || ' ' || ['Tent', 'Backpack', 'Stove', 'Lantern', 'Jacket'][1 + n % 5],
    ['tents', 'backpacks', 'stoves', 'lighting', 'clothing'][1 + n % 5],
    19 + 5 * up_to(n, 'price', 60),
    (19 + 5 * up_to(n, 'price', 60)) * (0.4 + chance(n, 'cost') * 0.3)
FROM range(35) AS numbers (n);

CREATE TEMP TABLE basket AS
SELECT 5200000 + n AS order_id, line_number, 7100 + (up_to(n * 4 + line_number, 'product', 35) - 1) * 3 AS product_id,
    up_to(n * 4 + line_number, 'quantity', 24) AS quantity
FROM range(3000) AS numbers (n), range(1, 4) AS lines (line_number)
WHERE line_number <= up_to(n, 'lines', 3);

CREATE TABLE sales.orders (
    order_id INTEGER PRIMARY KEY,
    customer_id INTEGER REFERENCES sales.customers (customer_id),
    ordered_on DATE,
    channel VARCHAR,
    status VARCHAR,
    gross_amount DECIMAL(12, 2),
    disc_amt DECIMAL(12, 2),
    net_amount DECIMAL(12, 2)
);
COMMENT ON TABLE sales.orders IS 'One row for each order placed.';
COMMENT ON COLUMN sales.orders.ordered_on IS 'Order date';
COMMENT ON COLUMN sales.orders.channel IS 'How the order came in: web, phone or partner.';
COMMENT ON COLUMN sales.orders.status IS 'One of delivered, pending, returned and cancelled.';
COMMENT ON COLUMN sales.orders.gross_amount IS 'Value at list prices, in US dollars.';
COMMENT ON COLUMN sales.orders.disc_amt IS 'Discount';
COMMENT ON COLUMN sales.orders.net_amount IS 'Value after the discount, in US dollars.';
INSERT INTO sales.orders
SELECT
    order_id,
    410000 + floor(pow(chance(order_id, 'customer'), 1.5) * 91) * 37,
    some_day(order_id, 'ordered'),
    pick(order_id, 'channel', ['web', 'web', 'web', 'phone', 'partner', 'partner']),
    pick(order_id, 'status', list_resize(['pending', 'returned', 'cancelled'], 14, 'delivered')),
    sum(quantity * list_price) AS gross_amount,
    round(gross_amount * pick(order_id, 'discount', [0, 0, 0.05, 0.1, 0.2]), 2) AS discount,
    gross_amount - discount
FROM basket JOIN sales.products USING (product_id)
GROUP BY order_id
ORDER BY order_id;

CREATE TABLE sales.order_items (
    order_id INTEGER REFERENCES sales.orders (order_id),
    line_number INTEGER,
    product_id INTEGER REFERENCES sales.products (product_id),
    quantity INTEGER,
    line_amount DECIMAL(12, 2),
    PRIMARY KEY (order_id, line_number)
);
COMMENT ON TABLE sales.order_items IS 'One row for each line of an order.';
COMMENT ON COLUMN sales.order_items.line_amount IS 'Quantity times list price, in US dollars.';
INSERT INTO sales.order_items
SELECT order_id, line_number, product_id, quantity, quantity * list_price
FROM basket JOIN sales.products USING (product_id)
ORDER BY order_id, line_number;

CREATE TABLE sales.targets (region VARCHAR, target_month DATE, target_amount DECIMAL(12, 2));
COMMENT ON TABLE sales.targets IS 'One row for each region and month of the sales plan.';
COMMENT ON COLUMN sales.targets.target_month IS 'The first day of the month.';
INSERT INTO sales.targets
SELECT region, DATE '2025-01-01' + to_months(n), 1000 * (170 + 3 * n + up_to(n, region, 60))
FROM range(18) AS numbers (n), unnest(['AMER', 'EMEA', 'APAC']) AS regions (region)
ORDER BY ALL;


CREATE SCHEMA support;

CREATE TABLE support.agents (agent_id INTEGER PRIMARY KEY, agent_name VARCHAR, team VARCHAR, shift VARCHAR);
COMMENT ON TABLE support.agents IS 'One row for each person on the help desk.';
COMMENT ON COLUMN support.agents.team IS 'One of frontline, technical and accounts.';
INSERT INTO support.agents
SELECT 8800 + n * 7, person(100 + n), ['frontline', 'technical', 'accounts'][1 + n % 3], ['day', 'night'][1 + n % 2]
FROM range(18) AS numbers (n);

CREATE TABLE support.tickets (
    ticket_id INTEGER PRIMARY KEY,
    agent_id INTEGER REFERENCES support.agents (agent_id),
    requester_email VARCHAR,
    topic VARCHAR,
    priority VARCHAR,
    status VARCHAR,
    is_escalated BOOLEAN,
    opened_at TIMESTAMP,
    resolution_hours DECIMAL(6, 1),
    csat INTEGER
);
COMMENT ON TABLE support.tickets IS 'One row for each request for help.';
COMMENT ON COLUMN support.tickets.priority IS 'One of low, normal, high and urgent.';
COMMENT ON COLUMN support.tickets.resolution_hours IS 'Hours from opening to closing; null while the ticket is open.';
COMMENT ON COLUMN support.tickets.csat IS 'Satisfaction score, from 1 to 5.';
INSERT INTO support.tickets
SELECT
    930000 + n,
    8800 + (up_to(n, 'agent', 18) - 1) * 7,
    email(person(120 + up_to(n, 'requester', 60))),
    pick(n, 'topic', ['billing', 'billing', 'delivery', 'delivery', 'delivery', 'returns', 'warranty', 'login']),
    pick(n, 'priority', ['low', 'normal', 'normal', 'normal', 'high', 'high', 'urgent']),
    pick(n, 'state', list_resize(['open', 'waiting'], 9, 'closed')) AS status,
    chance(n, 'escalated') < 0.12,
    some_day(n, 'opened') + to_minutes(up_to(n, 'minute', 1439)),
    if(status = 'closed', 0.5 + pow(chance(n, 'hours'), 2) * 90, NULL),
    if(status = 'closed', pick(n, 'score', [1, 2, 3, 4, 4, 5, 5, 5]), NULL)
FROM range(2000) AS numbers (n);


CREATE SCHEMA people;

CREATE TABLE people.departments (department_id INTEGER PRIMARY KEY, department VARCHAR, division VARCHAR);
COMMENT ON TABLE people.departments IS 'One row for each department.';
INSERT INTO people.departments VALUES
    (1, 'Engineering', 'Product'), (2, 'Design', 'Product'), (3, 'Sales', 'Commercial'),
    (4, 'Marketing', 'Commercial'), (5, 'Finance', 'Operations'), (6, 'Warehouse', 'Operations');

CREATE TABLE people.employees (
    employee_id INTEGER PRIMARY KEY,
    full_name VARCHAR,
    department_id INTEGER REFERENCES people.departments (department_id),
    job_level VARCHAR,
    work_mode VARCHAR,
    hired_on DATE,
    left_on DATE,
    salary INTEGER
);
COMMENT ON TABLE people.employees IS 'One row for each person who works here or once did.';
COMMENT ON COLUMN people.employees.work_mode IS 'One of office, hybrid and remote.';
COMMENT ON COLUMN people.employees.left_on IS 'Leaving date; null for current staff.';
COMMENT ON COLUMN people.employees.salary IS 'Yearly base pay, in US dollars.';
INSERT INTO people.employees
SELECT
    60200 + n * 11,
    person(181 + n),
    up_to(n, 'department', 6),
    pick(n, 'level', ['junior', 'junior', 'senior', 'senior', 'lead']) AS job_level,
    pick(n, 'mode', ['office', 'hybrid', 'remote']),
    DATE '2021-01-01' + up_to(n, 'hired', 1990) AS hired_on,
    if(chance(n, 'left') < 0.3 AND hired_on < DATE '2025-01-01', some_day(n, 'leaving'), NULL),
    100 * (CASE job_level WHEN 'junior' THEN 420 WHEN 'senior' THEN 660 ELSE 900 END + up_to(n, 'pay', 250))
FROM range(140) AS numbers (n);

CREATE TABLE people.absences (
    absence_id INTEGER PRIMARY KEY,
    employee_id INTEGER REFERENCES people.employees (employee_id),
    absence_type VARCHAR,
    started_on DATE,
    days_off INTEGER
);
COMMENT ON TABLE people.absences IS 'One row for each stretch of time off.';
COMMENT ON COLUMN people.absences.days_off IS 'Working days missed.';
INSERT INTO people.absences
SELECT 33000 + n, 60200 + (up_to(n, 'who', 140) - 1) * 11,
    pick(n, 'type', ['vacation', 'vacation', 'vacation', 'training', 'unpaid']), some_day(n, 'off'), up_to(n, 'days', 10)
FROM range(700) AS numbers (n);


CREATE SCHEMA logistics;

CREATE TABLE logistics.carriers (carrier_id INTEGER PRIMARY KEY, carrier_name VARCHAR, transport_mode VARCHAR);
COMMENT ON TABLE logistics.carriers IS 'One row for each firm that moves our goods.';
COMMENT ON COLUMN logistics.carriers.transport_mode IS 'One of road, rail, sea and air.';
INSERT INTO logistics.carriers
SELECT
    2300 + n * 13,
    ['Snailpace Freight', 'Zoomwick Air', 'Clatterby Rail', 'Bobbington Lines', 'Trundlemore Haulage',
     'Flapwell Cargo', 'Chuffington Express', 'Driftmere Shipping'][1 + n],
    ['road', 'air', 'rail', 'sea'][1 + n % 4]
FROM range(8) AS numbers (n);

CREATE TABLE logistics.shipments (
    shipment_id INTEGER PRIMARY KEY,
    carrier_id INTEGER REFERENCES logistics.carriers (carrier_id),
    depot VARCHAR,
    service_level VARCHAR,
    recipient_name VARCHAR,
    shipped_on DATE,
    transit_days INTEGER,
    is_late BOOLEAN,
    wt_kg DECIMAL(8, 1),
    freight_cost DECIMAL(10, 2)
);
COMMENT ON TABLE logistics.shipments IS 'One row for each consignment that left a depot.';
COMMENT ON COLUMN logistics.shipments.depot IS 'Where it left from: north, south, east or west.';
COMMENT ON COLUMN logistics.shipments.is_late IS 'Whether it arrived after the promised day.';
COMMENT ON COLUMN logistics.shipments.wt_kg IS 'Weight (kg)';
COMMENT ON COLUMN logistics.shipments.freight_cost IS 'What the carrier charged, in US dollars.';
INSERT INTO logistics.shipments
SELECT
    7700000 + n,
    2300 + floor(pow(chance(n, 'carrier'), 1.3) * 8) * 13,
    pick(n, 'depot', ['north', 'north', 'south', 'east', 'west']),
    pick(n, 'service', ['standard', 'standard', 'express', 'economy']) AS service_level,
    person(up_to(n, 'recipient', 90)),
    some_day(n, 'shipped'),
    up_to(n, 'transit', if(service_level = 'express', 4, 12)) AS transit_days,
    transit_days > if(service_level = 'express', 3, 10),
    2 + pow(chance(n, 'weight'), 2) * 600 AS weight,
    15 + weight * if(service_level = 'express', 2.2, 0.9) * (0.8 + chance(n, 'rate') * 0.4)
FROM range(2500) AS numbers (n);
