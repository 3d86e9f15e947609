"""What became of every input record."""

from collections.abc import Iterator

import polars as pl

from turnmine.candidates.published import Publication, published_suppliers, read_consistently
from turnmine.core.statements import STATEMENTS
from turnmine.core.store import Table
from turnmine.core.workspace import Workspace

# One row is one statement of a session.
OUTCOMES = Table(
    "outcomes",
    pl.Schema(
        {
            "record_id": pl.String(),
            "outcome": pl.String(),
            "reason": pl.String(),
            "session_id": pl.String(),
            "turn": pl.Int32(),  # for a rerun, the turn that it repeats
            "turn_id": pl.String(),
            "turn_type": pl.String(),
            "decisions": pl.Binary(),  # what was kept and replaced, raw values included, in MessagePack
        }
    ),
    counted="outcome",
)

LINE = ("query_id", "outcome", "session_id", "turn", "turn_id", "reason", "supplier", "file", "position")


def read_ledger(workspace: Workspace, supplier: str | None = None) -> Iterator[pl.DataFrame]:
    """The ledger, a day at a time."""

    def load(current: Publication) -> tuple[list[bytes], list[bytes]]:
        folder = workspace.private_to(current.supplier)
        statements = STATEMENTS.contents(folder, current.statements.values())
        return statements, OUTCOMES.contents(folder, current.outcomes.values())

    for name in published_suppliers(workspace, supplier):
        days, outcome_files = read_consistently(workspace, name, load)
        outcomes = pl.scan_parquet(outcome_files) if outcome_files else OUTCOMES.schema.to_frame().lazy()
        later = outcomes.drop("decisions").collect()
        for day in days:
            yield _join(pl.scan_parquet(day), later.lazy()).with_columns(supplier=pl.lit(name)).select(LINE).collect()


def _join(statements: pl.LazyFrame, outcomes: pl.LazyFrame) -> pl.LazyFrame:
    # A duplicate shares its record id with the copy that went on.
    went_on = pl.when(pl.col("outcome").is_null()).then("record_id")
    return (
        statements.with_columns(record_id=went_on)
        .join(outcomes, on="record_id", how="left", maintain_order="left", suffix="_later")
        .with_columns(pl.coalesce("outcome", "outcome_later"), pl.coalesce("reason", "reason_later"))
    )
