"""Recognises an earlier turn inside a later query."""

from turnmine.core.frames import Frame, short_name
from turnmine.sessionize.attempts import Attempt, traits_of
from turnmine.sessionize.history import History
from turnmine.sessionize.likeness import frame_likeness
from turnmine.sql.render import render


def find_wrapped(inner: Frame, history: History) -> Attempt | None:
    """The turn whose rows an inner query gives. It may show fewer columns of them, or narrow them further."""
    tables = {short_name(table) for table in inner.tables}
    turns = [turn for turn in history.reading(tables) if turn.frame and _gives_rows_of(inner, tables, turn, turn.frame)]
    if len(turns) < 2:
        return turns[0] if turns else None
    traits = traits_of(inner)
    return max(
        turns, key=lambda turn: (len(turn.frame.filters) if turn.frame else 0, frame_likeness(traits, turn.traits))
    )


def _gives_rows_of(inner: Frame, tables: set[str], turn: Attempt, frame: Frame) -> bool:
    if turn.failed or not (turn.subject <= tables <= turn.tables.keys()):
        return False
    if not {render(node) for node in frame.filters} <= {render(node) for node in inner.filters}:
        return False
    shown = {render(output.node) for output in frame.outputs}
    taken = {render(output.node) for output in inner.outputs if output.node.op not in ("number", "null")}
    if frame.grain is not None:
        keys = {render(key) for key in inner.grain} if inner.grain is not None else taken
        earlier = {render(key) for key in frame.grain}
        return (keys == earlier or (bool(keys) and keys < earlier)) and (not taken or not shown.isdisjoint(taken))
    if inner.grain is not None and (inner.measures or not inner.grain):
        return False
    if frame.filters or frame.limit is not None:
        return True
    return not inner.filters and taken == shown
