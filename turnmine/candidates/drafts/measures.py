"""Aggregates, ratios and window functions as noun phrases, and the filters that test them."""

from functools import lru_cache
from typing import NamedTuple

from turnmine.candidates.drafts.conditions import BOUNDS, Condition, described, read_conditions, scope, threshold
from turnmine.candidates.drafts.english import listing, plural, singular
from turnmine.candidates.drafts.terms import LONGEST_TERM, Topic, arithmetic, bare, entity_of, is_time, term, value
from turnmine.core.frames import AGGREGATES, Node, walk

STATISTICS = {
    "sum": "total", "avg": "average", "min": "lowest", "max": "highest", "median": "median", "mode": "most common",
    "stddev": "standard deviation of", "stddevsamp": "standard deviation of", "stddevpop": "standard deviation of",
    "variance": "variance of", "groupconcat": "list of", "arrayagg": "list of",
}  # fmt: skip
TIME_STATISTICS = {"min": "earliest", "max": "latest"}
RANKS = frozenset({"rank", "denserank", "rownumber"})


class Measure(NamedTuple):
    words: str
    counted: str = ""  # "orders", for the number of orders
    synonyms: tuple[str, ...] = ()
    clear: bool = False  # it needs no "of orders" after it
    whole: str = ""  # for a conditional aggregate, the words without the condition
    part: tuple[Condition, ...] = ()  # and the condition


@lru_cache(maxsize=50_000)
def is_summary(node: Node) -> bool:
    return any(inner.op in AGGREGATES or inner.op == "window" for inner in walk([node]))


def say(node: Node, topic: Topic) -> str | None:
    """Any expression."""
    found = measure(node, topic)
    return found.words if found else None


@lru_cache(maxsize=50_000)
def measure(node: Node, topic: Topic) -> Measure | None:
    if not is_summary(node):
        return Measure(words) if (words := term(node, topic)) else None
    node = _unpolished(node)
    if names := topic.vocabulary.metric(node, topic.table):
        return Measure(names[0], synonyms=names[1:], clear=True)
    if node.op == "filter":
        return _slice(*node.args, topic)
    if node.op in AGGREGATES:
        return _aggregate(node, topic)
    if node.op == "window":
        return _window(node, topic)
    if ratio := _ratio(node, topic):
        return ratio
    return Measure(words) if (words := arithmetic(node, lambda operand: say(operand, topic))) else None


def _unpolished(node: Node) -> Node:
    """Without what only tidies a figure: rounding, a zero for no rows, a guard against dividing by zero."""
    while True:
        node = bare(node)
        is_guard = node.op in ("coalesce", "nullif") and [argument.text for argument in node.args[1:]] == ["0"]
        is_float = node.op == "mul" and len(node.args) == 2 and any(_is_number(side, 1) for side in node.args)
        if not (is_guard or is_float or node.op == "round"):
            return node
        node = node.args[_is_number(node.args[0], 1) and is_float]


def _is_number(node: Node, number: int) -> bool:
    return (
        node.op == "number"
        and node.text.partition(".")[0] == str(number)
        and not node.text.partition(".")[2].strip("0")
    )


def _aggregate(node: Node, topic: Topic) -> Measure | None:
    argument = bare(node.args[0]) if node.args else None
    if argument and argument.op == "case":
        return _conditional(node, argument, topic)
    if node.op == "count" or argument is None or (node.op == "sum" and _is_number(argument, 1)):
        return _count(argument, topic) if node.op != "aggregate" else None
    name = node.text.lower().replace("_", "") if node.op == "aggregate" else node.op
    if name == "approxdistinct":
        return _count(Node("distinct", args=(argument,)), topic)
    inner = measure(argument, topic) if len(node.args) == 1 and argument.op != "distinct" else None
    if not inner or name not in STATISTICS:
        return None
    statistic = TIME_STATISTICS[name] if name in TIME_STATISTICS and is_time(argument, topic) else STATISTICS[name]
    if inner.words.startswith("number of ") and name == "sum":
        return Measure(f"total {inner.words}", clear=True)
    words = inner.words if name == "sum" and "total" in inner.words.split() else f"{statistic} {inner.words}"
    return Measure(words, clear=inner.clear or singular(topic.rows) in words or not topic.owns(argument))


