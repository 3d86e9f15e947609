"""One spelling for what dialects spell in many ways, so that the rules that follow need to know only that one."""

from datetime import datetime

from sqlglot import exp

from turnmine.sql.purity import pure_query
from turnmine.sql.transpile import pin_clock, stored_tables

JSON_READS = (exp.JSONExtract, exp.JSONExtractScalar, exp.JSONBExtract, exp.JSONBExtractScalar)
FLATTEN_COLUMNS = ("seq", "key", "path", "index", "value", "this")
STORED = "stored"  # marks, in a table's `meta`, that it is no CTE

_JSON_ARRAYS = ("json_array_elements", "jsonb_array_elements", "json_array_elements_text", "jsonb_array_elements_text")


def plain_query(sql: str, dialect: str, now: datetime) -> exp.Expr:
    """A pure query's tree, with names in lower case and each stored table's name as one identifier."""
    tree = pure_query(sql, dialect)
    while isinstance(tree, exp.Subquery) and not any(tree.args.get(part) for part in ("order", "limit", "with_")):
        tree = tree.this.pop()
    pin_clock(tree, now)
    for node in reversed(list(tree.walk())):  # children first
        _respell(node, dialect)
    for identifier in tree.find_all(exp.Identifier):
        identifier.args.update(this=identifier.name.lower(), quoted=True, temporary=None, global_=None)
    _flatten_table_names(tree)
    return tree


def _respell(node: exp.Expr, dialect: str) -> None:
    if isinstance(node, exp.Dot | exp.Bracket) and dialect == "snowflake":
        _variant_step(node)
    elif isinstance(node, exp.Lambda) and node.this.is_string:  # `f(doc -> 'key')` parses as a lambda
        node.replace(_json_read(exp.Column(this=node.expressions[0]), node.this.name))
    elif isinstance(node, exp.ParseJSON) and isinstance(node.this, (exp.Column, *JSON_READS)):
        node.replace(node.this)
    elif isinstance(node, exp.Cast) and node.to.is_type("json", "jsonb", "variant", "object", "super"):
        node.replace(node.this)
    elif isinstance(node, exp.TableFromRows | exp.Lateral | exp.Table):
        _table_function(node, dialect)


def _variant_step(node: exp.Dot | exp.Bracket) -> None:
    step = node.expression if isinstance(node, exp.Dot) else node.expressions[0]
    if isinstance(node.this, (exp.Column, *JSON_READS)) and isinstance(step, exp.Identifier | exp.Literal):
        node.replace(_json_read(node.this, int(step.name) if step.is_int else step.name))


def _json_read(document: exp.Expr, step: str | int) -> exp.Expr:
    part = exp.JSONPathSubscript(this=step) if isinstance(step, int) else exp.JSONPathKey(this=step)
    return exp.JSONExtract(this=document, expression=exp.JSONPath(expressions=[exp.JSONPathRoot(), part]))


def _table_function(node: exp.Expr, dialect: str) -> None:
    """Whatever lists the elements of a JSON array becomes Snowflake's LATERAL FLATTEN."""
    function = node.this
    if isinstance(function, exp.Explode) and dialect == "snowflake":
        arguments = list(function.iter_expressions())
        named = {item.this.name.lower(): item.expression for item in arguments if isinstance(item, exp.Kwarg)}
        array = named.get("input", arguments[0])
        if (path := named.get("path")) and path.name:
            array = _json_read(array, path.name)
    elif isinstance(function, exp.Anonymous) and function.name.lower() in (*_JSON_ARRAYS, "json_each"):
        array = function.expressions[0]
        for column in list((node.parent_select or node).find_all(exp.Column)):
            if not column.table and column.name in (node.alias, *node.alias_column_names):
                column.replace(exp.column("value", node.alias))
    else:
        return
    alias = exp.TableAlias(
        this=exp.to_identifier(node.alias or "flattened"), columns=list(map(exp.to_identifier, FLATTEN_COLUMNS))
    )
    node.replace(exp.Lateral(this=exp.Explode(this=array), alias=alias))


def _flatten_table_names(tree: exp.Expr) -> None:
    qualifiers = set()
    for table in stored_tables(tree):
        parts = [part.name.lower() for part in table.parts]
        qualifiers |= {tuple(parts[-2:])}
        if not table.alias:
            table.set("alias", exp.TableAlias(this=exp.to_identifier(parts[-1], quoted=True)))
        table.set("this", exp.to_identifier(".".join(parts), quoted=True))
        for part in ("db", "catalog", "hints", "when", "version", "only"):
            table.set(part, None)
        table.meta[STORED] = True
    for column in tree.find_all(exp.Column):
        if (column.db, column.table) in qualifiers:
            column.set("db", None)
            column.set("catalog", None)


def tables_of(tree: exp.Expr) -> list[exp.Table]:
    return [table for table in tree.find_all(exp.Table) if table.meta.get(STORED)]


def exploded(source: exp.Expr) -> exp.Expr | None:
    """The array, if this item of a FROM clause lists the elements of one."""
    inner = source.this if isinstance(source, exp.Lateral | exp.Table) else source
    if isinstance(inner, exp.Unnest) and inner.expressions:
        return inner.expressions[0]  # type: ignore[no-any-return]
    return inner.this if isinstance(inner, exp.Explode) else None


def json_steps(read: exp.Expr, element: str) -> tuple[str, ...]:
    path = read.expression
    if isinstance(path, exp.JSONPath):
        return tuple(part.name if isinstance(part, exp.JSONPathKey) else element for part in path.expressions[1:])
    return tuple(path.name.strip("{}").split(","))


def row_limit(query: exp.Expr) -> int:
    """How many rows a query reaches for with LIMIT, TOP or FETCH and any OFFSET; 0 if it takes all."""
    clauses = [query.args.get("limit"), query.args.get("offset")]
    counts = [clause.args.get("count") or clause.expression for clause in clauses if clause]
    return sum(int(count.unnest().to_py()) for count in counts if count and count.unnest().is_int)
