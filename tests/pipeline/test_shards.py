"""Job arrays."""

import subprocess

import pytest

from fx.featurestore import Store
from fx.pipeline import extract
from fx.pipeline.shards import Shard
from fx.schemas.exceptions import FxError
from tests.featurestore.commands import FX_PROCESS, fx
from tests.pipeline.conftest import FEATURES, column, counts, rows

FIRST, SECOND = Shard(1, 2), Shard(2, 2)


@pytest.mark.parametrize("start", [0, 1])
def test_each_file_has_one_shard_and_the_shards_are_even(start):
    shards = [Shard.parse(f"{index}/7") for index in range(start, start + 7)]
    owners = [[shard for shard in shards if shard.holds(f"day {number}/clip.mp4")] for number in range(7000)]
    assert {len(some) for some in owners} == {1}
    assert all(900 < owners.count([shard]) < 1100 for shard in shards)


@pytest.mark.parametrize("text", ["3/2", "0/0", "-1/2", "1", "/8", "1/2/3", "a/b", ""])
def test_a_shard_that_does_not_exist_is_refused(clips, text):
    result = fx("extract", clips, f"--shard={text}")
    assert (result.exit_code, Store().exists()) == (2, False)


def test_a_single_file_is_not_sharded(clips):
    assert "Leave it out" in fx("extract", clips / "walk.mp4", "--shard", "1/2").stderr


def test_shards_that_race_to_make_the_store_give_one_runs_rows(clips, expected):
    command = [*FX_PROCESS, "extract", clips, "--features", FEATURES, "--workers", "1", "--shard"]
    runs = [subprocess.Popen([*command, f"{index}/3"], stdout=subprocess.DEVNULL) for index in range(3)]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert rows(Store()) == expected
    assert column(Store(), "select sum(done) from runs") == [4]


def test_a_shard_prunes_only_its_own_vanished_files(store, clips):
    items = column(store, "select item from items order by item")
    gone = [next(filter(shard.holds, items)) for shard in (FIRST, SECOND)]
    for item in gone:
        (clips / item).unlink()
    report = extract(clips, shard="1/2", prune=True)
    assert (report.pruned, report.vanished, report.skipped + report.elsewhere) == (1, 0, 2)
    assert column(store, "select item from items order by item") == [item for item in items if item != gone[0]]


def test_replace_refuses_to_drop_what_another_shard_cannot_recompute(store, clips, expected):
    (clips / next(filter(SECOND.holds, column(store, "select item from items")))).unlink()
    with pytest.raises(FxError, match="cannot recompute"):
        extract(clips, shard="1/2", settings={"faces.main": "left"}, replace=True)
    assert rows(store) == expected


def test_later_shards_redo_all_that_the_first_one_dropped(store, clips, expected):
    options = {"features": "faces", "settings": {"faces.main": "longest"}, "replace": True, "workers": 1}
    reports = [extract(clips, shard=shard, **options) for shard in ("1/2", "2/2")]
    assert sum(report.done for report in reports) == 4
    assert rows(store, ["landmarks"])["landmarks"] == expected["landmarks"]
    assert counts(extract(clips)) == (0, 4, 0)
