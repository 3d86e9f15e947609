"""Turns a file's bytes into batches of text columns, in which a broken record is one row with a `problem`."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import BinaryIO

import polars as pl

from turnmine.core.errors import UserError
from turnmine.ingest.files.blocks import text_blocks
from turnmine.ingest.files.csv_files import read_csv
from turnmine.ingest.files.json_files import is_json, read_json
from turnmine.ingest.files.typed import read_parquet
from turnmine.ingest.formats import UnknownLayoutError
from turnmine.ingest.formats.format import Format

UNREADABLE = {
    (b"\xff\xfe", b"\xfe\xff"): "It is UTF-16 text. Save it as UTF-8",
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "It is a spreadsheet or a zip archive. Save or unpack it as CSV",
    (b"\x28\xb5\x2f\xfd", b"BZh", b"\xfd7zXZ"): "It is compressed, and not with gzip. Unpack it",
}


def read_batches(stream: BinaryIO, formats: Sequence[Format]) -> tuple[Format, Iterator[pl.DataFrame]]:
    """The file's format, and its records in order. Content decides what a file is, never its name."""
    magic = stream.read(8)
    stream.seek(0)
    if magic.startswith(b"PAR1"):
        return read_parquet(stream, formats)
    for signatures, remedy in UNREADABLE.items():
        if magic.startswith(signatures):
            raise UnknownLayoutError(f"{remedy}, and run again.")
    blocks = text_blocks(stream, gzipped=magic.startswith(b"\x1f\x8b"))
    first = next(blocks, "")
    if first.startswith("PAR1"):
        raise UserError("It is a gzipped Parquet file. Unpack it, and run again.")
    if not first.strip():
        return formats[0], iter(())
    return (read_json if is_json(first) else read_csv)(first, chain([first], blocks), formats)
