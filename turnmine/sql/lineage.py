"""The stored columns behind an expression, through aliases, subqueries, CTEs, unions and `*`.

    WITH p AS (SELECT last_name AS region FROM people) SELECT UPPER(region) FROM p   ->   people.last_name

It needs no schema, leaves the tree alone and resolves only what is asked for, which makes it many times cheaper than
sqlglot's `qualify` and `lineage`. Where a name could mean several things, all of them are origins.
"""

from collections.abc import Iterable, Iterator
from itertools import chain

from sqlglot import exp

from turnmine.core.spans import UNKNOWN, Origin, Origins, Output, Via

MOST_ORIGINS = 24  # past this an expression counts as unknown, which keeps generated SQL linear

_COUNTS = (
    *(exp.Count, exp.CountIf, exp.ApproxDistinct, exp.Length, exp.ArraySize, exp.StrPosition, exp.Levenshtein),
    *(exp.RowNumber, exp.Rank, exp.DenseRank, exp.Ntile, exp.PercentRank, exp.CumeDist, exp.Grouping, exp.StDistance),
    *(exp.Predicate, exp.Connector, exp.Not, exp.RegexpLike, exp.RegexpCount, exp.Contains, exp.StartsWith),
)
_TOTALS = (
    *(exp.Sum, exp.Avg, exp.Stddev, exp.StddevPop, exp.StddevSamp, exp.Variance, exp.VariancePop, exp.Corr),
    *(exp.Median, exp.PercentileCont, exp.ApproxQuantile),
)
_DATE_PARTS = (
    *(exp.Extract, exp.Year, exp.Quarter, exp.Month, exp.Week, exp.WeekOfYear, exp.Day, exp.Hour),
    *(exp.DayOfWeek, exp.DayOfWeekIso, exp.DayOfMonth, exp.DayOfYear, exp.Dayname, exp.Monthname),
    *(exp.DateDiff, exp.DatetimeDiff, exp.TimestampDiff, exp.MonthsBetween),
    *(exp.DateTrunc, exp.DatetimeTrunc, exp.TimestampTrunc),
)
_TODAY = (exp.CurrentDate, exp.CurrentTimestamp, exp.CurrentDatetime, exp.CurrentTime)
LOOKUPS = (exp.JSONExtract, exp.JSONExtractScalar, exp.JSONBExtract, exp.JSONBExtractScalar, exp.GetExtract)
LITERALS = (exp.Literal, exp.RawString, exp.ByteString, exp.National, exp.UnicodeString, exp.HexString, exp.BitString)
_INERT = (exp.Null, exp.DataType, exp.Var, exp.Identifier, exp.JSONPath, exp.Interval, exp.WeekStart)

_COUNTED: Origins = (Origin(via="count"),)
_CONSTANT: Origins = (Origin(via="constant"),)


