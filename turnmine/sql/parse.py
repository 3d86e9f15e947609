"""Text to tokens and trees, once, without raising and without quoting SQL to a log."""

import logging
from dataclasses import dataclass
from functools import cache
from typing import Literal

from sqlglot import Dialect, exp
from sqlglot.errors import SqlglotError
from sqlglot.tokenizer_core import Token

# sqlglot's warnings quote the statement.
logging.getLogger("sqlglot").disabled = True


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
    try:
        trees = grammar.parser().parse(tokens, text)
    except RecursionError:
        return Parsed(text, dialect, tokens, [], "too_complex")
    except Exception:  # on malformed SQL, sqlglot's function builders raise much besides its own errors
        return Parsed(text, dialect, tokens, [], "syntax")
    return Parsed(text, dialect, tokens, [tree for tree in trees if tree and not isinstance(tree, exp.Semicolon)])
