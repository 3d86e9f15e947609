"""What changed since the parent turn, one short request for each change."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from turnmine.candidates.drafts.english import Voice, listing, plural, spelt
from turnmine.candidates.drafts.ordering import extreme, order_words
from turnmine.candidates.drafts.placement import Condition
from turnmine.candidates.drafts.questions import figures
from turnmine.candidates.drafts.reading import Reading, groups_of
from turnmine.core.frames import Clause, FrameDiff, Node


class Edit(NamedTuple):
    command: str  # fits in a list of several
    alone: tuple[str, ...] = ()  # wordings for when it is the only change


@dataclass(slots=True)
class Change:
    """Two readings, and which parts of each the other lacks."""

    before: Reading
    now: Reading
    diff: FrameDiff
    voice: Voice

    def added(self, *clauses: Clause) -> set[Node]:
        return {item.node for item in self.diff.added if item.clause in clauses}

    def removed(self, *clauses: Clause) -> set[Node]:
        return {item.node for item in self.diff.removed if item.clause in clauses}

    def conditions(self) -> tuple[list[Condition], list[Condition]]:
        """Those that went and those that came. A period is one condition, however many of its filters changed."""
        old = [*self.before.conditions, *self.before.group_conditions]
        new = [*self.now.conditions, *self.now.group_conditions]
        moved = self.added("filter") | self.removed("filter")
        touched = {condition.about for condition in old + new if not moved.isdisjoint(condition.nodes)}
        return (
            [c for c in old if c.about in touched and all(c.text != other.text for other in new)],
            [c for c in new if c.about in touched and all(c.text != other.text for other in old)],
        )


def edits_of(change: Change) -> list[Edit]:
    """For a turn that keeps its parent's shape: rows after rows, or a summary after a summary."""
    return [*grain_edits(change), *_shown_edits(change), *filter_edits(change), *order_edits(change)]


def filter_edits(change: Change) -> Iterator[Edit]:
    gone, came = change.conditions()
    for new in came:
        old = next((old for old in gone if (old.about, old.kind) == (new.about, new.kind)), None)
        old = old or next((old for old in gone if old.about == new.about), None)
        if old:
            gone.remove(old)
        yield _swapped(old, new) if old else _narrowed(new)
    remaining = {condition.about for condition in change.now.conditions}
    for old in gone:
        yield _widened(old, alone=old.about not in remaining)


def _narrowed(new: Condition) -> Edit:
    if new.kind == "exclusion":
        return _either(f"leave out {new.short}", f"exclude {new.short}", f"same, but without {new.short}")
    if new.place == "aside":
        return Edit(f"redo it {new.text}", (f"same again, {new.text}",))
    ones = f"the {new.text} ones" if new.place == "before" else f"those {new.text}"
    command = f"keep only {ones}"
    if new.place != "free" or new.text.startswith("where "):
        return Edit(command, (f"only {ones}", f"just {ones}", command, f"narrow it to {ones}", f"now only {ones}"))
    if new.kind == "period":
        whole = (f"just {new.short}", f"limit it to {new.short}") if new.text != new.short else ()
        return Edit(command, (f"only {new.text}", f"same, but {new.text}", *whole))
    thing = new.text.partition(" ")[2]
    return Edit(
        f"limit it to {thing}",
        (f"just {new.short or thing}", f"only {thing}", f"limit it to {thing}", f"{new.short or thing} only, please"),
    )


def _swapped(old: Condition, new: Condition) -> Edit:
    if new.kind != old.kind or not new.short:
        command = _narrowed(new).command
        return _either(f"{command} instead")
    if new.kind == "exclusion":
        return _either(f"leave out {new.short} instead")
    if new.kind == "threshold":
        return (
            _either(f"make it {new.short}", f"what about {new.short}?", f"change that to {new.short}")
            if old.short
            else _narrowed(new)
        )
    same = f"same for {new.short}" if new.kind != "period" or new.short[0].isupper() else f"same, but {new.short}"
    return Edit(
        f"switch to {new.short}" if same.startswith("same for") else f"make it {new.short}",
        (f"what about {new.short}?", f"and {new.short}?", f"how about {new.short} instead?", same),
    )


def _widened(old: Condition, *, alone: bool) -> Edit:
    if old.kind == "exclusion":
        return _either(f"put {old.short} back in", f"include {old.short} after all")
    if old.kind == "period" and alone:
        return Edit(
            f"drop the limit on {old.about}", (f"not just {old.short}, all time", f"drop the limit on {old.about}")
        )
    if old.kind == "value" and alone:
        return _either(
            f"include every {old.about}",
            f"not just {old.short}, every {old.about}",
            f"now across all {plural(old.about)}",
        )
    ones = f"the {old.text} ones" if old.place == "before" else f"those {old.text}"
    return (
        _either(f"don't limit it to {ones}", f"not just {ones}")
        if old.place != "aside"
        else Edit(f"drop the condition on {old.about}")
    )


