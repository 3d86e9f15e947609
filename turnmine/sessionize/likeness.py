"""How alike two statements are: by frame where both parse, else by their words."""

import re

from rapidfuzz.distance import OSA, Indel

from turnmine.sessionize.attempts import Attempt, Traits
from turnmine.sql.render import texts

_MOST_MISSPELT = 30  # names left over on a side; past it, the texts differ by more than typos
_DIGITS = re.compile(r"\d+")


def frame_likeness(ours: Traits, theirs: Traits) -> float:
    shared = len(ours & theirs)
    return shared / (len(ours) + len(theirs) - shared)


def likeness_after_reshaping(attempt: Attempt, turn: Attempt) -> float:
    """What had to go with the old grain counts for nothing: its sort and limit, and between rows and a summary all
    that was shown. Otherwise every pivot would seem to go back to the plainest turn of its thread."""
    ours, theirs = (each.frame.grain if each.frame else None for each in (attempt, turn))
    if (ours is None) != (theirs is None):
        lost = {"sort", "limit", "key", "keys", "measure", "column"}
    else:
        lost = {"sort", "limit"} if texts(ours or ()) != texts(theirs or ()) else set()
    kept = frozenset([trait for trait in turn.traits if trait[0] not in lost or trait in attempt.traits])
    return frame_likeness(attempt.traits, kept)


def shares_substance(ours: Traits, theirs: Traits) -> bool:
    return any(kind in ("filter", "tests", "key", "measure", "column") for kind, _ in ours & theirs)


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


def is_close_variant(one: Attempt, other: Attempt) -> bool:
    """Keywords are left out, since any two queries share most of them."""
    if one.frame and other.frame and frame_likeness(one.traits, other.traits) >= 0.6:
        return True
    ours, theirs = one.sketch.names, other.sketch.names
    shared, (fewer, more) = shared_names(ours, theirs), sorted((len(ours), len(theirs)))
    return more - shared <= 1 or (shared >= 0.6 * fewer and shared >= 0.35 * more)
