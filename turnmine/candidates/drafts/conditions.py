"""Filters on rows, each in the forms that different sentences need."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from turnmine.candidates.drafts import periods
from turnmine.candidates.drafts.english import is_plural, listing, plural
from turnmine.candidates.drafts.terms import (
    IDENTIFIERS,
    Topic,
    bare,
    entity_of,
    event_of,
    is_main_time,
    is_time,
    own_words,
    quoted_if_odd,
    term,
    value,
)
from turnmine.core.frames import Frame, Node

MOST_VALUES = 8

# By the last word of a column's name: how its values are spoken of.
PLACES = frozenset({"region", "country", "continent", "city", "county", "province", "district", "territory"})
QUALITIES = frozenset({"status", "state", "stage", "outcome"})
GRADES = frozenset({"priority", "severity", "risk"})
GROUPINGS = frozenset(
    {"segment", "channel", "category", "department", "division", "team", "tier", "plan", "depot", "warehouse", "store",
     "branch", "brand", "platform", "campaign", "market", "industry", "sector", "shift", "office", "queue", "level"}
)  # fmt: skip
BOUNDS = {"gt": "over", "gte": "at least", "lt": "under", "lte": "at most"}
TIME_BOUNDS = {"gt": "after", "gte": "on or after", "lt": "before", "lte": "on or before"}
STATISTICS = {"avg": "average", "max": "highest", "min": "lowest"}

# Where a phrase stands: "LATE orders", "orders WITH NO DISCOUNT", "revenue by region IN MAY", "..., EXCLUDING RETURNS".
Place = Literal["before", "after", "free", "aside"]


class Condition(NamedTuple):
    text: str
    place: Place
    about: str  # what it tests, in words: "channel"
    short: str = ""  # enough for "what about ...?", where there is such a form
    kind: Literal["value", "period", "exclusion", "threshold", "other"] = "other"
    nodes: tuple[Node, ...] = ()

    def on(self, rows: str) -> str:
        """The rows that pass it."""
        return f"{self.text} {rows}" if self.place == "before" else f"{rows} {self.text}"


def read_conditions(filters: Sequence[Node], topic: Topic) -> tuple[list[Condition], list[Node]]:
    """The filters that can be put in words, periods last, and the filters that cannot."""
    said, unsaid = [], []
    timed: dict[Node, tuple[Node, ...]] = {}
    for node in filters:
        if column := _time_column(node, topic):
            timed[column] = (*timed.get(column, ()), node)
        elif found := condition(node, topic):
            said.append(found)
        else:
            unsaid.append(node)
    for column, nodes in timed.items():
        if found := _period(column, nodes, topic):
            said.append(found)
        else:
            unsaid += nodes
    return said, unsaid


def described(rows: str, conditions: Sequence[Condition]) -> str:
    """The rows with all that stands next to them: "late express shipments with weight over 100"."""
    before = [condition.text for condition in conditions if condition.place == "before"]
    return " ".join(filter(None, [*before, rows, _chained([c.text for c in conditions if c.place == "after"])]))


def scope(conditions: Sequence[Condition]) -> str:
    """All that follows the noun phrase, with its leading space or comma."""
    free = [condition.text for condition in conditions if condition.place == "free"]
    clauses = [text for text in free if text.startswith("where ")]
    purposes = [text for text in free if text.startswith("for ")]
    parts = [_chained(purposes), *(text for text in free if text not in clauses + purposes), _chained(clauses)]
    asides = _chained([condition.text for condition in conditions if condition.place == "aside"])
    return "".join(f" {part}" for part in parts if part) + (f", {asides}" if asides else "")


def _chained(phrases: list[str]) -> str:
    """ "with x" and "with y" make "with x and y"."""
    if len(phrases) < 2:
        return "".join(phrases)
    openings = [phrase.partition(" ")[0] for phrase in phrases]
    if len(set(openings)) == 1 and openings[0] in ("with", "for", "where", "excluding"):
        return f"{openings[0]} {listing([phrase.partition(' ')[2] for phrase in phrases])}"
    return listing(phrases)


_time_column = lru_cache(maxsize=50_000)(periods.time_column)


@lru_cache(maxsize=50_000)
def _period(column: Node, nodes: tuple[Node, ...], topic: Topic) -> Condition | None:
    period, about = periods.period(nodes, topic), term(column, topic)
    if not period or not about:
        return None
    if about in ("fiscal year", "fiscal quarter") and period.preposition == "in":
        period = periods.Period("in", f"fiscal {period.name}")
    elif (event := event_of(column, topic)) and topic.owns(column) and not is_main_time(column, topic):
        return Condition(f"{event} {period}", "after", about, period.name, "period", nodes)
    elif not is_main_time(column, topic):
        if about.endswith("year"):
            period = periods.Period("of" if period.preposition else "", period.name)
        return Condition(f"with {_a(about)} {period}", "after", about, period.name, "period", nodes)
    return Condition(str(period), "free", about, period.name, "period", nodes)


@lru_cache(maxsize=50_000)
def condition(node: Node, topic: Topic) -> Condition | None:
    """One filter on its own."""
    if column := _time_column(node, topic):
        return _period(column, (node,), topic)
    test, holds = (node.args[0], False) if node.op == "not" else (node, True)
    rule = _RULES.get(test.op)
    found = rule(test, holds, topic) if rule else None
    return found._replace(nodes=(node,)) if found else None


def _equality(test: Node, holds: bool, topic: Topic) -> Condition | None:
    subject, *others = map(bare, test.args)
    holds = holds != (test.op == "neq")
    if others and others[0].frame:
        read = _membership if test.op == "in" else _against_statistic
        return read(test, holds, topic)
    if len(others) == 1 and subject.op == "column":
        truth = {"true": True, "1": True, "y": True, "false": False, "0": False, "n": False}.get(others[0].text.lower())
        if truth is not None and (others[0].op == "boolean" or _is_flag(subject, topic)):
            return _flag(subject, holds == truth, topic)
    about = term(subject, topic)
    values = [said for other in others if (said := value(other))]
    if (
        about
        and len(others) == 1
        and others[0].op == "column"
        and (other := term(others[0], topic)) not in (None, about)
    ):
        return Condition(f"where the {about} {'matches' if holds else 'differs from'} the {other}", "free", about)
    if not about or len(values) != len(others) or not 0 < len(values) <= MOST_VALUES:
        return None
    found = _one_of(subject, about, values, topic)
    if holds:
        return found
    if found.place == "before":
        excluded = found.on(topic.rows)
    elif found.text.startswith(("for ", "in ")):
        excluded = found.text.partition(" ")[2]
    else:
        excluded = found.on("those")
    return Condition(f"excluding {excluded}", "aside", about, excluded, "exclusion")


def _one_of(subject: Node, about: str, values: list[str], topic: Topic) -> Condition:
    either, both = listing(values, "or"), listing(values)
    kind = about.rpartition(" ")[2]
    worded = all(re.fullmatch(r"[^\W\d]{2}[\w &'.-]*", said) for said in values)
    noun = plural(about) if len(values) > 1 else about
    if entity := entity_of(subject, topic):
        entity = plural(entity) if len(values) > 1 else entity
        if own_words(subject, topic).rpartition(" ")[2] in IDENTIFIERS:
            return Condition(f"for {entity} {both}", "free", about, f"{entity} {both}", "value")
        if plural(entity) == topic.rows:
            return Condition(f"named {either}", "after", about, both, "value")
        return Condition(f"in {both}" if entity in PLACES else f"for {entity} {both}", "free", about, both, "value")
    if about in PLACES and worded:
        return Condition(f"in {both}", "free", about, both, "value")
    own_quality = subject.op == "column" and topic.owns(subject) and about.removesuffix(kind)[:4] in topic.rows
    if own_quality and kind in QUALITIES and all(re.fullmatch(r"[A-Za-z][a-z]{2,}|[A-Z]{4,}", said) for said in values):
        if kind != "state" or either.islower():  # a state may be Ohio
            return Condition(either, "before", about, either, "value")
    if own_quality and kind in GRADES and worded:
        return Condition(f"{either} {kind}", "before", about, f"{either} {kind}", "value")
    if kind in GROUPINGS and worded:
        return Condition(f"for the {both} {noun}", "free", about, both, "value")
    short = either if worded else f"{about} {either}"
    return Condition(f"where the {about} {'are' if is_plural(about) else 'is'} {either}", "free", about, short, "value")


def _is_flag(column: Node, topic: Topic) -> bool:
    words = own_words(column, topic)
    return words.startswith(("is ", "has ")) or words.endswith(" flag")


def _flag(column: Node, holds: bool, topic: Topic) -> Condition | None:
    words, about = own_words(column, topic).removesuffix(" flag"), term(column, topic)
    if not about:
        return None
    if words.startswith("has "):
        return Condition(f"{'with' if holds else 'without'} {words[4:]}", "after", about)
    quality = words.removeprefix("is ")
    if not topic.owns(column):
        return Condition(f"where the {about} is {'set' if holds else 'not set'}", "free", about)
    if holds:
        return Condition(quality, "before", about)
    return Condition(f"excluding {quality} {topic.rows}", "aside", about, f"{quality} {topic.rows}", "exclusion")


def _bound(test: Node, holds: bool, topic: Topic) -> Condition | None:
    subject, other = map(bare, test.args)
    if other.frame:
        return _against_statistic(test, holds, topic)
    about = term(subject, topic)
    limit = value(other) or ((compared := term(other, topic)) and compared != about and f"the {compared}")
    if not about or not limit or not holds:
        return None
    if is_time(subject, topic):
        short = f"{TIME_BOUNDS[test.op]} {limit}"
        return Condition(f"with {_a(about)} {short}", "after", about, short, "threshold")
    return threshold(about, test.op, limit)


def threshold(about: str, op: str, limit: str) -> Condition:
    """ "with more than 5 seats", "with a price of at least 5"."""
    short = f"{BOUNDS[op]} {limit}"
    counted = about.removeprefix("number of ")
    if (
        is_plural(counted)
        and limit[0].isdigit()
        and (counted != about or counted.endswith(("days", "hours", "minutes")))
    ):
        short = f"{ {'gt': 'more than', 'lt': 'fewer than'}.get(op, BOUNDS[op]) } {limit}"
        return Condition(f"with {short} {counted}", "after", about, short, "threshold")
    return Condition(
        f"with {_a(about)} {'of ' if op in ('gte', 'lte') else ''}{short}", "after", about, short, "threshold"
    )


def _between(test: Node, holds: bool, topic: Topic) -> Condition | None:
    about, low, high = term(test.args[0], topic), value(test.args[1]), value(test.args[2])
    if not (about and low and high):
        return None
    short = f"{'' if holds else 'not '}between {low} and {high}"
    return Condition(f"with {_a(about)} {short}", "after", about, short, "threshold")


def _pattern(test: Node, holds: bool, topic: Topic) -> Condition | None:
    about, pattern = term(test.args[0], topic), bare(test.args[1])
    match = re.fullmatch(r"(%?)([^%\\\[]+)(%?)", pattern.text) if pattern.op == "string" else None
    if not about or not match or len(test.args) > 2 or "__" in match[2] or not quoted_if_odd(match[2]):
        return None
    verbs = {"%%": ("contains", "contain"), "%": ("ends with", "end with"), "": ("is", "")}
    does, do = ("starts with", "start with") if match[3] and not match[1] else verbs[match[1] + match[3]]
    verb = does if holds else f"doesn't {do}" if do else "isn't"
    return Condition(f'where the {about} {verb} "{match[2]}"', "free", about, f'"{match[2]}"', "other")


def _null_test(test: Node, holds: bool, topic: Topic) -> Condition | None:
    subject, other = map(bare, test.args)
    if other.op == "boolean" and subject.op == "column":
        return _flag(subject, holds == (other.text.lower() == "true"), topic)
    if other.op != "null" or not (about := term(subject, topic)):
        return None
    if subject.op == "column" and not topic.owns(subject) and holds and about.endswith(" ID"):
        return Condition(f"with no matching {topic.rows_of(subject.table)}", "after", about)  # after an outer join
    return Condition(f"with no {about}" if holds else f"that have {_a(about)}", "after", about)


def _alternatives(test: Node, holds: bool, topic: Topic) -> Condition | None:
    if not holds:
        return None
    if all(side.op == "eq" and side.args[0] == test.args[0].args[0] for side in test.args):
        return _equality(Node("in", args=(test.args[0].args[0], *(side.args[1] for side in test.args))), True, topic)
    sides = [found for side in test.args if (found := condition(side, topic)) and found.place != "aside"]
    if len(sides) != len(test.args) or len(sides) > 3:
        return None
    texts = [f"that are {side.text}" if side.place == "before" else side.text for side in sides]
    return Condition(f"either {' or '.join(texts)}", "aside", listing(list(dict.fromkeys(s.about for s in sides))))


def _simple(frame: Frame) -> bool:
    return bool(frame.subject) and not (frame.steps or frame.limit) and len(frame.outputs) == 1


def _membership(test: Node, holds: bool, topic: Topic) -> Condition | None:
    """`id IN (SELECT customer_id FROM orders WHERE ...)` is "that have orders ..."."""
    subject, inner = bare(test.args[0]), bare(test.args[1]).frame
    if not inner or not _simple(inner) or not (about := term(subject, topic)):
        return None
    theirs = topic._replace(table=inner.subject[0])
    conditions, unsaid = read_conditions(inner.filters, theirs)
    if unsaid or any(found.place == "aside" for found in conditions):
        return None
    rows = described(theirs.rows, conditions) + scope(conditions)
    entity = entity_of(subject, topic)
    if entity and plural(entity) == topic.rows and theirs.table != topic.table:
        return Condition(f"that have {'' if holds else 'no '}{rows}", "after", theirs.rows)
    if entity and plural(entity) == theirs.rows:
        return (
            Condition(f"for {rows}", "free", about)
            if holds
            else Condition(f"excluding {rows}", "aside", about, rows, "exclusion")
        )
    return Condition(
        f"whose {entity or about} {'also appears' if holds else 'does not appear'} among {rows}", "after", about
    )


def _against_statistic(test: Node, holds: bool, topic: Topic) -> Condition | None:
    """`age > (SELECT AVG(age) FROM ...)` is "with an age above the average"."""
    subject, inner = bare(test.args[0]), bare(test.args[1]).frame
    if not holds or not inner or not _simple(inner) or inner.grain or not (about := term(subject, topic)):
        return None
    statistic = bare(inner.outputs[0].node)
    if statistic.op not in STATISTICS or term(statistic.args[0], topic) != about:
        return None
    theirs = topic._replace(table=inner.subject[0])
    conditions, unsaid = read_conditions(inner.filters, theirs)
    if unsaid or any(found.place == "aside" for found in conditions):
        return None
    among = f" among {described(theirs.rows, conditions)}{scope(conditions)}" if conditions or theirs != topic else ""
    word = STATISTICS[statistic.op]
    if is_time(subject, topic):
        word = {"highest": "latest", "lowest": "earliest"}.get(word, word)
    if test.op == "eq":
        return Condition(f"with the {word} {about}{among}", "after", about)
    relation = {"gt": "above", "gte": "at or above", "lt": "below", "lte": "at or below"}.get(test.op)
    return Condition(f"with {_a(about)} {relation} the {word}{among}", "after", about) if relation else None


def _a(noun: str) -> str:
    return (
        noun
        if is_plural(noun)
        else f"{'an' if re.match('(?!u[snrt][eiau]|eu|one)[aeiouAEIO]|hour', noun) else 'a'} {noun}"
    )


_RULES: dict[str, Callable[[Node, bool, Topic], Condition | None]] = {
    "eq": _equality,
    "neq": _equality,
    "in": _equality,
    "column": _flag,
    **dict.fromkeys(BOUNDS, _bound),
    "between": _between,
    "like": _pattern,
    "ilike": _pattern,
    "is": _null_test,
    "or": _alternatives,
}
