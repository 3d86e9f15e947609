"""Plants rows for a query, one *witness* at a time: a row in each table that it mentions, all joined to each other.

Most witnesses pass every condition. A *near miss* fails exactly one, and is placed where it would change the result
if that condition were dropped. An *orphan* lacks one of its rows, which tells an inner join from an outer one.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import count
from random import Random

from turnmine.release.synthetic.solving import Assignment, Solution
from turnmine.release.synthetic.tables import Row
from turnmine.release.synthetic.values import Value, extreme, ordinary
from turnmine.sql.implied.demands import Field, Path
from turnmine.sql.implied.needs import Needs

LONGEST_LIMIT = 100  # a longer one is not reached
MOST_ROWS = 2500  # for one query
FIRST_SERIAL = 200  # lower indexes are those of groups


@dataclass(frozen=True)
class Style:
    """How much to plant. More tells more queries apart; less is likelier to give an untied result."""

    groups: bool = True  # many, with orphans; else one
    misses: bool = True
    extremes: bool = True


class Plot:
    """The rows of one database, shared by the queries that are planted in it."""

    def __init__(self, categories: Collection[Field], seed: int) -> None:
        self.categories = categories  # fields that some query groups by
        self.random = Random(seed)
        self.rows: defaultdict[str, list[Row]] = defaultdict(list)
        self.serials = count(FIRST_SERIAL + 13 * seed)
        self.taken: Counter[object] = Counter()  # how far each list of choices has been used
        self._by_key: dict[tuple[str, Path, Value], Row] = {}

    def add(self, table: str, row: Row, keys: list[Path], *, repeatable: bool) -> None:
        """A row that agrees with an earlier one with the same join key only adds to it, so joins do not fan out."""
        for path in () if repeatable else keys:
            earlier = self._by_key.get((table, path, row[path]))
            if earlier and all(earlier.get(other, value) == value for other, value in row.items()):
                earlier.update(row)
                return
        self.rows[table].append(row)
        self._by_key |= {(table, path, row[path]): row for path in keys}


def plant(plot: Plot, needs: Needs, solution: Solution, style: Style) -> None:
    planter = _Planter(plot, needs, solution)
    sizes = _group_sizes(needs, solution, plot.random) if style.groups else [needs.least_size]
    for group, size in enumerate(sizes):
        for _ in range(size):
            planter.witness(group)
    if style.groups:
        planter.add_variety(len(sizes))
    if style.misses:
        planter.add_near_misses(len(sizes) - 1, extremes=style.extremes)


def _group_sizes(needs: Needs, solution: Solution, random: Random) -> list[int]:
    """Sizes fall with the group's number, so they stay distinct when several queries fill the same groups."""
    limit = max(needs.demands.limit, needs.depth if needs.sorted_by_count else 0)
    groups = max(4, solution.variety, limit + 2 if limit <= LONGEST_LIMIT else 0)
    if not needs.keys:
        sizes = [1] * max(groups, needs.least_size, needs.depth + 1 if needs.depth <= LONGEST_LIMIT else 0)
    elif needs.sorted_by_count and groups <= 27:
        sizes = list(range(groups, 0, -1))
    elif needs.sorted_by_count:
        sizes = [5, 4, 3, *[2] * (groups - 5), 1, 1]  # only the cut needs to be free of ties
    else:
        sizes = [max(1, 3 - group) for group in range(groups)]
    if needs.keys:
        sizes = [size + needs.least_size - 1 for size in sizes]
        sizes[0] += max(random.randrange(2), min(needs.depth, 25), solution.variety - 1)
    budget = MOST_ROWS // max(1, len(needs.demands.mentions))
    return sizes if sum(sizes) <= budget else [min(needs.least_size, MOST_ROWS)]