def _count(argument: Node | None, topic: Topic) -> Measure | None:
    counted: str | None = topic.rows
    if argument and argument.op == "distinct":
        column = bare(argument.args[0])
        entity = entity_of(column, topic)
        noun = (entity or term(column, topic)) if len(argument.args) == 1 else None
        counted = noun and (topic.rows if plural(noun) == topic.rows else f"different {plural(noun)}")
    elif argument and argument.op not in ("star", "number"):
        entity = entity_of(argument, topic)
        if argument.op == "column" and not topic.owns(argument):
            counted = topic.rows_of(argument.table)
        elif not entity or plural(entity) != topic.rows:
            counted = (noun := term(argument, topic)) and f"{noun} entries"
    return Measure(f"number of {counted}", counted, clear=True) if counted else None


def _conditional(aggregate: Node, case: Node, topic: Topic) -> Measure | None:
    """`SUM(CASE WHEN test THEN x END)` is the sum of x over the rows that pass the test."""
    if len(case.args) not in (2, 3):
        return None
    test, result = case.args[:2]
    otherwise = case.args[2] if len(case.args) == 3 else Node("null")
    if aggregate.op == "avg" and _is_number(result, 1) and _is_number(otherwise, 0):
        return _share(_slice(Node("count"), test, topic), "share", topic)
    if otherwise.op == "null" or (aggregate.op == "sum" and _is_number(otherwise, 0)):
        return _slice(Node(aggregate.op, aggregate.text, (result, *aggregate.args[1:])), test, topic)
    return None


def _slice(aggregate: Node, test: Node, topic: Topic) -> Measure | None:
    whole = measure(aggregate, topic)
    conditions, unsaid = read_conditions(test.args if test.op == "and" else [test], topic)
    if not whole or unsaid:
        return None
    if whole.counted == topic.rows:
        words = f"number of {described(topic.rows, conditions)}{scope(conditions)}"
    else:
        words = f"{whole.words} {part_words(conditions, topic)}"
    return Measure(words, clear=True, whole=whole.words, part=tuple(conditions))


def part_words(conditions: list[Condition] | tuple[Condition, ...], topic: Topic) -> str:
    """ "in May", "for late shipments"."""
    rows = described(topic.rows, conditions)
    return (f"for {rows}{scope(conditions)}" if rows != topic.rows else scope(conditions)).lstrip(", ")


def _share(part: Measure | None, word: str, topic: Topic) -> Measure | None:
    if not part:
        return None
    if part.whole != f"number of {topic.rows}":
        return Measure(f"{word} of {part.words}", clear=True)
    return Measure(part.words.replace("number", word, 1), clear=True)


def _ratio(node: Node, topic: Topic) -> Measure | None:
    word = "share"
    node, scaled = _without_hundred(node)
    if node.op != "div" or len(node.args) != 2:
        return None
    top, top_scaled = _without_hundred(_unpolished(node.args[0]))
    bottom = _unpolished(node.args[1])
    if scaled or top_scaled:
        word = "percentage"
    above, below = measure(top, topic), measure(bottom, topic)
    if not above:
        return None
    if bottom.op == "window" and len(bottom.args) == 1 and bottom.args[0] == Node("sum", args=(top,)):
        return Measure(f"{word} of the overall {above.words.removeprefix('total ')}", clear=above.clear)
    if below and above.whole == below.words:
        return _share(above, word, topic)
    if below and word == "percentage":
        return Measure(f"{above.words} as a percentage of {below.words}", clear=True)
    if below and below.counted:
        return Measure(
            f"{above.words.removeprefix('total ')} per {singular(below.counted).removeprefix('different ')}", clear=True
        )
    if below and len(above.words + below.words) < LONGEST_TERM:
        return Measure(f"{above.words} divided by {below.words}", clear=True)
    return None


