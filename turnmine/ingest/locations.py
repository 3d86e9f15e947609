"""Finds the files that a source names: one file, a folder, a glob, or any of these in an object store."""

import glob
import re
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from turnmine.core.errors import UserError
from turnmine.core.workspace import Workspace

EXPORT_NAME = re.compile(r"\.(?:csv|tsv|json|jsonl|ndjson|parquet)(?:\.gz)?$", re.IGNORECASE)
UNFINISHED_NAME = re.compile(r"\.(?:tmp|part|partial|crdownload|unfinished)$|(?:^|/)[._~]", re.IGNORECASE)
WILDCARD = re.compile(r"[*?\[]")
OUR_OWN = ("private", "published", "dagster", "workspace.json")
STORES = ("s3", "gs", "gcs", "abfs", "abfss", "file")


@dataclass(frozen=True)
class LogFile:
    name: str
    size: int
    modified: int
    opener: Callable[[], BinaryIO]
    expected: bool  # false for a file that merely lies in a folder, and may be anything

    def open(self) -> BinaryIO:
        try:
            return self.opener()
        except OSError:
            raise UserError(
                "It cannot be opened. Check that it is still there, and that this user may read it."
            ) from None


def find_files(workspace: Workspace, path: str) -> list[LogFile]:
    if "://" in path:
        return _in_object_store(path)
    place = workspace.resolve(path)
    if place.is_file():
        return [_local(place, expected=True)]
    if place.is_dir():
        found = [file for file in place.rglob("*") if not UNFINISHED_NAME.search(file.relative_to(place).as_posix())]
    elif WILDCARD.search(path):
        matches = glob.glob(str(Path(path).expanduser()), root_dir=workspace.root, recursive=True)  # noqa: PTH207
        found = [workspace.root / match for match in matches]
        if not found:
            raise UserError(f"No file matches {path}. Check the pattern.")
    else:
        raise UserError(f"There is no file or folder at {place}. Check the path.")
    # A folder of logs may hold the workspace, and the workspace may hold a folder of logs.
    ours = [workspace.root / name for name in OUR_OWN if not place.is_relative_to(workspace.root / name)]
    return [
        _local(file, expected=bool(EXPORT_NAME.search(file.name)))
        for file in sorted(found)
        if file.is_file() and not any(file.is_relative_to(own) for own in ours)
    ]


def _local(path: Path, *, expected: bool) -> LogFile:
    status = path.stat()
    name = str(path.resolve()).encode(errors="replace").decode()
    return LogFile(name, status.st_size, status.st_mtime_ns, lambda: path.open("rb"), expected)


def _in_object_store(url: str) -> list[LogFile]:
    """Credentials come from the environment, as each store's own tools take them."""
    from pyarrow import ArrowException, fs

    scheme, _, rest = url.partition("://")
    if scheme not in STORES:
        raise UserError(f"Cannot read from {scheme}:// addresses. Use a local path, or s3://, gs:// or abfs://.")
    address, mark, options = rest.partition("?")  # the options may hold secrets, and are never shown or stored
    fixed = WILDCARD.split(address)[0]
    folder = address.rstrip("/") if fixed == address else fixed.rpartition("/")[0]
    shown = f"{scheme}://{address.rpartition('@')[2]}"
    try:
        store, root = fs.FileSystem.from_uri(f"{scheme}://{quote(folder, safe='/:@%')}{mark}{options}")
        single = store.get_file_info(root)
        listed = [single] if single.is_file else store.get_file_info(fs.FileSelector(root, recursive=True))
    except (OSError, ArrowException):
        raise UserError(f"Cannot list {shown}. Check the address, and the credentials in the environment.") from None
    pattern = address[len(folder) :] if fixed != address else "*"
    return [
        LogFile(
            f"{scheme}://{entry.path}",
            entry.size,
            entry.mtime_ns or 0,
            partial(store.open_input_file, entry.path),
            expected=single.is_file or bool(EXPORT_NAME.search(entry.path)),
        )
        for entry in sorted(listed, key=lambda entry: entry.path)
        if entry.is_file
        and fnmatchcase(below := entry.path[len(root) :], pattern)
        and not UNFINISHED_NAME.search(below)
    ]