class Lineage:
    """Answers for one statement, each worked out once."""

    def __init__(self, ctes: Iterable[exp.Expr]) -> None:
        self._ctes: dict[str, list[exp.Expr]] = {}
        for cte in ctes:
            self._ctes.setdefault(cte.alias.lower(), []).append(cte)
        self._origins: dict[int, Origins] = {}
        self._inputs: dict[int, Origins] = {}
        self._outputs: dict[int, tuple[Output, ...]] = {}
        self._offers: dict[int, list[tuple[str, dict[str, Origins]]]] = {}

    def origins(self, node: exp.Expr) -> Origins:
        """What the values of an expression come from."""
        if (found := self._origins.get(id(node))) is None:
            self._origins[id(node)] = ()  # a definition that leads back to itself adds nothing
            found = self._origins[id(node)] = self._trace(node)
        return found

    def inputs(self, node: exp.Expr) -> Origins:
        """The columns that a function or an operator is applied to."""
        if (found := self._inputs.get(id(node))) is None:
            found = self._inputs[id(node)] = stored(self._all(node.iter_expressions()))
        return found

    def outputs(self, relation: exp.Expr) -> tuple[Output, ...]:
        """The columns of a query, or of anything that can stand after FROM."""
        if (found := self._outputs.get(id(relation))) is None:
            self._outputs[id(relation)] = ()
            found = self._outputs[id(relation)] = self._reshaped(relation, self._columns(relation))
        return found

    def _all(self, nodes: Iterable[exp.Expr | None]) -> Origins:
        return _merge([self.origins(node) for node in nodes if node is not None])

    def _trace(self, node: exp.Expr) -> Origins:
        if isinstance(node, exp.Column):
            return self._column(node)
        if isinstance(node, (*LITERALS, exp.Boolean)):
            return _CONSTANT
        if isinstance(node, _INERT):
            return ()
        if isinstance(node, _COUNTS) or _is_bucket(node):
            return _COUNTED
        if isinstance(node, _TODAY):
            return (Origin("date"),)
        if isinstance(node, exp.Query):
            return _merge([output.origins for output in self.outputs(node)])
        if isinstance(node, exp.Parameter | exp.Placeholder | exp.Star):
            return UNKNOWN
        if isinstance(node, (*LOOKUPS, exp.Bracket, exp.Dot)):
            return self._lookup(node)
        if isinstance(node, _TOTALS):
            return _through("total", self.inputs(node)) or _COUNTED
        if isinstance(node, _DATE_PARTS):
            return _through("part", self.inputs(node)) or _CONSTANT
        return self._all(results(node)) or UNKNOWN

    def _lookup(self, node: exp.Expr) -> Origins:
        path = (part for child in node.iter_expressions() if child is not node.this for part in child.walk())
        keys = [part.name for part in path if isinstance(part, exp.JSONPathKey | exp.Identifier) or part.is_string]
        return tuple(Origin(" ".join([o.column, *keys]), o.table, o.via) for o in self.origins(node.this))

    def _column(self, column: exp.Column) -> Origins:
        name, qualifier = column.name, column.table.lower()
        select = column.find_ancestor(exp.Select, exp.Pivot)
        if isinstance(select, exp.Pivot):  # it reads its relation as that was before the pivot
            source = select.this or select.parent
            outputs = self._columns(source) if source else ()
            return _merge([o.origins for o in outputs if o.name.lower() == name.lower()]) or (Origin(name),)
        while isinstance(select, exp.Select):
            offers = [columns for alias, columns in self._offered(select) if qualifier in ("", alias)]
            aliased = () if qualifier else self._aliased(select, column)
            if named := _merge([columns.get(name.lower(), ()) for columns in offers]):
                return _merge([named, aliased])
            if aliased and column.find_ancestor(exp.Having, exp.Qualify, exp.Order):
                return aliased
            if tables := _merge([columns.get("*", ()) for columns in offers]):
                return _merge([column_of(tables, name), aliased])
            if aliased:
                return aliased
            select = select.parent_select
        return (Origin(name, column.table),)  # a field of a struct, or a table that is not in the statement

    def _aliased(self, select: exp.Select, column: exp.Column) -> Origins:
        """Most dialects let a query use the aliases of its own select list."""
        name, inside = column.name.lower(), column.find_ancestor(exp.Alias)
        return self._all(
            item for item in select.expressions if type(item) is exp.Alias and item is not inside
            if item.alias.lower() == name
        )  # fmt: skip

    def _offered(self, select: exp.Select) -> list[tuple[str, dict[str, Origins]]]:
        """For each relation that a query reads, its alias and its columns by name."""
        if (offers := self._offers.get(id(select))) is None:
            offers = self._offers[id(select)] = []  # filled as we go: a lateral relation reads those before it
            for relation in _relations(select):
                columns: dict[str, Origins] = {}
                for output in self.outputs(relation):
                    name = output.name.lower()
                    columns[name] = _merge([columns.get(name, ()), output.origins])
                offers.append((relation.alias_or_name.lower(), columns))
        return offers

    def _columns(self, relation: exp.Expr) -> tuple[Output, ...]:
        if isinstance(relation, exp.Select):
            return tuple(chain.from_iterable(self._selected(relation, item) for item in relation.expressions))
        if isinstance(relation, exp.SetOperation):
            return _stack([self.outputs(branch) for branch in branches(relation)])
        if isinstance(relation, exp.CTE | exp.Subquery | exp.Lateral | exp.TableFromRows):
            return self.outputs(relation.this)
        if isinstance(relation, exp.Table) and isinstance(relation.this, exp.Identifier):
            ctes = [] if relation.db else self._ctes.get(relation.name.lower(), [])
            from_ctes = _stack([self.outputs(cte) for cte in ctes])
            return from_ctes or (Output("*", (Origin("*", relation.name),)),)
        if isinstance(relation, exp.Values):
            return tuple(Output("", self._all([cell])) for cell in relation.expressions[0].expressions)
        if isinstance(relation, exp.Unnest | exp.Explode):
            elements = self.inputs(relation) or _CONSTANT
            return Output("value", elements), Output("*", (Origin("*"),))
        return (Output("*", (Origin("*"),)),)

    def _selected(self, select: exp.Select, item: exp.Expr) -> Iterator[Output]:
        star = item.this if isinstance(item, exp.Column) else item
        if not isinstance(star, exp.Star):
            name = item.output_name if isinstance(item, exp.Alias | exp.Column) else ""
            yield Output(name, tuple(_named(origin, name) for origin in self.origins(item)))
            return
        for changed in star.args.get("replace") or star.args.get("rename") or ():
            yield Output(changed.alias, self.origins(changed))
        for relation in _relations(select):
            if item.text("table").lower() in ("", relation.alias_or_name.lower()):
                yield from self.outputs(relation)

    def _reshaped(self, relation: exp.Expr, outputs: tuple[Output, ...]) -> tuple[Output, ...]:
        """Apply a list of column names, as in `AS t (a, b)`, and PIVOT or UNPIVOT."""
        if relation.args.get("pivots"):
            return (Output("*", UNKNOWN),)
        if not (names := relation.alias_column_names):
            return outputs
        by_position = [output.origins for output in outputs]
        for position, output in enumerate(outputs):
            if output.name == "*":  # of unknown width, so the names from here on cannot be matched
                del by_position[position:]
                break
        renamed = [
            Output(name, tuple(_named(o, name) for o in by_position[n]) if n < len(by_position) else UNKNOWN)
            for n, name in enumerate(names)
        ]
        return (*renamed, *outputs[min(len(names), len(by_position)) :])


