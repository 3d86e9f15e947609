"""A long pause always starts a new session. Its first query may still edit one from before, for a reviewer to merge."""

from collections.abc import Sequence

from turnmine.core.frames import short_name
from turnmine.core.statements import Statement
from turnmine.sessionize.attempts import traits_of
from turnmine.sessionize.labelling import Labelled, label_session
from turnmine.sessionize.likeness import frame_likeness

LEAST_LIKENESS = 0.5
LAST_TURNS = 10


def find_resumed(labelled: Labelled, before: Sequence[Statement], max_turns: int) -> str | None:
    """The record id of the first turn of the session that is resumed, given the statements before the pause."""
    frame = labelled.sessions[0][0].frame if labelled.sessions else None
    if frame is None or not frame.subject:
        return None
    table = short_name(frame.subject[0])
    if not any(table in (statement.sql or "").lower() for statement in before):  # spares labelling them again
        return None
    traits = traits_of(frame)
    turns = [outcome for outcome in label_session(before, max_turns).outcomes if outcome.outcome == "turn"]
    for outcome in reversed(turns[-LAST_TURNS:]):
        earlier = outcome.turn.frame if outcome.turn else None
        # The same query each morning is a habit, not an edit.
        if (
            earlier
            and table in map(short_name, earlier.tables)
            and LEAST_LIKENESS <= frame_likeness(traits, traits_of(earlier)) < 1
        ):
            return outcome.session
    return None
