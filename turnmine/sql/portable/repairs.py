"""Rewrites what DuckDB would refuse or read otherwise, mostly the coercions that other engines make silently.

Each rule takes a node and the kinds of the columns, and returns the node's replacement or None.
"""

import re
from collections.abc import Callable
from typing import Any

from sqlglot import Dialect, exp

from turnmine.sql.implied import kinds
from turnmine.sql.implied.kinds import MOMENTS, NUMBERS, ColumnKinds, kind_of, kind_of_type
from turnmine.sql.portable.conversions import strftime_pattern
from turnmine.sql.portable.plain import exploded
from turnmine.sql.portable.spellings import FLATTEN_COLUMNS, JSON_READS

WIDEST_DECIMAL = 38

_ORDERINGS = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.EQ, exp.NEQ, exp.Between)
_TEXT_READERS = (*kinds.TEXT_FUNCTIONS, exp.Like, exp.ILike, exp.RegexpLike, exp.Length, exp.StrToUnix)
_DATE_PARTS = Dialect.DATE_PART_MAPPING | {"WW": "WEEK", "QQ": "QUARTER", "SS": "SECOND"}
_SHORT_DATE = re.compile(r"(\d{4})(?:-?(\d\d)(\d\d)?)?")


def repair(tree: exp.Expr, dialect: str, columns: ColumnKinds) -> exp.Expr:
    holder = exp.Paren(this=tree)  # so that the root can be replaced like any other node
    for node in reversed(list(tree.walk())):
        for rule in _RULES.get(type(node), ()):
            parent, key, index = node.parent, node.arg_key, node.index
            if (replacement := rule(node, dialect, columns)) and parent and key:
                parent.set(key, replacement, index)
                break
    return holder.this.pop()  # type: ignore[no-any-return]


def _as(node: exp.Expr, type_name: str) -> exp.Expr:
    return exp.TryCast(this=node.copy(), to=exp.DataType.build(type_name))


def _call(name: str, *arguments: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this=name, expressions=list(arguments))


def _json_as_text(node: exp.Expr, dialect: str, columns: ColumnKinds) -> exp.Expr:
    """Other engines drop a JSON string's quotes where it is used; text serves for objects and arrays as well."""
    path = node.expression
    if isinstance(node, exp.JSONBExtract | exp.JSONBExtractScalar) and path.is_string:
        path = exp.Literal.string("/" + path.name.strip("{}").replace(",", "/"))
    return exp.Paren(this=exp.JSONExtractScalar(this=_as(node.this, "json"), expression=path))


def _flatten(node: exp.Lateral, dialect: str, columns: ColumnKinds) -> exp.Expr | None:
    if tuple(node.alias_column_names) != FLATTEN_COLUMNS or not (array := exploded(node)):
        return None
    rows = exp.select("key", "TRY_CAST(key AS BIGINT) AS index", "value ->> '$' AS value", dialect="duckdb")
    rows = rows.from_(exp.Table(this=_call("json_each", _as(array, "json"))))
    return rows.subquery(exp.to_identifier(node.alias, quoted=True))


def _unnest_fields(node: exp.Unnest, dialect: str, columns: ColumnKinds) -> exp.Expr | None:
    """With no alias, BigQuery makes the fields of the elements into columns."""
    if node.args.get("alias") or dialect != "bigquery" or not isinstance(node.parent, exp.From | exp.Join):
        return None
    depth = exp.PropertyEQ(this=exp.to_identifier("max_depth"), expression=exp.Literal.number(2))
    return exp.select(_call("unnest", node.expressions[0], depth)).subquery()


def _lenient_cast(node: exp.Cast, dialect: str, columns: ColumnKinds) -> exp.Expr | None:
    """A synthetic value that does not convert says nothing about the query."""
    width = node.to.expressions[0].name if node.to.expressions else ""
    if kind_of_type(node.to) == "real" and not (width.isdigit() and int(width) <= WIDEST_DECIMAL):
        return _as(node.this, "double")
    if kind_of_type(node.to) == "text":
        return _as(node.this, "text")
    if kind_of_type(node.to) in MOMENTS:
        node.set("this", _moment(node.this, dialect, columns))
    return exp.TryCast(this=node.this, to=node.to)


