"""Pivots, which see the same subject differently; refinements, which do not; and resets."""

from turnmine.core.frames import AGGREGATES, Frame, FrameDiff, Node, columns_in, join_keys, walk
from turnmine.sessionize.attempts import Attempt, Verdict
from turnmine.sessionize.measures import bare, quantities
from turnmine.sessionize.moves import Move
from turnmine.sessionize.parents import is_linked
from turnmine.sql.render import render, texts
from turnmine.sql.subject import is_own_key

_TIME_UNITS = frozenset({"bucket", "part", "timetostr", "tochar", "lastday"})
_REFINEMENTS = {
    "filter": "filter",
    "measure": "measures",
    "column": "columns",
    "sort": "sort",
    "limit": "limit",
    "join": "join",
    "table": "join",
    "key": "columns",
    "step": "steps",
}


def changes_grain(move: Move) -> Verdict | None:
    if not (move.parent and move.diff and (frame := move.attempt.frame) and (earlier := move.parent.frame)):
        return None
    sure = _has_more_in_common(move.diff) and not _may_be_probe(frame, earlier)
    if frame.grain is None or earlier.grain is None:
        if frame.grain == earlier.grain or _list_the_same(frame, earlier):
            return None
        if frame.grain is None:
            return Verdict("pivot", "summary_to_rows", "the rows behind a summary are listed", sure)
        return Verdict("pivot", "rows_to_summary", "rows that were listed are summarised", sure)
    added, removed = _changed_keys(move.attempt, move.diff)
    if added and removed:
        if _only_rebuckets(added, removed):
            return Verdict("pivot", "time_bucket", "the time bucket changes", sure)
        return Verdict("pivot", "swap_key", "a grouping key is swapped", sure)
    if added and not _only_labels(added, move.diff, frame):
        return Verdict("pivot", "drill_down", "the grain gets finer", sure)
    return Verdict("pivot", "roll_up", "the grain gets coarser", sure) if removed else None


def _list_the_same(one: Frame, other: Frame) -> bool:
    """DISTINCT and GROUP BY are two ways to list values."""
    listings = [{render(output.node) for output in frame.outputs} for frame in (one, other)]
    return (one.distinct or other.distinct) and not (one.measures or other.measures) and listings[0] == listings[1]


def _changed_keys(attempt: Attempt, diff: FrameDiff) -> tuple[list[Node], list[Node]]:
    added, removed = diff.added_to("key"), diff.removed_from("key")
    # A failed query that shows a column without grouping by it meant to.
    if attempt.failed:
        shown = [node for node in diff.added_to("column") if node.op not in ("window", "string", "number")]
        added += [node for node in shown if render(node) not in texts(diff.kept_in("key"))]
    if added and removed and attempt.frame:
        # The two sides of a join key are one key, and so are a column and its cast.
        same = {left: right for _, left, _, right in join_keys(attempt.frame)}
        new, old = ({same.get(text := render(bare(key)), text): key for key in keys} for keys in (added, removed))
        if len(new) == len(added) and texts(added) != texts(removed):
            return [new[text] for text in new if text not in old], [old[text] for text in old if text not in new]
    return added, removed


def _only_rebuckets(added: list[Node], removed: list[Node]) -> bool:
    ours, theirs = ({column.text for column in columns_in(*keys)} for keys in (added, removed))
    return ours == theirs and any(node.op in _TIME_UNITS for node in walk([*added, *removed]))


def _only_labels(added: list[Node], diff: FrameDiff, frame: Frame) -> bool:
    """Grouping by a customer's name as well as by their id, from a table joined for it, splits nothing."""
    keys, joined = {key.text for key in diff.kept_in("key")}, {table.text for table in diff.added_to("table")}
    looked_up = {
        table
        for key in join_keys(frame)
        for table, column in (key[:2], key[2:])
        if table in joined and not keys.isdisjoint(key[1::2]) and is_own_key(Node("column", column, (), table))
    }
    return all(key.op == "column" and key.table in looked_up for key in added)


def _has_more_in_common(diff: FrameDiff) -> bool:
    return any(item.clause in ("filter", "key", "measure", "column") for item in diff.kept) or not diff.removed


