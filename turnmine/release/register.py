"""Which turns went into which release. Releases are frozen, so `forget` can only name the ones to recall."""

from collections.abc import Collection, Sequence
from pathlib import Path

import msgspec

from turnmine.core.files import write_atomically
from turnmine.core.hashing import digest
from turnmine.core.workspace import Workspace
from turnmine.release.records import FORMAT_VERSION, Manifest, Session


class Registered(msgspec.Struct, frozen=True):
    id: str
    folder: str
    turn_ids: tuple[str, ...]
    format_version: int = FORMAT_VERSION


def register(workspace: Workspace, folder: Path, manifest: Manifest, sessions: Sequence[Session]) -> None:
    turn_ids = tuple(turn.turn_id for session in sessions for turn in session.turns)
    entry = Registered(manifest.id, str(folder.resolve()), turn_ids)
    write_atomically(_folder(workspace) / f"{digest(entry.id, entry.folder)}.json", msgspec.json.encode(entry))


def releases_with(workspace: Workspace, turn_ids: Collection[str]) -> list[Registered]:
    """The releases that hold any of these turns, each with only those among its `turn_ids`."""
    wanted, found = set(turn_ids), []
    for path in _folder(workspace).glob("*.json"):
        entry = msgspec.json.decode(path.read_bytes(), type=Registered)
        if held := tuple(turn_id for turn_id in entry.turn_ids if turn_id in wanted):
            found.append(msgspec.structs.replace(entry, turn_ids=held))
    return sorted(found, key=lambda entry: (entry.folder, entry.id))


def _folder(workspace: Workspace) -> Path:
    return workspace.private / "releases"
