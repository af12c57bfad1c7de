"""`--ray`, on real clusters that listen on loopback."""

import importlib.util
import secrets
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from fx.featurestore import Store
from fx.pipeline import extract
from fx.pipeline.hosts import Placement
from fx.pipeline.ray_connection import seats
from fx.pipeline.recipes import settle
from fx.pipeline.remote_checks import Expectations
from fx.schemas.exceptions import FxError
from tests.featurestore.commands import FX_PROCESS, fx
from tests.pipeline import plugin
from tests.pipeline.conftest import FEATURES, column, counts, rows
from tests.pipeline.processes import blanks, have_ended, wait_until
from tests.scenes import scene, write_video

needs_ray = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="the extra `ray` is not installed")


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    plugin.install(tmp_path, monkeypatch)
    # Sockets' paths must be short.
    with tempfile.TemporaryDirectory() as folder:
        for name, value in {"TMPDIR": folder, "AUTH_MODE": "token", "AUTH_TOKEN": secrets.token_hex()}.items():
            monkeypatch.setenv(f"RAY_{name}", value)
        command = [sys.executable, "-m", "tests.pipeline.ray_nodes"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as nodes:
            yield nodes.stdout.readline().strip(), nodes


@needs_ray
def test_two_nodes_give_one_workers_rows_and_outlive_a_worker_and_a_node(cluster, clips, tmp_path, monkeypatch):
    address, nodes = cluster
    times = [0, 40, *range(59_800, 60_200, 40), 70_000]
    write_video(clips / "long.mp4", (scene((0, 150 + 4 * step, 120, 80)) for step in range(len(times))), times=times)
    tables = ("items", "frames", "faces", "landmarks", "motion", "totals")
    extract(clips, store="alone", features=f"{FEATURES},totals", workers=1)
    with monkeypatch.context() as patch:
        # GPUs as resources, each with an engine, and the CPU standing in for the device.
        patch.setattr(Placement, "of", lambda gpu: Placement(lanes=2, shares_engine=True))
        assert counts(extract(clips, features=f"{FEATURES},totals", ray=address, gpu=True)) == (5, 0, 0)
    assert rows(Store(), tables) == rows(Store("alone"), tables)
    assert column(Store(), "select workers from runs") == [2]

    widths = [plugin.CRASHES_ONCE, *[plugin.WAITS] * 12]
    with ThreadPoolExecutor() as threads:
        run = threads.submit(extract, blanks(tmp_path / "stills", widths), features="widths", ray=address)
        waiting = set()
        try:
            signal = Path(f"saw {plugin.WAITS}")
            wait_until(lambda: (signal.exists() and waiting.add(signal.read_text())) or len(waiting - {""}) == 2)
            print(file=nodes.stdin)
            assert nodes.stdout.readline() == "lost\n"
            wait_until(
                lambda: any(
                    not psutil.pid_exists(pid) or have_ended([psutil.Process(pid)]) for pid in map(int, waiting - {""})
                )
            )
        finally:
            Path("go on").touch()
        assert counts(run.result()) == (13, 0, 0)
    assert column(Store(), "select width from widths order by item") == widths


@needs_ray
def test_a_local_cluster_listens_on_loopback_only_and_goes_with_a_killed_run(tmp_path, monkeypatch):
    plugin.install(tmp_path, monkeypatch)
    folder = blanks(tmp_path / "stills", [plugin.WAITS])
    with tempfile.TemporaryDirectory() as temporary:
        monkeypatch.setenv("TMPDIR", temporary)
        run = psutil.Popen([*FX_PROCESS, "extract", folder, "--features", "widths", "--ray", "local", "--workers", "1"])
        try:
            wait_until(Path(f"saw {plugin.WAITS}").exists)
            family = run.children(recursive=True)
            ends = [end for one in family for line in one.net_connections() for end in (line.laddr, line.raddr) if end]
            commands = " ".join(word for process in family for word in process.cmdline())
        finally:
            run.kill()
            run.wait()
        wait_until(lambda: have_ended(family))
    assert ends
    assert {end.ip for end in ends} <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    assert "raylet" in commands
    assert "dashboard.py" not in commands


@needs_ray
def test_an_address_where_nothing_listens_is_named(clips):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = fx("extract", clips, "--features", "faces", "--ray", f"127.0.0.1:{closed.getsockname()[1]}")
    assert result.exit_code == 1
    assert "No Ray cluster answers at 127.0.0.1" in result.stderr


def test_without_the_extra_nothing_is_made(clips, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    result = fx("extract", clips, "--ray", "local")
    assert (result.exit_code, Store().exists()) == (1, False)
    assert "pip install ray" in result.stderr


def test_a_node_says_what_it_lacks(store, clips, tmp_path, monkeypatch):
    expected = Expectations.here(settle({}, "faces", None, {}), set(), clips, ("gone.mp4", "walk.mp4"), store.path)
    monkeypatch.setenv("FX_MODELS", str(expected.cache))
    expected.check()
    (empty := tmp_path / "not mounted").mkdir()
    for change, message in (
        ({"media": empty}, "cannot see the media"),
        ({"store": empty}, "cannot write to the store"),
        ({"versions": ("0", [])}, "another version"),
    ):
        with pytest.raises(FxError, match=message):
            replace(expected, **change).check()


def test_workers_are_seated_by_cpu_or_around_each_gpu():
    nodes = [{"CPU": 2.0}, {"CPU": 8.0, "GPU": 2.0}, {"CPU": 6.0, "GPU": 1.0}]
    assert seats(nodes, None, gpu=False) == [1] * 16
    assert seats(nodes, None, gpu=True) == [4, 4, 4]
    assert seats(nodes, 5, gpu=True) == [2, 2, 1]
    with pytest.raises(FxError, match="no GPUs"):
        seats(nodes[:1], None, gpu=True)