def _without_hundred(node: Node) -> tuple[Node, bool]:
    others = [side for side in node.args if not _is_number(side, 100)]
    return (
        (_unpolished(others[0]), True)
        if node.op == "mul" and len(node.args) == 2 and len(others) == 1
        else (node, False)
    )


def _window_parts(window: Node, topic: Topic) -> tuple[str, Node | None] | None:
    """ " within each region", and the one thing that the window is sorted by."""
    clauses = {clause.op: clause.args for clause in window.args[1:]}
    groups = [entity_of(key, topic) or term(key, topic) for key in clauses.get("partition", ())]
    order = clauses.get("order", ())
    if not all(groups) or len(order) > 1:
        return None
    return f" for each {listing([group for group in groups if group])}" if groups else "", order[0] if order else None


def _window(window: Node, topic: Topic) -> Measure | None:
    function, parts = window.args[0], _window_parts(window, topic)
    if not parts or (window.text and "unbounded preceding and current" not in window.text.lower()):
        return None
    within, order = parts
    by = order and say(order.args[0], topic)
    name = function.text.lower() if function.op == "aggregate" else function.op
    if name in RANKS:
        return Measure(f"rank by {by}{within}", clear=True) if by else None
    inner = measure(function.args[0], topic) if function.args else None
    if not inner or (order and (not by or order.op != "asc")):
        return None
    if name in ("lag", "lead") and order and all(_is_number(offset, 1) for offset in function.args[1:2]):
        step = f"{by}'s" if order.args[0].op in ("bucket", "part") or by in ("month", "year", "quarter", "week") else ""
        return Measure(
            " ".join(filter(None, ["previous" if name == "lag" else "next", step, inner.words])) + within, clear=True
        )
    if name == "sum" and order:
        return Measure(f"running total of {inner.words.removeprefix('total ')}{within}", clear=True)
    whole = None if order else measure(function, topic)
    return whole and Measure(f"{whole.words}{within}" if within else f"overall {whole.words}", clear=True)


@lru_cache(maxsize=50_000)
def group_condition(node: Node, topic: Topic) -> Condition | None:
    """A HAVING or QUALIFY filter."""
    if len(node.args) < 2 or not (limit := value(node.args[1])):
        return None
    subject = bare(node.args[0])
    if subject.op == "window":
        found = _first_of_each(subject, node.op, limit, topic)
    elif not (about := say(subject, topic)):
        return None
    elif node.op in BOUNDS and not (subject.op in TIME_STATISTICS and is_time(subject.args[0], topic)):
        found = threshold(about, node.op, limit)
    elif node.op == "between" and (high := value(node.args[2])):
        found = Condition(f"where the {about} is between {limit} and {high}", "after", about)
    elif node.op == "eq":
        found = Condition(f"where the {about} is exactly {limit}", "after", about, f"exactly {limit}", "threshold")
    else:
        return None
    return found and found._replace(nodes=(node,))


def _first_of_each(window: Node, op: str, limit: str, topic: Topic) -> Condition | None:
    within, order = _window_parts(window, topic) or ("", None)
    if window.args[0].op not in RANKS or not order or not (op == "lte" or (op, limit) == ("eq", "1")):
        return None
    by = say(order.args[0], topic)
    ends = ("earliest", "latest") if is_time(order.args[0], topic) else ("bottom", "top")
    short = f"the {ends[order.op == 'desc']} {'one' if limit == '1' else limit}"
    return Condition(f"keeping {short} by {by}{within}", "aside", f"rank by {by}", short, "threshold") if by else None
