"""One spelling for what dialects spell in many ways, so that later rules need to know only that one."""

import msgspec
from sqlglot import exp

from turnmine.sql.portable.conversions import conversion
from turnmine.sql.portable.functions import other_function

JSON_READS = (exp.JSONExtract, exp.JSONExtractScalar, exp.JSONBExtract, exp.JSONBExtractScalar)
FLATTEN_COLUMNS = ("seq", "key", "path", "index", "value", "this")

_JSON_ARRAYS = ("json_array_elements", "json_array_elements_text", "json_each", "json_each_text", "openjson")
_SPLITTERS = ("string_split", "split_to_table", "strtok_split_to_table", "regexp_split_to_table")
_LIKE_IGNORES_CASE = ("mysql", "sqlite", "tsql")


def respell(node: exp.Expr, dialect: str) -> None:
    """Change one node in place. Its children have had their turn."""
    if isinstance(node, exp.Column):
        _quoted_text(node, dialect)
    elif isinstance(node, exp.Dot | exp.Bracket) and dialect == "snowflake":
        _variant_step(node)
    elif _changes_nothing(node):
        node.replace(node.this)
    elif isinstance(node, exp.TableFromRows | exp.Lateral | exp.Table):
        _table_function(node, dialect)
    elif isinstance(node, exp.LimitOptions):
        node.set("with_ties", None)  # a result that is tied at its limit is not scored anyway
    elif isinstance(node, exp.Select):
        node.set("options", None)  # hints to the optimiser
        _rename_shadowing_elements(node)
        _point_at_outputs(node, dialect)
    elif other := _other_call(node, dialect):
        node.replace(other)


def _other_call(node: exp.Expr, dialect: str) -> exp.Expr | None:
    if isinstance(node, exp.Like) and dialect in _LIKE_IGNORES_CASE:
        return exp.ILike(**node.args)
    if isinstance(node, exp.Lambda) and node.this.is_string:  # `f(doc -> 'key')` parses as a lambda
        return _json_read(exp.Column(this=node.expressions[0]), node.this.name)
    if isinstance(node, exp.Exists) and isinstance(node.expression, exp.Lambda):
        return exp.paren(exp.ArraySize(this=exp.ArrayFilter(this=node.this, expression=node.expression)) > 0)
    if isinstance(node, exp.JSONBContainsTopKey):
        return exp.paren(_json_read(node.this, node.expression.name).is_(exp.null()).not_())
    if isinstance(node, exp.ArrayContainsAll) and node.expression.name.startswith('{"'):
        return _containment(node.this, node.expression.name)
    return conversion(node, dialect) or other_function(node)


def _containment(document: exp.Expr, written: str) -> exp.Expr | None:
    """`doc @> '{"lang": "fi"}'` as a test of each key, if all its values are plain."""
    try:
        wanted = msgspec.json.decode(written, type=dict[str, str | bool | int | float])
    except msgspec.DecodeError:
        return None
    texts = {key: value if isinstance(value, str) else str(value).lower() for key, value in wanted.items()}
    return exp.paren(exp.and_(*(_json_read(document.copy(), key).eq(text) for key, text in texts.items())))


def _changes_nothing(node: exp.Expr) -> bool:
    """JSON is read from text as well as from JSON, and synthetic text needs no collation."""
    if isinstance(node, exp.Cast):
        return node.to.is_type("json", "jsonb", "variant", "object", "super")
    if isinstance(node, exp.ParseJSON):
        return isinstance(node.this, (exp.Column, *JSON_READS))
    return isinstance(node, exp.Collate | exp.ToVariant)


def _quoted_text(column: exp.Column, dialect: str) -> None:
    """SQLite reads the "web" of `channel = "web"` as text when no column has that name."""
    test = column.parent
    if dialect != "sqlite" or column.table or not column.this.args.get("quoted") or column.arg_key == "this":
        return
    if isinstance(test, exp.Predicate) and not any(name.quoted for name in test.this.find_all(exp.Identifier)):
        column.replace(exp.Literal.string(column.name))


def _variant_step(node: exp.Dot | exp.Bracket) -> None:
    step = node.expression if isinstance(node, exp.Dot) else node.expressions[0]
    if isinstance(node.this, (exp.Column, *JSON_READS)) and isinstance(step, exp.Identifier | exp.Literal):
        node.replace(_json_read(node.this, int(step.name) if step.is_int else step.name))


