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
    history: History

    @classmethod
    def of(cls, attempt: Attempt, parent: Attempt | None, history: History) -> "Move":
        diff = diff_frames(parent.frame, attempt.frame) if parent and parent.frame and attempt.frame else None
        return cls(attempt, parent, diff, history)

    @property
    def changed_clauses(self) -> set[str]:
        return {item.clause for item in (*self.diff.added, *self.diff.removed)} if self.diff else set()
