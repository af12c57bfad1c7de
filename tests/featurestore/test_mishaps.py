"""The store under real extractions. `benchmarks/crashes.py` runs the same trials at full size."""

import math
import os
import random
from pathlib import Path

import pytest

from benchmarks.crashes import Trials, write_sound
from fx.featurestore import Store
from fx.pipeline import extract


def test_kills_a_full_disk_and_overlapping_runs_end_as_a_clean_run_does(tmp_path):
    trials = Trials(tmp_path, files=4, rounds=1, seed=0)
    trials.kill("extract", while_writing=True)
    trials.kill("compact", while_writing=True)
    assert not trials.fill_disk(12_000, mount=False)
    trials.overlap()


def follow_history(seed, extractions):
    """The model is two dictionaries of each file's level: as it is on disk, and as it was last extracted."""
    choose, folder, store = random.Random(seed), Path(f"sounds{seed}"), Store(f"store{seed}")
    folder.mkdir()
    on_disk, stored = {}, {}

    def write(item):
        on_disk[item] = choose.uniform(0.1, 0.9)
        write_sound(folder / item, 250, 0.1, on_disk[item])

    write("first.wav")
    for _ in range(extractions):
        for action in choose.choices(["add", "add", "change", "touch", "remove"], k=6):
            item = choose.choice(sorted(on_disk))
            if action == "touch":
                os.utime(folder / item, (0, choose.randrange(10**9)))
            elif action == "remove" and len(on_disk) > 1:
                (folder / item).unlink()
                del on_disk[item]
            else:
                write(item if action == "change" else f"{choose.randrange(12)}.wav")
        prune = choose.random() < 0.5
        report = extract(folder, store=store, features="audio", workers=1, prune=prune)
        assert report.done == len(on_disk.items() - stored.items())
        stored = {**({} if prune else stored), **on_disk}
        if choose.random() < 0.5:
            assert set(store.compact()["after"].to_pylist()) == {1}
        found = store.query("select item, audio_loudness_mean from summary").to_pydict().values()
        loudness = {item: 20 * math.log10(level / math.sqrt(2)) for item, level in stored.items()}
        assert dict(zip(*found, strict=True)) == pytest.approx(loudness, abs=0.01)
        assert store.query("from audio").num_rows == 7 * len(stored)
        assert not store.check().problems


def test_the_store_follows_a_folder_through_changes():
    follow_history(seed=1, extractions=3)
