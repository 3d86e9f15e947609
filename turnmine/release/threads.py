"""A session as one session for each of its threads."""

from collections import defaultdict

from msgspec.structs import replace

from turnmine.core.candidate import Candidate, Turn
from turnmine.sessionize.goals import infer_session_label


def threads_of(candidate: Candidate) -> list[Candidate]:
    by_thread: defaultdict[int, list[Turn]] = defaultdict(list)
    for turn in candidate.turns:
        by_thread[turn.thread].append(turn)
    return [candidate] if len(by_thread) == 1 else [_alone(candidate, turns) for turns in by_thread.values()]


def _alone(candidate: Candidate, turns: list[Turn]) -> Candidate:
    numbers = {turn.turn: number for number, turn in enumerate(turns, 1)}
    renumbered = tuple(
        replace(
            turn,
            turn=numbers[turn.turn],
            thread=1,
            turn_type="initial" if turn is turns[0] else turn.turn_type,
            depends_on=tuple(numbers[earlier] for earlier in turn.depends_on if earlier in numbers),
            parent=numbers.get(turn.parent or 0),
        )
        for turn in turns
    )
    opens_session = turns[0] is candidate.turns[0]
    return replace(
        candidate,
        session_id=candidate.session_id if opens_session else f"s-{turns[0].turn_id.removeprefix('t-')}",
        resumes=candidate.resumes if opens_session else None,
        session_label=infer_session_label(renumbered),  # the session's own label was about all of its threads
        turns=renumbered,
    )
