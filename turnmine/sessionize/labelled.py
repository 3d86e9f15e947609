"""Fills the table of labelled turns, one day at a time."""

from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

import msgspec
import polars as pl

from turnmine.core.run import Run
from turnmine.core.sessions import LABELLED_TURNS, PREVIEWS, SESSIONS
from turnmine.core.statements import Preview, Statement
from turnmine.core.store import Part, Refreshed, Shard, refresh
from turnmine.core.turns import LabelledTurn, encode_turn
from turnmine.sessionize.labelling import Labelled, label_session
from turnmine.sessionize.resuming import find_resumed

SECONDS_FOR_A_STATEMENT = 0.001

_LOGGED = ("record_id", "sql", "dialect", "query_id", "database", "schema", "status", "error", "rows")
_decode_preview = msgspec.json.Decoder(Preview).decode

DayParts = tuple[Part, Part | None]  # a day's sessions, and its replayed previews


def refresh_labelled_turns(run: Run) -> Refreshed:
    previews = PREVIEWS.parts(run)
    days = {day: (part, previews.get(day)) for day, part in SESSIONS.parts(run).items()}
    shards = {}
    for day, parts in days.items():
        before = days.get(str(date.fromisoformat(day) - timedelta(days=1)))  # a session may resume one of its
        stamps = [part and part.stamp for part in (*parts, *(before or ()))]
        seconds = parts[0].rows * SECONDS_FOR_A_STATEMENT
        shards[day] = Shard((stamps, run.supplier.max_turns), partial(_label_day, run, parts, before), seconds)
    return refresh(run, shards, LABELLED_TURNS)


def _label_day(run: Run, parts: DayParts, day_before: DayParts | None) -> pl.DataFrame:
    max_turns = run.supplier.max_turns
    previous = dict(_sessions_in(_last_sessions(_scan(run, day_before)))) if day_before else {}
    rows: list[tuple[object, ...]] = []
    for speaker, statements in _sessions_in(_scan(run, parts)):
        labelled = label_session(statements, max_turns)
        resumed = find_resumed(labelled, previous[speaker], max_turns) if speaker in previous else None
        rows += _rows(speaker[0], statements, labelled, resumed)
        previous[speaker] = statements
    return pl.DataFrame(rows, schema=LABELLED_TURNS.schema, orient="row")


def _scan(run: Run, parts: DayParts) -> pl.LazyFrame:
    sessions, previews = parts
    replays = PREVIEWS.scan(run, [previews] if previews else []).rename(
        {"preview": "replayed", "rows": "replayed_rows"}
    )
    return SESSIONS.scan(run, [sessions]).join(replays, on="record_id", how="left", maintain_order="left")


def _last_sessions(statements: pl.LazyFrame) -> pl.LazyFrame:
    return statements.filter(pl.col("session") == pl.col("session").last().over("person", "conversation_id"))


def _sessions_in(statements: pl.LazyFrame) -> Iterator[tuple[tuple[str, str | None], list[Statement]]]:
    """Each session's speaker and statements."""
    is_replayed = pl.col("preview").is_null() & pl.col("replayed").is_not_null()
    table = statements.select(
        *("session", "person", "conversation_id", *_LOGGED, "utterance", "clarification"),
        preview=pl.coalesce("preview", "replayed"),
        source=pl.when(is_replayed)
        .then(pl.lit("replayed"))
        .when(pl.col("preview").is_not_null())
        .then(pl.lit("logged")),
        replay_error=pl.when(pl.col("outcome") != "replayed").then("outcome"),
    ).with_columns(pl.col("query_id", "dialect").fill_null(""))
    for (_, person, conversation), rows in groupby(table.collect().iter_rows(), itemgetter(0, 1, 2)):
        yield (person, conversation), [_statement(*row[3:]) for row in rows]


def _statement(*fields: Any) -> Statement:
    *logged, preview, source, replay_error = fields
    return Statement(*logged, preview and _decode_preview(preview), source, replay_error)


def _rows(
    person: str, statements: list[Statement], labelled: Labelled, resumed: str | None
) -> Iterator[tuple[object, ...]]:
    first = labelled.sessions[0][0] if labelled.sessions else None
    # The turns of one session must lie together, though a cut may have taken them from between another's.
    order = {session[0].statement.record_id: number for number, session in enumerate(labelled.sessions)}
    pairs = sorted(
        zip(statements, labelled.outcomes, strict=True), key=lambda pair: order.get(pair[1].session or "", 0)
    )
    for statement, outcome in pairs:
        turn = outcome.turn
        if turn is None:
            yield statement.record_id, person, outcome.outcome, None, None, None, None, None
        elif outcome.outcome == "rerun":
            yield statement.record_id, person, "rerun", outcome.session, turn.label.turn, None, None, None
        else:
            stored = encode_turn(_resuming(turn, resumed) if resumed and turn is first else turn)
            parsed = turn.frame is not None if turn.statement.sql else None
            yield (
                statement.record_id,
                person,
                "turn",
                outcome.session,
                turn.label.turn,
                turn.label.turn_type,
                parsed,
                stored,
            )


def _resuming(turn: LabelledTurn, session: str) -> LabelledTurn:
    label = msgspec.structs.replace(turn.label, confidence="low", reason="edits a query from before a long pause")
    return msgspec.structs.replace(turn, label=label, resumes=session)
