"""Tells machines from people by their timing: dashboards fire in bursts, and schedules keep a beat."""

from datetime import timedelta

import polars as pl

from turnmine.ingest.kinds import IS_READ
from turnmine.ingest.rows import ASKED, OPEN, settle

BURST = timedelta(seconds=2)

SAMPLED_RUNS = 12  # of each series on each day, which is enough to hear a beat
FEWEST_RUNS = 5
SHORTEST_SCHEDULE_SECONDS = 2 * 3600  # a person who polls a query by hand gives up sooner
SAME_RUN_SECONDS = 0.5  # a job may fire one shape several times in a row
ON_BEAT_SHARE = 0.75
ROUND_PERIODS = {300: 5, 900: 20, 3600: 120}  # seconds, and how late a scheduler may start


def settle_bursts(rows: pl.DataFrame) -> pl.DataFrame:
    """Three different queries from one actor within two seconds are a dashboard. `rows` has an `actor` column."""
    time, text, actor = pl.col("started_at"), pl.col("text"), pl.col("actor")
    rows = rows.with_row_index("row")
    queries = (
        rows.filter(OPEN, ~ASKED, ~pl.col("to_the_minute"), IS_READ)
        .select("row", "actor", "started_at", "query_id", text=pl.struct("sql", "binds").hash())
        .sort("actor", "started_at", "query_id", "text")
    )
    # With repeats left out, any three different queries in a window include three that follow one another.
    triples = (
        queries.with_columns(previous=time.shift())
        .filter(text.ne_missing(text.shift()) | actor.ne_missing(actor.shift()))
        .with_columns(opened=pl.col("previous").shift())
        .filter(actor == actor.shift(2), text != text.shift(2), time - pl.col("opened") <= BURST)
    )
    if triples.is_empty():
        return rows.drop("row")
    # Whatever shares a window with three is part of their burst.
    reach = triples.select("actor", start=time - BURST, end=pl.col("opened") + BURST)
    within = queries.join_asof(reach, left_on="started_at", right_on="start", by="actor", check_sortedness=False)
    within = within.filter(time <= pl.col("end"))
    rule = (pl.col("row").is_in(within["row"].implode()), "automated", "one of a burst of queries, as from a dashboard")
    return settle(rows, rule).drop("row")


def scheduled_series(habits: pl.LazyFrame) -> pl.Series:
    """The series (one shape from one actor) whose runs keep a beat, from all days' `runs` and sampled `times`."""
    gap, series = pl.col("gap"), pl.col("series")
    # A gap may come round only every few runs: several jobs can share a shape, and one can run at 9:00 and 9:10.
    slack = 2 + gap / 1000
    repeats = [(series == series.shift(by)) & ((gap - gap.shift(by)).abs() <= slack) for by in range(-6, 7) if by]
    is_round = [
        (gap >= period - late) & (((gap + late) % period) <= 2 * late) for period, late in ROUND_PERIODS.items()
    ]
    # Where runs are missed, each gap is still a whole number of the shortest.
    beat = gap.quantile(0.1, "lower").over("series")
    is_multiple = (beat >= 20 * slack) & ((gap + slack) % beat <= 2 * slack)
    frequent = habits.group_by("series").agg(total=pl.col("runs").sum()).filter(pl.col("total") >= FEWEST_RUNS)
    return (
        habits.select("series", "times")
        .join(frequent, on="series")
        .explode("times")
        .sort("series", "times")
        .with_columns(gap=pl.when(series == series.shift()).then(pl.col("times").diff().dt.total_milliseconds() / 1000))
        .filter(gap > SAME_RUN_SECONDS)
        .with_columns(on_beat=pl.any_horizontal(*repeats, *is_round, is_multiple).fill_null(False))
        .group_by("series")
        .agg(
            scheduled=(pl.len() >= FEWEST_RUNS - 1)
            & (pl.col("on_beat").mean() >= ON_BEAT_SHARE)
            & (gap.median() * pl.col("total").first() >= SHORTEST_SCHEDULE_SECONDS)
        )
        .filter("scheduled")
        .collect()["series"]
    )
