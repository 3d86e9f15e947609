"""The logs of a real server, in both of its formats and with both of the settings that log statements."""

import time
from contextlib import suppress

import psycopg
import pytest

from tests.ingest.logs import reaching_sessions
from tests.mining import run_stages
from tests.postgres import postgres_server
from turnmine.core.errors import UserError
from turnmine.core.sources import Source

LOGGING = {
    "logging_collector": "on",
    "log_destination": "stderr,csvlog,jsonlog",
    "log_timezone": "Asia/Kolkata",
}
USERS = {
    "before": "log_statement = 'all'",
    "after": "log_min_duration_statement = 0",
}
# Each is sent as it stands or with parameters, and should come out with this text and status.
WORK = [
    ("SELECT port,\n  '\"a\", b' FROM calls", None, "success"),
    ("SELECT prt FROM calls", None, "error"),
    ("SELEC 1", None, "error"),
    ("SELECT 1 / (tonnes - tonnes) FROM calls", None, "error"),
    ("SELECT 1 FROM calls WHERE port = %s AND tonnes > %s", ["O'Hara, $2 = 'x'", 7], "success"),
    ("EXECUTE heavy(40)", None, "success"),
]
FILLED = [
    "SELECT 1 FROM calls WHERE port = 'O''Hara, $2 = ''x''' AND tonnes > 7",
    "SELECT port FROM calls WHERE tonnes > 40",
]


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("postgres") / "log"
    with postgres_server(keep_logs_in=folder, **LOGGING) as server:
        with psycopg.connect(server.url(), autocommit=True) as admin:
            admin.execute("CREATE TABLE calls AS SELECT 'Vigo' AS port, 50 AS tonnes")
            for user, setting in USERS.items():
                admin.execute(f'CREATE USER "{user}" SUPERUSER; ALTER USER "{user}" SET {setting}')
        connections = [psycopg.connect(server.url(user), autocommit=True) for user in USERS]
        for connection in connections:
            connection.execute("PREPARE heavy(int) AS SELECT port FROM calls WHERE tonnes > $1")
        for sql, parameters, _ in WORK:
            for connection in connections:
                with suppress(psycopg.Error):
                    connection.execute(sql, parameters)
            time.sleep(1.1)  # any faster would be a dashboard's burst
        for connection in connections:
            connection.close()
    return folder


@pytest.mark.parametrize("pattern", ["*.csv", "*.json", ""])
def test_each_statement_comes_out_once_with_its_values_and_its_error(read, logs, pattern):
    found = reaching_sessions(read(logs / pattern, timezone="Asia/Kolkata"))
    texts = [sql for sql, _, _ in WORK[:-2]] + FILLED
    for user in USERS:
        own = [statement for statement in found if statement["person"] == user]
        assert [statement["sql"] for statement in own] == texts
        assert [statement["status"] for statement in own] == [status for _, _, status in WORK]
        assert own[3]["error"] == "division by zero"


def test_an_ambiguous_zone_abbreviation_is_not_guessed(read, logs):
    with pytest.raises(UserError, match="timezone"):
        read(logs / "*.csv")


def test_the_servers_log_becomes_candidates(start_run, logs):
    candidates = run_stages(start_run(timezone="Asia/Kolkata"), [Source(str(logs))])
    assert [candidate.dialect for candidate in candidates] == ["postgres"] * len(USERS)
    assert candidates[0].turns[-1].gold_sql == FILLED[-1]
