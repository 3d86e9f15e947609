"""`turnmine ui`, with Dagster's real daemon."""

import os
import socket
import subprocess
import sys
import time
from contextlib import suppress

import dagster as dg
import httpx
import psutil

from tests.mining import write_log
from tests.pipelines.history import ROWS
from turnmine.candidates.published import read_published
from turnmine.pipelines.instance import dagster_home

SETTINGS = """
[suppliers.default]
drop_folder = "private/drop"
schedule = "* * * * *"
"""
PATIENCE_SECONDS = 300


def test_a_schedule_and_a_sensor_start_runs_until_it_is_told_to_stop(workspace, expected):
    workspace.settings_file.write_text(SETTINGS)
    (workspace.private / "drop").mkdir()
    log = write_log(workspace.private / "drop" / "log.jsonl", ROWS)
    os.utime(log, (time.time() - 60,) * 2)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "turnmine", "ui", "--port", str(port), "--workspace", workspace.root]
    with dg.DagsterInstance.from_config(str(dagster_home(workspace))) as instance, subprocess.Popen(command) as ui:

        def started_by():
            finished = instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.SUCCESS]))
            return {run.tags.get("dagster/schedule_name") or run.tags["dagster/sensor_name"] for run in finished}

        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while len(started_by()) < 2 and ui.poll() is None and time.monotonic() < deadline:
                time.sleep(1)
            assert started_by() == {"nightly_default", "drop_folder_default"}
            assets = httpx.post(f"http://127.0.0.1:{port}/graphql", json={"query": "{assetNodes {assetKey {path}}}"})
            assert {"assetKey": {"path": ["default", "candidate_sessions"]}} in assets.json()["data"]["assetNodes"]
            family = psutil.Process(ui.pid).children(recursive=True)
            sockets = [each for process in family if process.is_running() for each in sockets_of(process)]
            assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
        finally:
            ui.terminate()
        assert ui.wait(PATIENCE_SECONDS) == 0
    assert list(read_published(workspace)) == expected


def sockets_of(process):
    with suppress(psutil.NoSuchProcess):
        return process.net_connections()
    return []
