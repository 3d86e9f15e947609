"""Finds filters that a turn lost without its question saying so, which makes the gold SQL unguessable."""

import re

from turnmine.core.candidate import Turn

_LIFTS_A_FILTER = re.compile(
    r"\b(all|any\w*|every\w*|whole|entire|overall|without|regardless|whatever|ignor\w+|remov\w+|drop\w*|forget|undo"
    r"|clear|lift|unfiltered|no longer|not (just|only)|never mind|go back|back to)\b|\bno \w+ (filter|limit)\b"
)
_SYNTAX = {"and", "or", "not", "in", "is", "null", "like", "ilike", "between", "true", "false", "id", "at", "on"}


def lost_filters(turn: Turn) -> list[str]:
    question = (turn.utterance or "").lower()
    repaired = turn.turn_type == "correction" and any(line.startswith("filter: ") for line in turn.changes.added)
    # "Those accounts" takes the earlier query along, filters and all.
    carried = (turn.turn_type, turn.subtype) == ("coreference", "set")
    if turn.turn_type == "clarification_request" or repaired or carried or _LIFTS_A_FILTER.search(question):
        return []
    # A filter whose column turns up in what was added has been changed or moved, not lost.
    still_used = {column for line in turn.changes.added for column in _columns(line.partition(":")[2])}
    removed = (line.removeprefix("filter: ") for line in turn.changes.removed if line.startswith("filter: "))
    return [text for text in removed if not _columns(text) & still_used and not _words(text) & _words(question)]


def _columns(expression: str) -> set[str]:
    without_strings = re.sub("'[^']*'", "", expression.lower())
    return set(re.findall(r"\b([^\W\d]\w*)\b(?![.(])", without_strings)) - _SYNTAX


def _words(text: str) -> set[str]:
    without_tables = re.sub(r"\w+\.(?=\D)", "", text.lower())
    return {word.removesuffix("s") for word in re.findall(r"[^\W_]+", without_tables) if word not in _SYNTAX}
