"""The files that the latest run could not read, and went on without."""

from collections.abc import Sequence
from contextlib import suppress

import msgspec

from turnmine.core.files import write_atomically
from turnmine.core.run import Run
from turnmine.ingest.formats.format import Kind

FORMAT_VERSION = 1


def record_refusals(run: Run, kind: Kind | None, messages: Sequence[str]) -> None:
    """Each kind of log is read in a step of its own, and has its own record."""
    path = run.private / f"refused-{FORMAT_VERSION}-{kind or 'all'}.json"
    if messages:
        write_atomically(path, msgspec.json.encode(messages))
    else:
        path.unlink(missing_ok=True)


def refusals(run: Run) -> list[str]:
    """One message for each file, with its cause and remedy."""
    messages: set[str] = set()
    for path in run.private.glob(f"refused-{FORMAT_VERSION}-*.json"):
        with suppress(FileNotFoundError, msgspec.DecodeError):  # the next run writes it afresh
            messages.update(msgspec.json.decode(path.read_bytes(), type=list[str]))
    return sorted(messages)


def summarise(messages: Sequence[str], shown: int = 5) -> str:
    more = [f"And {len(messages) - shown:,} more."] if len(messages) > shown else []
    return "\n".join([*messages[:shown], *more])
