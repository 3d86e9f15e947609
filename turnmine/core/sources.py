"""Settings for a supplier's exported logs."""

from msgspec import Struct


class Source(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One `[[suppliers.NAME.sources]]` table: where exports are, and how to read them."""

    path: str  # a file, folder, glob or object-store URL
    format: str | None = None  # recognised by its columns if not given
    dialect: str | None = None
    columns: dict[str, str] = {}  # generic column -> the export's own
