"""Pairs what a turn removed with what it added, and says what kind of edit each pair is."""

from typing import Literal

from msgspec import Struct
from sqlglot import exp
from sqlglot.diff import Insert, Remove, Update, diff

from turnmine.core.frames import LITERALS, Clause, FrameDiff, Node, column_names, walk
from turnmine.sql.frames.render import render
from turnmine.sql.frames.scopes import is_long

EditKind = Literal["value", "column", "operator", "rewritten"]


class Edit(Struct, frozen=True):
    before: Node
    after: Node

    @property
    def kind(self) -> EditKind:
        """`tier = 'a'` becomes `tier = 'b'` (value), `plan = 'a'` (column) or `tier <> 'a'` (operator)."""
        changed = _changed_in_place(self.before, self.after)
        if changed is None:
            changed = (
                {"rewritten"} if is_long([self.before, self.after]) else _changed_anywhere(self.before, self.after)
            )
        return changed.pop() if len(changed) == 1 else "rewritten"


def pair_edits(frame_diff: FrameDiff, clause: Clause) -> list[Edit]:
    """The parts of a clause that were edited: they read the same columns as before, or hold the same values."""
    added, removed = frame_diff.added_to(clause), frame_diff.removed_from(clause)
    edits: list[Edit] = []
    for traits in (_column_names, _values) if added and removed else ():
        waiting: dict[frozenset[str], list[Node]] = {}
        for node in reversed(removed):
            waiting.setdefault(traits(node), []).append(node)
        edits += [Edit(twins.pop(), node) for node in added if (key := traits(node)) and (twins := waiting.get(key))]
        paired = {node for edit in edits for node in (edit.before, edit.after)}
        added, removed = ([node for node in nodes if node not in paired] for nodes in (added, removed))
    return edits


def _column_names(node: Node) -> frozenset[str]:
    return column_names(node) or frozenset([node.op])


def _values(node: Node) -> frozenset[str]:
    return frozenset([part.text for part in walk([node]) if part.op == "string"])


def _kind_of(node: Node) -> EditKind:
    return "value" if node.op in LITERALS else "column" if node.op == "column" else "operator"


def _changed_in_place(before: Node, after: Node) -> set[EditKind] | None:
    """Most edits keep the shape of the tree, and need no search for what moved where."""
    if _lists_values(before) and _lists_values(after) and render(before.args[0]) == render(after.args[0]):
        return {"value"}
    if len(before.args) != len(after.args) or before.frame or after.frame:
        return None
    changed: set[EditKind] = set()
    if (before.op, before.text) != (after.op, after.text):
        changed |= {_kind_of(before), _kind_of(after)}
    for old, new in zip(before.args, after.args, strict=True):
        if (inner := _changed_in_place(old, new)) is None:
            return None
        changed |= inner
    return changed


def _lists_values(node: Node) -> bool:
    return node.op in ("eq", "in") and all(value.op in LITERALS for value in node.args[1:])


def _changed_anywhere(before: Node, after: Node) -> set[EditKind]:
    changed: set[EditKind] = set()
    for edit in diff(_as_tree(before), _as_tree(after), delta_only=True):
        if isinstance(edit, Insert | Remove):
            changed.add(edit.expression.meta["kind"])
        elif isinstance(edit, Update):
            changed.add(edit.target.meta["kind"])
    return changed


def _as_tree(node: Node) -> exp.Expr:
    parts = node.frame.expressions if node.frame else node.args
    tree: exp.Expr
    if node.op in LITERALS:
        tree = exp.Literal.string(node.text)
    elif node.op == "column":
        tree = exp.column(node.text)
    else:
        tree = exp.Anonymous(this=f"{node.op} {node.text}", expressions=[_as_tree(part) for part in parts])
    tree.meta["kind"] = _kind_of(node)
    return tree
