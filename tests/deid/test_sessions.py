"""Secrets that cross from turn to turn and from session to session, followed into every published field."""

import msgspec
import pytest

from tests.deid.value_cases import holds
from tests.mining import mine_rows, row
from turnmine.candidates.published import publication

DAY = 86_400
SESSIONS = {
    "a temp table renames its columns": (
        [
            "CREATE TEMP TABLE t AS SELECT surname AS category, diagnosis AS status, ssn AS amount FROM patients",
            "SELECT COUNT(*) FROM t WHERE category = 'Swan' AND status = 'gout'",
            "SELECT COUNT(*) FROM t WHERE category = 'Swan' AND amount > 219449871",
        ],
        ["swan", "gout", "219449871"],
    ),
    "names repeat a part of a value": (
        [
            "CREATE TEMP TABLE teapot_orders AS SELECT * FROM orders WHERE company = 'Marble Teapot'",
            "SELECT SUM(amount) AS marble_total FROM teapot_orders",
            "SELECT * FROM TABLE(RESULT_SCAN(LAST_QUERY_ID())) WHERE marble_total > 100",
        ],
        ["marble", "teapot"],
    ),
    "variables hold the values": (
        [
            "SET who = 'Quiet River'",
            "SET rep = 7730419",
            "SELECT SUM(amount) AS quiet_river_sales FROM invoices WHERE account_name = $who",
            "SELECT region, SUM(amount) FROM invoices WHERE account_name = $who AND rep_id = $rep GROUP BY 1",
        ],
        ["quiet", "river", "7730419"],
    ),
    "another session showed whose the values are": (
        [
            "SELECT SUM(amount) FROM invoices WHERE segment = 'Marble Teapot'",
            "SELECT region, SUM(amount) FROM invoices WHERE tag = 'quiet river' GROUP BY 1",
        ],
        ["marble", "teapot", "quiet", "river"],
    ),
}


@pytest.mark.parametrize("order", [1, -1])
def test_no_published_field_holds_a_secret_and_no_session_is_withheld(start_run, order):
    run = start_run()
    rows = [
        row(f"analyst{day}", day * DAY + number * (number + 90), sql)
        for day, (statements, _) in enumerate(list(SESSIONS.values())[::order])
        for number, sql in enumerate(statements)
    ]
    candidates = mine_rows(run, rows)
    published = msgspec.json.encode([candidates, publication(run.workspace, run.name).snapshot]).decode()
    published += (run.published / "privacy-report.html").read_text(encoding="utf-8")
    assert len(candidates) == len(SESSIONS)
    assert [secret for _, secrets in SESSIONS.values() for secret in secrets if holds(published, secret)] == []
