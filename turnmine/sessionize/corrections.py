"""The same request again, repaired."""

import re

from rapidfuzz import fuzz
from rapidfuzz.distance import LCSseq

from turnmine.core.frames import LITERALS, Node, columns_in, walk
from turnmine.sessionize.attempts import Attempt, Verdict
from turnmine.sessionize.likeness import is_close_variant
from turnmine.sessionize.moves import Move
from turnmine.sessionize.values import is_period
from turnmine.sql.edits import pair_edits

_MATCHES = frozenset({"eq", "in", "like", "ilike"})
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_TIMEOUT = re.compile(r"time.?out|timed out|time limit|exceed", re.IGNORECASE)


def repairs_failure(move: Move) -> Verdict | None:
    attempt, parent = move.attempt, move.parent
    if parent is None or not parent.is_broken:
        return None
    new_table = bool(parent.tables and attempt.tables) and parent.subject.isdisjoint(attempt.tables)
    if not (new_table or is_close_variant(attempt, parent)):
        return None
    subtype = "table_name" if new_table or parent.misnames_table else "error"
    if not parent.failed:
        return Verdict("correction", subtype, "a close variant of a query that does not parse", sure=False)
    if parent.statement.status == "cancelled" and not _TIMEOUT.search(parent.statement.error or ""):
        return Verdict("correction", subtype, "a close variant of a query that was cancelled", sure=False)
    return Verdict("correction", subtype, "a close variant of a query that failed")


def repairs_literal(move: Move) -> Verdict | None:
    """No rows, and then the same query with a value spelt another way."""
    if not (move.parent and move.diff and move.diff.removed) or move.changed_clauses != {"filter"}:
        return None
    empty = _found_nothing(move.parent)
    if not empty and move.parent.has_result:
        return None
    edits = pair_edits(move.diff, "filter")
    if 2 * len(edits) != len(move.diff.added) + len(move.diff.removed):
        return None
    pairs = [(_sought(edit.before), _sought(edit.after)) for edit in edits]
    if not all(old and new for old, new in pairs) or any(_columns(e.before) != _columns(e.after) for e in edits):
        return None
    same_values = all(set(map(_bare, old)) == set(map(_bare, new)) for old, new in pairs)
    if not empty:  # the log gives no count of rows
        is_respelt = same_values and all(edit.kind == "value" for edit in edits)
        return Verdict("correction", "literal", "the same value written another way", False) if is_respelt else None
    sure = move.parent.statement.preview_source != "replayed"
    if same_values or all(_respells(old, new) for old, new in pairs):
        return Verdict("correction", "literal", "no rows, then another spelling or code for the value", sure)
    if move.history.questions.get(move.attempt):
        return Verdict("correction", "literal", "no rows, then a value from a look at the column", sure)
    return None


def _found_nothing(attempt: Attempt) -> bool:
    statement = attempt.statement
    if attempt.failed:
        return False
    if statement.rows == 0 or (statement.preview and not statement.preview.rows and not statement.rows):
        return True
    # A grand total of no rows is one row.
    is_total = attempt.frame is not None and attempt.frame.grain == ()
    rows = statement.preview.rows if statement.preview else []
    return is_total and bool(rows) and all(cell in (None, 0, "0", "") for cell in rows[0])


def _sought(condition: Node) -> set[str]:
    if condition.op not in _MATCHES:
        return set()
    return {node.text for node in walk(condition.args[1:]) if node.op in LITERALS}


def _columns(node: Node) -> set[str]:
    return {column.text for column in columns_in(node)}


def _bare(value: str) -> str:
    return _NOT_ALPHANUMERIC.sub("", value).casefold().lstrip("0")


def _respells(before: set[str], after: set[str]) -> bool:
    old, new = before - after, after - before
    return 0 < len(old) * len(new) <= 100 and all(any(_may_mean(one, other) for other in new) for one in old)


def _may_mean(old: str, new: str) -> bool:
    """Another spelling, an abbreviation or a code, as opposed to another period or another thing of the same kind."""
    if is_period(old) and is_period(new):
        return sorted(re.findall(r"\d+", old)) == sorted(re.findall(r"\d+", new)) and re.sub(r"\d", "", old) != re.sub(
            r"\d", "", new
        )
    shorter, longer = sorted((_bare(old), _bare(new)), key=len)
    if len(shorter) <= 3 or LCSseq.similarity(shorter, longer) == len(shorter) or fuzz.ratio(shorter, longer) >= 65:
        return True
    return _style(old) != _style(new)


def _style(value: str) -> tuple[bool, bool, bool]:
    return value.isupper(), value.islower(), value.isdigit()


def repairs_null_test(move: Move) -> Verdict | None:
    """`= NULL` never matches."""
    if not (move.diff and move.diff.removed):
        return None
    removed = walk(move.diff.removed_from("filter"))
    mistaken = {node.args[0].text for node in removed if node.op in ("eq", "neq") and node.args[1].op == "null"}
    if mistaken and any(
        node.op == "is" and node.args[0].text in mistaken for node in walk(move.diff.added_to("filter"))
    ):
        return Verdict("correction", "null_test", "a comparison with NULL becomes a test for it")
    return None


def repairs_join_key(move: Move) -> Verdict | None:
    if not move.diff or move.changed_clauses != {"join"}:
        return None
    added, removed = move.diff.added_to("join"), move.diff.removed_from("join")
    if not added or not all(_is_key(join) for join in (*added, *removed)):
        return None
    if not removed:
        return Verdict("correction", "join_key", "only a missing join key is added")
    if {join.text for join in added} == {join.text for join in removed}:
        return Verdict("correction", "join_key", "only a join key changes")
    return None


def _is_key(join: Node) -> bool:
    return bool(join.args) and join.args[0].op == "eq" and all(columns_in(side) for side in join.args[0].args)
