from functools import partial

import polars as pl

from turnmine.core.store import Shard, Table, refresh, sweep

FRUIT = Table("fruit", pl.Schema({"kind": pl.String()}), counted="kind")


def shards(**days):
    return {day: Shard(kinds, partial(pl.DataFrame, {"kind": kinds})) for day, kinds in days.items()}


def stored(run):
    return FRUIT.scan(run).collect()["kind"].to_list()


def test_only_days_with_new_inputs_are_built(start_run):
    run = start_run()
    assert refresh(run, shards(mon=["fig"], tue=["fig", "plum"]), FRUIT).reworked == 2
    result = refresh(run, shards(mon=["fig"], tue=["pear"], wed=["fig"]), FRUIT)
    assert (result.reworked, result.rows, result.counts) == (2, 3, {"fig": 2, "pear": 1})
    assert stored(run) == ["fig", "pear", "fig"]


def test_a_day_that_is_no_longer_wanted_goes_with_the_sweep(start_run):
    run = start_run()
    old = refresh(run, shards(mon=["fig"], tue=["plum"]), FRUIT).parts["tue"]
    refresh(run, shards(mon=["fig"]), FRUIT)
    assert FRUIT.path(run, old.stamp).exists()
    sweep(run)
    assert not FRUIT.path(run, old.stamp).exists()
    assert stored(run) == ["fig"]


def test_work_finished_before_a_crash_is_not_repeated(start_run):
    run = start_run()
    refresh(run, shards(mon=["fig"]), FRUIT)
    (FRUIT.folder(run) / "parts.json").write_text("{cut sho")
    assert refresh(run, shards(mon=["fig"]), FRUIT).reworked == 0
    assert stored(run) == ["fig"]


def test_a_damaged_file_is_built_again_and_a_copied_one_is_not(start_run):
    run = start_run()
    parts = refresh(run, shards(mon=["fig"], tue=["plum"]), FRUIT).parts
    damaged, copied = (FRUIT.path(run, part.stamp) for part in parts.values())
    damaged.write_bytes(damaged.read_bytes()[:-9])
    copied.write_bytes(copied.read_bytes())
    assert refresh(run, shards(mon=["fig"], tue=["plum"]), FRUIT).reworked == 1
    assert stored(run) == ["fig", "plum"]
