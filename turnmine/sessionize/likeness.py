"""How alike two statements are: by frame where both parse, else by their words."""

import re

from rapidfuzz.distance import OSA, Indel

from turnmine.core.frames import LITERALS, Frame, Node, walk
from turnmine.sessionize.attempts import Attempt, Trait, Traits, traits_of_filter
from turnmine.sessionize.measures import column_names
from turnmine.sql.render import render, texts

_MOST_MISSPELT = 30  # names left over on a side; past it, the texts differ by more than typos
_NAMES_OF_TWO_QUESTIONS = 10  # that only one side has; with fewer, a short follow-up would look like a new question
_COUNTS_ROWS = ("measure", "COUNT(*)")  # which proves no kinship
_DIGITS = re.compile(r"\d+")


def frame_likeness(ours: Traits, theirs: Traits) -> float:
    shared = len(ours & theirs)
    return shared / (len(ours) + len(theirs) - shared)


def likeness_as_edit(attempt: Attempt, turn: Attempt) -> float:
    """Without these allowances, a pivot or a tweak would seem to go back to the plainest turn of its thread."""
    lost, tweaked = _lost_with_grain(attempt, turn), _tweaks(attempt, turn)
    kept = [tweaked.get(trait, trait) for trait in turn.traits if trait[0] not in lost or trait in attempt.traits]
    return frame_likeness(attempt.traits, frozenset(kept))


def _lost_with_grain(attempt: Attempt, turn: Attempt) -> set[str]:
    """The kinds of trait that had to go: the sort and limit, and between rows and a summary all that was shown."""
    ours, theirs = (each.frame.grain if each.frame else None for each in (attempt, turn))
    if (ours is None) != (theirs is None):
        return {"sort", "limit", "key", "keys", "measure", "column"}
    return {"sort", "limit"} if texts(ours or ()) != texts(theirs or ()) else set()


def _tweaks(attempt: Attempt, turn: Attempt) -> dict[Trait, Trait]:
    """Each trait of a filter, calculation or sort key that gives way to another over the same columns."""
    old, new = _parts(turn, unless_in=attempt), _parts(attempt, unless_in=turn)
    return {was: now for place in old if place in new for was, now in zip(old[place], new[place], strict=True)}


def _parts(attempt: Attempt, unless_in: Attempt) -> dict[tuple[str, frozenset[str]], tuple[Trait, ...]]:
    """The traits of each part, by its clause and what it reads."""
    if (frame := attempt.frame) is None:
        return {}
    parts = [(node, traits_of_filter(node)) for node in frame.filters]
    parts += [(node, (("sort", render(node)),)) for node in frame.sort]
    parts += [(each.node, ((each.role, render(each.node)),)) for each in frame.outputs if each.node.args]
    return {(traits[0][0], _reads(node)): traits for node, traits in parts if traits[0] not in unless_in.traits}


def _reads(node: Node) -> frozenset[str]:
    """Its columns, the tables of its subqueries and the functions of its windows."""
    parts = list(walk([node]))
    tables = [table for part in parts if part.frame for table in part.frame.subject]
    return column_names(node).union(tables, [part.args[0].op for part in parts if part.op == "window"])


def shares_substance(ours: Traits, theirs: Traits) -> bool:
    return any(kind in ("filter", "tests", "key", "measure", "column") for kind, _ in ours & theirs)


def shares_more_than_tables(one: Attempt, other: Attempt) -> bool:
    if one.frame and other.frame:
        return shares_substance(one.traits, other.traits)
    return shares_half_its_names(one, other)


def names_beside_tables(one: Attempt, other: Attempt) -> tuple[frozenset[str], frozenset[str]]:
    table_words = one.sketch.table_words | other.sketch.table_words
    return one.sketch.own_names - table_words, other.sketch.own_names - table_words


def text_likeness(one: Attempt, other: Attempt) -> float:
    return Indel.normalized_similarity(one.sketch.words, other.sketch.words)


def is_same_text(one: Attempt, other: Attempt) -> bool:
    """But for layout, comments and the case of keywords. How a name is quoted or capitalised can be the mistake."""
    ours, theirs = (
        (each.sketch.words, each.written.spans.names.keys(), sum(map(each.sql.count, '"`['))) for each in (one, other)
    )
    return ours == theirs


def is_misspelling(one: str, other: str) -> bool:
    """`sales_2025` and `sales_2026`, or `sales_uk` and `sales_us`, are two names rather than one and a slip."""
    shorter = min(len(one), len(other))
    slips = 0 if shorter < 3 else 1 if shorter < 7 else 2
    if OSA.distance(one, other, score_cutoff=slips) > slips:
        return False
    numbers = _DIGITS.findall(one), _DIGITS.findall(other)
    if all(numbers) and numbers[0] != numbers[1]:
        return False
    ours, theirs = set(one.split("_")), set(other.split("_"))
    return not (ours != theirs and len(ours) == len(theirs) and all(len(part) < 3 for part in ours ^ theirs))


def shared_names(ours: frozenset[str], theirs: frozenset[str]) -> int:
    """How many names and values two statements have in common, typos allowed."""
    left, others = ours - theirs, theirs - ours
    misspelt = 0
    if len(left) <= _MOST_MISSPELT and len(others) <= _MOST_MISSPELT:
        misspelt = min(len(others), sum(any(is_misspelling(name, other) for other in others) for name in left))
    return len(ours) - len(left) + misspelt


def shares_half_its_names(one: Attempt, other: Attempt) -> bool:
    """Of the one that has fewer, tables aside."""
    ours, theirs = names_beside_tables(one, other)
    return ours == theirs or 2 * shared_names(ours, theirs) >= max(1, min(len(ours), len(theirs)))


def is_written_afresh(attempt: Attempt, turn: Attempt) -> bool:
    """Two long queries with no filter, key or measure in common, and few names but those of their tables."""
    shared = attempt.traits & turn.traits - {_COUNTS_ROWS}
    if any(kind in ("filter", "key", "measure") for kind, _ in shared):
        return False
    if attempt.frame and turn.frame:
        if column_names(*attempt.frame.filters) & column_names(*turn.frame.filters):
            return False
        ours, theirs = _columns_and_values(attempt.frame), _columns_and_values(turn.frame)
    else:
        ours, theirs = names_beside_tables(attempt, turn)
    common = shared_names(ours, theirs)
    fewer, more = sorted((len(ours) - common, len(theirs) - common))
    return fewer >= max(common, 3) and fewer + more >= _NAMES_OF_TWO_QUESTIONS


def _columns_and_values(frame: Frame) -> frozenset[str]:
    nodes = walk(frame.expressions, subqueries=True)
    return frozenset([node.text for node in nodes if node.op == "column" or node.op in LITERALS])


def is_close_variant(one: Attempt, other: Attempt) -> bool:
    """Keywords are left out, since any two queries share most of them."""
    if one.frame and other.frame and frame_likeness(one.traits, other.traits) >= 0.6:
        return True
    ours, theirs = one.sketch.names, other.sketch.names
    shared, (fewer, more) = shared_names(ours, theirs), sorted((len(ours), len(theirs)))
    return more - shared <= 1 or (shared >= 0.6 * fewer and shared >= 0.35 * more)
