"""Follow-ups: short, and meaningful only after the turns before. None means that the request must be restated."""

from collections.abc import Callable
from dataclasses import replace

from turnmine.candidates.drafts.edits import Change, Edit, edits_of, filter_edits, order_edits
from turnmine.candidates.drafts.english import listing, ordinal, plural, spelt
from turnmine.candidates.drafts.placement import confined
from turnmine.candidates.drafts.questions import figures, wanted
from turnmine.candidates.drafts.terms import bare, entity_of, term
from turnmine.core.frames import Node, columns_in
from turnmine.core.turns import Label, Reference

MOST_EDITS = 3  # past this, people start over


def follow_up(label: Label, change: Change, referring: Node | None) -> str | None:
    if label.turn_type == "coreference" and label.reference:
        return _coreference(label, label.reference, change, referring)
    rule = _RULES.get(label.turn_type) or (_answer if label.subtype == "answer" or len(label.depends_on) > 1 else None)
    return (rule and rule(label, change)) or _edited(change)


def _edited(change: Change) -> str | None:
    before, now = change.before, change.now
    if before.summarises != now.summarises:
        edits = [_summed_up(change) if now.summarises else _listed(change), *filter_edits(change)]
        if now.order or now.limit or now.group_conditions:
            edits += order_edits(change)
    elif before.topic.rows != now.topic.rows and change.removed("table"):
        return None
    else:
        edits = edits_of(change)
    if len(edits) == 1:
        return change.voice.pick(*edits[0].alone or [edits[0].command])
    return listing([edit.command for edit in edits]) if 0 < len(edits) <= MOST_EDITS else None


def _summed_up(change: Change) -> Edit:
    now = change.now
    groups = listing(now.groups)
    if [shown.measure.counted for shown in now.measures] == [change.before.topic.rows] and not now.columns:
        if groups:
            return Edit(f"count them by {groups}", (f"count them by {groups}", f"how many per {groups}?"))
        return Edit("count them", ("how many is that?", "how many are there?", "just the count, please"))
    if not now.measures:
        return Edit(f"just list the {listing([plural(group) for group in now.groups])}" if groups else "sum it up")
    what = f"the {figures([*now.measures, *now.columns], now, change.voice)}" + (f" by {groups}" if groups else "")
    return Edit(f"give me {what}", (f"for those, give me {what}", f"what's {what} for those?", f"now just {what}"))


def _listed(change: Change) -> Edit:
    now = change.now
    columns = listing([shown.words for shown in now.columns])
    if now.every_column or not columns:
        return Edit(
            f"list the {now.topic.rows} themselves",
            (f"show me the {now.topic.rows} behind that", f"list those {now.topic.rows}"),
        )
    if now.distinct:
        return Edit(f"list the different {plural(columns) if len(now.columns) == 1 else f'combinations of {columns}'}")
    return Edit(
        f"list the {now.topic.rows} themselves with their {columns}",
        (
            f"list those {now.topic.rows} with their {columns}",
            f"show me the {now.topic.rows} behind that, with their {columns}",
        ),
    )


def _answer(label: Label, change: Change) -> str | None:
    """The reply to the system's question."""
    _, came = change.conditions()
    if len(came) == 1 and came[0].kind == "value" and len(edits_of(change)) == 1:
        return change.voice.pick("{}, please", "I mean {}", "just {}").format(came[0].short)
    return None


def _correction(label: Label, change: Change) -> str | None:
    pick, now = change.voice.pick, change.now
    failed = label.subtype == "error"
    opening = (
        pick("that failed", "that gave an error", "that didn't run")
        if failed
        else pick("that doesn't look right", "that can't be right")
    )
    gone, came = change.conditions()
    others = len(edits_of(change)) - 1
    if len(came) == 1 and not others and not failed:
        if len(gone) == 1 and came[0].kind in ("value", "period") and came[0].about == gone[0].about:
            return pick("sorry, I meant {}", "oops, that should be {}", "try {} instead").format(came[0].short)
        return pick("no, I meant {}", f"{opening}, I want {{}}").format(
            came[0].on("ones" if came[0].place == "before" else "those")
        )
    if repair := _renaming(change) or _rejoining(change):
        return f"{opening}, {repair}"
    if failed and (now.partial or others < 0 or change.before.summarises != now.summarises):
        return f"{opening}, {pick('can you fix it?', 'please try again', 'fix it and run it again')}"
    edits = _edited(change)
    return edits and f"{opening}, {edits}"


