"""Previews for statements whose log has none, by running them again on a database that the settings name."""

import sqlite3
import sys
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from functools import lru_cache, partial

import polars as pl
from msgspec import Struct
from msgspec.structs import replace
from tqdm import tqdm

from turnmine.core.connections import Replay
from turnmine.core.hashing import code_version, digest
from turnmine.core.run import Run
from turnmine.core.sessions import PREVIEWS, SESSIONS
from turnmine.core.store import Part, Parts, Refreshed, Shard, refresh
from turnmine.sql.purity import pure_query
from turnmine.sql.results import QueryError
from turnmine.sql.transpile import pin_clock, stored_tables
from turnmine.warehouse.previews import make_preview
from turnmine.warehouse.replay_cache import Answer, ReplayCache, cache_path, delete_cache
from turnmine.warehouse.targets import Target, file_state, open_target

# Two rough looks at the text, which spare parsing a query whose answer is cached. The tree has the last word.
_MAY_READ_CLOCK = r"(?i)\b(current_(date|time)\w*|now|today|(get|sys|cur)date|\w*(local|sys|n_|t_)timestamp)\b"
_MAKES_TEMPORARY = r"""(?ix)
    \b(?:create|into)\s+ (?:or\s+replace\s+)? (?:(?:local|global)\s+)? (?:temp|temporary|volatile)\s+
    (?:(?:table|view)\s+)? (?:if\s+not\s+exists\s+)? (?:[^\s(]+\.)? ["`\[]? ([\w$]+)
"""


class Request(Struct, frozen=True):
    """All that a statement's result depends on, apart from the database."""

    sql: str
    dialect: str
    database: str | None
    schema: str | None
    ran_at: datetime | None  # only if the query may ask for the time
    temporary: tuple[str, ...]  # tables that its session made, which hide any stored ones of the same name


def refresh_previews(run: Run) -> Refreshed:
    replay = run.supplier.replay
    if replay is None:
        delete_cache(run.private)
        return refresh(run, {}, PREVIEWS)
    try:
        return _refresh(run, replay)
    except sqlite3.DatabaseError as error:
        if not error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise
    delete_cache(run.private)
    return _refresh(run, replay)


def erase_previews(run: Run, matches: Callable[[str], bool]) -> int:
    """Erase each replayed result with a cell that matches. Its query is not run again."""
    if not cache_path(run.private).exists():
        return 0
    with closing(ReplayCache(run.private)) as cache:
        keys = cache.keys_showing(matches)
        for key in keys:
            cache.store(key, Answer("withheld"))
    return len(keys)


def _refresh(run: Run, replay: Replay) -> Refreshed:
    sessions = SESSIONS.parts(run)
    account = run.supplier.snowflake if replay.snowflake_role else None
    database = (replay.database, replay.postgres, account and (account.account, account.connection))
    scope = digest(database, replay.preview_rows)
    stamps = {day: digest(part.stamp, scope) for day, part in sessions.items()}
    with closing(ReplayCache(run.private)) as cache:
        cache.update_days(stamps, lambda day: [row[:2] for row in _requests(run, sessions[day], scope)])
        _replay_waiting(run, replay, cache, sessions, scope)
        # With no `seconds`, the shards run in this process, where the cache is open.
        checksums = cache.checksums()
        shards = {day: Shard((stamps[day], checksums[day]), partial(cache.previews_of, day)) for day in checksums}
        return refresh(run, shards, PREVIEWS)


def _replay_waiting(run: Run, replay: Replay, cache: ReplayCache, sessions: Parts, scope: str) -> None:
    # A preview is kept for good: the sooner it was made, the nearer it is to what the person saw, and a change would
    # make reviews stale. A failure is kept only until something changes that might mend it.
    state = file_state(run.workspace.resolve(replay.database)) if replay.database else None
    conditions = digest(replace(replay, max_queries=None), state, code_version())
    waiting = cache.waiting(conditions)
    due = waiting[: replay.queries_per_run]
    left = len(waiting) - len(due)

    @lru_cache(maxsize=1)
    def requests_on(day: str) -> dict[str, Request]:
        return {key: request for _, key, request in _requests(run, sessions[day], scope)}

    if due:
        with open_target(run, replay) as target:
            for day, key in tqdm(due, desc="previews", unit="query", delay=2, leave=False, disable=None):
                try:
                    cache.store(key, _answer(target, requests_on(day)[key], replay.preview_rows))
                except QueryError as error:
                    if error.kind == "busy":
                        left += 1
                    else:
                        cache.store(key, Answer(error.kind), failed_under=conditions)
    if left:
        print(f"Queries still to replay: {left:,}. The next run goes on with them.", file=sys.stderr)


def _answer(target: Target, request: Request, preview_rows: int) -> Answer:
    query = pure_query(request.sql, request.dialect)
    if any(table.name.lower() in request.temporary for table in stored_tables(query)):
        raise QueryError("needs_session")
    if request.ran_at:
        pin_clock(query, request.ran_at)
    result = target.run(query.copy(), request.database, request.schema)
    return Answer("replayed", None if result.truncated else len(result.rows), make_preview(result, query, preview_rows))


def _requests(run: Run, part: Part, scope: str) -> list[tuple[str, str, Request]]:
    """The record id, key and request of each of the day's statements that succeeded and has no preview."""
    made = pl.col("sql").str.extract(_MAKES_TEMPORARY).str.to_lowercase()
    statements = (
        SESSIONS.scan(run, [part])
        .filter(pl.col("status") == "success", pl.col("sql").is_not_null(), pl.col("preview").is_null())
        .select(
            *("record_id", "session", made.alias("made"), "sql", "dialect", "database", "schema"),
            pl.when(pl.col("sql").str.contains(_MAY_READ_CLOCK)).then(
                pl.col("started_at").dt.convert_time_zone(run.supplier.timezone)
            ),
        )
        .collect()
    )
    temporary: dict[str, tuple[str, ...]] = {}
    requests = []
    for record_id, session, table, sql, dialect, database, schema, ran_at in statements.iter_rows():
        if table:
            temporary[session] = (*temporary.get(session, ()), table)
        mentioned = tuple(name for name in temporary.get(session, ()) if name in sql.lower())
        request = Request(sql, dialect, database, schema, ran_at, mentioned)
        requests.append((record_id, digest(scope, request), request))
    return requests
