import pytest

from tests.sessionize.casebook import labels_of, read_cases
from turnmine.sessionize.labelling import label_session


@pytest.mark.parametrize("case", read_cases(), ids=lambda case: case.title)
def test_a_session_is_labelled_as_its_file_says(case):
    labelled = label_session(case.statements)

    assert labels_of(labelled) == [(step.kind, step.depends_on) for step in case.steps]
    for step, outcome in zip(case.steps, labelled.outcomes, strict=True):
        turn = outcome.turn
        if step.subtype:
            assert turn.label.subtype == step.subtype
        if "confidence" in step.notes:
            assert turn.label.confidence == step.notes["confidence"]
        if "gold" in step.notes:
            assert ((turn.gold_sql or turn.statement.sql) if turn.has_gold else "none") == step.notes["gold"]
