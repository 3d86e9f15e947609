"""Finds the earlier turn that a statement was made from."""

import re
from itertools import islice

from rapidfuzz import fuzz

from turnmine.core.frames import same_table
from turnmine.sessionize.attempts import Attempt
from turnmine.sessionize.history import History
from turnmine.sessionize.likeness import (
    frame_likeness,
    is_written_afresh,
    likeness_as_edit,
    shared_names,
    shares_half_its_names,
    shares_more_than_tables,
    shares_substance,
    text_likeness,
)
from turnmine.sql.diff import diff_frames
from turnmine.sql.subject import is_calendar

# So many turns back, a shared table is link enough, and a wrong table name is allowed for. Further back it takes more:
# on a small schema, every question would otherwise join one thread.
IN_VIEW = 4

_PERIOD_SUFFIX = re.compile(r"_(19|20)\d\d(_?\d\d){0,2}$")
_ABOUT_TABLE = re.compile(r"(table|object|relation|view|dataset|schema|database)\b", re.IGNORECASE)
_MISSING = re.compile(r"(n't|not) (exist|found|be found)|no such|invalid object|unknown table", re.IGNORECASE)


def find_twin(attempt: Attempt, history: History) -> Attempt | None:
    """The latest turn that means the same."""
    twin = history.alike(attempt)
    if twin is None or not all(same_table(name, twin.tables.get(table, "")) for table, name in attempt.tables.items()):
        return None
    if attempt.frame and attempt.frame != twin.frame:
        diff = diff_frames(twin.frame, attempt.frame)
        return None if diff.added or diff.removed else twin
    return twin


def find_parent(attempt: Attempt, history: History) -> Attempt | None:
    in_view = list(islice(reversed(history.recent), IN_VIEW))
    linked = [
        turn
        for turn in history.reading(attempt.tables)
        if is_linked(attempt, turn) and (turn in in_view or shares_more_than_tables(attempt, turn))
    ]
    for turn in in_view:
        if turn not in linked and turn not in history.repaired and _is_loosely_linked(attempt, turn):
            linked.append(turn)
    if read := list(filter(None, map(history.turn_of, attempt.reads))):
        # It is built on what it reads, or on a later turn, and never on an older one.
        since = max(turn.position for turn in read)
        linked = [turn for turn in dict.fromkeys([*linked, *read]) if turn.position >= since]
    if not linked:
        return None
    parent = _closest(attempt, sorted(linked, key=lambda turn: -turn.position)) if len(linked) > 1 else linked[0]
    return None if not read and is_written_afresh(attempt, parent) else parent


def _closest(attempt: Attempt, turns: list[Attempt]) -> Attempt:
    """`max` takes the first of equals, and the turns come latest first."""
    if attempt.frame and (parsed := [turn for turn in turns if turn.frame]):
        best = _closest_frame(attempt, parsed)
        # A typo changes a frame as much as a new idea does, so a later turn that failed is also judged by its text.
        later = turns[: turns.index(best)]
        turns = [turn for turn in turns if turn is best or not turn.frame or (turn.failed and turn in later)]
    return max(turns, key=lambda turn: text_likeness(attempt, turn)) if len(turns) > 1 else turns[0]


def _closest_frame(attempt: Attempt, turns: list[Attempt]) -> Attempt:
    best = max(turns, key=lambda turn: frame_likeness(attempt.traits, turn.traits))
    if best is turns[0] or not shares_substance(attempt.traits, best.traits):  # else it is closer only by being smaller
        return turns[0]
    return max(turns[: turns.index(best) + 1], key=lambda turn: likeness_as_edit(attempt, turn))


def is_linked(one: Attempt, other: Attempt) -> bool:
    """They share a table that one of them is about."""
    for table, name in one.tables.items():
        if (their_name := other.tables.get(table)) is None:
            continue
        about = (table in one.subject, table in other.subject)
        if not (all(about) if is_calendar(table) else any(about)):
            continue
        # The same question, put to a table of that name in another schema, is still an edit.
        if same_table(name, their_name) or _asks_the_same(one, other):
            return True
    return False


def _asks_the_same(one: Attempt, other: Attempt) -> bool:
    return one.statement.database == other.statement.database and frame_likeness(one.traits, other.traits) >= 0.7


def _is_loosely_linked(attempt: Attempt, turn: Attempt) -> bool:
    """One of the two may have got its table wrong, or they read two periods of one table."""
    if attempt.tables.keys() != (stems := _periods_aside(attempt)) and stems == _periods_aside(turn):
        return text_likeness(attempt, turn) >= 0.8
    if not attempt.tables or not turn.tables:
        return not (attempt.tables or turn.tables) and shares_half_its_names(attempt, turn)
    if attempt.has_result and turn.has_result:
        return False
    if turn.is_broken and _renames_table(turn, attempt, least_shared=_least_for_repair(turn)):
        return True
    if _blames_table(attempt) and _renames_table(attempt, turn, least_shared=2):
        return True
    return _adds_nothing(attempt, turn) or _adds_nothing(turn, attempt)


def _periods_aside(attempt: Attempt) -> set[str]:
    """`events_20260601` and `events_20260602` are one table, kept in pieces."""
    return {_PERIOD_SUFFIX.sub("", table) for table in attempt.tables}


def _adds_nothing(one: Attempt, other: Attempt) -> bool:
    """`SELECT orders FROM total` failed, and has no name that the other lacks."""
    if not one.is_broken or not one.subject.isdisjoint(other.tables):
        return False
    ours = one.sketch.own_names
    return bool(ours) and shared_names(ours, other.sketch.own_names) == len(ours)


def _blames_table(attempt: Attempt) -> bool:
    """A failure without a message may be for any cause."""
    error = attempt.statement.error
    return attempt.failed and (not error or bool(_ABOUT_TABLE.search(error)))


def _least_for_repair(failed: Attempt) -> int:
    """How many names a repair must share. The plainer it is that the table was the fault, the fewer."""
    if not _blames_table(failed):
        return 3
    error = failed.statement.error or ""
    return 0 if _MISSING.search(error) and "authoriz" not in error else 1


def _renames_table(failed: Attempt, attempt: Attempt, *, least_shared: int) -> bool:
    """The same request, put to another table."""
    ours, theirs = (each.sketch.own_names - each.sketch.table_words for each in (failed, attempt))
    shared, more = shared_names(ours, theirs), max(len(ours), len(theirs))
    if any(fuzz.partial_ratio(old, new) >= 85 for old in failed.subject for new in attempt.subject if old != new):
        return shared >= 0.5 * more
    return shared >= max(0.75 * more, least_shared)
