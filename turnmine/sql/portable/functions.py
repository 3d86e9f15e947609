"""Functions that DuckDB lacks and sqlglot does not translate, written in ones that it has."""

import re
from functools import cache

import sqlglot
from sqlglot import exp
from sqlglot.dialects.tsql import TSQL

from turnmine.sql.implied.kinds import kind_of_type

# `:a`, `:b` and `:c` are the arguments.
_DEFINITIONS = {
    ("find_in_set", 2): "coalesce(list_position(string_split(:b, ','), :a), 0)",
    ("substring_index", 3): (
        "array_to_string(CASE WHEN :c < 0 THEN list_slice(string_split(:a, :b), :c, -1) "
        "ELSE list_slice(string_split(:a, :b), 1, :c) END, :b)"
    ),
    ("weekday", 1): "isodow(:a) - 1",
    ("to_days", 1): "date_diff('day', DATE '0001-01-01', :a) + 366",
    ("isnumeric", 1): "CAST(TRY_CAST(:a AS DOUBLE) IS NOT NULL AS INT)",
    ("isdate", 1): "CAST(TRY_CAST(:a AS TIMESTAMP) IS NOT NULL AS INT)",
    ("btrim", 1): "trim(:a)",
    ("total", 1): "coalesce(sum(:a), 0)",
    ("pmod", 2): "(:a % :b + :b) % :b",
    ("try_divide", 2): ":a / nullif(:b, 0)",
    ("ieee_divide", 2): ":a / :b",
    ("jsonb_array_length", 1): "json_array_length(:a)",
}


def other_function(node: exp.Expr) -> exp.Expr | None:
    """The same call in functions that DuckDB has, or None if it needs no help."""
    if isinstance(node, exp.Window) and _name(node.this) == "ratio_to_report":
        [part] = node.this.iter_expressions()
        whole = exp.Window(**node.args | {"this": exp.Sum(this=part.copy())})
        return exp.paren(exp.Div(this=exp.paren(part), expression=whole))
    if isinstance(node, exp.Convert):
        return _converted(node.expression, node.this, node.text("style"))
    if isinstance(node, exp.Substring) and (pattern := node.args.get("start")) and pattern.is_string:
        return exp.RegexpExtract(this=node.this, expression=pattern, group=exp.Literal.number(int("(" in pattern.name)))
    if isinstance(node, exp.SimilarTo) and node.expression.is_string:
        regex = re.sub(r"[.%_]", lambda match: {".": r"\.", "%": ".*", "_": "."}[match[0]], node.expression.name)
        return exp.RegexpLike(this=node.this, expression=exp.Literal.string(f"^({regex})$"))
    arguments = list(node.iter_expressions()) if isinstance(node, exp.Func) else []
    if definition := _DEFINITIONS.get((_name(node), len(arguments))):
        named = {name: exp.paren(argument) for name, argument in zip("abc", arguments, strict=False)}
        return exp.paren(_parsed(definition).transform(lambda part: _filled(part, named)))
    return None


def _name(node: exp.Expr) -> str:
    if isinstance(node, exp.Anonymous):
        return node.name.lower()
    return node.sql_name().lower() if isinstance(node, exp.Func) else ""


@cache
def _parsed(definition: str) -> exp.Expr:
    return sqlglot.parse_one(re.sub(r":([abc])\b", r"$\1", definition), "duckdb")


def _filled(part: exp.Expr, arguments: dict[str, exp.Paren]) -> exp.Expr:
    return arguments[part.name].copy() if isinstance(part, exp.Placeholder) else part


def _converted(value: exp.Expr, type_: exp.Expr, style: str) -> exp.Expr | None:
    """T-SQL's CONVERT, whose text is cut to its type's length: CONVERT(char(7), d, 120) is a month."""
    if not isinstance(type_, exp.DataType):
        return None
    pattern = TSQL.CONVERT_FORMAT_MAPPING.get(style)
    if not pattern or kind_of_type(type_) != "text":
        return exp.Cast(this=value, to=type_)
    text = exp.TimeToStr(this=value, format=exp.Literal.string(pattern))
    length = type_.expressions[0].name if type_.expressions else ""
    return exp.Left(this=text, expression=exp.Literal.number(length)) if length.isdigit() else text
