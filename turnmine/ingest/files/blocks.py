"""Reads text in blocks of whole lines, so that a file of any size takes little memory."""

import gzip
import io
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

BLOCK_CHARACTERS = 8 * 2**20
LONGEST_LINE = 256 * 2**20  # a JSON array may be a single line
CUT = "\0"  # marks the place where text was lost, which makes that record a broken one
CUT_SHORT = "the file is damaged or cut short here"


class _Unzipped(io.RawIOBase):
    """Gives all that a gzip file holds before any damage, instead of failing."""

    def __init__(self, stream: BinaryIO) -> None:
        self._file = gzip.GzipFile(fileobj=stream)
        self._damaged = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = b"" if self._damaged else self._file.read1(len(buffer))
        except (EOFError, zlib.error, gzip.BadGzipFile):
            data, self._damaged = CUT.encode(), True
        buffer[: len(data)] = data
        return len(data)


def text_blocks(stream: BinaryIO, *, gzipped: bool) -> Iterator[str]:
    """Each block ends with a line break. Bytes that are not UTF-8 become U+FFFD."""
    text = io.TextIOWrapper(io.BufferedReader(_Unzipped(stream)) if gzipped else stream, "utf-8-sig", "replace")
    while block := text.read(BLOCK_CHARACTERS):
        if not block.endswith("\n"):
            rest = text.readline(LONGEST_LINE)
            if len(rest) == LONGEST_LINE:
                while rest and not rest.endswith("\n"):
                    rest = text.readline(BLOCK_CHARACTERS)
                rest = CUT
            block += rest.removesuffix("\n") + "\n"
        yield block
