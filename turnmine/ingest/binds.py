"""Writes a statement's bind values into its text, so that it stands alone."""

import re
from functools import cache
from itertools import count

import msgspec

from turnmine.ingest.lexing import COMMENT, ESCAPING_DIALECTS, ESCAPING_STRING, NAME, OTHER_COMMENT, STRING

LONGEST_RESULT = 4_000_000
NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")
NUMERIC_TYPE = re.compile(r"(?i)fixed|real|int|long|float|double|decimal|num")
# PostgreSQL logs numbers in quotes too. After these, one is surely meant as a number.
BEFORE_A_NUMBER = re.compile(r"(?i)(?:(?<![<>@#-])[<>]=?|[*/+]|\b(?:limit|offset|first))\s*\Z")


def fill_binds(sql: str, binds: str, dialect: str) -> str:
    """Placeholders without a value stay as they are, and so does the text if the values cannot be read."""
    numbered = binds.startswith(("$", "("))  # in PostgreSQL's own log, a `?` is an operator on JSON
    values = _from_postgres(binds) if numbered else _from_json(binds, dialect)
    positions = count(1)
    size = len(sql)

    def fill(found: re.Match[str]) -> str:
        nonlocal size
        placeholder = found["placeholder"]
        if not placeholder or (numbered and not placeholder.startswith("$")):
            return found[0]
        name = str(next(positions)) if placeholder in ("?", "%s") else placeholder.strip(":$@%").removesuffix(")s")
        value = values.get(name.lstrip("(").lower(), placeholder)
        before = sql[max(0, found.start() - 20) : found.start()]
        if binds.startswith("$") and NUMBER.fullmatch(value[1:-1]) and BEFORE_A_NUMBER.search(before):
            value = value[1:-1]
        size += len(value)
        if size > LONGEST_RESULT:
            return placeholder
        return f"({value})" if value.startswith("-") and before.endswith("-") else value

    return _tokens(dialect).sub(fill, sql)


@cache
def _tokens(dialect: str) -> re.Pattern[str]:
    # `::` is a cast, `v:key` a path into JSON, and in Snowflake `$1` a column.
    named = "[:@]" if dialect == "snowflake" else "[:@$]"
    placeholder = rf"\?|%s\b|%\(\w+\)s|(?<![\w:@\])\"]){named}\w+"
    string = ESCAPING_STRING if dialect in ESCAPING_DIALECTS else STRING
    return re.compile(f"{COMMENT}|{OTHER_COMMENT}|{string}|{NAME}|(?P<placeholder>{placeholder})")


def _from_postgres(binds: str) -> dict[str, str]:
    """From `$1 = 'O''Neil', $2 = NULL`, or from the arguments of an EXECUTE: `('web', 4)`."""
    if binds.startswith("$"):
        return dict(re.findall(rf"\$(\d+) = ({STRING}|NULL)", binds))
    arguments, depth = [""], 0
    for token in re.findall(rf"(?s){STRING}|.", binds[1:-1]):
        depth += (token in ("(", "[")) - (token in (")", "]"))
        if token == "," and depth == 0:
            arguments.append("")
        else:
            arguments[-1] += token
    return {str(position): argument.strip() for position, argument in enumerate(arguments, 1)}


def _from_json(binds: str, dialect: str) -> dict[str, str]:
    """From a list or an object, whose members are values, or objects with a value and perhaps a name and a type."""
    try:
        members = msgspec.json.decode(binds, type=list[object] | dict[str, object])
    except (msgspec.DecodeError, RecursionError):
        return {}
    values = {}
    for place, member in members.items() if isinstance(members, dict) else enumerate(members, 1):
        entry = {key.lower(): value for key, value in member.items()} if isinstance(member, dict) else {"value": member}
        name = entry.get("name") or entry.get("keyword") or entry.get("position") or place
        if "value" in entry and not isinstance(entry["value"], list | dict):
            kind = str(entry.get("type") or entry.get("sql_type") or "")
            values[str(name).lower()] = _literal(entry["value"], kind, dialect)
    return values


def _literal(value: object, kind: str, dialect: str) -> str:
    if value is None:
        return "NULL"
    if not isinstance(value, str):
        return str(value).upper()
    if (NUMERIC_TYPE.search(kind) and NUMBER.fullmatch(value)) or (
        "bool" in kind.lower() and value in ("true", "false")
    ):
        return value
    if dialect not in ESCAPING_DIALECTS:
        return "'" + value.replace("'", "''") + "'"
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n") + "'"
