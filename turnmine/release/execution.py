"""Runs gold and predicted SQL on a validation database.

A database is a few hundred rows, so they are sent along with each query. The sandbox then needs no file at all, and
a query runs exactly the same way while its database is built as when a buyer scores it.
"""

from dataclasses import dataclass
from typing import Literal

from turnmine.release.answers import Answer, agreed_answer, is_blank
from turnmine.release.synthetic.tables import KINDS, Database, select_columns
from turnmine.release.synthetic.values import TODAY
from turnmine.sql.portable.plain import plain_query
from turnmine.sql.portable.runnable import Runnable, make_runnable
from turnmine.sql.sandbox import Limits, QueryError, Result, Sandbox

LIMITS = Limits(seconds=10, rows=50_000)
BUILD_LIMITS = Limits(seconds=5, rows=LIMITS.rows)  # so that what was scorable here also is on a slower machine
LONGEST_QUERY = 200_000  # characters

Unscorable = Literal["empty", "tied", "random", "untranslatable", "failed", "too_costly"]


@dataclass(frozen=True)
class Unanswered:
    reason: Unscorable
    detail: str = ""

    @classmethod
    def after(cls, error: QueryError) -> "Unanswered":
        if error.kind in ("timeout", "too_large"):
            return cls("too_costly", error.detail)
        return cls("failed" if error.kind in ("failed", "missing_table") else "untranslatable", error.detail)


def prepare(sql: str, dialect: str, database: Database) -> Runnable:
    if len(sql) > LONGEST_QUERY:
        raise QueryError("too_large", f"The query is longer than {LONGEST_QUERY:,} characters.")
    kinds = {name: {column: KINDS.get(table[column].type) for column in table} for name, table in database.items()}
    try:
        return make_runnable(plain_query(sql, dialect, TODAY), dialect, kinds)
    except QueryError:
        raise
    except Exception as error:  # too deep, or a tree of a shape that nothing foresaw
        raise QueryError("untranslatable", f"The query cannot be written for DuckDB: {error}") from None


def execute(sandbox: Sandbox, database: Database, sql: str, dialect: str) -> Result:
    """Run anybody's query. Raises `QueryError`."""
    return _run(sandbox, database, prepare(sql, dialect, database))


def answer(
    sandbox: Sandbox, database: Database, sql: str, dialect: str, promised: str | None = None
) -> Answer | Unanswered:
    """The result of a gold query, if it has one that a right prediction is sure to match.

    A result with the `promised` hash has been searched for ties before, and is not run again for them.
    """
    try:
        query = prepare(sql, dialect, database)
        if query.random:
            return Unanswered("random")
        result = _run(sandbox, database, query)
        if result.truncated:
            return Unanswered("too_costly")
        if is_blank(result.rows):
            return Unanswered("empty")
        known = agreed_answer(result.rows, result.rows, ordered=query.ordered) if promised else None
        if known and known.hash == promised:
            return known
        positions = [str(number) for number in range(1, len(result.columns) + 1)]
        if query.ordered:
            result = _run(sandbox, database, query, ", ".join(positions))
        other = _run(sandbox, database, query, ", ".join(f"{n} DESC NULLS FIRST" for n in positions), backwards=True)
    except QueryError as error:
        return Unanswered.after(error)
    return agreed_answer(result.rows, other.rows, ordered=query.ordered) or Unanswered("tied")


def _run(sandbox: Sandbox, database: Database, query: Runnable, tiebreak: str = "", backwards: bool = False) -> Result:
    contents = {}
    for name in query.tables:
        table = database[name]
        read = [column for column in table if query.names is None or column in query.names] or list(table)[:1]
        contents[name] = select_columns({column: table[column] for column in read}, backwards=backwards)
    return sandbox.run(query.text(contents, tiebreak))
