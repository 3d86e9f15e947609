"""What a rule is handed: a statement, beside the turn that it is labelled against."""

from dataclasses import dataclass

from turnmine.core.frames import FrameDiff
from turnmine.sessionize.attempts import Attempt
from turnmine.sessionize.history import History
from turnmine.sql.diff import diff_frames


@dataclass(frozen=True, slots=True)
class Move:
    attempt: Attempt
    parent: Attempt | None
    diff: FrameDiff | None  # None unless there is a parent and both parse
    changed_clauses: set[str]
    history: History

    @classmethod
    def of(cls, attempt: Attempt, parent: Attempt | None, history: History) -> "Move":
        diff = diff_frames(parent.frame, attempt.frame) if parent and parent.frame and attempt.frame else None
        changed: set[str] = {item.clause for item in (*diff.added, *diff.removed)} if diff else set()
        return cls(attempt, parent, diff, changed, history)
