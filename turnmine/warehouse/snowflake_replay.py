"""Replay on Snowflake. It has no read-only connection, so the guards are the role and what we agree to send."""

import math
import re

from msgspec.structs import replace
from sqlglot import exp

from turnmine.core.connections import Snowflake
from turnmine.core.errors import UserError
from turnmine.sql.running.results import Failure, Limits, QueryError, Result, fetch
from turnmine.sql.running.transpile import stored_tables, write_sql
from turnmine.warehouse.snowflake_session import NO_WAREHOUSE, RefusedError, SnowflakeSession, is_passing

# Any other function that sqlglot does not know may be the account's own, and those can call outside services.
_ALSO_BUILT_IN = re.compile(
    r"""
      array_(union|unique)_agg | conditional_(change|true)_event | ratio_to_report | hash(_agg)? | typeof
    | (try_)?to_(date|time|timestamp(_[ln]?tz)?|number|decimal|numeric|object|variant|geography|geometry)
    | (as|is)_(array|boolean|date|decimal|double|integer|null_value|object|varchar)
    | get(_ignore_case)? | object_(delete|pick) | (strtok_)?split_to_table | haversine
    | st_(x|y|area|length|centroid|collect|envelope|buffer|union(_agg)?|intersection|intersects|contains|d?within)
    | st_(geog(raphy)?|geom(etry)?)from(wkb|wkt|text) | st_as(wkb|wkt|text|geojson)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_FAILURES: dict[int | None, Failure] = {
    604: "timeout",
    630: "timeout",
    2003: "missing_table",
    3001: "denied",
    252005: "failed",  # a value that Python cannot hold
}
_WAREHOUSE_STOPPED = (NO_WAREHOUSE, 90064, 90073)  # none chosen, suspended, or out of credits
_BOUND_TO_ONE_ROLE = 3107  # a restricted token's session has no other roles, and may not say USE


class SnowflakeTarget:
    def __init__(self, account: Snowflake, role: str | None, limits: Limits) -> None:
        self.limits = limits
        self.session = SnowflakeSession(
            replace(account, role=role),
            STATEMENT_TIMEOUT_IN_SECONDS=math.ceil(limits.seconds),
            ROWS_PER_RESULTSET=limits.rows + 1,
            MULTI_STATEMENT_COUNT=1,
        )
        try:
            self.session.execute("USE SECONDARY ROLES NONE")  # by default, all of the user's roles add their rights
        except RefusedError as error:
            if error.errno != _BOUND_TO_ONE_ROLE:
                self.close()
                raise

    def run(self, query: exp.Expr, database: str | None, schema: str | None) -> Result:
        from snowflake.connector.errors import Error

        _refuse_unknown_functions(query)
        _qualify_tables(query, database, schema)
        sql = write_sql(query, "snowflake")
        try:
            with self.session.connection.cursor() as cursor:
                cursor.execute(sql)
                return fetch(cursor, self.limits)
        except (Error, OSError) as error:
            if error.errno in _WAREHOUSE_STOPPED:
                raise UserError(
                    f"Snowflake has no running warehouse for the role {self.session.account.role}. Check `warehouse`, "
                    "the role's USAGE grant on it and its credits; the previews made so far are kept."
                ) from None
            self.session.execute("SELECT 1")  # raises if it was Snowflake that failed
            kind = _FAILURES.get(error.errno, "busy" if is_passing(error) else "failed")
            raise QueryError(kind, str(error)) from None

    def close(self) -> None:
        self.session.close()


def _refuse_unknown_functions(query: exp.Expr) -> None:
    for call in query.find_all(exp.Anonymous):
        in_a_schema = isinstance(call.parent, exp.Dot) or isinstance(call.this, exp.Identifier)
        if in_a_schema or not _ALSO_BUILT_IN.fullmatch(call.name):
            raise QueryError("unknown_function")
    if any(name.expressions for name in query.find_all(exp.DynamicIdentifier)):  # IDENTIFIER('f')(x)
        raise QueryError("unknown_function")


def _qualify_tables(query: exp.Expr, database: str | None, schema: str | None) -> None:
    """In the text rather than by USE, so that one query's context cannot linger for the next."""
    for table in stored_tables(query):
        if not table.catalog:
            if not (database and (table.db or schema)):
                raise QueryError("missing_table")
            table.set("db", table.args.get("db") or exp.to_identifier(schema, quoted=True))
            table.set("catalog", exp.to_identifier(database, quoted=True))
