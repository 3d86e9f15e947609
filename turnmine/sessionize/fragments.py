"""A statement too broken to name a table is taken to be about those of the neighbour that it is most like."""

from collections.abc import Sequence

from turnmine.sessionize.attempts import Attempt
from turnmine.sessionize.likeness import shared_names

NEIGHBOURS = 4  # on each side


def lend_tables(attempts: Sequence[Attempt]) -> None:
    for attempt in attempts:
        if attempt.tables or not _lacks_table(attempt):
            continue
        position = attempt.position
        before = reversed(attempts[max(0, position - NEIGHBOURS) : position])
        neighbours = [each for each in (*before, *attempts[position + 1 : position + 1 + NEIGHBOURS]) if each.tables]
        names = attempt.sketch.own_names
        # `max` takes the first of equals, which is the statement just before.
        best = max(neighbours, key=lambda each: shared_names(names, each.sketch.own_names), default=None)
        if best and (len(names) < 2 or shared_names(names, best.sketch.own_names)):
            attempt.tables, attempt.subject = best.tables, best.subject


def _lacks_table(attempt: Attempt) -> bool:
    """`SELECT 1` needs none."""
    if attempt.frame is None:
        return attempt.kind == "unparsed" or bool(attempt.statement.utterance and not attempt.sql)
    return attempt.failed or attempt.analysis.needs_session
