"""What fills most of a real history: statements that no person was waiting on."""

# Built every night. Each is the name of a dbt model and its query.
DBT_MODELS = {
    "daily_revenue": "select ordered_on, sum(net_amount) as revenue from sales.orders group by 1",
    "customer_value": "select customer_id, count(*) as orders, sum(net_amount) as value from sales.orders group by 1",
    "product_sales": "select product_id, sum(quantity) as units from sales.order_items group by 1",
    "ticket_backlog": "select topic, count(*) as tickets from support.tickets where status <> 'closed' group by 1",
    "headcount": "select department_id, count(*) as staff from people.employees where left_on is null group by 1",
    "freight_spend": "select carrier_id, sum(freight_cost) as spend from logistics.shipments group by 1",
}

# Run after the models. Each is the name of a dbt test and its query.
DBT_TESTS = {
    "unique_orders_order_id": "select order_id from sales.orders group by 1 having count(*) > 1",
    "not_null_tickets_topic": "select topic from support.tickets where topic is null",
}

# The tiles of a dashboard, which all fire when somebody opens it.
DASHBOARD = (
    "SELECT SUM(net_amount) AS revenue FROM sales.orders WHERE ordered_on >= '2026-01-01'",
    "SELECT channel, SUM(net_amount) AS revenue FROM sales.orders WHERE ordered_on >= '2026-01-01' GROUP BY 1",
    "SELECT status, COUNT(*) AS orders FROM sales.orders WHERE ordered_on >= '2026-01-01' GROUP BY 1",
    "SELECT priority, COUNT(*) AS tickets FROM support.tickets WHERE status = 'open' GROUP BY 1",
    "SELECT depot, COUNT_IF(is_late) AS late FROM logistics.shipments GROUP BY 1",
)

# A script with no marker and an ordinary login: only its clockwork gives it away.
MONITOR = "SELECT MAX(ordered_on) AS newest, COUNT(*) AS orders FROM sales.orders"

# Sent through the shared BI account with no marker, so that nobody can be recovered.
UNSIGNED = (
    "SELECT segment, COUNT(*) FROM sales.customers GROUP BY 1",
    "SELECT category, MAX(list_price) FROM sales.products GROUP BY 1",
    "SELECT shift, COUNT(*) FROM support.agents GROUP BY 1",
)
