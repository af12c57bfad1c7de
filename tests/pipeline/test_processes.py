"""Workers, the shared engine, and what happens when processes die."""

import os
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from PIL import Image

from fx.featurestore import Store
from fx.pipeline import extract
from fx.pipeline.hosts import ENGINE, Placement
from fx.schemas.exceptions import FxError
from tests.featurestore.commands import FX_PROCESS
from tests.pipeline import plugin
from tests.pipeline.conftest import FEATURES, column, counts, rows
from tests.pipeline.processes import blanks, have_ended, wait_until

WAITING = Path(f"saw {plugin.WAITS}")
GO_ON = Path("go on")


@pytest.fixture
def installed_plugin(tmp_path, monkeypatch):
    return plugin.install(tmp_path, monkeypatch)


@pytest.fixture
def like_a_gpu(monkeypatch):
    """The arrangement of `--gpu`, with the CPU standing in for the device."""
    monkeypatch.setattr(Placement, "of", lambda gpu: Placement(lanes=3, shares_engine=True))


def extract_while(meddle, folder):
    """Call `meddle` while a worker is in the middle of the picture that waits."""
    with ThreadPoolExecutor() as threads:
        run = threads.submit(extract, folder, features="widths", workers=1)
        try:
            wait_until(WAITING.exists)
            meddle()
        finally:
            GO_ON.touch()
        return run.result()


def test_a_shared_engine_gives_the_rows_of_separate_ones(clips, expected, like_a_gpu):
    assert counts(extract(clips, features=FEATURES, workers=2)) == (4, 0, 0)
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
    folder = blanks(tmp_path / "stills", [20, 21, plugin.CRASHES, 22, plugin.RAISES, plugin.CRASHES_ONCE, 24])
    report = extract(folder, features="widths", workers=1)
    assert report.errors["item"].to_pylist() == ["02.png", "04.png"]
    crash, bug = report.errors["cause"].to_pylist()
    assert "SIGKILL" in crash
    assert "ZeroDivisionError: oops" in bug
    assert column(Store(), "select width from widths order by item") == [20, 21, 22, plugin.CRASHES_ONCE, 24]


def test_rows_of_an_uninstalled_extractor_are_kept_until_their_file_changes(tmp_path, installed_plugin):
    folder = blanks(tmp_path / "stills", [20, 21])
    extract(folder, features="widths,faces")
    (installed_plugin / "entry_points.txt").unlink()
    with pytest.raises(FxError, match="not installed"):
        extract(folder, fps=1, replace=True)
    blanks(folder, [30])
    assert counts(extract(folder)) == (1, 1, 0)
    assert column(Store(), "select width from widths") == [21]


def test_a_hang_costs_one_item_until_the_next_run_and_a_slow_file_is_no_hang(tmp_path, installed_plugin):
    folder = blanks(tmp_path / "stills", [20, plugin.HANGS, 21])
    frames = [Image.new("L", (plugin.DAWDLES, 8), shade) for shade in range(45)]
    frames[0].save(folder / "slow.gif", save_all=True, append_images=frames[1:], duration=1000)
    report = extract(folder, features="widths", workers=1, patience=8)
    assert report.errors.to_pylist() == [
        {"item": "01.png", "cause": "reading it made no progress for 8 s: a decoder hangs, or the disk does"}
    ]
    GO_ON.touch()
    assert counts(extract(folder)) == (1, 3, 0)
    assert column(Store(), "from errors") == []


def test_a_run_that_was_stopped_for_a_while_blames_nothing(tmp_path, installed_plugin):
    folder = blanks(tmp_path / "stills", [plugin.WAITS])
    run = psutil.Popen([*FX_PROCESS, "extract", folder, "--features", "widths", "--patience", "8"])
    wait_until(WAITING.exists)
    family = [run, *run.children()]
    for process in family:
        process.suspend()
    time.sleep(9)
    for process in family:
        process.resume()
    time.sleep(0.6)
    GO_ON.touch()
    assert run.wait() == 0


def test_a_lost_engine_is_replaced(tmp_path, installed_plugin, like_a_gpu):
    def kill_the_engine():
        (engine,) = (child for child in psutil.Process().children() if ENGINE in child.cmdline()[-1])
        worker = psutil.Process(int(WAITING.read_text()))
        engine.kill()
        wait_until(lambda: have_ended([worker]))

    assert counts(extract_while(kill_the_engine, blanks(tmp_path / "stills", [20, plugin.WAITS]))) == (2, 0, 0)


def test_a_file_that_changes_while_it_is_read_is_an_error_until_the_next_run(tmp_path, installed_plugin):
    folder = blanks(tmp_path / "stills", [plugin.WAITS])
    report = extract_while(lambda: blanks(folder, [30]), folder)
    assert report.errors["cause"].to_pylist() == ["the file changed while it was being read"]
    assert column(Store(), "select width from widths") == []
    assert counts(extract(folder)) == (1, 0, 0)
    assert column(Store(), "select width from widths") == [30]


def test_a_file_that_is_only_touched_while_it_is_read_is_none(tmp_path, installed_plugin):
    folder = blanks(tmp_path / "stills", [plugin.WAITS])
    assert counts(extract_while(lambda: os.utime(folder / "00.png", (1, 1)), folder)) == (1, 0, 0)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_process_and_the_next_carries_on(tmp_path, installed_plugin, ending):
    folder = blanks(tmp_path / "stills", [20, 21, plugin.HANGS])
    script = (
        "import pathlib; from fx.pipeline import extract, recording\n"
        f"recording._COMMIT_EVERY_S = {0 if ending == signal.SIGKILL else 1000}\n"
        "mark = lambda progress: progress.items == 2 and pathlib.Path('two').touch()\n"
        f"extract({str(folder)!r}, features='widths', workers=1, progress=mark)"
    )
    run = psutil.Popen([sys.executable, "-c", script], stderr=subprocess.DEVNULL, start_new_session=True)
    wait_until(lambda: Path("two").exists() and Path(f"saw {plugin.HANGS}").exists())
    workers = run.children()
    # A terminal and a scheduler signal every process of a job.
    (os.kill if ending == signal.SIGKILL else os.killpg)(run.pid, ending)
    run.wait(30)
    assert workers
    wait_until(lambda: have_ended(workers))
    assert column(Store(), "from errors") == []
    GO_ON.touch()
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
