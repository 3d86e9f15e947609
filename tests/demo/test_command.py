"""The demo, through the whole pipeline, as a user runs it."""

import json
import re
import shutil
from collections import Counter

import pytest

from tests.mining import json_lines, turnmine, write_log
from tests.pipelines.history import ROWS
from turnmine.demo.scripts import read_scripts

PLANTED = re.compile(
    rb"(?i)fizzleworth|snugglewick|wobbleton|puddlejump|snorewood|pennywhist|puddlefoot|hobblestone|bramblewick|555-0143"
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("demo")


@pytest.fixture(scope="module")
def first_run(folder):
    return turnmine("demo", cwd=folder)


@pytest.fixture(scope="module")
def sessions(folder, first_run):
    return json_lines(turnmine("candidates", cwd=folder))


def test_it_shows_the_funnel_a_session_and_what_to_try(first_run):
    for expected in ("automated", "unattributed", "coreference ←", "turnmine review"):
        assert expected in first_run.stdout
    assert "Warning" not in first_run.stderr


def test_every_session_comes_out_labelled_as_it_was_written(sessions):
    written = [tuple(step.shows for step in s.steps if step.shows not in ("peek", "rerun")) for s in read_scripts()]
    assert Counter(tuple(turn["turn_type"] for turn in session["turns"]) for session in sessions) == Counter(written)


def test_every_turn_has_a_question_and_every_answer_a_preview(sessions):
    turns = [turn for session in sessions for turn in session["turns"]]
    assert all(turn["utterance"] for turn in turns)
    assert all(turn["result_preview"] for turn in turns if turn["gold_sql"])


def test_no_planted_name_is_published(folder, first_run, sessions):
    workspace = folder / "turnmine-workspace"
    files = [path for path in workspace.rglob("*") if path.is_file() and not path.is_relative_to(workspace / "private")]
    assert PLANTED.search((workspace / "private/demo/query_history.csv").read_bytes())
    for content in (first_run.stdout.encode(), json.dumps(sessions).encode(), *(path.read_bytes() for path in files)):
        assert not PLANTED.search(content)


def test_a_second_run_prints_the_same(folder, first_run):
    assert turnmine("demo", cwd=folder).stdout == first_run.stdout


def test_it_makes_way_for_real_logs_and_settings(folder, first_run, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    log = write_log(tmp_path / "log.jsonl", ROWS)
    assert "made way" in turnmine("run", log, cwd=tmp_path).stderr
    assert {session["supplier"] for session in json_lines(turnmine("candidates", cwd=tmp_path))} == {"default"}
    assert "Wrote" in turnmine("init", cwd=tmp_path).stderr
