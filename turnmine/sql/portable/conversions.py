"""Date conversions that sqlglot leaves alone, as their meaning depends on a type or on a text."""

import re

from sqlglot import exp
from sqlglot.time import format_time

from turnmine.sql.parse import get_dialect

_SHIFT = re.compile(r"([+-]?\d+) (second|minute|hour|day|month|year)s?")
_START = re.compile(r"start of (day|month|year)")


def conversion(node: exp.Expr, dialect: str) -> exp.Expr | None:
    """The same call in terms that sqlglot can translate, or None if it is not one of these."""
    if dialect == "sqlite" and isinstance(node, exp.Date | exp.Datetime) and node.this:
        value, *modifiers = node.iter_expressions()
        return _modified(value, modifiers, "date" if isinstance(node, exp.Date) else "timestamp")
    if not isinstance(node, exp.Anonymous) or not node.expressions:
        return None
    name = node.name.lower().removeprefix("try_")
    value, *options = node.expressions
    if name.startswith("to_timestamp"):
        return _to_timestamp(value, options, dialect)
    if name == "age":
        ends = [value, *options] if options else [exp.CurrentDate(), value]
        return exp.Anonymous(this="age", expressions=[exp.cast(end, "timestamp") for end in ends])
    if name == "strftime" and options and dialect == "sqlite":
        moment = _modified(options[0], options[1:], "timestamp")
        return moment and exp.TimeToStr(this=moment, format=value)
    if name == "date":
        return _modified(value, options, "date")
    if name not in ("datetime", "julianday", "unixepoch") or not (moment := _modified(value, options, "timestamp")):
        return None
    if name == "julianday":
        return exp.Anonymous(this="julian", expressions=[moment])
    return exp.TimeToUnix(this=moment) if name == "unixepoch" else moment


def strftime_pattern(written: str, dialect: str) -> exp.Literal:
    grammar = get_dialect(dialect)
    return exp.Literal.string(format_time(written, grammar.TIME_MAPPING, grammar.TIME_TRIE) or "")


def _to_timestamp(value: exp.Expr, options: list[exp.Expr], dialect: str) -> exp.Expr:
    if options and options[0].is_string:
        return exp.StrToTime(this=value, format=strftime_pattern(options[0].name, dialect))
    return exp.cast(exp.UnixToTime(this=value, scale=options[0]) if options else value, "timestamp")


def _modified(value: exp.Expr, modifiers: list[exp.Expr], type_name: str) -> exp.Expr | None:
    """SQLite's `date(x, 'start of month', '-1 day')`."""
    moment: exp.Expr = exp.cast(value, "timestamp")
    for modifier in (modifier.name.lower().strip() for modifier in modifiers):
        if shift := _SHIFT.fullmatch(modifier):
            interval = exp.Interval(this=exp.Literal.string(shift[1].lstrip("+")), unit=exp.var(shift[2].upper()))
            moment = exp.Add(this=moment, expression=interval)
        elif start := _START.fullmatch(modifier):
            moment = exp.TimestampTrunc(this=moment, unit=exp.var(start[1].upper()))
        elif modifier == "unixepoch":
            moment = exp.UnixToTime(this=value.copy())
        elif modifier not in ("localtime", "utc"):
            return None
    return exp.cast(moment, type_name)