def _renaming(change: Change) -> str | None:
    """A repair that puts one table or column in the place of another."""
    if change.removed("table") and len(change.added("table")) == 1:
        [table] = change.added("table")
        return f"look in the {change.now.topic.rows_of(table.text)} table"
    old, new = (
        {node.text: node for item in items for node in columns_in(item.node)}
        for items in (change.diff.removed, change.diff.added)
    )
    if len(old.keys() - new.keys()) == 1 == len(new.keys() - old.keys()) and not change.added("join"):
        right = new[(new.keys() - old.keys()).pop()]
        wrong = old[(old.keys() - new.keys()).pop()]
        words = term(right, change.now.topic)
        if words and words == term(wrong, change.before.topic):  # people say both alike, so spell it out
            return f"the column is called {right.text}"
        return words and f"use the {words}"
    return None


def _rejoining(change: Change) -> str | None:
    joins = [join.args[0] for join in change.added("join") if join.args and join.args[0].op == "eq"]
    if len(joins) != 1 or not change.removed("join"):
        return None
    topic, sides = change.now.topic, [bare(side) for side in joins[0].args]
    if any(side.op != "column" or not side.table for side in sides):
        return None
    columns = listing(list(dict.fromkeys(term(side, topic) or "key" for side in sides)))
    return f"match {topic.rows_of(sides[0].table)} and {topic.rows_of(sides[1].table)} on {columns}"


def _comparison(label: Label, change: Change) -> str | None:
    before, now, pick = change.before, change.now, change.voice.pick
    gone, came = change.conditions()
    new = [shown for shown in (*now.measures, *now.columns) if shown.node in change.added("measure", "column")]
    if label.subtype == "widened" and len(came) == 1 == len(gone) and came[0].short and not new:
        return pick("compare {}", "show {} side by side", "how do {} compare?").format(_both(came[0].short))
    if not new or now.groups != before.groups:
        return None
    slices = [shown.measure for shown in new if shown.measure.part]
    if (
        len(slices) == len(new) > 1
        and not came
        and {measure.whole for measure in slices} <= {s.words for s in before.measures}
    ):
        if all(len(measure.part) == 1 and measure.part[0].kind in ("value", "period") for measure in slices):
            sides = listing([measure.part[0].short for measure in slices])
            if all(old.about == slices[0].part[0].about for old in gone):
                return pick("compare {}", "put {} side by side", "how do {} compare?").format(sides)
        elif not gone:
            return f"compare that {' versus '.join(confined(now.topic.rows, measure.part) for measure in slices)}"
    if gone or change.removed("measure"):
        return None
    other = figures(new, now, change.voice) + (f" {confined(now.topic.rows, came)}" if came else "")
    return pick("compare that with the {}", "how does that compare with the {}?", "put the {} next to it").format(other)


def _both(alternatives: str) -> str:
    head, word, last = alternatives.rpartition(" or ")
    return f"{head} and {last}" if word else alternatives


def _coreference(label: Label, reference: Reference, change: Change, referring: Node | None) -> str | None:
    """The rows are pointed at, and their ids never said."""
    if referring is None:
        return None
    now, pick = change.now, change.voice.pick
    noun = entity_of(bare(referring.args[0]), now.topic) if referring.args else None
    rows = _pointing(label, reference, change, noun)
    gone, came = change.conditions()
    if not gone and [c.nodes for c in came] in ([], [(referring,)]) and len(edits_of(change)) == len(came):
        return pick("what about just {}?", "just {}", "focus on {}").format(rows)
    stated = [c for c in (now.conditions if gone else came) if referring not in c.nodes and c in now.conditions]
    asked = wanted(replace(now, conditions=stated), change.voice)
    own = f" of all {now.topic.rows}"
    if noun and plural(noun) == now.topic.rows and asked.endswith(own):
        return f"{pick('show', 'give me', 'pull up')} {asked.removesuffix(own)} of {rows}"
    return f"for {rows}, {pick('show', 'give me', 'show me')} {asked.replace(own, f' of the {now.topic.rows}')}"


def _pointing(label: Label, reference: Reference, change: Change, noun: str | None) -> str:
    one, many = noun or "one", plural(noun) if noun else ""
    count = len(reference.rows)
    if reference.ranked:
        order = change.before.order[0] if label.parent == reference.turn and change.before.order else None
        end = "first" if not order or not order.descending else "latest" if order.in_time else "top"
        return (
            f"the {end} {change.voice.pick('one', one)}" if count == 1 else f"the {end} {spelt(count)} {many}".strip()
        )
    if 0 < count <= MOST_EDITS:
        return f"the {listing([ordinal(row) for row in reference.rows])} {one if count == 1 else many or 'ones'} in that list"
    return f"those {spelt(count) + ' ' if count else ''}{many}".strip()


_RULES: dict[str, Callable[[Label, Change], str | None]] = {"correction": _correction, "comparison": _comparison}
