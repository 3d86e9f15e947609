"""Did a session get where it was going? A log never says, so this is inferred from how it ends."""

from collections.abc import Sequence

from turnmine.core.candidate import SessionLabel, Turn


def infer_session_label(turns: Sequence[Turn]) -> SessionLabel:
    last = turns[-1]
    if last.turn_type == "clarification_request":
        return SessionLabel(goal_reached=False, abandonment_reason="unanswered_clarification")
    if last.status != "success":
        return SessionLabel(goal_reached=False, abandonment_reason=last.status)
    if last.result_preview_rows == 0 and last.preview_source != "replayed":
        return SessionLabel(goal_reached=False, abandonment_reason="empty_result")
    if "unparsed" in last.tags and last.result_preview_rows is None:
        return SessionLabel()  # the log may simply not record failures
    return SessionLabel(goal_reached=True, turns_to_goal=len(turns))
