"""Is a statement one query that only reads tables? The tree decides, never the first characters.

This is the first of two guards. The second is the connection, which must itself be unable to write or reach out.
"""

import re

from sqlglot import exp

from turnmine.sql.parse import parse
from turnmine.sql.running.results import QueryError

_EFFECTS = (
    *(exp.DML, exp.DDL, exp.Drop, exp.Alter, exp.Command, exp.Into, exp.Lock, exp.NextValueFor),
    *(exp.ReadCSV, exp.ReadParquet, exp.DirectoryStage, exp.ToFile),
    # These send the data to a model, and are billed for it.
    *(exp.AIAgg, exp.AIClassify, exp.AIEmbed, exp.AIForecast, exp.AIGenerate, exp.AISimilarity, exp.AISummarizeAgg),
    *(exp.GenerateBool, exp.GenerateDouble, exp.GenerateEmbedding, exp.GenerateInt, exp.GenerateTable),
    *(exp.GenerateText, exp.MLForecast, exp.MLTranslate, exp.Predict),
)

_FUNCTIONS_WITH_EFFECTS = re.compile(
    r"""
      (next|set)val | setseed | set_config | write_log | load_extension     # change state
    | sleep(_ms)? | benchmark | (get|release)_lock                          # wait
    | (read|write)file | load_file | getenv | get_\w+_url | build_\w+_url   # files
    | dblink\w* | https?(_\w+)? | \w+_to_xml\w*                             # other servers, or SQL given as text
    | (system\$|ai_|lo_|xp_)\w+ | pg_(?!typeof|size_pretty)\w+              # vendors' administration
    """,
    re.VERBOSE,
)

# Most functions in FROM read files or run SQL given as text, so there the harmless ones are listed instead.
_ROW_GENERATORS = re.compile(
    r"""
      range | unnest | generate_(series|subscripts) | (split|strtok_split|string|regexp_split)_to_table
    | string_split | regexp_matches | explode(_outer)? | posexplode(_outer)? | inline | stack
    | jsonb?_(each|tree|array_elements|object_keys|to_record|populate_record)\w*
    """,
    re.VERBOSE,
)


def pure_query(sql: str, dialect: str) -> exp.Expr:
    """The tree of a pure query, which the caller may change. Anything else raises `QueryError`."""
    parsed = parse(sql, dialect)
    if parsed.problem:
        raise QueryError("unparsable", f"This does not parse as {dialect} SQL.")
    if len(parsed.trees) != 1 or not isinstance(parsed.trees[0], exp.Query | exp.Values | exp.Pivot):
        raise QueryError("not_a_query", "This is not exactly one query.")
    for node in parsed.trees[0].walk():
        if _needs_session(node):
            raise QueryError("needs_session", "The query reads a variable, a parameter or an earlier result.")
        if _has_effect(node):
            raise QueryError("side_effects", "The query does more than read tables.")
    return parsed.trees[0]


def _needs_session(node: exp.Expr) -> bool:
    if isinstance(node, exp.Anonymous):
        return node.name.lower() in ("result_scan", "last_query_id", "getvariable", "currval", "lastval")
    if isinstance(node, exp.Parameter):
        return not node.name.isdigit()  # in Snowflake, $1 is the first column
    return isinstance(node, exp.Placeholder | exp.SessionParameter)


def _has_effect(node: exp.Expr) -> bool:
    if isinstance(node, exp.Column):
        return bool(node.table) and node.name.lower() == "nextval"
    if isinstance(node, exp.Table):
        return node.name.startswith("@") or "://" in node.name  # a stage or a URL
    if isinstance(node, exp.Anonymous):
        name = node.name.lower()
        call = node.parent if isinstance(node.parent, exp.Dot) else node  # with its schema
        if call.arg_key == "this" and isinstance(call.parent, exp.Table | exp.TableFromRows | exp.Lateral):
            return not _ROW_GENERATORS.fullmatch(name)
        return bool(_FUNCTIONS_WITH_EFFECTS.fullmatch(name))
    return isinstance(node, _EFFECTS)
