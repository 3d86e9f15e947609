"""The stored columns behind an expression, through aliases, subqueries, CTEs, unions and `*`.

    WITH p AS (SELECT last_name AS region FROM people) SELECT UPPER(region) FROM p   ->   people.last_name

It needs no schema, leaves the tree alone and resolves only what is asked for, which makes it many times cheaper than
sqlglot's `qualify` and `lineage`. Where a name could mean several things, all of them are origins.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from sqlglot import exp

from turnmine.core.spans import UNKNOWN, Origin, Origins, Output, Via
from turnmine.sql.values.flows import Flow, flow_of, results

MOST_ORIGINS = 24  # past this an expression counts as unknown, which keeps generated SQL linear

_ENCLOSING = (exp.SetOperation, exp.Subquery)
_WRAPPERS = (exp.CTE, exp.Subquery, exp.Lateral, exp.TableFromRows)
_SCOPES = (exp.Select, exp.Pivot)

_COUNTED: Origins = (Origin(via="count"),)
_CONSTANT: Origins = (Origin(via="constant"),)
_WITHOUT_COLUMNS: dict[Flow, Origins] = {
    "count": _COUNTED,
    "constant": _CONSTANT,
    "today": (Origin("date"),),
    "unknown": UNKNOWN,
    "nothing": (),
}


class _Scope(NamedTuple):
    """The names that one SELECT can use, in small letters."""

    columns: dict[str, dict[str, Origins]]  # of each relation by its alias, and of all together under ""
    aliases: dict[str, list[exp.Expr]]


class Lineage:
    """Answers for one statement, each worked out once."""

    def __init__(self, ctes: Iterable[exp.Expr]) -> None:
        self._ctes: dict[str, list[exp.Expr]] = {}
        for cte in ctes:
            self._ctes.setdefault(cte.alias.lower(), []).append(cte)
        self._origins: dict[int, Origins] = {}
        self._inputs: dict[int, Origins] = {}
        self._outputs: dict[int, tuple[Output, ...]] = {}
        self._scopes: dict[int, _Scope] = {}
        self._wholes: dict[int, exp.Expr] = {}
        self._clauses: dict[int, exp.Expr] = {}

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

    def whole_query(self, select: exp.Expr) -> exp.Expr:
        """The outermost union or parentheses whose columns are those of this SELECT."""
        return _climb(select, self._wholes, lambda node: isinstance(node.parent, _ENCLOSING) and not node.alias)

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
        if isinstance(node, exp.Query):
            return _merge([output.origins for output in self.outputs(node)])
        match flow_of(node):
            case "lookup":
                return self._lookup(node)
            case "total":
                return _through("total", self.inputs(node)) or _COUNTED
            case "part":
                return _through("part", self.inputs(node)) or _CONSTANT
            case "value":
                return self._all(results(node)) or UNKNOWN
            case flow:
                return _WITHOUT_COLUMNS[flow]

    def _lookup(self, node: exp.Expr) -> Origins:
        path = (part for child in node.iter_expressions() if child is not node.this for part in child.walk())
        keys = [part.name for part in path if isinstance(part, exp.JSONPathKey | exp.Identifier) or part.is_string]
        return tuple(Origin(" ".join([o.column, *keys]), o.table, o.via) for o in self.origins(node.this))

    def _column(self, column: exp.Column) -> Origins:
        name, qualifier = column.name, column.table.lower()
        clause = self._clause_of(column)
        if isinstance(pivot := clause.parent, exp.Pivot):  # it reads its relation as that was before the pivot
            source = pivot.this or pivot.parent
            return by_name(self._columns(source) if source else ()).get(name.lower()) or (Origin(name),)
        while isinstance(select := clause.parent, exp.Select):
            scope = self._scope(select)
            columns = scope.columns.get(qualifier, {})
            # Most dialects let a query use the aliases of its own select list.
            items = () if qualifier else scope.aliases.get(name.lower(), ())
            aliased = self._all(item for item in items if item is not clause) if items else ()
            if named := columns.get(name.lower()):
                return _merge([named, aliased])
            if aliased and ("*" not in columns or clause.arg_key in ("having", "qualify", "order")):
                return aliased
            if "*" in columns:
                return _merge([column_of(columns["*"], name), aliased])
            clause = self._clause_of(select)
        return (Origin(name, column.table),)  # a field of a struct, or a table that is not in the statement

    def _clause_of(self, node: exp.Expr) -> exp.Expr:
        """The part of a SELECT that the node is in, or else the root."""
        return _climb(node, self._clauses, lambda inner: not isinstance(inner.parent, _SCOPES))

    def _scope(self, select: exp.Select) -> _Scope:
        if (scope := self._scopes.get(id(select))) is None:
            scope = self._scopes[id(select)] = _Scope({}, {})
            for item in select.expressions:
                if type(item) is exp.Alias:
                    scope.aliases.setdefault(item.alias.lower(), []).append(item)
            for relation in _relations(select):  # one by one: a lateral relation reads those before it
                columns = scope.columns[relation.alias_or_name.lower() or "?"] = by_name(self.outputs(relation))
                unqualified = scope.columns.setdefault("", {})
                for name, origins in columns.items():
                    unqualified[name] = _merge([unqualified[name], origins]) if name in unqualified else origins
        return scope

    def _columns(self, relation: exp.Expr) -> tuple[Output, ...]:
        if isinstance(relation, exp.Select):
            return tuple(chain.from_iterable(self._selected(relation, item) for item in relation.expressions))
        if isinstance(relation, exp.SetOperation):
            return _stack([self.outputs(branch) for branch in branches(relation)])
        if isinstance(relation, _WRAPPERS):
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
        if isinstance(relation.this, exp.Explode):  # its key, its value and the rest all come from one column
            return tuple(Output(name, _COUNTED if name == "INDEX" else outputs[0].origins) for name in names)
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


def by_name(outputs: Iterable[Output]) -> dict[str, Origins]:
    columns: dict[str, Origins] = {}
    for output in outputs:
        name = output.name.lower()
        columns[name] = _merge([columns[name], output.origins]) if name in columns else output.origins
    return columns


def _climb(node: exp.Expr, tops: dict[int, exp.Expr], goes_on: Callable[[exp.Expr], bool]) -> exp.Expr:
    """Go up while `goes_on`, and remember the top for each node passed: a chain of ANDs or unions is thousands deep."""
    path = []
    while id(node) not in tops and node.parent and goes_on(node):
        path.append(id(node))
        node = node.parent
    top = tops.get(id(node), node)
    tops.update(dict.fromkeys(path, top))
    return top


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