def grain_edits(change: Change) -> Iterator[Edit]:
    before, now = change.before, change.now
    added, removed = change.added("key"), change.removed("key")
    if not (added or removed):
        return
    came = [group for group in groups_of([key for key in now.keys if key.node in added]) if group not in before.groups]
    gone = [
        group for group in groups_of([key for key in before.keys if key.node in removed]) if group not in now.groups
    ]
    groups = listing(now.groups)
    if came and gone:
        instead = f"{listing(came)} instead of {listing(gone)}"
        yield Edit(
            f"show it by {instead}",
            (f"by {groups} instead", f"now by {groups}", f"same thing by {groups}", f"show it by {instead}"),
        )
    elif came and before.keys:
        yield _either(
            f"split it by {listing(came)} too",
            f"break that down by {listing(came)} as well",
            f"add {listing(came)} to the breakdown",
        )
    elif came:
        yield _either(f"break it down by {groups}", f"split that by {groups}", f"and per {groups}?", f"now by {groups}")
    elif gone and now.keys:
        yield _either(f"drop the split by {listing(gone)}", f"just by {groups}", f"roll it up by {groups}")
    elif gone:
        yield _either(
            "give me the overall figures" if len(now.measures) > 1 else "give me one overall figure",
            "and overall?",
            f"drop the split by {listing(gone)}",
        )
    elif details := [key.words for key in now.keys if key.node in added]:  # the same groups, under another column
        yield Edit(f"show the {listing(details)} {'instead' if removed else 'too'}")
    elif details := [key.words for key in before.keys if key.node in removed]:
        yield Edit(f"drop the {listing(details)}")


def _shown_edits(change: Change) -> Iterator[Edit]:
    before, now = change.before, change.now
    added, removed = change.added("measure", "column"), change.removed("measure", "column")
    if now.distinct and not before.distinct:
        yield _either("remove the duplicates", "no duplicates, please")
    elif before.distinct and not now.distinct:
        yield Edit("keep the duplicates")
    if not (added or removed):
        return
    old, new = [*before.measures, *before.columns], [*now.measures, *now.columns]
    came = figures([shown for shown in new if shown.node in added - removed], now, change.voice)
    gone = listing([shown.words for shown in old if shown.node in removed - added])
    kept = [shown.words for shown in new if shown.node not in added - removed]
    their = "the" if now.summarises or now.limit == 1 else change.voice.pick("the", "their")
    if now.every_column and not before.every_column:
        yield _either("show all the details", "give me the full details")
    elif before.every_column and not now.every_column and new:
        only = f"{their} {listing([shown.words for shown in new])}"
        yield _either(f"show only {only}", f"just {only}", f"I only need {only}")
    elif came and gone and kept:
        yield _either(f"show the {came} instead of the {gone}", f"swap the {gone} for the {came}")
    elif came and gone:
        yield _either(
            f"show {their} {came} instead", f"what about {their} {came} instead?", f"same, but for the {came}"
        )
    elif came:
        yield _either(f"add {their} {came}", f"also show {their} {came}", f"can you include {their} {came} too?")
    elif gone and len(kept) == 1 and not now.keys:
        yield _either(f"show only {their} {kept[0]}", f"just {their} {kept[0]}")
    elif gone:
        yield _either(f"drop the {gone}", f"I don't need the {gone}")


def order_edits(change: Change) -> Iterator[Edit]:
    before, now = change.before, change.now
    # After a change of grain or measure, "highest first" and "month by month" carry over.
    resorted = order_words(before) != order_words(now) or bool(
        now.order and not before.order and not change.added("key")
    )
    resorted = resorted and bool(change.added("sort") or change.removed("sort"))
    if now.limit is not None and now.order and (resorted or now.limit != before.limit):
        first = now.order[0]
        end = extreme(first) if first.in_time else "top" if first.descending else "bottom" if resorted else "first"
        by = f" by {first.words}" if resorted else ""
        some = f"the {end} {spelt(1) if now.limit == 1 else now.limit}{by}"
        if before.limit:
            yield _either(f"make it {some}", f"show {some} instead")
        else:
            yield _either(f"keep {some}", f"just {some}", f"only {some}, please")
        return
    if resorted and now.order:
        yield _sorted(now)
    elif resorted and not (change.added("key") or change.removed("key")):
        yield Edit("don't bother sorting it")
    if now.limit is not None and now.limit != before.limit:
        yield _either(f"show {now.limit} {'row' if now.limit == 1 else 'rows'} only", f"limit it to {now.limit}")
    elif now.limit is None and before.limit is not None:
        yield _either("show all of them", "give me the whole list")


def _sorted(now: Reading) -> Edit:
    first, *others = now.order
    direction = f", {extreme(first)} first" if first.descending or first.in_time else ""
    by = f"by {first.words}{direction}" + "".join(
        f", then by {order.words}{' descending' * order.descending}" for order in others
    )
    return _either(f"sort it {by}", f"sort {by}", f"order them {by}")


def _either(command: str, *others: str) -> Edit:
    return Edit(command, (command, *others))
