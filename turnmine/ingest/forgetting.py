"""Erases a person or a value from the raw rows, for good: the same log can be read again without bringing it back."""

from collections.abc import Callable

import polars as pl
from msgspec.structs import replace

from turnmine.core.run import Run
from turnmine.core.statements import STATEMENTS
from turnmine.ingest import raw_store
from turnmine.ingest.raw_store import RawPart
from turnmine.ingest.rows import TOOL
from turnmine.ingest.tombstones import Tombstones


def forget(run: Run, person: str | None = None, value: str | None = None) -> list[str]:
    """Erase the rows of a person, or those that hold a value. Gives the record ids of the statements that went.

    The tables derived from them keep their copies until they are refreshed and swept.
    """
    people = _aliases(run, person) if person else []
    # An address names its owner wherever it stands; a bare user name may be anybody's word.
    addresses = [name for name in people if "@" in name]
    Tombstones.load(run).adding(people, addresses if value is None else [*addresses, value]).save(run)
    erase_stored_rows(run)
    place = ["file", "position", "started_at"]
    erased = [
        raw_store.scan_part(run, part).filter(outcome="forgotten").select(place).collect() for part in _parts(run)
    ]
    if not erased:
        return []
    gone = STATEMENTS.scan(run).select("record_id", *place).join(pl.concat(erased).lazy(), on=place, how="semi")
    return gone.select("record_id").drop_nulls().sort("record_id").collect().to_series().to_list()


def forgotten_in(run: Run) -> Callable[[str], bool]:
    """A test of whether a text holds any value that has been forgotten."""
    tombstones = Tombstones.load(run)
    return lambda text: bool(tombstones.mentioned_in(pl.Series([text]))[0])


def erase_stored_rows(run: Run) -> None:
    """Rewrite the readings that were stored before the latest tombstone."""
    tombstones = Tombstones.load(run)
    behind = [reading for reading in raw_store.stored_readings(run) if reading.tombstones != tombstones.version]
    for reading in behind:
        parts = []
        for part in reading.parts:
            rows = raw_store.scan_part(run, part).collect()
            erased = tombstones.erase(rows)
            parts.append(part if erased is rows else raw_store.write_part(run, part.folder, erased))
        raw_store.commit(run, replace(reading, parts=tuple(parts), tombstones=tombstones.version))
    if behind:
        raw_store.sweep(run)


def _aliases(run: Run, person: str) -> list[str]:
    """The person, and the other names that a tool's own history gives them: `looker:41` for an address."""
    names = {person.strip().lower()}
    both = pl.col("account", "person").str.to_lowercase()
    for part in _parts(run):
        if part.linked:
            known = raw_store.scan_part(run, part).filter(role=TOOL).select(both).drop_nulls().unique().collect()
            names.update(name for pair in known.iter_rows() if names.intersection(pair) for name in pair)
    return sorted(names)


def _parts(run: Run) -> list[RawPart]:
    return [part for reading in raw_store.stored_readings(run) for part in reading.parts]
