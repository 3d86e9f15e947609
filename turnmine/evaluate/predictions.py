"""Reads a model's predictions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec

from turnmine.core.errors import UserError
from turnmine.core.files import read_utf8

LARGEST_FILE = 2 << 30  # bytes


class Prediction(msgspec.Struct, frozen=True, omit_defaults=True):
    session_id: str
    turn: int
    sql: str | None = None
    action: Literal["answer", "ask_clarification"] | None = None

    @property
    def asks_back(self) -> bool:
        return self.action == "ask_clarification"


def read_predictions(path: Path) -> tuple[list[Prediction], list[int]]:
    """The predictions of a JSON Lines file or a JSON array, and the numbers of the entries that are none."""
    if path.exists() and path.stat().st_size > LARGEST_FILE:
        raise UserError(f"{path} is larger than 2 GiB. Keep only session_id, turn, sql and action in it.")
    predictions, unreadable = [], []
    for number, entry in _entries(read_utf8(path)):
        try:
            predictions.append(msgspec.json.decode(entry, type=Prediction, strict=False))
        except (msgspec.DecodeError, RecursionError):
            unreadable.append(number)
    if unreadable and not predictions:
        raise UserError(
            f"{path} holds no prediction. Write one on each line, as "
            '{"session_id": "s-...", "turn": 1, "sql": "SELECT ..."}, or with "action": "ask_clarification".'
        )
    return predictions, unreadable


def _entries(text: str) -> Iterator[tuple[int, str | msgspec.Raw]]:
    try:
        yield from enumerate(msgspec.json.decode(text, type=list[msgspec.Raw]), 1)
    except (msgspec.DecodeError, RecursionError):
        yield from ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip())
