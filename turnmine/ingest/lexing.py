"""Tells comments and quoted text from the rest of a statement, in Polars and without parsing."""

from collections.abc import Callable

import polars as pl

COMMENT = r"--[^\n]*|/\*(?:[^*]|\*+[^*/])*\*+/"
NAME = r'"[^"]*"|`[^`]*`'
STRING = r"(?:'[^']*')+|\$\$(?s:.*?)\$\$"
ESCAPING_STRING = r"(?:'(?:[^'\\]|\\(?s:.))*')+|\$\$(?s:.*?)\$\$"
# In these, a backslash before a quote does not end the string.
ESCAPING_DIALECTS = ["snowflake", "bigquery", "databricks", "spark", "hive", "mysql", "redshift", "clickhouse"]

# What may stand before a statement's first word.
LEAD_IN = rf"(?:[\s(;]|(?:--|//|#)[^\n]*\n|{COMMENT.split('|', 1)[1]})*"


def string_pattern(dialect: str) -> str:
    return ESCAPING_STRING if dialect in ESCAPING_DIALECTS else STRING


def _by_dialect(sql: pl.Expr, scan: Callable[[pl.Expr, str], pl.Expr]) -> pl.Expr:
    escaping = pl.col("dialect").is_in(ESCAPING_DIALECTS).fill_null(False)
    return pl.coalesce(scan(pl.when(escaping).then(sql), ESCAPING_STRING), scan(pl.when(~escaping).then(sql), STRING))


def quotes_and_comments(sql: pl.Expr) -> pl.Expr:
    """A list of them in order, so that what only looks like a comment, inside a string, is not taken for one."""
    return _by_dialect(sql, lambda text, string: text.str.extract_all(f"{COMMENT}|{string}|{NAME}"))


def shape(sql: pl.Expr) -> pl.Expr:
    """A hash that stays the same when only comments, values or the length of a list of values change."""

    def without_values(text: pl.Expr, string: str) -> pl.Expr:
        value = f"(?:{string}|[0-9]+)"
        return text.str.replace_all(rf"{COMMENT}|{value}(?:\s*,\s*{value})*", "")

    return _by_dialect(sql, without_values).hash()


def gist(sql: pl.Expr) -> pl.Expr:
    """A hash that stays the same when a tool adds its comment or its row limit on the way to the warehouse."""
    bare = sql.str.replace_all(rf"{COMMENT}|[\s;]+", "").str.to_lowercase().str.replace(r"limit\d+$", "")
    return pl.when(sql.is_not_null()).then(bare.hash())