def _may_be_probe(frame: Frame, earlier: Frame) -> bool:
    counts_values = len(frame.grain or ()) == 1 and frame.measures == (Node("count"),) and not frame.filters
    return counts_values and (bool(earlier.filters) or earlier.measures != frame.measures)


def changes_inner_grain(move: Move) -> Verdict | None:
    """An average for each order becomes an average for each buyer."""
    if not (move.diff and "step" in move.changed_clauses):
        return None
    added, removed = (
        [step for step in steps if step.op == "group"]
        for steps in (move.diff.added_to("step"), move.diff.removed_from("step"))
    )
    inner = [
        node for outer in walk(move.diff.kept_in("measure")) if outer.op in AGGREGATES for node in walk(outer.args)
    ]
    if added and removed and any(node.op in AGGREGATES for node in inner):
        return Verdict("pivot", "swap_key", "the measure is taken over other groups", sure=False)
    return None


def replaces_measures(move: Move) -> Verdict | None:
    if not (move.parent and move.diff and (frame := move.attempt.frame) and (earlier := move.parent.frame)):
        return None
    added, removed = move.diff.added_to("measure"), move.diff.removed_from("measure")
    if not (added and removed) or move.diff.kept_in("measure"):
        return None
    same_text = texts(added) == texts(removed)  # and so from another table
    if not same_text and not quantities(frame).isdisjoint(quantities(earlier)):
        return None
    if (
        move.changed_clauses <= {"measure", "sort"}
        and len(added) == len(removed) == 1
        and _may_be_fix(*removed, *added)
    ):
        return Verdict("pivot", "swap_measure", "the measure is replaced by a near one, which may be a fix", sure=False)
    return Verdict("pivot", "swap_measure", "every measure is replaced", _has_more_in_common(move.diff))


def _may_be_fix(old: Node, new: Node) -> bool:
    """COUNT to COUNT(DISTINCT), or `gross_amount` to `net_amount`."""
    old, new = bare(old), bare(new)
    ours, theirs = ({word for column in columns_in(node) for word in column.text.split("_")} for node in (old, new))
    return old.op == new.op and (old.op == "count" or not ours.isdisjoint(theirs))


def lists_other_rows(move: Move) -> Verdict | None:
    """The grain stays the same on paper, but the rows are another table's."""
    if not (move.parent and move.diff and move.attempt.frame):
        return None
    if (
        not move.attempt.subject.isdisjoint(move.parent.subject)
        or move.diff.kept_in("column")
        or move.diff.kept_in("key")
    ):
        return None
    if (
        not (move.attempt.subject and move.parent.subject)
        or not move.diff.removed_from("column")
        or move.attempt.frame.grain
    ):
        return None
    return Verdict("pivot", "swap_rows", "the rows now come from a related table", sure=False)


def refines(move: Move) -> Verdict:
    diff, frame = move.diff, move.attempt.frame
    if diff is None or frame is None:
        return Verdict("refinement", None, "by its words, an edit with the same grouping", sure=False)
    changed = move.changed_clauses
    subtype = next((subtype for clause, subtype in _REFINEMENTS.items() if clause in changed), "repeat")
    reason = "same rows" if frame.grain is None else "same grain and measure" if frame.measures else "same grain"
    return Verdict(
        "refinement", subtype, reason, sure=bool(changed) and _has_more_in_common(diff) and not _is_doubtful(move, diff)
    )


def _is_doubtful(move: Move, diff: FrameDiff) -> bool:
    """A change of join kind, or any filter changed after no rows, may be a silent fix."""
    changed = move.changed_clauses
    if "key" in changed or changed == {"join"} or (changed <= {"table", "join"} and diff.removed_from("table")):
        return True
    return bool(move.parent and move.parent.statement.rows == 0 and diff.removed_from("filter"))


def starts_afresh(move: Move) -> Verdict:
    attempt = move.attempt
    if any(is_linked(attempt, turn) for turn in move.history.reading(attempt.tables)):
        verdict = Verdict("reset", None, "it shares a table with earlier turns, and little else", sure=False)
    else:
        verdict = Verdict("reset", None, "no earlier turn is about its tables", sure=attempt.frame is not None)
    if move.history.recent and move.history.recent[-1].failed:
        verdict.tags.append("after_error")
    return verdict
