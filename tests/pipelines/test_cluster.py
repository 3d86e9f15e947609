"""Shards on worker processes and on a Dask cluster, with workers that die."""

import os
import signal
from functools import partial
from pathlib import Path

import pytest
from distributed import LocalCluster

from tests.mining import mine_rows
from tests.pipelines.history import ROWS
from turnmine.candidates import days
from turnmine.core import executor
from turnmine.core.errors import UserError
from turnmine.core.settings import Settings


def die_once(grave: Path, answer):
    if not grave.exists():
        grave.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return answer


def test_a_dead_process_is_replaced(tmp_path):
    shards = {n: partial(die_once, tmp_path / "grave", n * n) for n in range(4)}
    assert executor.run_shards(Settings(workers=2), shards, label="test", seconds=60) == {0: 0, 1: 1, 2: 4, 3: 9}


def test_a_shard_that_kills_every_worker_is_reported():
    shards = {n: partial(os._exit, 1) for n in range(2)}
    with pytest.raises(UserError, match="Workers died"):
        executor.run_shards(Settings(workers=2), shards, label="test", seconds=60)


def kill_the_first_to_publish(grave):
    """Runs on each worker: whichever first reaches the end of a day's candidates dies there."""
    tally = days.tally
    days.tally = lambda *published: die_once(grave, tally(*published))


@pytest.fixture
def cluster():
    # Dask's defaults listen on every interface, and look up a route to the outside to learn their own address.
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, worker_dashboard_address="127.0.0.1:0", **loopback) as started:
        yield started


def test_a_cluster_gives_the_same_bytes_though_a_worker_dies(cluster, start_run, workspace, expected, monkeypatch):
    monkeypatch.setattr(executor, "WORTH_A_POOL_SECONDS", 0)
    grave = workspace.root.with_name("grave")
    with cluster.get_client() as client:
        client.run(kill_the_first_to_publish, grave)
    workspace.settings_file.write_text(f'scheduler = "{cluster.scheduler_address}"')
    assert mine_rows(start_run(), ROWS) == expected
    assert grave.exists()


def test_a_workers_log_does_not_quote_a_failure(cluster):
    shards = {n: partial(int, "Odile Verhulst") for n in range(2)}
    with pytest.raises(RuntimeError, match="Verhulst"):
        executor.run_shards(Settings(scheduler=cluster.scheduler_address), shards, label="test", seconds=60)
    with cluster.get_client() as client:
        assert "Verhulst" not in str(client.get_worker_logs())
