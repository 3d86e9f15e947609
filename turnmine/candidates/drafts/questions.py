"""Questions that stand alone."""

from itertools import groupby

from turnmine.candidates.drafts.conditions import described, scope
from turnmine.candidates.drafts.english import Voice, is_plural, listing, plural, singular
from turnmine.candidates.drafts.measures import part_words
from turnmine.candidates.drafts.reading import Order, Reading, Shown


def question(reading: Reading, voice: Voice) -> str:
    """A whole sentence, in lower case, so that a follow-up can lead into it."""
    return _direct_question(reading, voice) or _request(wanted(reading, voice), reading, voice)


def wanted(reading: Reading, voice: Voice) -> str:
    """What is asked for, as something to be shown: "the top 5 regions by net revenue in May 2026"."""
    if not reading.summarises or not (reading.measures or reading.keys):
        return _rows(reading)
    if reading.keys and (not reading.measures or (reading.limit and reading.order)):
        return _chosen_groups(reading, voice)
    return _summary(reading, voice)


def _request(thing: str, reading: Reading, voice: Voice) -> str:
    title = thing.removeprefix("the ")
    if not reading.summarises:
        return voice.pick("list {}", "show me {}", "show {}", "give me {}", "can you list {}?", "pull up {}").format(
            thing
        )
    if thing.startswith("the "):
        return voice.pick(title, f"show me {thing}", f"give me {thing}", f"can I see {thing}?", f"I need {thing}")
    return voice.pick(thing, f"show me {thing}", f"show {thing}", f"can I see {thing}?", f"I need {thing}")


def _direct_question(reading: Reading, voice: Voice) -> str | None:
    """ "How many", "which" and "what", where they fit."""
    if not reading.summarises or reading.columns or reading.group_conditions:
        return None
    rows, within = described(reading.topic.rows, reading.conditions), scope(reading.conditions)
    if reading.limit == 1 and len(reading.groups) == 1 and reading.order and not reading.order[0].in_time:
        first = reading.order[0]
        if [shown.node for shown in reading.measures] in ([], [first.node]) and first.node != reading.keys[0].node:
            counted = first.words == f"number of {reading.topic.rows}"
            among = "" if counted or rows == reading.topic.rows else f" among {rows}"
            best = _superlative(first._replace(words=f"number of {rows}") if counted else first)
            figure = (", and how many" if counted else ", and what is it") if reading.measures else ""
            return f"which {reading.groups[0]} has the {best}{among}{within}{figure}?"
    if reading.limit or len(reading.measures) != 1 or order_words(reading) or voice.pick("ask", "ask", ""):
        if reading.limit or len(reading.measures) != 1 or order_words(reading):
            return None
        only = reading.measures[0].measure
        each = f" {voice.pick('for each', 'per')} {listing(reading.groups)}" if reading.keys else ""
        if only.counted == reading.topic.rows:
            before = described(only.counted, [c for c in reading.conditions if c.place == "before"])
            return f"how many {before} are there{rows.removeprefix(before)}{each}{within}?"
        if not reading.keys:
            return f"what {'are' if is_plural(only.words) and only.synonyms else 'is'} the {_summary(reading, voice).removeprefix('the ')}?"
    return None


def _summary(reading: Reading, voice: Voice) -> str:
    topic = reading.topic
    rows = described(topic.rows, reading.conditions)
    by = f" {voice.pick('by', 'by', 'by', 'per', 'for each')} {listing(reading.groups)}" if reading.keys else ""
    measures, within = figures(reading.measures, reading, voice), scope(reading.conditions)
    if [shown.measure.counted for shown in reading.measures] == [topic.rows]:
        text = f"the number of {rows}" + (f"{within},{by}" if by and not rows.endswith(topic.rows) else by + within)
    elif rows != topic.rows:
        text = f"{measures}{by} for {rows}{within}"
    elif all(shown.measure.clear for shown in reading.measures) or any(topic.rows == plural(g) for g in reading.groups):
        text = f"{measures}{by}{within}"
    else:
        text = f"{measures} {'of' if len(reading.measures) == 1 else 'for'} {rows}{by}{within}"
    if not text.startswith("the ") and not (
        reading.keys and reading.measures[0].measure.clear and "number" not in measures
    ):
        text = f"the {text}"
    extras = f", along with the {listing([shown.words for shown in reading.columns])}" if reading.columns else ""
    return text + extras + _having(reading, ", only those ") + order_words(reading) + _cut(reading)


