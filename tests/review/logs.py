"""A small log, and the real pipeline to mine it."""

import json
from concurrent.futures import ThreadPoolExecutor

from tests.review.sessions import BY_REGION, TICKETS, WEB_BY_REGION, WEB_BY_STORE
from turnmine.core.settings import Supplier
from turnmine.core.sources import Source
from turnmine.pipelines.mining import mine

FIRST_DAY = {
    "2026-03-02 09:00:05": BY_REGION,
    "2026-03-02 09:01:40": WEB_BY_REGION,
    "2026-03-02 09:04:12": WEB_BY_STORE,
    "2026-03-02 09:09:31": TICKETS,
}
SECOND_DAY = {
    "2026-03-03 14:00:00": "SELECT total FROM orders WHERE customer_name = 'Marisol Thistlewood'",
    "2026-03-03 14:03:10": "SELECT total FROM orders WHERE customer_name = 'Marisol Thistlewood' AND total > 50",
}


def mine_log(workspace, folder, queries, **settings):
    rows = [{"user": "jquill", "started_at": time, "sql": sql} for time, sql in queries.items()]
    file = folder / f"{min(queries)[:10]}.jsonl"
    file.write_text("\n".join(map(json.dumps, rows)))
    workspace.remember("default", Supplier(dialect="snowflake", **settings))
    with ThreadPoolExecutor() as thread:  # Dagster wants an event loop of its own, and Playwright runs one here
        thread.submit(mine, workspace, "default", [Source(str(file))]).result()
