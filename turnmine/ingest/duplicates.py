"""Finds the records that were logged or exported more than once."""

import polars as pl

from turnmine.ingest.rows import LOGGED, OPEN, settle

# An id alone proves nothing: some logs use one for each saved query, or start again in each file. With an id, the
# time counts only to the second, since two exports of one record may differ in precision.
IDENTITY = (
    pl.col("query_id"),
    pl.col("account").str.to_lowercase(),
    pl.when(pl.col("query_id").is_null())
    .then("started_at")
    .otherwise(pl.col("started_at").dt.truncate("1s"))
    .dt.epoch("us")
    .alias("time"),
    pl.col("sql"),
    pl.col("utterance"),
    pl.col("sequence"),
    pl.col("role"),
    pl.when(pl.col("query_id").is_null()).then("binds"),
)


def settle_duplicates(rows: pl.DataFrame) -> pl.DataFrame:
    """Keep the fullest copy of each record. Which one that is depends on their content, not on their order."""
    keyed = rows.with_columns(key=pl.when(OPEN).then(pl.struct(IDENTITY).hash())).with_row_index("row")
    copies = keyed.filter(OPEN & pl.col("key").is_duplicated())
    if copies.is_empty():
        return rows
    gaps = pl.sum_horizontal(pl.col(LOGGED.names()).is_null())
    spare = copies.sort(gaps, *LOGGED, "file", "position", nulls_last=True).filter(~pl.col("key").is_first_distinct())
    rule = (pl.col("row").is_in(spare["row"].implode()), "duplicate", "the same record was read before")
    return settle(keyed, rule).drop("key", "row")
