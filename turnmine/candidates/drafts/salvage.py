"""What is certain of a query that does not parse: the clauses before the fault, or failing that its table."""

from msgspec.structs import replace
from sqlglot import TokenType

from turnmine.core.frames import Frame, Node
from turnmine.sql.analyse import analyse
from turnmine.sql.parse import parse
from turnmine.sql.sketch import sketch

MOST_CUTS = 4
CLAUSES = frozenset({TokenType.WHERE, TokenType.HAVING, TokenType.QUALIFY, TokenType.ORDER_BY, TokenType.LIMIT})

# As a step of the frame, it makes every draft partial.
_LOST = Node("unparsed")


def salvage_frame(sql: str | None, dialect: str) -> Frame | None:
    """A frame for drafting from, and for nothing else. Pass de-identified SQL."""
    if not sql:
        return None
    tokens = parse(sql, dialect).tokens
    cuts = [token.start for token in tokens if token.token_type in CLAUSES]
    for cut in reversed(cuts[-MOST_CUTS:]):
        frame = analyse(sql[:cut], dialect).frame
        # Cut off before its GROUP BY, a summary would pass for a grand total.
        if frame and frame.tables and (frame.grain or not frame.measures):
            return replace(frame, steps=(*frame.steps, _LOST))
    tables = sketch(sql).tables
    return Frame(tables=tables, steps=(_LOST,)) if tables else None


def is_salvaged(frame: Frame) -> bool:
    return _LOST in frame.steps
