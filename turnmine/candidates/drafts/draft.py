"""One turn's draft."""

from typing import NamedTuple

from turnmine.candidates.drafts.edits import Change
from turnmine.candidates.drafts.english import Voice, listing, plural, sentence
from turnmine.candidates.drafts.follow_ups import follow_up
from turnmine.candidates.drafts.questions import question, wanted
from turnmine.candidates.drafts.reading import Reading, read
from turnmine.candidates.drafts.salvage import is_salvaged
from turnmine.candidates.drafts.vocabulary import Vocabulary
from turnmine.core.frames import Frame, FrameDiff, Node
from turnmine.core.turns import Label


class Draft(NamedTuple):
    text: str | None  # as it would be said at that point of the session; None if nothing is known of the SQL
    standalone: str | None  # the same request with no context
    partial: bool = False  # the SQL does more than the words say
    clarification: str | None = None  # what the system asks back


def draft_question(
    label: Label,
    frame: Frame | None,
    parent_frame: Frame | None,
    diff: FrameDiff | None,
    seed: str,
    vocabulary: Vocabulary,
) -> Draft:
    """The frames must be de-identified already: their values go into the text as they are."""
    voice = Voice(seed)
    if frame is None:
        return Draft("that didn't work, try again" if label.turn_type == "correction" else None, None, partial=True)
    now = read(frame, vocabulary)
    before = read(parent_frame, vocabulary) if parent_frame and label.parent else None
    if label.turn_type == "clarification_request" and now.columns + now.keys:
        return _clarification(now, before, voice)
    standalone = sentence(question(now, voice))
    if label.turn_type in ("initial", "reset"):
        opening = voice.pick("", "", "Different question. ", "New topic. ") if label.turn_type == "reset" else ""
        return Draft(opening + standalone, standalone, now.partial)

    text = None
    if before and parent_frame and diff and not (is_salvaged(frame) or is_salvaged(parent_frame)):
        if not (diff.added or diff.removed) and label.turn_type != "correction":
            text = voice.pick("run that again", "same again, please", "can you refresh that?")
        else:
            text = follow_up(label, Change(before, now, diff, voice), _referring_filter(label, frame))
    if text is None:
        opening = (
            "that didn't work, I want"
            if label.turn_type == "correction"
            else voice.pick("now show", "ok, now", "and now")
        )
        text = f"{opening} {wanted(now, voice)}"
    elif "revert" in label.tags:
        text = f"actually, {text}"
    elif before and label.turn - 1 not in (label.parent, *label.depends_on):
        text = f"back to the {_nickname(before)}: {text}"
    return Draft(text, standalone, now.partial)


def _clarification(probe: Reading, before: Reading | None, voice: Voice) -> Draft:
    """The analyst looked up a column's values before filtering. A user would have asked vaguely instead."""
    noun = [*probe.columns, *probe.keys][0].words
    vague = voice.pick(f"the {plural(noun)} that matter", f"the relevant {noun}", f"the right {noun}")
    return Draft(
        voice.pick("narrow it down to {}", "only for {}, please", "can you limit that to {}?").format(vague),
        sentence(f"show {wanted(before, voice)}, but only for {vague}") if before else None,
        bool(before and before.partial),
        voice.pick(f"Which {noun} do you mean?", f"Which {plural(noun)} should I include?"),
    )


def _referring_filter(label: Label, frame: Frame) -> Node | None:
    position = label.reference.filter if label.reference else None
    return frame.filters[position] if position is not None and position < len(frame.filters) else None


def _nickname(reading: Reading) -> str:
    """Enough to tell an earlier turn from those since."""
    if not reading.measures:
        return f"list of {reading.topic.rows}"
    return reading.measures[0].words + (f" by {listing(reading.groups)}" if reading.keys else "")
