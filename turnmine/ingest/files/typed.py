"""Parquet files and live pulls, whose typed columns become the same text that an export would hold."""

import io
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, BinaryIO

import polars as pl

from turnmine.core.errors import UserError
from turnmine.ingest.formats import recognise
from turnmine.ingest.formats.format import Format, plain_name

BATCH_RECORDS = 20_000


def read_parquet(stream: BinaryIO, formats: Sequence[Format]) -> tuple[Format, Iterator[pl.DataFrame]]:
    from pyarrow import ArrowException, parquet

    try:
        file = parquet.ParquetFile(stream, pre_buffer=False, buffer_size=2**20)
        spellings = {plain_name(name): name for name in file.schema_arrow.names}
    except (ArrowException, OSError, ValueError):
        raise UserError("It is a Parquet file that is damaged or cut short. Export or copy it again.") from None
    layout, _ = recognise(formats, [spellings])
    columns = [spellings[name] for name in layout.columns if name in spellings]
    on_disk = isinstance(stream, io.BufferedIOBase)
    groups = (_row_group(file, group, columns, on_disk=on_disk) for group in range(file.num_row_groups))
    return layout, chain.from_iterable(groups)


def _row_group(file: Any, group: int, columns: list[str], *, on_disk: bool) -> Iterator[pl.DataFrame]:
    from pyarrow import ArrowException

    unread = file.metadata.row_group(group).num_rows
    try:
        for batch in file.iter_batches(BATCH_RECORDS, [group], columns, use_threads=False):
            batch.validate(full=True)
            yield as_text(pl.DataFrame(batch))
            unread -= batch.num_rows
    except (ArrowException, OSError):
        if not on_disk:  # Arrow raises the same for a dropped connection, and those rows are not lost
            raise UserError("A part of it could not be fetched, or is damaged. Run again, or copy it here.") from None
        yield pl.select(problem=pl.repeat("this part of the Parquet file is damaged", unread))


def as_text(frame: pl.DataFrame) -> pl.DataFrame:
    columns = {plain_name(name): _text(pl.nth(at), dtype) for at, (name, dtype) in enumerate(frame.schema.items())}
    return frame.select(**columns).with_columns(problem=pl.lit(None, pl.String))


def _text(column: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype.is_nested():
        return pl.struct(value=column).struct.json_encode().str.strip_prefix('{"value":').str.strip_suffix("}")
    if dtype == pl.Binary:
        return column.map_elements(lambda raw: raw.decode(errors="replace"), pl.String)
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        return column.dt.convert_time_zone("UTC").dt.to_string("%Y-%m-%dT%H:%M:%S%.6fZ")
    return (column.to_physical() if dtype == pl.Duration else column).cast(pl.String)
