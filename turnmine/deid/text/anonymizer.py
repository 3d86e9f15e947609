"""Writes pseudonyms into a text, as an operator of Presidio's anonymizer."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from presidio_anonymizer import AnonymizerEngine
from presidio_anonymizer.entities import OperatorConfig, RecognizerResult
from presidio_anonymizer.operators import Operator, OperatorType

from turnmine.deid.text.replacements import Replacement

AT_ONCE = 32  # Presidio compares every finding with every other


class PseudonymOperator(Operator):
    """Presidio's own `hash` salts at random, so a question would not agree with its SQL."""

    def operate(self, text: str, params: dict[str, Any] | None = None) -> str:
        return str((params or {})["pseudonyms"][text])

    def validate(self, params: dict[str, Any] | None = None) -> None:
        if "pseudonyms" not in (params or {}):
            raise ValueError("The pseudonym operator needs `pseudonyms`, a mapping from raw text to published text.")

    def operator_name(self) -> str:
        return "pseudonym"

    def operator_type(self) -> OperatorType:
        return OperatorType.Anonymize


def anonymize(text: str, replacements: Sequence[Replacement]) -> str:
    """The replacements are in order and do not overlap."""
    for start in reversed(range(0, len(replacements), AT_ONCE)):  # from the end, so that earlier offsets hold
        some = replacements[start : start + AT_ONCE]
        results = [RecognizerResult(each.kind, each.start, each.end, 1) for each in some]
        operator = OperatorConfig("pseudonym", {"pseudonyms": {each.raw: each.published for each in some}})
        text = _engine().anonymize(text, results, {"DEFAULT": operator}, merge_entities_with_spaces=False).text
    return text


@cache
def _engine() -> AnonymizerEngine:
    engine = AnonymizerEngine()  # type: ignore[no-untyped-call]
    engine.add_anonymizer(PseudonymOperator)
    return engine