def _moment(node: exp.Expr, dialect: str, columns: ColumnKinds) -> exp.Expr:
    """What an engine makes of a number, or of a date with parts left out, where it expects a date."""
    if node.is_string and (short := _SHORT_DATE.fullmatch(node.name)):
        return exp.Literal.string("-".join(part or "01" for part in short.groups()))
    if kind_of(node, columns) not in NUMBERS:
        return node
    if dialect == "tsql":  # days since 1900, on which its idiom for truncating a date rests
        start = _as(exp.Literal.string("1900-01-01"), "timestamp")
        return exp.paren(exp.Add(this=start, expression=_call("to_days", _as(node, "int"))))
    return _as(_call("to_timestamp", node.copy()), "timestamp")


def _sum_or_difference(node: exp.Add | exp.Sub, dialect: str, columns: ColumnKinds) -> exp.Expr | None:
    left, right = kind_of(node.this, columns), kind_of(node.expression, columns)
    if isinstance(node, exp.Add) and dialect == "tsql" and "text" in (left, right):
        return exp.DPipe(this=node.this, expression=node.expression)
    if left in MOMENTS and right in NUMBERS:
        node.set("expression", _call("to_days", _as(node.expression, "int")))
        return _as(node, left)
    if left in MOMENTS and node.this.is_string:
        node.set("this", _as(node.this, left))
    elif not isinstance(node.expression, exp.Interval):
        _numeric_arguments(node, dialect, columns)
    return None


def _numeric_arguments(node: exp.Expr, dialect: str, columns: ColumnKinds) -> None:
    for argument in list(node.iter_expressions()):
        is_value = not isinstance(argument, exp.Distinct | exp.Literal)
        if is_value and kind_of(argument, columns) in ("text", "boolean"):
            argument.replace(_as(argument, "double"))


def _text_argument(node: exp.Expr, dialect: str, columns: ColumnKinds) -> None:
    if node.this and not node.this.is_string and kind_of(node.this, columns) in (*NUMBERS, *MOMENTS):
        node.set("this", _as(node.this, "text"))


def _dated_arguments(node: exp.Expr, dialect: str, columns: ColumnKinds) -> None:
    keys = ["this", "expression"] if isinstance(node, kinds.DATE_DIFFERENCES) else ["this"]
    for key in ["expression"] if isinstance(node, exp.Extract) else keys:
        argument = node.args.get(key)
        if argument and (argument.is_string or kind_of(argument, columns) in ("text", *NUMBERS)):
            node.set(key, _as(_moment(argument, dialect, columns), "timestamp"))


def _comparable_sides(node: exp.Expr, dialect: str, columns: ColumnKinds) -> None:
    sides = [(side, kind_of(side, columns)) for side in node.iter_expressions()]
    # A date in quotes beside text is text.
    wanted = next((kind for side, kind in sides if kind in (*NUMBERS, *MOMENTS) and not side.is_string), None)
    for side, kind in sides:
        if wanted in MOMENTS and side.is_string:
            side.replace(_moment(side, dialect, columns))
        elif wanted and kind == "text" and not isinstance(side, exp.Literal | exp.Any | exp.All):
            side.replace(_as(side, "double" if wanted in NUMBERS else "timestamp"))


def _format_date(node: exp.Expr, dialect: str, columns: ColumnKinds) -> exp.Expr:
    written = node.args.get("format")
    if not written or isinstance(node, exp.NumberToStr) or kind_of(node.this, columns) in NUMBERS:
        return _as(node.this, "text")
    return exp.TimeToStr(this=_as(node.this, "timestamp"), format=strftime_pattern(written.name, dialect))


def _date_part(node: exp.Extract, dialect: str, columns: ColumnKinds) -> None:
    if part := _DATE_PARTS.get(node.name.upper()):
        node.set("this", exp.var(part))


def _start_at_zero(node: exp.Substring, dialect: str, columns: ColumnKinds) -> None:
    if node.text("start") == "0" and dialect in ("bigquery", "snowflake", "databricks", "spark", "oracle"):
        node.set("start", exp.Literal.number(1))


def _truncated_date(node: exp.Trunc, dialect: str, columns: ColumnKinds) -> exp.Expr | None:
    return _as(node.this, "date") if kind_of(node.this, columns) in MOMENTS else None


