"""A Snowflake account's tables and semantic views. Each needs a grant that a supplier may keep back."""

import sys
from collections.abc import Sequence
from typing import Any

import msgspec
from sqlglot import exp

from turnmine.core.connections import Snowflake
from turnmine.core.schema import Glossary, Metric, Snapshot
from turnmine.warehouse.glossary import glossary_of
from turnmine.warehouse.introspection import snapshot_from_rows
from turnmine.warehouse.snowflake_session import RefusedError, SnowflakeSession

TABLES = "SNOWFLAKE.ACCOUNT_USAGE.TABLES"
COLUMNS = "SNOWFLAKE.ACCOUNT_USAGE.COLUMNS"
SEMANTIC_METRICS = "SNOWFLAKE.ACCOUNT_USAGE.SEMANTIC_METRICS"
SEMANTIC_TABLES = "SNOWFLAKE.ACCOUNT_USAGE.SEMANTIC_TABLES"


def read_snapshot(account: Snowflake) -> Snapshot | None:
    with SnowflakeSession(account) as session:
        if not (session.columns(TABLES) and session.columns(COLUMNS)):
            grant = session.grant_for(TABLES)
            print(f"The schema is taken from the queries. For Snowflake's own, run: {grant}", file=sys.stderr)
            return None
        # Both views list dropped objects too, under the same names as their successors.
        columns = session.rows(f"""
            SELECT t.TABLE_CATALOG || '.' || t.TABLE_SCHEMA || '.' || t.TABLE_NAME, t.COMMENT, c.COLUMN_NAME,
                CASE WHEN c.DATA_TYPE = 'NUMBER' AND c.NUMERIC_PRECISION IS NOT NULL
                    THEN 'NUMBER(' || c.NUMERIC_PRECISION || ', ' || c.NUMERIC_SCALE || ')' ELSE c.DATA_TYPE END,
                c.COMMENT
            FROM {TABLES} t JOIN {COLUMNS} c ON c.TABLE_ID = t.TABLE_ID
            WHERE t.DELETED IS NULL AND c.DELETED IS NULL AND t.TABLE_TYPE <> 'TEMPORARY TABLE'
                AND t.TABLE_SCHEMA <> 'INFORMATION_SCHEMA' AND {_among("t.TABLE_CATALOG", account.databases)}
            ORDER BY c.ORDINAL_POSITION
        """)
        primary = sorted(_shown(session, "PRIMARY KEYS"), key=lambda key: key.get("key_sequence", 0))
        foreign = _shown(session, "IMPORTED KEYS")
    return snapshot_from_rows(
        "snowflake",
        columns,
        [_key_column(key, "") for key in primary],
        [(*_key_column(key, "fk_"), *_key_column(key, "pk_")) for key in foreign],
    )


def read_semantic_views(account: Snowflake) -> Glossary | None:
    with SnowflakeSession(account) as session:
        if not (session.columns(SEMANTIC_METRICS) and session.columns(SEMANTIC_TABLES)):
            return None
        try:
            rows = session.rows(f"""
                SELECT m.SEMANTIC_METRIC_NAME, m.EXPRESSION,
                    t.BASE_TABLE_DATABASE_NAME || '.' || t.BASE_TABLE_SCHEMA_NAME || '.' || t.BASE_TABLE_NAME,
                    m.COMMENT, m.SYNONYMS
                FROM {SEMANTIC_METRICS} m LEFT JOIN {SEMANTIC_TABLES} t ON t.DELETED IS NULL
                    AND t.SEMANTIC_VIEW_ID = m.SEMANTIC_VIEW_ID AND t.SEMANTIC_TABLE_NAME = m.SEMANTIC_TABLE_NAME
                WHERE m.DELETED IS NULL AND m.EXPRESSION IS NOT NULL
                    AND {_among("m.SEMANTIC_VIEW_DATABASE_NAME", account.databases)}
            """)
        except RefusedError as error:
            print(f"Going on without the semantic views. {error}", file=sys.stderr)
            return None
    metrics = [
        Metric(name, expression, table, comment or None, tuple(msgspec.json.decode(synonyms or "[]")))
        for name, expression, table, comment, synonyms in rows
    ]
    return glossary_of(metrics) if metrics else None


def _among(column: str, databases: Sequence[str]) -> str:
    if not databases:
        return "TRUE"
    return exp.func("upper", column).isin(*(name.upper() for name in databases)).sql("snowflake")


def _shown(session: SnowflakeSession, keys: str) -> list[dict[str, Any]]:
    """No view lists a key's columns. SHOW does, for the tables that the role can see."""
    try:
        cursor = session.execute(f"SHOW {keys} IN ACCOUNT")
    except RefusedError:
        return []
    names = [column.name.lower() for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


def _key_column(key: dict[str, Any], side: str) -> tuple[str, str]:
    *table, column = (key.get(f"{side}{part}_name", "") for part in ("database", "schema", "table", "column"))
    return ".".join(table), column
