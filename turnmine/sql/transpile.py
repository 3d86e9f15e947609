"""Fitting a query to another database than the one it was written for. The functions change the tree in place."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from sqlglot import ErrorLevel, exp

from turnmine.sql.parse import get_dialect
from turnmine.sql.results import QueryError

TableName = tuple[str, ...]  # its parts, such as ("shop", "main", "orders")

_CLOCKS = (exp.CurrentTimestamp, exp.CurrentTimestampLTZ, exp.CurrentDatetime, exp.Localtimestamp, exp.Systimestamp)
_CLOCK_FUNCTIONS = ("now", "getdate", "sysdate", "get_current_timestamp", "transaction_timestamp")
_SQLITE_TIME_FUNCTIONS = (exp.Date, exp.TsOrDsToTimestamp, exp.Datetime, exp.Anonymous)


def write_sql(tree: exp.Expr, dialect: str) -> str:
    """The query in `dialect`, without comments. One that would change its meaning there raises `QueryError`."""
    try:
        return tree.sql(get_dialect(dialect), copy=False, comments=False, unsupported_level=ErrorLevel.RAISE)
    except Exception as error:  # on unusual trees, sqlglot's generators raise much besides its own errors
        raise QueryError("untranslatable", f"The query cannot be written for {dialect}: {error}") from None


def pin_clock(tree: exp.Expr, now: datetime) -> None:
    """Replace CURRENT_DATE and its kin, so that "the last 30 days" are the same days whenever the query runs."""
    date, time = f"{now:%Y-%m-%d}", f"{now:%Y-%m-%d %H:%M:%S}"
    for node in list(tree.find_all(exp.Func, exp.Literal)):
        if isinstance(node, exp.CurrentDate):
            node.replace(exp.cast(exp.Literal.string(date), "date"))
        elif isinstance(node, _CLOCKS) or (isinstance(node, exp.Anonymous) and node.name.lower() in _CLOCK_FUNCTIONS):
            node.replace(exp.cast(exp.Literal.string(time), "timestamp"))
        elif node.is_string and node.name == "now" and isinstance(node.parent, (exp.Cast, *_SQLITE_TIME_FUNCTIONS)):
            node.replace(exp.Literal.string(time))


class Catalog:
    """The tables of a database that may hold them under shorter names than the warehouse did."""

    def __init__(self, tables: Iterable[TableName]) -> None:
        self._by_name: dict[str, dict[str, TableName]] = defaultdict(dict)
        for table in tables:
            self._by_name[table[-1].casefold()][table[-2].casefold()] = table

    def resolve(self, tree: exp.Expr, schema: str | None = None) -> None:
        """Point each table of the query at ours. `schema` is the one that was current when the query ran."""
        for table in stored_tables(tree):
            found = self._find(table.name, table.db, schema)
            if found is None:
                raise QueryError("missing_table", f"There is no table {exp.table_name(table)}.")
            table.set("catalog", None)
            for part, name in zip(("this", "db", "catalog"), reversed(found), strict=False):
                table.set(part, exp.to_identifier(name, quoted=True))
        for column in tree.find_all(exp.Column):
            column.set("catalog", None)
            if len(self._by_name.get(column.table.casefold(), ())) == 1:
                column.set("db", None)

    def _find(self, name: str, written: str, current: str | None) -> TableName | None:
        schemas = self._by_name.get(name.casefold(), {})
        # A table of the same name in another named schema is another table: `staging.orders` is not `marts.orders`.
        for schema in (written, "main") if written else (current or "", "public", "main"):
            if schema.casefold() in schemas:
                return schemas[schema.casefold()]
        return next(iter(schemas.values())) if len(schemas) == 1 and not (written or current) else None


def stored_tables(tree: exp.Expr) -> list[exp.Table]:
    """The references to tables and views, without those to CTEs. `IDENTIFIER('a.b')` becomes the name it spells."""
    tables = list(tree.find_all(exp.Table))
    for table in tables:
        if isinstance(table.this, exp.DynamicIdentifier) and table.this.this.is_string:
            parts = reversed(table.this.this.name.split("."))
            for part, name in zip(("this", "db", "catalog"), parts, strict=False):
                table.set(part, exp.to_identifier(name.strip('"')))
    return [table for table in tables if isinstance(table.this, exp.Identifier) and not _names_cte(table)]


def _names_cte(table: exp.Table) -> bool:
    """A CTE is seen by the query that defines it and by later CTEs; by itself only if it is a recursive union."""
    if table.db:
        return False
    child: exp.Expr = table
    while parent := child.parent:
        visible = []
        if isinstance(parent, exp.With):
            recursive = parent.recursive or isinstance(child.this, exp.SetOperation)
            visible = parent.expressions[: (child.index or 0) + recursive]
        elif (ctes := parent.args.get("with_")) and ctes is not child:
            visible = ctes.expressions
        if any(cte.alias.casefold() == table.name.casefold() for cte in visible):
            return True
        child = parent
    return False
