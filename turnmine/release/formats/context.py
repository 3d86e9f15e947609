"""What a model is told about the database before a session begins."""

from turnmine.core.schema import Column, Join, Metric, SchemaTable
from turnmine.release.records import Contents, Session
from turnmine.sql.implied.relations import find_table


class Schemas:
    """Gives each session only the tables that it reads, so that no prompt carries a table across the split."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._declared: dict[tuple[str, str], dict[str, SchemaTable]] = {}
        for snapshot in contents.snapshots.values():
            for table in snapshot.tables if snapshot.source != "observed" else ():
                name = table.name.lower()
                self._declared.setdefault((snapshot.id, name.rpartition(".")[2]), {})[name] = table

    def tables(self, session: Session) -> list[SchemaTable]:
        """As declared, or else as the validation database has them."""
        types: dict[str, dict[str, str]] = {}
        for database_id in dict.fromkeys(turn.database_id for turn in session.turns if turn.database_id):
            for name, table in self._contents.databases[database_id].items():
                types[name] = {column: table[column].type for column in table} | types.get(name, {})
        tables = {}
        for name, columns in types.items():
            namesakes = self._declared.get((session.schema_snapshot_id or "", name.rpartition(".")[2]), {})
            inferred = SchemaTable(name, tuple(Column(*column) for column in sorted(columns.items())))
            described = namesakes.get(find_table(name, namesakes) or "", inferred)
            tables[described.name] = described
        return list(tables.values())

    def joins(self, session: Session) -> tuple[Join, ...]:
        snapshot = self._contents.snapshots.get(session.schema_snapshot_id or "")
        return snapshot.joins if snapshot else ()

    def metrics(self, session: Session) -> list[Metric]:
        glossary = self._contents.glossaries.get(session.metric_glossary_ref or "")
        return [metric for metric in glossary.metrics if metric.name in session.metrics] if glossary else []

    def system_prompt(self, session: Session) -> str:
        parts = [f"Answer each question with one {session.dialect} SQL query, or ask if the question is unclear."]
        parts += map(_definition, self.tables(session))
        if metrics := self.metrics(session):
            parts.append("\n".join(["Metrics:", *(f"- {metric.name} = {metric.expression}" for metric in metrics)]))
        return "\n\n".join(parts)


def _definition(table: SchemaTable) -> str:
    lines = [f"CREATE TABLE {table.name} ({_comment(table.description)}"]
    for column in table.columns:
        name = column.name if column.name.isidentifier() else f'"{column.name}"'
        comma = "" if column is table.columns[-1] else ","
        lines.append(f"  {name} {column.type or ''}".rstrip() + comma + _comment(column.description))
    return "\n".join([*lines, ");"])


def _comment(description: str | None) -> str:
    return f" -- {' '.join(description.split())}" if description else ""