class _Planter:
    def __init__(self, plot: Plot, needs: Needs, solution: Solution) -> None:
        self.plot, self.needs, self.solution = plot, needs, solution
        demands = needs.demands
        self.cells: list[dict[Path, int]] = [{} for _ in demands.mentions]
        for slot, number in demands.slots.items():
            self.cells[slot.mention][slot.path] = needs.variable_of[number]
        uses = Counter(variable for cells in self.cells for variable in set(cells.values()))
        self.joins = {variable for variable in uses if uses[variable] > 1}
        self.fact = self._fact()
        self.held = self._held()
        grouped = {needs.variable_of[slot] for slot, field in enumerate(demands.fields) if field in plot.categories}
        self.by_group = self.held | (grouped - self.joins - set(needs.measures))
        chosen = {variable for variables in solution.choices for variable in variables}
        self.free = [variable for variable in needs.domains if variable not in chosen]

    def _fact(self) -> int:
        """The mention whose rows are counted and summed."""

        def likeness(mention: int) -> tuple[bool, int, int]:
            variables = set(self.cells[mention].values())
            measures = len(variables.intersection(self.needs.measures) - self.joins)
            return (
                mention not in self.needs.absent,
                measures,
                -len(variables.intersection(self.needs.keys) - self.joins),
            )

        return max(range(len(self.cells)), key=likeness, default=0)

    def _held(self) -> set[int]:
        """The variables that stay the same within a group: its keys, and all that a held join key looks up."""
        held = set(self.needs.keys)
        for _ in self.cells:
            for mention, cells in enumerate(self.cells):
                variables = set(cells.values())
                is_measured = variables.intersection(self.needs.measures) - self.joins
                if mention != self.fact and variables & held & self.joins and not is_measured:
                    held |= variables
        return held

    def witness(self, group: int, changes: Assignment | None = None, without: Collection[int] | None = None) -> None:
        self._write(self._values(group) | (changes or {}), self.needs.absent if without is None else without)

    def _values(self, group: int) -> Assignment:
        serial = next(self.plot.serials)
        values = {v: ordinary(self.needs.domains[v], group if v in self.by_group else serial) for v in self.free}
        for variables, options in self.solution.choices.items():
            if len(options) > 1 and self.held.isdisjoint(variables):
                series = (self.needs.domains[variables[0]], *options[:2])
                self.plot.taken[series] += 1
                index = self.plot.taken[series] - 1
            else:
                index = group
            values.update(zip(variables, options[index % len(options)], strict=True))
        return values

    def _write(self, values: Assignment, without: Collection[int]) -> None:
        for mention, cells in enumerate(self.cells):
            if mention not in without:
                row = {path: values[variable] for path, variable in cells.items()}
                keys = [path for path, variable in cells.items() if variable in self.joins]
                self.plot.add(self.needs.demands.mentions[mention], row, keys, repeatable=mention == self.fact)

    def add_variety(self, groups: int) -> None:
        """Rows that tell the query from its neighbours with another join, key, count or treatment of NULL."""
        needs = self.needs
        for mention in range(min(len(self.cells), 6) if len(self.cells) > 1 else 0):
            self.witness(next(self.plot.serials) if self.held & self.joins else 0, None, needs.absent ^ {mention})
        for key in needs.keys[:4] if len(needs.keys) > 1 else ():
            for step in range(1, min(needs.depth, 12) + 2):
                other = self._values(groups + step)[key]
                for _ in range(step if needs.sorted_by_count and needs.depth else 1):
                    self.witness(0, {key: other})
        for size in self._sizes_at_thresholds():
            group = next(self.plot.serials)
            for _ in range(size):
                self.witness(group)
        if nullable := set(needs.nullable).intersection(self.free) - self.joins - self.held:
            self.witness(0, dict.fromkeys(sorted(nullable)))
        if needs.counts_distinct:
            values = self._values(0)
            self._write(values, needs.absent)
            self._write(values, needs.absent)

    def _sizes_at_thresholds(self) -> Iterator[int]:
        for number in dict.fromkeys(self.needs.counts[:3] if self.needs.keys else ()):
            if number * len(self.cells) * 3 <= MOST_ROWS:
                yield from (size for size in (number - 1, number, number + 1) if size > 0)

    def add_near_misses(self, smallest_group: int, *, extremes: bool) -> None:
        needs = self.needs
        ascending = needs.demands.ascending
        hidden_in_group = not needs.additive or needs.demands.limit or needs.depth or needs.counts
        for misses in self.solution.misses[:40]:
            for miss, high in zip((misses[0], misses[-1]), (True, False), strict=True):
                self.witness(0, (self._extremes(high=high) if extremes else {}) | miss)
            if needs.sorted_by_count and ascending:
                self.witness(smallest_group, misses[0])
            elif needs.keys and hidden_in_group and not needs.sorted_by_count and needs.least_size <= 60:
                group = next(self.plot.serials)
                for _ in range(needs.least_size):
                    self.witness(group, (self._extremes(high=not ascending) if extremes else {}) | misses[0])

    def _extremes(self, *, high: bool) -> Assignment:
        serial = next(self.plot.serials)
        movable = set(self.free) - self.joins
        return {v: extreme(self.needs.domains[v], serial, high=high) for v in self.needs.measures if v in movable}
