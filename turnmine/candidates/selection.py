"""Choosing sessions: by filters, and to fill a target mix of turn types."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from turnmine.core.candidate import TURN_TYPES, Candidate, Confidence
from turnmine.core.errors import UserError

FOLLOW_UPS = TURN_TYPES[1:]  # every session has one `initial` turn, so a mix is about the rest
Mix = Mapping[str, float]  # the wanted share of follow-up turns, by type; types not named share what is left


@dataclass(frozen=True, kw_only=True)
class Filters:
    """An empty filter lets everything through."""

    supplier: str | None = None
    turn_types: tuple[str, ...] = ()  # the session has a turn of one of these
    confidence: str | None = None  # see `confidence_of`
    statuses: tuple[str, ...] = ()
    min_turns: int = 1
    max_turns: int | None = None

    def allow(self, candidate: Candidate) -> bool:
        return (
            self.min_turns <= len(candidate.turns) <= (self.max_turns or len(candidate.turns))
            and self.supplier in (None, candidate.supplier)
            and (not self.statuses or candidate.review_status in self.statuses)
            and (not self.turn_types or any(turn.turn_type in self.turn_types for turn in candidate.turns))
            and (not self.confidence or self.confidence == confidence_of(candidate))
        )


def select(candidates: Iterable[Candidate], filters: Filters) -> Iterator[Candidate]:
    return filter(filters.allow, candidates)


def confidence_of(candidate: Candidate) -> Confidence:
    """A session is as sure as its least sure label."""
    return "low" if any(turn.confidence == "low" for turn in candidate.turns) else "high"


def follow_ups(candidate: Candidate) -> Counter[str]:
    return Counter(turn.turn_type for turn in candidate.turns if turn.turn_type != "initial")


def parse_mix(text: str) -> dict[str, float]:
    """Read shares written as `pivot=30,coreference=20`, `pivot=30%` or `pivot=0.3`."""
    numbers: dict[str, float] = {}
    for item in filter(str.strip, re.split("[,;]", text.lower())):
        match = re.fullmatch(r"\s*(\w+)\s*[=:]\s*(\d+\.?\d*|\.\d+)\s*%?\s*", item)
        if not match or match[1] not in FOLLOW_UPS or match[1] in numbers:
            raise UserError(
                f"Cannot read {item.strip()!r} in the mix. Write percentages such as pivot=30,coreference=20, "
                f"naming each type once. The types: {', '.join(FOLLOW_UPS)}."
            )
        numbers[match[1]] = float(match[2])
    whole = 100 if "%" in text or any(number > 1 for number in numbers.values()) else 1
    if not 0 < round(sum(numbers.values()) / whole, 6) <= 1:
        raise UserError("The shares in a mix must add up to more than 0% and at most 100%, as in pivot=30,reset=10.")
    return {name: number / whole for name, number in numbers.items()}


def targets(mix: Mix) -> dict[tuple[str, ...], float]:
    """The share of each named type, and of all the others together."""
    shares: dict[tuple[str, ...], float] = {(name,): mix[name] for name in FOLLOW_UPS if name in mix}
    shares[tuple(name for name in FOLLOW_UPS if name not in mix)] = round(1 - sum(mix.values()), 6)
    return {types: share for types, share in shares.items() if types and share > 0}


def furthest_behind(shares: Mapping[tuple[str, ...], float], counts: Counter[str]) -> tuple[str, ...]:
    return min(shares, key=lambda types: (sum(counts[name] for name in types) / shares[types], -shares[types]))


def fill_mix(
    candidates: Iterable[Candidate], mix: Mix, size: int | None = None
) -> tuple[list[Candidate], dict[str, int]]:
    """Choose whole sessions, each time for the type that is furthest behind its share.

    Stops when that type runs out or, given a `size`, goes on with the others up to that many sessions.
    Returns the sessions in their original order, and for each type that fell short the number of turns missing.
    """
    pool = list(candidates)
    contents = [follow_ups(candidate) for candidate in pool]
    offers = {types: _richest_first(contents, types) for types in targets(mix)}
    shares = {types: share for types, share in targets(mix).items() if offers[types]}
    chosen: set[int] = set()
    counts: Counter[str] = Counter()
    while shares and len(chosen) != size:
        wanted = furthest_behind(shares, counts)
        if not offers[wanted]:
            if size is None:
                break
            del shares[wanted]
        elif (position := offers[wanted].popleft()) not in chosen:
            chosen.add(position)
            counts += contents[position]
    total = counts.total() or sum(content.total() for content in contents)
    missing = {name: round(share * total) - counts[name] for name, share in mix.items()}
    return [pool[position] for position in sorted(chosen)], {name: n for name, n in missing.items() if n > 0}


def _richest_first(contents: list[Counter[str]], types: tuple[str, ...]) -> deque[int]:
    """The positions of the sessions that have these types, those that bring the least of anything else first."""
    wanted = {position: sum(content[name] for name in types) for position, content in enumerate(contents)}
    having = (position for position, count in wanted.items() if count)
    return deque(sorted(having, key=lambda position: -wanted[position] / contents[position].total()))
