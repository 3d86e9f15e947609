"""Two or more slices of one quantity, newly put side by side."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

from turnmine.core.frames import LITERALS, Frame, Node, columns_in, short_name, walk
from turnmine.sessionize.attempts import Attempt, Verdict, traits_of
from turnmine.sessionize.likeness import frame_likeness
from turnmine.sessionize.measures import as_slice, bare, quantities, quantity
from turnmine.sessionize.moves import Move
from turnmine.sessionize.values import tested_values
from turnmine.sql.render import render

MOST_SIDES = 12  # that are traced to earlier turns

_PLAN = re.compile(r"(?<![a-z])(budget|target|forecast|quota|goal|planned|plan_(amount|value|qty))")
_REASONS = {
    "conditional": "conditional aggregates split one measure into slices",
    "lag": "LAG or LEAD puts each row beside its neighbour",
    "pivot": "PIVOT lays slices out as columns",
    "join": "slices of one measure are joined side by side",
    "union": "slices of one measure are stacked under each other",
}


@dataclass(frozen=True, slots=True)
class Side:
    conditions: frozenset[str]  # those that set it apart from the other sides
    frame: Frame | None = None  # if it is a query of its own


def adds_side_by_side(move: Move) -> Verdict | None:
    attempt, parent = move.attempt, move.parent
    if not (parent and attempt.frame and parent.frame and move.diff):
        return None
    if (
        not any(item.clause in ("measure", "column", "step") for item in move.diff.added)
        and not attempt.analysis.nestings
    ):
        return None
    if attempt.analysis.nestings == parent.analysis.nestings and move.changed_clauses <= {"filter", "sort", "limit"}:
        return None
    layouts = dict(_layouts(attempt, attempt.frame))
    known = dict(_layouts(parent, parent.frame)) if layouts else {}
    for subtype, sides in layouts.items():
        # Joining what was stacked is the same comparison, but a LAG on top of either is a new one.
        if subtype not in known and (subtype == "lag" or not known.keys() - {"lag"}):
            return Verdict("comparison", subtype, _REASONS[subtype], sources=_suppliers(move, parent, sides))
    return None


def _layouts(attempt: Attempt, frame: Frame) -> Iterator[tuple[str, list[Side]]]:
    """The ways in which a query puts slices side by side."""
    defined = [step for step in frame.steps if step.op == "define"]
    shown = tuple([output.node for output in frame.outputs if output.node.op != "column"] + defined)
    subqueries, slices, has_lag = _survey(shown)
    if slices:
        yield "conditional", slices
    if has_lag:
        yield "lag", []
    for step in frame.steps:
        if step.op == "pivot":
            yield "pivot", [side for field in step.args for side in _sides_of_test(field)]
    for nesting in attempt.analysis.nestings:
        if nesting.kind == "union" and _stacks_slices(nesting.frames, frame):
            yield "union", _sides_of(nesting.frames)
        elif nesting.kind == "join" and (joined := _joined_slices(nesting.frames, frame)):
            yield "join", _sides_of(joined)
    if joined := _joined_slices(subqueries, frame):
        yield "join", _sides_of(joined)
    elif sides := _copies_side_by_side(frame):
        yield "join", sides


@lru_cache(maxsize=256)
def _survey(shown: tuple[Node, ...]) -> tuple[tuple[Frame, ...], list[Side], bool]:
    subqueries, has_lag = [], False
    conditions: dict[str, dict[str, Node]] = {}
    for node in walk(shown):
        if node.frame:
            subqueries.append(node.frame)
        elif node.op in ("lag", "lead"):
            has_lag = True
        elif node.args and (found := as_slice(node)):
            conditions.setdefault(found[0], {})[render(found[1])] = found[1]
    for slices in conditions.values():
        tested = [name for condition in slices.values() for name in {column.text for column in columns_in(condition)}]
        if len(tested) > len(set(tested)):  # two of them cut along the same column
            if _is_rate(list(slices.values()), shown):
                continue
            return tuple(subqueries), [Side(_terms(condition)) for condition in slices.values()], has_lag
    return tuple(subqueries), [], has_lag


def _is_rate(conditions: list[Node], shown: tuple[Node, ...]) -> bool:
    """`COUNT_IF(state = 'won') / COUNT_IF(state <> 'open')` is a part of a whole, and one measure."""
    holders = [node for node in shown if not set(conditions).isdisjoint(walk([node]))]
    return len(holders) == 1 and any(condition.op in ("neq", "not", "in", "or") for condition in conditions)


def _terms(condition: Node) -> frozenset[str]:
    return frozenset(map(render, condition.args if condition.op == "and" else [condition]))


def _sides_of_test(condition: Node) -> list[Side]:
    if condition.op != "in":
        return []
    subject, *values = condition.args
    # T-SQL writes a PIVOT's values as names.
    values = [
        Node("number", value.text) if value.text.isdigit() and value.op == "column" else value for value in values
    ]
    return [Side(_terms(Node("eq", "", (subject, value)))) for value in values[:MOST_SIDES]]


def _sides_of(frames: tuple[Frame, ...]) -> list[Side]:
    filters = [frozenset(map(render, frame.filters)) for frame in frames]
    common = frozenset.intersection(*filters)
    return [Side(own - common, frame) for own, frame in zip(filters, frames, strict=True)]


def _stacks_slices(branches: tuple[Frame, ...], frame: Frame) -> bool:
    """A union that only gathers sources has no labels for them, or sums across them."""
    labels = {
        render(output.node)
        for output in frame.outputs
        if output.node.op == "either" and output.node.args[0].op in LITERALS
    }
    if not frame.measures:
        return False
    if labels:
        return True
    summed_again = any(bare(step).op == "group" for step in frame.steps) or branches[0].grain is None
    same_source = len({branch.subject for branch in branches}) == 1
    return not summed_again and same_source and len({branch.filters for branch in branches}) > 1


def _joined_slices(frames: tuple[Frame, ...], frame: Frame) -> tuple[Frame, ...]:
    summaries = [inner for inner in frames[:MOST_SIDES] if inner.measures]
    if len(summaries) < 2:
        return ()
    shown = {
        render(node)
        for node in walk([*(output.node for output in frame.outputs), *frame.steps], subqueries=True)
        if node.args or node.op == "count"
    }
    summaries = [inner for inner in summaries if not shown.isdisjoint(map(render, inner.measures))]
    paired = {inner: None for pair in combinations(summaries, 2) if _are_slices(*pair, frame) for inner in pair}
    return tuple(paired)


def _are_slices(one: Frame, other: Frame, frame: Frame) -> bool:
    if len(one.grain or ()) != len(other.grain or ()):
        return False  # a part and its whole
    same_quantity = not quantities(one).isdisjoint(quantities(other))
    if set(one.subject) == set(other.subject):
        return same_quantity and (one == other or set(one.filters) != set(other.filters))
    if _is_plan(one) != _is_plan(other) or (same_quantity and any(columns_in(*side.measures) for side in (one, other))):
        return True
    # Two quantities of different names are of one kind if one is taken from the other.
    ours, theirs = quantities(one), quantities(other)
    differences = [set(map(quantity, node.args)) for node in walk(frame.measures) if node.op == "sub"]
    return any(terms & ours and terms & theirs for terms in differences)


def _is_plan(frame: Frame) -> bool:
    return bool(_PLAN.search(" ".join([*frame.subject, *map(render, frame.measures)])))


def _copies_side_by_side(frame: Frame) -> list[Side]:
    """A table joined to itself, each side cut another way along one column, and the same thing shown of both."""
    if not frame.joins:
        return []
    conditions = [*frame.filters, *(join.args[0] for join in frame.joins if join.args)]
    cuts: dict[str, dict[bool, Node]] = {}
    for condition in conditions:
        columns = {column.text for column in columns_in(condition)}
        if len(columns) == 1 and not (condition.op == "eq" and bare(condition.args[0]) == bare(condition.args[1])):
            cuts.setdefault(columns.pop(), {})[_is_copied(condition)] = condition
    # Either each side has a filter, or the join shifts one of them: `b.year = a.year - 1`.
    cut = next((pair for pair in cuts.values() if len(pair) > 1 or _shifts(pair.get(True))), None)
    if cut is None:
        return []
    shown = [{quantity(o.node) for o in frame.outputs if _is_copied(o.node) is copied} for copied in (False, True)]
    return [Side(_terms(bare(condition))) for condition in cut.values()] if shown[0] & shown[1] else []


def _is_copied(node: Node) -> bool:
    return any(part.op == "copy" for part in walk([node]))


def _shifts(condition: Node | None) -> bool:
    return condition is not None and condition.op == "eq" and len(columns_in(condition)) == 2


def widens_and_groups(move: Move) -> Verdict | None:
    """`city = 'Leeds'` becomes `city IN ('Leeds', 'York')`, with `city` in the grain."""
    if not (move.parent and move.diff and move.diff.removed and move.attempt.frame):
        return None
    new_keys = {render(key) for key in move.diff.added_to("key")}
    if not new_keys:
        return None
    before = {render(test[0]): test[1] for node in move.diff.removed_from("filter") if (test := tested_values(node))}
    for condition in move.diff.added_to("filter"):
        if (test := tested_values(condition)) and (subject := render(test[0])) in new_keys:
            if len(before.get(subject, ())) == 1 and before[subject][0] in test[1] and len(test[1]) > 1:
                reason = "a filter on one value widens to several, and its column joins the grain"
                return Verdict(
                    "comparison", "widened", reason, sources=_suppliers(move, move.parent, _sides_of_test(condition))
                )
    return None


def adds_plan(move: Move) -> Verdict | None:
    """A budget or target is joined in beside the actual figure."""
    if not (move.diff and move.diff.kept_in("measure")):
        return None
    plans = {table.text for table in move.diff.added_to("table") if _PLAN.search(table.text)}
    if plans and any(column.table in plans for column in columns_in(*move.diff.added_to("measure"))):
        return Verdict("comparison", "join", "a planned figure is joined beside the actual one")
    return None


def _suppliers(move: Move, parent: Attempt, sides: list[Side]) -> list[Attempt]:
    """For each side, the turn that had asked for it alone."""
    turns = [turn for turn in move.history.reading(move.attempt.tables) if turn.frame and not turn.failed]
    found = [supplier for side in sides[:MOST_SIDES] if (supplier := _supplier(move.attempt, side, turns))]
    if len(set(found)) > 1 or any(side.frame for side in sides) and found:
        return list(dict.fromkeys(found))
    return [parent]


def _supplier(attempt: Attempt, side: Side, turns: list[Attempt]) -> Attempt | None:
    traits = traits_of(side.frame) if side.frame else attempt.traits
    fitting = [turn for turn in turns if turn.frame and _supplies(turn.frame, side)]
    return max(fitting, key=lambda turn: frame_likeness(traits, turn.traits), default=None)


def _supplies(frame: Frame, side: Side) -> bool:
    filters = frozenset(map(render, frame.filters))
    if side.frame is None:
        return side.conditions <= filters
    if {*map(short_name, frame.subject)}.isdisjoint(map(short_name, side.frame.subject)):
        return False
    return side.conditions <= filters <= frozenset(map(render, side.frame.filters)) and not quantities(
        frame
    ).isdisjoint(quantities(side.frame))
