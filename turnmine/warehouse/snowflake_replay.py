"""Replay on Snowflake. It has no read-only connection, so the guards are the role and what we agree to send."""

import math
import re

from msgspec.structs import replace
from sqlglot import exp

from turnmine.core.connections import Snowflake
from turnmine.core.errors import UserError
from turnmine.sql.results import Failure, Limits, QueryError, Result, fetch
from turnmine.sql.transpile import stored_tables, write_sql
from turnmine.warehouse.snowflake_session import NO_WAREHOUSE, RefusedError, SnowflakeSession, is_passing

# Any other function that sqlglot does not know may be the account's own, and those can call outside services.
_ALSO_BUILT_IN = re.compile(
    r"""
      array_(union|unique)_agg | conditional_(change|true)_event | ratio_to_report | hash(_agg)? | haversine
    | (as|is)_(array|boolean|date|decimal|double|integer|null_value|object|varchar) | to_(object|variant) | typeof
    | get(_ignore_case)? | object_(delete|pick) | (strtok_)?split_to_table
    """,
    re.VERBOSE | re.IGNORECASE,
)
_FAILURES: dict[int | None, Failure] = {604: "timeout", 630: "timeout", 2003: "missing_table", 3001: "denied"}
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

        for function in query.find_all(exp.Anonymous):
            qualified = isinstance(function.parent, exp.Dot) or isinstance(function.this, exp.Identifier)
            if qualified or not _ALSO_BUILT_IN.fullmatch(function.name):
                raise QueryError("unknown_function")
        for table in stored_tables(query):
            if not table.catalog:
                if not (database and (table.db or schema)):
                    raise QueryError("missing_table")
                table.set("db", table.args.get("db") or exp.to_identifier(schema, quoted=True))
                table.set("catalog", exp.to_identifier(database, quoted=True))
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
            raise QueryError(
                "busy" if is_passing(error) else _FAILURES.get(error.errno, "failed"), str(error)
            ) from None

    def close(self) -> None:
        self.session.close()
