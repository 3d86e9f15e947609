"""What a materialisation shows: counts, schema and versions. Never a value."""

from collections.abc import Mapping, Sequence

import dagster as dg
import polars as pl

from turnmine.core.hashing import code_version
from turnmine.core.run import Run
from turnmine.core.store import Refreshed, Table


def materialized(
    run: Run,
    *,
    version: str,
    rows: int,
    schema: pl.Schema | None = None,
    counts: Mapping[str, int] | None = None,
    checks: Sequence[dg.AssetCheckResult] = (),
) -> dg.MaterializeResult[None]:
    metadata: dict[str, int | str | dg.TableSchema] = {
        "dagster/row_count": rows,
        **dict(sorted((counts or {}).items())),
        "code_version": code_version(),
        "settings_hash": run.settings_hash,
    }
    if schema:
        metadata["dagster/column_schema"] = dg.TableSchema.from_name_type_dict({n: str(t) for n, t in schema.items()})
    return dg.MaterializeResult(metadata=metadata, data_version=dg.DataVersion(version), check_results=checks)


def table_refreshed(
    run: Run, table: Table, result: Refreshed, *checks: dg.AssetCheckResult
) -> dg.MaterializeResult[None]:
    counts = {"days": len(result.parts), "days_reworked": result.reworked, **result.counts}
    return materialized(
        run, version=result.version, rows=result.rows, schema=table.schema, counts=counts, checks=checks
    )