def figures(measures: list[Shown], reading: Reading, voice: Voice) -> str:
    """The measures in a list, with slices of one quantity set against each other."""
    phrases = []
    for whole, run in groupby((shown.measure for shown in measures), lambda measure: measure.whole):
        alike = list(run)
        if whole and len(alike) > 1:
            phrases.append(f"{whole} {' versus '.join(part_words(measure.part, reading.topic) for measure in alike)}")
        else:
            phrases += [voice.pick(measure.words, measure.words, *measure.synonyms) for measure in alike]
    return listing(phrases)


def _chosen_groups(reading: Reading, voice: Voice) -> str:
    """A ranking, or the groups that pass a test."""
    groups = plural(reading.groups[0]) if len(reading.groups) == 1 else f"{listing(reading.groups)} combinations"
    ranked = reading.order[0] if reading.limit and reading.order else None
    text = _ranking(groups, ranked, reading.limit or 0) if ranked else f"the {groups}"
    text += _having(reading, ", out of those " if ranked else " ")
    rows = described(reading.topic.rows, reading.conditions)
    if rows != reading.topic.rows or not (ranked or reading.group_conditions or groups == rows):
        text += f" {'among' if ranked or reading.group_conditions else 'of'} {rows}"
    others = [shown for shown in (*reading.measures, *reading.columns) if not ranked or shown.node != ranked.node]
    extras = f", with the {figures(others, reading, voice)}" if others else ""
    return text + scope(reading.conditions) + extras + ("" if ranked else order_words(reading) + _cut(reading))


def _rows(reading: Reading) -> str:
    topic = reading.topic
    rows, within = described(topic.rows, reading.conditions), scope(reading.conditions) + _having(reading, " ")
    columns = [shown.words for shown in (*reading.columns, *reading.measures)]
    if reading.limit and reading.order:
        noun = rows if reading.limit > 1 else rows.replace(topic.rows, singular(topic.rows), 1)
        rows, tail = _ranking(noun, reading.order[0], reading.limit, within), ""
    else:
        rows = f"all {rows}" if not (reading.conditions or reading.limit) else rows
        rows, tail = rows + within, order_words(reading) + _cut(reading)
    if reading.every_column or not columns:
        return rows + (f", along with the {listing(columns)}" if columns else "") + tail
    if reading.distinct:
        kinds = plural(columns[0]) if len(columns) == 1 else f"combinations of {listing(columns)}"
        return f"the different {kinds} of {rows.removeprefix('all ')}{tail}"
    own = singular(topic.rows) + " "
    columns = [words.removeprefix(own) for words in columns]
    if len(columns) == 1 and reading.limit != 1:
        columns = [plural(columns[0]) if reading.columns and reading.columns[0].node.op == "column" else columns[0]]
    return f"the {listing(columns)} of {rows}{tail}"


def _ranking(things: str, first: Order, limit: int, within: str = "") -> str:
    count = f"{limit} " if limit != 1 else ""
    noun = things if limit != 1 else singular(things)
    if first.in_time and first.words in (singular(things), "date"):
        return f"the {count}{'latest' if first.descending else 'earliest'} {noun}{within}"
    if limit > 1 and first.descending and not first.in_time:
        return f"the top {limit} {things}{within} by {first.words}"
    return f"the {count}{noun}{within}{',' if ' with ' in noun + within else ''} with the {_superlative(first)}"


def _superlative(order: Order) -> str:
    if order.words.startswith("number of "):
        return f"{'most' if order.descending else 'fewest'} {order.words.removeprefix('number of ')}"
    return f"{extreme(order)} {order.words}"


def extreme(order: Order) -> str:
    return (("lowest", "highest"), ("earliest", "latest"))[order.in_time][order.descending]


def _having(reading: Reading, lead: str) -> str:
    tests = [condition.text for condition in reading.group_conditions if condition.place != "aside"]
    asides = [condition.text for condition in reading.group_conditions if condition.place == "aside"]
    return (lead + listing(tests) if tests else "") + "".join(f", {text}" for text in asides)


def order_words(reading: Reading) -> str:
    """ ", highest first". A series over time is in order without saying."""
    if not reading.order:
        return ""
    first, *others = reading.order
    if reading.summarises and all(order.in_time and not order.descending for order in reading.order):
        if all(order.node in [key.node for key in reading.keys] for order in reading.order):
            return ""
    ties = "".join(f", then by {order.words}{' descending' * order.descending}" for order in others)
    if [shown.node for shown in reading.measures] == [first.node]:
        return f", {extreme(first)} first{ties}"
    if first.descending or first.in_time:
        return f", {_superlative(first)} first{ties}"
    return f", sorted by {first.words}{ties}"


def _cut(reading: Reading) -> str:
    if reading.limit is None:
        return ""
    return f", just {reading.limit} {'row' if reading.limit == 1 else 'rows'}"