def _first_of_group(node: exp.ArrayAgg, dialect: str, columns: ColumnKinds) -> exp.Expr | None:
    """ARRAY_AGG(x ORDER BY y LIMIT 1)."""
    if not isinstance(limit := node.this, exp.Limit):
        return None
    return _call("list_slice", exp.ArrayAgg(this=limit.this), exp.Literal.number(1), limit.expression)


def _lenient_parse(node: exp.Expr, dialect: str, columns: ColumnKinds) -> exp.Expr | None:
    if not (pattern := node.args.get("format")):
        return None
    parsed = exp.StrToTime(this=_as(node.this, "text"), format=pattern, safe=True)
    return _as(parsed, "date") if isinstance(node, exp.StrToDate | exp.TsOrDsToDate) else parsed


def _stack_stars_by_name(node: exp.Union, dialect: str, columns: ColumnKinds) -> None:
    """Tables inferred from their use have their columns in no known order."""
    branches = (node.this.unnest(), node.expression.unnest())
    if all(
        branch.args.get("by_name") or [output.is_star for output in branch.selects] == [True] for branch in branches
    ):
        stored = (branch.args.get("from_") and branch.args["from_"].this.meta for branch in branches)
        node.set("by_name", any(stored))


def _recursion(node: exp.With, dialect: str, columns: ColumnKinds) -> None:
    if any(table.name == cte.alias for cte in node.expressions for table in cte.find_all(exp.Table)):
        node.set("recursive", dialect in ("tsql", "sqlite", "snowflake", "oracle") or node.recursive)


def _loose_grouping(node: exp.Select, dialect: str, columns: ColumnKinds) -> None:
    """Some engines let a grouped query show a column that is no key. Any of its values is right, so take the least."""
    group = node.args.get("group")
    if dialect not in ("sqlite", "mysql") and not (group and dialect == "postgres"):
        return
    stops = (exp.AggFunc, exp.Query, exp.Window, exp.Filter, exp.WithinGroup)
    clauses = [*node.expressions, *filter(None, map(node.args.get, ("having", "order")))]
    loose = [part for clause in clauses for part in clause.walk(prune=lambda part: isinstance(part, stops))]
    if not group and not any(isinstance(part, exp.AggFunc) for part in loose):
        return
    aliases = {output.alias: output for output in node.expressions if output.alias}
    keys = [
        node.expressions[int(key.name) - 1] if key.is_int else key if key.text("table") else aliases.get(key.name, key)
        for key in (group.iter_expressions() if group else ())
    ]
    grouped = [column for key in keys for column in key.find_all(exp.Column)]
    for column in loose:
        if not isinstance(column, exp.Column) or column.is_star or (column.name in aliases and not column.table):
            continue
        if not any(key.name == column.name and len({key.table, column.table} - {""}) < 2 for key in grouped):
            least = exp.Min(this=column.copy())
            column.replace(least.as_(column.this.copy()) if column.parent is node else least)


Rule = Callable[[Any, str, ColumnKinds], exp.Expr | None]
_RULES: dict[type[exp.Expr], list[Rule]] = {}
_APPLIES_TO: list[tuple[Rule, tuple[type[exp.Expr], ...]]] = [
    (_json_as_text, JSON_READS),
    (_flatten, (exp.Lateral,)),
    (_unnest_fields, (exp.Unnest,)),
    (_lenient_cast, (exp.Cast,)),
    (_lenient_parse, (exp.StrToDate, exp.StrToTime, exp.TsOrDsToDate)),
    (_sum_or_difference, (exp.Add, exp.Sub)),
    (_numeric_arguments, kinds.ARITHMETIC),
    (_text_argument, _TEXT_READERS),
    (_dated_arguments, (*kinds.DATE_PARTS, *kinds.DATE_DIFFERENCES, *kinds.DATE_SHIFTS, exp.Extract, exp.TimeToStr)),
    (_comparable_sides, _ORDERINGS),
    (_format_date, (exp.ToChar, exp.NumberToStr)),
    (_start_at_zero, (exp.Substring,)),
    (_truncated_date, (exp.Trunc,)),
    (_first_of_group, (exp.ArrayAgg,)),
    (_date_part, (exp.Extract,)),
    (_stack_stars_by_name, (exp.Union,)),
    (_recursion, (exp.With,)),
    (_loose_grouping, (exp.Select,)),
]
for _rule, _types in _APPLIES_TO:
    for _type in _types:
        _RULES.setdefault(_type, []).append(_rule)
