"""Adds tables that no gold query of a session reads, for a prediction that does."""

from collections.abc import Iterable

import msgspec

from turnmine.core.schema import TableNames
from turnmine.release.synthetic.schema import KnownSchema
from turnmine.release.synthetic.tables import Column, Database, Layout, Table, encoded
from turnmine.sql.implied.typing import domain_by_name

UNJOINED_ROWS = 3


def with_tables(database: Database, names: Iterable[str], schema: KnownSchema, dialect: str) -> Database:
    """The database with those of the named tables that it lacks and the schema has."""
    database = dict(database)
    for name in names:
        table = schema.table(name)
        if table and TableNames(database).find(name) is None:
            database[table.name.lower()] = _filled(name, database, schema, dialect)
    return database


def _filled(name: str, database: Database, schema: KnownSchema, dialect: str) -> Table:
    """Joining it as the schema says keeps every row: once if it is looked up, and twice if it holds details."""
    kinds = schema.kinds(name, dialect) or {"id": None}
    layout = Layout(name, {(column,): domain_by_name(column, kind) for column, kind in kinds.items()}, ())
    present = TableNames(database)
    for link in schema.links(name):
        other = database.get(present.find(link.other_table) or "", {}).get(link.other_column)
        if other and link.column in kinds:
            held = map(msgspec.json.encode, msgspec.json.decode(other.values))  # as JSON, they can be told apart
            keys = [msgspec.json.decode(key) for key in dict.fromkeys(held) if key != b"null"]
            keys = keys * (1 if link.unique else 2) + [None] * UNJOINED_ROWS
            return layout.fill([{}] * len(keys), ()) | {link.column: Column(other.type, encoded(keys))}
    return layout.fill([{}] * UNJOINED_ROWS, ())
