import json
import subprocess
import sys
from typing import get_args

import pytest
from click.testing import CliRunner

from tests.review.sessions import BY_REGION, pair, publish, sales, session, turn
from turnmine.cli.candidates import STATUSES, TURN_TYPES, candidates
from turnmine.core import candidate
from turnmine.core.statements import Preview


@pytest.fixture
def run(workspace):
    def invoke(*arguments):
        return CliRunner().invoke(candidates, [*arguments, "--workspace", workspace.root], catch_exceptions=False)

    return invoke


def ids(result):
    return [json.loads(line)["session_id"] for line in result.stdout.splitlines()]


def test_the_choices_are_those_of_the_record():
    assert TURN_TYPES == candidate.TURN_TYPES
    assert set(STATUSES) == set(get_args(candidate.ReviewStatus)) - {"withdrawn"}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("", ["s-a1", "s-b1", "s-d1"]),
        ("--min-turns 1 --supplier default", ["s-a1", "s-b1", "s-c1"]),
        ("--max-turns 2", ["s-b1", "s-d1"]),
        ("--turn-type pivot --turn-type COMPARISON", ["s-a1", "s-d1"]),
        ("--min-turns 1 --confidence low", ["s-c1"]),
        ("--status accepted", []),
        ("--limit 1", ["s-a1"]),
    ],
)
def test_filters(workspace, run, arguments, expected):
    publish(workspace, [sales("a"), pair("b"), session(turn("c1", BY_REGION, "Revenue", confidence="low"))])
    publish(workspace, [pair("d", "comparison", supplier="other")], supplier="other")
    result = run(*arguments.split())
    assert ids(result) == expected
    assert ("No session" in result.stderr) == (not expected)


def test_a_mix_reports_its_shortfall_beside_the_data(workspace, run):
    publish(workspace, [pair(f"r{n}") for n in range(6)] + [pair("p", "pivot")])
    result = run("--mix", "pivot=50,refinement=50", "--limit", "4")
    assert len(ids(result)) == 4
    assert "s-p1" in ids(result)
    assert "pivot" in result.stderr


def test_bounds_that_nothing_can_meet_are_refused(run):
    result = run("--max-turns", "1")
    assert result.exit_code == 2
    assert "--min-turns" in result.stderr


def test_the_pretty_view_shows_question_label_sql_and_rows(workspace, run):
    publish(workspace, [sales()])
    shown = run("--pretty").stdout
    for expected in ("only the web channel", "refinement ← 1", "an edit of turn 1", BY_REGION, "120.50", "2 rows"):
        assert expected in shown


def test_text_from_a_log_stays_text(workspace, run):
    odd = "[red]x[/b] :smile: \x1b[2J\x9b\u202e\r"
    preview = Preview([odd], [[odd], [], [1, 2]])
    fields = {"evidence": odd, "error": odd, "status": "error", "result_preview": preview, "gold_clarification": odd}
    publish(workspace, [session(turn("a1", f"SELECT '{odd}'", odd, **fields))])
    shown = run("--pretty", "--min-turns", "1").stdout
    assert shown.count("[red]x[/b] :smile: \\x1b[2J") == 7
    assert set(shown).isdisjoint("\x1b\x9b\u202e\r")


@pytest.mark.parametrize("view", [[], ["--pretty"]])
def test_a_closed_pipe_ends_it_quietly(workspace, view):
    publish(workspace, [sales(f"s{n}-") for n in range(300)])
    command = [sys.executable, "-m", "turnmine", "candidates", "--workspace", workspace.root, *view]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
