"""What a supplier's tables and metrics are."""

from typing import Literal

from msgspec import Struct


class Column(Struct, frozen=True, omit_defaults=True):
    name: str
    type: str | None = None
    description: str | None = None


class SchemaTable(Struct, frozen=True, omit_defaults=True):
    name: str  # with its schema and database where they are known
    columns: tuple[Column, ...]
    primary_key: tuple[str, ...] = ()
    description: str | None = None


class Join(Struct, frozen=True):
    table: str
    column: str
    other_table: str
    other_column: str
    source: Literal["declared", "observed"]


class Snapshot(Struct, frozen=True, kw_only=True):
    format_version: int = 1
    id: str = ""  # `snap-` and a hash of the rest
    source: Literal["snowflake", "database", "ddl", "observed"] = "observed"
    tables: tuple[SchemaTable, ...] = ()
    joins: tuple[Join, ...] = ()


class Metric(Struct, frozen=True, omit_defaults=True):
    name: str
    expression: str
    table: str | None = None
    description: str | None = None
    synonyms: tuple[str, ...] = ()


class Glossary(Struct, frozen=True, kw_only=True):
    format_version: int = 1
    id: str = ""  # `gloss-` and a hash of the rest
    metrics: tuple[Metric, ...] = ()
