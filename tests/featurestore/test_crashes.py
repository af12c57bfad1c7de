"""Whatever step a change is cut short at, the store shows all of it or none."""

import errno
import itertools
import os
import random
import shutil
import time
from contextlib import contextmanager

import pytest

from fx.featurestore import Store, merging
from tests.featurestore.sample import POINTS, SPEEDS, bare, expected, fill, in_order, process, put, put_error

TABLES = ("speeds", "points", "errors")


def write(store):
    """Replaces part of a file, adds an item and clears an error."""
    fill(store, "a", "c", version=2)


CHANGES = {
    "write": write,
    "prune": lambda store: store.prune("clips", ["a", "c"]),
    "replace": lambda store: store.declare("clips", {SPEEDS: {"version": 2}, POINTS: {"version": 2}}, replace=True),
    "remove": lambda store: store.remove_corpus("clips"),
}


@pytest.fixture
def store(store, monkeypatch):
    monkeypatch.setattr(merging, "FAN_IN", 2)  # So that `write` also merges.
    with store.writer("clips", {}) as writer:
        put(writer, "a")
        put(writer, "b")
        put_error(writer, "c")
    return store


@contextmanager
def before_each_step(action):
    """Call `action` before each system call that changes a folder or makes a file durable."""
    busy = False

    def hooked(real):
        def call(*args, **kwargs):
            nonlocal busy
            if not busy:
                busy = True
                action()
                busy = False
            return real(*args, **kwargs)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("mkdir", "rmdir", "rename", "replace", "unlink", "fsync"):
            patch.setattr(os, name, hooked(getattr(os, name)))
        yield


def ledgers(store):
    """Asked through fx, which first finishes what was cut short."""
    names = store.corpora()["name"].to_pylist()
    return {name: (store.recipes(name), [store.contents(name, table) for table in TABLES]) for name in names}


def state(store):
    return ledgers(store), [bare(store, table) for table in TABLES]


def crash_images(store, change, folder):
    """Copies of the store as a kill before each step of the change would leave it."""
    images, seen = [], set()

    def photograph():
        listing = frozenset(store.path.rglob("*"))
        if listing not in seen:
            seen.add(listing)
            images.append(Store(shutil.copytree(store.path, folder / str(len(images)))))

    with before_each_step(photograph):
        change(store)
    return images


@pytest.mark.parametrize("name", CHANGES)
def test_a_kill_at_any_step(store, tmp_path, name):
    before = state(store)
    images = crash_images(store, CHANGES[name], tmp_path / "images")
    after = state(store)
    outcomes = []
    for image in images:
        for table in TABLES:
            keys = [(row["item"], row.get("n")) for row in bare(image, table)]
            assert len(keys) == len(set(keys))
        outcomes.append([before, after].index(state(image)))
        if outcomes[-1] == 0:
            CHANGES[name](image)
            assert state(image) == after
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {0, 1}


def test_a_kill_at_any_step_of_compacting(store, tmp_path, monkeypatch):
    monkeypatch.setattr(merging, "FAN_IN", 8)
    fill(store, "d")
    fill(store, "e")
    before = state(store)
    images = crash_images(store, Store.compact, tmp_path / "images")
    assert len(images) > 10
    for image in images:
        assert all(bare(image, "speeds").count(row) == 1 for row in bare(image, "speeds"))
        assert state(image) == before
        assert image.compact()["after"].to_pylist() == [1, 1, 1]


def test_a_kill_during_recovery(store, tmp_path):
    images = crash_images(store, write, tmp_path / "images")
    decided = next(image for image in images if (image.path / "_fx/journal.json").exists())
    again = crash_images(decided, Store.corpora, tmp_path / "again")
    assert len(again) > 3
    for image in again:
        assert state(image) == state(store)


def test_deleting_temporary_files_after_a_kill_costs_only_recomputing(store, tmp_path):
    images = crash_images(store, write, tmp_path / "images")
    decided = next(image for image in images if (image.path / "_fx/journal.json").exists())
    shutil.rmtree(decided.path / "_fx/work")
    assert decided.contents("clips", "speeds") == {}
    fill(decided, "a")
    assert bare(decided, "speeds") == expected(SPEEDS, {"a": 1})


def test_a_crashed_store_reads_right_where_it_cannot_be_repaired(store, tmp_path, read_only):
    images = crash_images(store, write, tmp_path / "images")
    unfinished = [image for image in images if (image.path / "_fx/journal.json").exists()]
    read_only(tmp_path / "images")
    assert len(unfinished) > 5
    for image in unfinished:
        assert ledgers(image) == ledgers(store)
        assert in_order(image.query("from speeds").to_pylist()) == expected(SPEEDS, {"a": 2, "b": 1, "c": 2})
        assert (image.path / "_fx/journal.json").exists()


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()], ids=repr)
def test_an_exception_at_any_step(store, tmp_path, failure):
    def fail_once():
        if next(steps) == failing:
            raise failure

    before = state(store)
    pristine = shutil.copytree(store.path, tmp_path / "pristine")
    write(store)
    after = state(store)
    for failing in itertools.count():
        copy, steps, raised = Store(shutil.copytree(pristine, tmp_path / str(failing))), itertools.count(), False
        try:
            with before_each_step(fail_once):
                write(copy)
        except type(failure):
            raised = True
        assert state(copy) in ((before, after) if raised else (after,))
        if not raised and next(steps) <= failing:
            break
    assert failing > 30


def test_a_full_disk_loses_only_what_was_pending(store):
    code = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
try:
    with store.writer("clips", {}) as writer:
        put(writer, "d")
        writer.commit()
        put(writer, "a", version=2, count=50_000)
except OSError as error:
    print(error.errno)
"""
    with process(code, store.path) as child:
        assert child.stdout.read() == f"{errno.EFBIG}\n"
    assert bare(store, "points") == expected(POINTS, {"a": 1, "b": 1, "d": 1})
    assert list((store.path / "_fx/work").iterdir()) == []


def test_kill_9_keeps_what_was_committed_and_leaves_no_litter(store):
    code = """
with store.writer("clips", {}) as writer:
    (writer.scratch / "spill").write_text("pixels")
    for version in range(int(sys.argv[2]), 10**6):
        for item in ("a", "b", f"item{version}"):
            put(writer, item, version)
        writer.commit()
        print(version)
"""
    delays, version = random.Random(0), 1
    for _ in range(4):
        with process(code, store.path, version + 1) as child:
            reported = int(child.stdout.readline())
            time.sleep(delays.uniform(0, 0.15))
        version = int(store.contents("clips", "speeds")["a"][1:])
        assert version >= reported
        versions = {"a": version, "b": version} | {f"item{number}": number for number in range(2, version + 1)}
        for table in (SPEEDS, POINTS):
            assert bare(store, table.name) == expected(table, versions)
        assert list(store.path.rglob("spill"))
        store.query("select 1")
        assert list((store.path / "_fx/work").iterdir()) == []
