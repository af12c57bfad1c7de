"""Workers, the shared engine, and what happens when processes die."""

import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from fx.featurestore import Store
from fx.pipeline import extract, extraction
from fx.pipeline.pool import Placement
from fx.schemas.exceptions import FxError
from tests.featurestore.commands import FX_PROCESS
from tests.pipeline import plugin
from tests.pipeline.conftest import FEATURES, column, counts, rows
from tests.scenes import write_image

ROOT = Path(__file__).parents[2]


@pytest.fixture
def installed_plugin(tmp_path, monkeypatch):
    record = tmp_path / "site/widths-1.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: widths\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[fx.extractors]\nwidths = tests.pipeline.plugin:Widths\n")
    monkeypatch.syspath_prepend(record.parent)
    monkeypatch.setenv("PYTHONPATH", f"{record.parent}{os.pathsep}{ROOT}")
    return record


@pytest.fixture
def like_a_gpu(monkeypatch):
    """The arrangement of `--gpu`, with the CPU standing in for the device."""
    monkeypatch.setattr(extraction, "_placement", lambda *_: Placement(workers=2, lanes=3, shares_engine=True))


def blanks(folder, widths):
    for index, width in enumerate(widths):
        write_image(folder / f"{index:02}.png", np.zeros((8, width), np.uint8))
    return folder


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def test_a_shared_engine_gives_the_rows_of_separate_ones(clips, expected, like_a_gpu):
    assert counts(extract(clips, features=FEATURES)) == (4, 0, 0)
    assert rows(Store()) == expected


def test_without_cuda_gpu_stops_and_names_the_cause(clips, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(FxError, match="CUDA cannot be used"):
        extract(clips, features="faces", gpu=True)
    assert rows(Store(), ["items", "runs"]) == {"items": [], "runs": []}


@pytest.mark.parametrize("arrangement", [None, "like_a_gpu"])
def test_a_crash_or_a_bug_costs_one_item(tmp_path, installed_plugin, request, arrangement):
    if arrangement:
        request.getfixturevalue(arrangement)
    folder = blanks(tmp_path / "stills", [20, 21, plugin.CRASHES, 22, plugin.RAISES, 23, 24])
    report = extract(folder, features="widths", workers=1)
    assert report.errors["item"].to_pylist() == ["02.png", "04.png"]
    crash, bug = report.errors["cause"].to_pylist()
    assert "SIGKILL" in crash
    assert "ZeroDivisionError: oops" in bug
    assert column(Store(), "select width from widths order by item") == [20, 21, 22, 23, 24]


def test_rows_of_an_uninstalled_extractor_are_kept_until_their_file_changes(tmp_path, installed_plugin):
    folder = blanks(tmp_path / "stills", [20, 21])
    extract(folder, features="widths,faces")
    (installed_plugin / "entry_points.txt").unlink()
    with pytest.raises(FxError, match="not installed"):
        extract(folder, fps=1, replace=True)
    blanks(folder, [30])
    assert counts(extract(folder)) == (1, 1, 0)
    assert column(Store(), "select width from widths") == [21]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_process_and_the_next_carries_on(tmp_path, installed_plugin, monkeypatch, ending):
    folder = blanks(tmp_path / "stills", [20, 21, plugin.HANGS])
    script = (
        "import pathlib; from fx.pipeline import extract, recording; recording._COMMIT_EVERY_S = 0\n"
        "mark = lambda progress: progress.items == 2 and pathlib.Path('two').touch()\n"
        f"extract({str(folder)!r}, features='widths', workers=1, progress=mark)"
    )
    run = psutil.Popen([sys.executable, "-c", script], stderr=subprocess.DEVNULL)
    wait_until(Path("two").exists)
    workers = run.children()
    run.send_signal(ending)
    run.wait(30)
    assert workers
    wait_until(lambda: not any(worker.is_running() and worker.status() != "zombie" for worker in workers))
    monkeypatch.setenv("RELEASED", "1")
    assert counts(extract(folder)) == (1, 2, 0)
    assert column(Store(), "select width from widths order by item") == [20, 21, plugin.HANGS]


def test_a_full_disk_stops_the_run_cleanly_and_the_next_completes_it(clips, expected):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    run = subprocess.run(
        [*FX_PROCESS, "extract", clips, "--features", FEATURES], preexec_fn=limit, capture_output=True, text=True
    )
    assert run.returncode == 1
    assert "Free some space" in run.stderr
    assert "Traceback" not in run.stderr
    assert extract(clips).failed == 0
    assert rows(Store()) == expected


def test_two_runs_at_once_leave_each_row_once(clips, expected):
    runs = [
        subprocess.Popen([*FX_PROCESS, "extract", clips, "--features", FEATURES, "--workers", "1"]) for _ in range(2)
    ]
    assert [run.wait() for run in runs] == [0, 0]
    assert rows(Store()) == expected
