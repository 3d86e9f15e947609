"""What names mean inside one SELECT, and what that SELECT offers to those around it.

No schema is needed. A column of a CTE or derived table stands for the expression behind it, so that every expression
ends up speaking of base tables.
"""

from collections.abc import Callable
from itertools import islice
from typing import Literal

from msgspec import Struct
from sqlglot import exp

from turnmine.core.frames import Frame, Node, Output, columns_in, walk
from turnmine.sql.parse import get_dialect

# A longer expression is referred to by name. Otherwise a chain of CTEs could double it at every step.
LONGEST_SUBSTITUTED = 64
MOST_COLUMNS = 20_000
MOST_CTES = 500
MOST_JOINS = 1000  # in one SELECT

_WITH_RECORDS = frozenset({"bigquery", "databricks", "duckdb", "redshift"})
_REUSING_ALIASES = frozenset({"snowflake", "duckdb", "redshift", "databricks", "sqlite"})


class TooComplexError(Exception):
    """A statement is past a stated limit."""


class Nesting(Struct, frozen=True, gc=False):
    """Queries inside a query, before they were pooled: a union's branches, joined derived tables, or one subquery."""

    kind: Literal["union", "join", "subquery"]
    frames: tuple[Frame, ...]
    silent: tuple[Frame, ...] = ()  # joined ones of which nothing is used but what they are joined on


class Reading:
    """What is shared by all the scopes of one statement."""

    def __init__(self, dialect: str, read_subquery: Callable[[exp.Expr, "Scope"], Node]) -> None:
        self.dialect = dialect
        self.reuses_aliases = dialect in _REUSING_ALIASES  # WHERE and the select list may use the select list's names
        self.has_records = dialect in _WITH_RECORDS
        self.null_order = get_dialect(dialect).NULL_ORDERING
        self.read_subquery = read_subquery
        self.nestings: list[Nesting] = []
        self.spellings: dict[str, None] = {}
        self.has_bookkeeping = False  # a BI tool added columns of its own
        self.needs_session = False  # it reads a variable or an earlier result

    def fold(self, name: str) -> str:
        folded = name.lower()
        if name != folded and not name.isupper() and not name.istitle():
            self.spellings[name] = None
        return folded


class Source(Struct):
    """One item of a FROM clause: a base table, an inner query, or neither (UNNEST, VALUES)."""

    alias: str
    table: str = ""
    query: "Scope | None" = None
    copy: int = 0  # from 2, if an earlier item reads the same table
    shows_measure: bool = False
    used: set[str] = set()  # the names taken from an inner query

    def mark(self, node: Node) -> Node:
        return as_copy(node, self.copy) if self.copy else node


def as_copy(node: Node, number: int) -> Node:
    return node if node.op == "copy" else Node("copy", str(number), (node,))


def is_long(nodes: list[Node]) -> bool:
    return any(islice(walk(nodes, subqueries=True), LONGEST_SUBSTITUTED, None))


class Scope:
    """A frame in the making. Dictionaries stand for sets that keep their order."""

    def __init__(self, reading: Reading, ctes: dict[str, "Scope"], outer: "Scope | None") -> None:
        self.reading, self.ctes, self.outer = reading, ctes, outer
        self.sources: list[Source] = []
        self.tables: dict[str, None] = {}
        self.subquery_tables: dict[str, None] = {}
        self.outputs: list[Output] = []
        self.named: dict[str, Output] = {}
        self.aggregating: set[int] = set()  # the positions of the outputs that this SELECT itself aggregates
        self.stars: list[Node] = []  # of the base tables whose columns all pass through
        self.filters: dict[Node, None] = {}
        self.joins: dict[Node, None] = {}
        self.steps: dict[Node, None] = {}
        self.grain: tuple[Node, ...] | None = None
        self.sort: tuple[Node, ...] = ()
        self.limit: int | None = None
        self.distinct = False
        self.windows: dict[str, exp.Expr] = {}
        # The state of the expression being read.
        self.sees_aliases = self.reading.reuses_aliases
        self.sees_measures = True
        self.aggregates_met = 0  # in this SELECT itself
        self.measures_met = 0  # those, and uses of measures made elsewhere

    def inner(self) -> "Scope":
        """An empty scope for a query inside this one."""
        return Scope(self.reading, self.ctes, self)

    def add_output(self, output: Output) -> None:
        self.outputs.append(output)
        if len(self.outputs) > MOST_COLUMNS:
            raise TooComplexError
        if output.name:
            self.named.setdefault(output.name, output)
        elif output.node.op == "star":
            self.stars.append(output.node)

    def replace_outputs(self, outputs: list[Output]) -> None:
        self.outputs, self.named, self.stars = [], {}, []
        for output in outputs:
            self.add_output(output)

    def find_source(self, alias: str) -> Source | None:
        for source in self.sources:
            if source.alias == alias:
                return source
        return self.outer.find_source(alias) if self.outer else None

    def column(self, name: str, qualifier: str) -> Node:
        if qualifier:
            source = self.find_source(qualifier)
            return self.column_of(source, name) if source else Node("column", name)
        sources = self.sources
        for source in sources:
            if source.query and name in source.query.named:
                return self.column_of(source, name)
        if self.sees_aliases and (output := self.named.get(name)) and self._means_alias(output):
            return self.use(output)
        if len(sources) > 1:
            sources = [source for source in sources if not source.query or source.query.stars]
        return self.column_of(sources[0], name) if len(sources) == 1 else Node("column", name)

    def column_of(self, source: Source, name: str) -> Node:
        if source.query is None:
            node = Node("column", name, (), source.table)
        elif output := source.query.named.get(name):
            return self.take(source, output)
        else:
            source.used.add(name)
            stars = source.query.stars
            node = Node("column", name, (), stars[0].table if len(stars) == 1 else "")
        return source.mark(node) if source.copy else node

    def take(self, source: Source, output: Output) -> Node:
        source.used.add(output.name)
        if output.role == "measure":
            source.shows_measure = True
        return source.mark(self.use(output))

    def use(self, output: Output) -> Node:
        """The expression behind a name."""
        node = output.node
        if output.role == "measure":
            self.measures_met += 1
        if (node.args or node.frame) and is_long([node]):
            self.steps[Node("define", output.name, (node,))] = None
            return Node("derived", output.name)
        return node

    def _means_alias(self, output: Output) -> bool:
        """In `SUM(total) AS total ... HAVING SUM(total) > 5 ORDER BY total`, only the last `total` is the alias."""
        if output.role == "measure":
            return self.sees_measures
        return output.node.op == "column" or all(column.text != output.name for column in columns_in(output.node))
