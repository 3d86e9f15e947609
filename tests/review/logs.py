"""A small log for the real pipeline."""

from tests.mining import row
from tests.review.sessions import BY_REGION, TICKETS, WEB_BY_REGION, WEB_BY_STORE

FIRST_DAY = [
    row("jquill", 0, BY_REGION),
    row("jquill", 95, WEB_BY_REGION),
    row("jquill", 247, WEB_BY_STORE),
    row("jquill", 566, TICKETS),
]
NEXT_DAY = [row("jquill", 90_000, "SELECT SUM(total) FROM orders WHERE customer_name = 'quiet meadow garden'")]