def results(node: exp.Expr) -> Iterable[exp.Expr | None]:
    """The parts of an expression whose values it can give. Conditions and orderings only choose among them."""
    if isinstance(node, exp.Case):
        return [*node.args["ifs"], node.args.get("default")]
    if isinstance(node, exp.If):
        return [node.args.get("true"), node.args.get("false")]
    if isinstance(node, exp.DecodeCase):
        return [*node.expressions[2::2], node.expressions[-1]]
    if isinstance(node, exp.Alias | exp.Window | exp.Filter | exp.Order | exp.Nullif | exp.ArgMax | exp.ArgMin):
        return [node.this]
    if isinstance(node, exp.WithinGroup) and isinstance(node.this, exp.PercentileCont | exp.PercentileDisc | exp.Mode):
        return [node.expression.expressions[0]]
    return node.iter_expressions()


def branches(query: exp.Expr) -> Iterator[exp.Expr]:
    """The queries of a chain of unions, from left to right, without recursion: chains can be thousands long."""
    waiting = [query]
    while waiting:
        if isinstance(node := waiting.pop(), exp.SetOperation):
            waiting += [node.expression, node.this]
        else:
            yield node


def stored(origins: Origins) -> Origins:
    return tuple(origin for origin in origins if origin.via != "constant")


def column_of(tables: Origins, name: str) -> Origins:
    """The column with this name among those that a `*` stands for."""
    if any(origin.column != "*" for origin in tables):
        return Origin(name), *UNKNOWN
    return (Origin(name, tables[0].table if len(tables) == 1 else ""),)


def _is_bucket(node: exp.Expr) -> bool:
    """`user_id % 10` takes a sample, while `card % 10000` gives a card's last digits."""
    return isinstance(node, exp.Mod) and node.expression.is_int and int(node.expression.to_py()) <= 100


def _relations(select: exp.Select) -> Iterator[exp.Expr]:
    if source := select.args.get("from_"):
        yield source.this
    yield from (join.this for join in select.args.get("joins") or ())
    yield from select.args.get("laterals") or ()


def _stack(queries: list[tuple[Output, ...]]) -> tuple[Output, ...]:
    """The columns of a union: named by its first query, and filled from all of them by position."""
    queries = [outputs for outputs in queries if outputs]
    if len(queries) < 2:
        return queries[0] if queries else ()
    shapes = {tuple(output.name == "*" for output in outputs) for outputs in queries}
    if len(shapes) > 1:
        return tuple(Output(output.name, _merge([output.origins, UNKNOWN])) for output in queries[0])
    return tuple(
        Output(column[0].name, _merge([output.origins for output in column])) for column in zip(*queries, strict=True)
    )


def _merge(groups: list[Origins]) -> Origins:
    if len(groups) == 1:
        return groups[0]
    merged = tuple(dict.fromkeys(chain.from_iterable(groups)))
    return merged if len(merged) <= MOST_ORIGINS else (*merged[: MOST_ORIGINS - 1], *UNKNOWN)


def _through(via: Via, origins: Origins) -> Origins:
    return tuple(Origin(o.column, o.table, via) if o.via == "value" else o for o in origins)


def _named(origin: Origin, name: str) -> Origin:
    return Origin(name, via="constant") if origin.via == "constant" else origin
