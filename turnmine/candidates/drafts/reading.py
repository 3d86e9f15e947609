"""A frame, read into phrases. Whatever has no phrase makes the reading partial, and is never guessed at."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from turnmine.candidates.drafts.conditions import Condition, read_conditions
from turnmine.candidates.drafts.measures import Measure, group_condition, is_summary, measure, say
from turnmine.candidates.drafts.terms import Topic, alias_words, bare, entity_of, is_time
from turnmine.candidates.drafts.vocabulary import Vocabulary
from turnmine.core.frames import Frame, Node, Output, walk
from turnmine.sql.expressions import ROW_COUNT
from turnmine.sql.subject import is_own_key

MOST_PHRASES = 6  # of one kind; nobody asks for more in a sentence
SET_OPERATIONS = frozenset({"union", "intersect", "except"})


class Shown(NamedTuple):
    node: Node
    measure: Measure

    @property
    def words(self) -> str:
        return self.measure.words


class Key(NamedTuple):
    node: Node
    words: str  # "customer name"
    group: str  # "customer"


class Order(NamedTuple):
    node: Node
    words: str
    descending: bool
    in_time: bool


@dataclass(slots=True)
class Reading:
    topic: Topic
    summarises: bool
    measures: list[Shown] = field(default_factory=list)
    columns: list[Shown] = field(default_factory=list)
    every_column: bool = False
    keys: list[Key] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)  # on rows
    group_conditions: list[Condition] = field(default_factory=list)
    order: list[Order] = field(default_factory=list)
    limit: int | None = None
    distinct: bool = False
    partial: bool = False

    @property
    def groups(self) -> list[str]:
        return groups_of(self.keys)


def groups_of(keys: list[Key]) -> list[str]:
    groups = list(dict.fromkeys(key.group for key in keys))
    return [group.removesuffix(" of the year") for group in groups] if "year" in groups else groups


@lru_cache(maxsize=256)  # a turn is soon read again, as the parent of the next
def read(frame: Frame, vocabulary: Vocabulary) -> Reading:
    table = _row_table(frame)
    reading = Reading(Topic(vocabulary, table or "", frame.spellings), frame.grain is not None, distinct=frame.distinct)
    reading.partial = table is None or bool(frame.steps) or _joins_say_more(frame)
    _read_outputs(frame, reading)
    _read_keys(frame, reading)
    # Pooled from the branches of a set operation, a filter may hold for some rows of the result, or for none.
    if not any(step.op in SET_OPERATIONS for step in frame.steps):
        _read_filters(frame, reading)
    _read_order(frame, reading)
    for phrases in (reading.measures, reading.columns, reading.keys, reading.conditions, reading.group_conditions):
        if len(phrases) > MOST_PHRASES:
            del phrases[MOST_PHRASES:]
            reading.partial = True
    return reading


def _row_table(frame: Frame) -> str | None:
    """The table that the query is about. COUNT(*) over a join counts the one table that no join looks up by key."""
    subject = next(iter(frame.subject or frame.tables), None)
    if not frame.joins or frame.steps or ROW_COUNT not in walk(frame.expressions):
        return subject
    sides = [side for join in frame.joins for test in join.args for side in test.args if side.op == "column"]
    counted = {side.table for side in sides} - {side.table for side in sides if is_own_key(side)}
    return counted.pop() or subject if len(counted) == 1 else None


def _joins_say_more(frame: Frame) -> bool:
    """A join on equal keys goes without saying. Any other changes which rows there are."""
    return any(not join.args or join.args[0].op != "eq" or join.text not in ("inner", "left") for join in frame.joins)


def _read_outputs(frame: Frame, reading: Reading) -> None:
    seen = set()
    for output in frame.outputs:
        if output.node.op == "star":
            reading.every_column = True
        elif output.role != "key" and (found := _output(output, reading)) and found.words not in seen:
            seen.add(found.words)
            (reading.measures if output.role == "measure" else reading.columns).append(Shown(output.node, found))


def _output(output: Output, reading: Reading) -> Measure | None:
    if found := measure(output.node, reading.topic):
        return found
    reading.partial = True
    return Measure(alias, clear=True) if (alias := alias_words(output.name, reading.topic)) else None


def _words(node: Node, frame: Frame, reading: Reading) -> str | None:
    if words := say(node, reading.topic):
        return words
    reading.partial = True
    return next((alias_words(output.name, reading.topic) for output in frame.outputs if output.node == node), None)


def _read_keys(frame: Frame, reading: Reading) -> None:
    shown = [output.node for output in frame.outputs if output.role == "key"]
    for node in dict.fromkeys([*shown, *(frame.grain or ())]):
        if words := _words(node, frame, reading):
            reading.keys.append(Key(node, words, entity_of(bare(node), reading.topic) or words))


def _read_filters(frame: Frame, reading: Reading) -> None:
    reading.conditions, unsaid = read_conditions(
        [node for node in frame.filters if not is_summary(node)], reading.topic
    )
    on_groups = [group_condition(node, reading.topic) for node in frame.filters if is_summary(node)]
    reading.group_conditions = [condition for condition in on_groups if condition]
    reading.partial |= bool(unsaid) or not all(on_groups)


def _read_order(frame: Frame, reading: Reading) -> None:
    for term in frame.sort:
        node = term.args[0]
        if not (words := _words(node, frame, reading)):
            break  # the later ones only settle its ties
        timed = node.args[0] if node.op in ("min", "max") else node
        reading.order.append(Order(node, words, term.op == "desc", is_time(timed, reading.topic)))
    if frame.limit is not None and (_is_tool_cap(frame.limit) or (frame.sort and not reading.order)):
        reading.partial = True
    else:
        reading.limit = frame.limit


def _is_tool_cap(limit: int) -> bool:
    """BI tools add limits such as 500, 5000 and 10001, for which nobody asked."""
    return limit in (500, 501) or limit > 1000
