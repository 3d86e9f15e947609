"""Text to tokens and trees, once, without raising and without quoting SQL to a log."""

import logging
from dataclasses import dataclass
from functools import cache
from typing import Literal

from sqlglot import Dialect, exp
from sqlglot.errors import SqlglotError
from sqlglot.tokenizer_core import Token, TokenType

from turnmine.sql.batches import with_semicolons

# sqlglot's warnings quote the statement.
logging.getLogger("sqlglot").disabled = True

MOST_NESTING = 128  # the compiled parser does not always check its stack, and would crash the process
_SHORT = 2000  # tokens: too few to fill a stack
_OPENERS = frozenset({TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE, TokenType.CASE})
_CLOSERS = frozenset({TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE, TokenType.END})


@dataclass(slots=True)
class Parsed:
    text: str
    dialect: str
    tokens: list[Token]  # after a tokenizer error, those before it
    trees: list[exp.Expr]  # one for each statement; none if there is a problem
    problem: Literal["tokens", "syntax", "too_complex"] | None = None


@cache
def get_dialect(name: str) -> Dialect:
    return Dialect.get_or_raise(name)


def parse(text: str, dialect: str) -> Parsed:
    grammar = get_dialect(dialect)
    tokenizer = grammar.tokenizer()
    try:
        tokens = tokenizer.tokenize(text)
    except SqlglotError:
        return Parsed(text, dialect, tokenizer.tokens, [], "tokens")
    if (len(tokens) > _SHORT or text.count("(") > MOST_NESTING) and _nests_too_deeply(tokens):
        return Parsed(text, dialect, tokens, [], "too_complex")
    try:
        trees = grammar.parser().parse(with_semicolons(tokens) if dialect == "tsql" else tokens, text)
    except RecursionError:
        return Parsed(text, dialect, tokens, [], "too_complex")
    except Exception:  # on malformed SQL, sqlglot's function builders raise much besides its own errors
        return Parsed(text, dialect, tokens, [], "syntax")
    return Parsed(text, dialect, tokens, [tree for tree in trees if tree and not isinstance(tree, exp.Semicolon)])


def _nests_too_deeply(tokens: list[Token]) -> bool:
    depth = 0
    for token in tokens:
        if token.token_type in _OPENERS:
            depth += 1
            if depth > MOST_NESTING:
                return True
        elif depth and token.token_type in _CLOSERS:
            depth -= 1
    return False
