"""A few days of a small shop's log."""

import polars as pl

from tests.mining import row

DAY = 86_400
TO_MIDNIGHT = 53_000  # from the log's start, less a few minutes
CUSTOMER = "Odile Verhulst"

BY_REGION = "SELECT region, SUM(total) FROM shop.orders {} GROUP BY 1"
BY_CARRIER = "SELECT carrier, AVG(days_late) FROM depot.parcels {} GROUP BY 1"

# Without it, the statements on either side are two sessions.
BRIDGE = row("ybrandvold", DAY + 1500, BY_CARRIER.format("WHERE weight > 20"))

ROWS = [
    row("kmarchetti", 0, BY_REGION.format("")),
    row("kmarchetti", 40, BY_REGION.format("WHERE status = 'shipped'")),
    row("kmarchetti", 95, BY_REGION.format("WHERE status = 'shipped'")),
    row("kmarchetti", 170, BY_REGION.format(f"WHERE status = 'shipped' AND customer_name = '{CUSTOMER}'")),
    row("kmarchetti", TO_MIDNIGHT, BY_CARRIER.format("WHERE wieght > 5"), status="error", error="invalid identifier"),
    row("kmarchetti", TO_MIDNIGHT + 600, BY_CARRIER.format("WHERE weight > 5")),
    row("ybrandvold", DAY, BY_CARRIER.format("")),
    BRIDGE,
    row("ybrandvold", DAY + 3000, BY_CARRIER.format("WHERE weight > 20 AND status = 'lost'")),
    row("ybrandvold", DAY + 3050, "SELECT * FROM shop.orders LIMIT 10"),
    row("loader", 2 * DAY, 'SELECT COUNT(*) FROM shop.orders /* {"app": "dbt"} */'),
    row("ybrandvold", 5 * DAY, BY_REGION.format("WHERE channel = 'web'")),
    row("ybrandvold", 5 * DAY + 70, "SELECT channel, SUM(total) FROM shop.orders GROUP BY 1"),
]


def everything_in(*places):
    """The bytes of all files, in small letters and with Parquet unpacked."""
    files = [path for place in places for path in (place, *place.rglob("*")) if path.is_file()]
    return b"\n".join(
        repr(pl.read_parquet(path).rows()).encode() if path.suffix == ".parquet" else path.read_bytes()
        for path in files
    ).lower()


def outside_private(workspace):
    return everything_in(*(place for place in workspace.root.iterdir() if place != workspace.private))