def _json_read(document: exp.Expr, step: str | int) -> exp.Expr:
    part = exp.JSONPathSubscript(this=step) if isinstance(step, int) else exp.JSONPathKey(this=step)
    return exp.JSONExtract(this=document, expression=exp.JSONPath(expressions=[exp.JSONPathRoot(), part]))


def _table_function(node: exp.Expr, dialect: str) -> None:
    """Whatever lists the elements of a JSON array, or the parts of a text, becomes Snowflake's LATERAL FLATTEN."""
    array = _listed(node.this, dialect)
    if array is None:
        _lateral_join(node)
        return
    names = () if dialect == "snowflake" else (node.alias, *node.alias_column_names)
    alias = node.alias or "flattened"
    for column in list((node.parent_select or node).find_all(exp.Column)):
        if column.name in names and column.table in ("", alias):
            element = exp.column("value", alias)
            column.replace(element.as_(column.name) if isinstance(column.parent, exp.Select) else element)
    columns = list(map(exp.to_identifier, FLATTEN_COLUMNS))
    table_alias = exp.TableAlias(this=exp.to_identifier(alias), columns=columns)
    node.replace(exp.Lateral(this=exp.Explode(this=array), alias=table_alias))


def _listed(function: exp.Expr, dialect: str) -> exp.Expr | None:
    if isinstance(function, exp.Explode) and dialect == "snowflake":
        arguments = list(function.iter_expressions())
        named = {item.this.name.lower(): item.expression for item in arguments if isinstance(item, exp.Kwarg)}
        array, path = named.get("input", arguments[0]), named.get("path")
        return _json_read(array, path.name) if path and path.name else array
    if not isinstance(function, exp.Anonymous) or not function.expressions:
        return None
    first, *others = function.expressions
    if function.name.lower() in _SPLITTERS and others:
        return exp.Split(this=first, expression=others[0])
    return first if function.name.lower().replace("jsonb", "json") in _JSON_ARRAYS else None


def _lateral_join(node: exp.Expr) -> None:
    """CROSS APPLY and OUTER APPLY."""
    is_cross = node.args.get("cross_apply")
    if is_cross is not None and isinstance(node.parent, exp.Join):
        node.set("cross_apply", None)
        node.parent.set("side", None if is_cross else "LEFT")
        node.parent.set("on", exp.true())


def _rename_shadowing_elements(select: exp.Select) -> None:
    """After `UNNEST(items) AS items`, BigQuery means the element by that name. DuckDB finds it ambiguous."""
    for join in select.args.get("joins") or []:
        source = join.this
        if isinstance(source, exp.Unnest) and source.alias_column_names[:1] == [source.expressions[0].name]:
            name = source.alias_column_names[0]
            source.args["alias"].columns[0].set("this", f"{name} element")
            for column in select.find_all(exp.Column):
                earlier = column.find_ancestor(exp.From, exp.With)
                is_array = (
                    isinstance(column.parent, exp.Unnest) and f"{name} element" in column.parent.alias_column_names
                )
                is_outside = is_array or (earlier and earlier.parent is select)
                if column.parts[0].name == name and not is_outside:
                    column.parts[0].set("this", f"{name} element")


def _point_at_outputs(select: exp.Select, dialect: str) -> None:
    """Turn a key that names an output into that output's position, where DuckDB would look for something else."""
    if select.is_star:
        return
    outputs = {output.alias_or_name.lower(): (place, output) for place, output in enumerate(select.expressions, 1)}
    group, order = select.args.get("group"), select.args.get("order")
    for key in list(group.expressions) if group else ():
        place, output = outputs.get(key.name.lower(), (0, key))
        is_bare = isinstance(key, exp.Column) and not key.table
        if place and is_bare and (isinstance(output, exp.Column) or dialect == "bigquery"):
            key.replace(exp.Literal.number(place))
    for key in order.expressions if order and dialect == "tsql" else ():
        if key.this.is_string and key.this.name.lower() in outputs:
            key.set("this", exp.Literal.number(outputs[key.this.name.lower()][0]))
