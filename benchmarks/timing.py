"""Time whole processes, and print them side by side."""

import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import click
import joblib

from fx.featurestore import Store

FX = Path(sys.executable).with_name("fx")
WORKERS = joblib.cpu_count()


@dataclass(frozen=True)
class Timing:
    name: str
    frames: int
    seconds: float

    @property
    def rate(self) -> float:
        return self.frames / self.seconds


def time_peer(name: str, command: Sequence[str | os.PathLike[str]]) -> Timing:
    """The command's last line of output is the number of frames that it read."""
    taken, output = _run(command)
    click.echo(f"{name}: {taken:.1f} s", err=True)
    return Timing(name, int(output.split()[-1]), taken)


def run_fx(*words: str | os.PathLike[str]) -> float:
    """The seconds of the whole process, whose output goes into a pipe."""
    return _run([FX, *words])[0]


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def time_fx(folder: Path, features: str, *options: str) -> Timing:
    """`fx extract` into an empty store."""
    name = f"fx {features}"
    with tempfile.TemporaryDirectory() as store:
        taken = run_fx("--store", store, "extract", folder, "--features", features, *options)
        click.echo(f"{name}: {taken:.1f} s", err=True)
        return Timing(name, Store(store).query("select sum(n_frames)::bigint from items")[0][0].as_py(), taken)


def print_timings(timings: Sequence[Timing], ratios: Sequence[tuple[Timing, Timing]]) -> None:
    """Markdown tables: each timing, and for each pair the first's frames a second over the second's."""
    click.echo(f"{platform.system()} {platform.machine()}, {WORKERS} cores\n")
    click.echo("| program | frames | seconds | frames a second |\n|---|--:|--:|--:|")
    for timing in timings:
        click.echo(f"| {timing.name} | {timing.frames:,} | {timing.seconds:.1f} | {timing.rate:.1f} |")
    click.echo("\n| fx | peer | ratio |\n|---|---|--:|")
    for ours, theirs in ratios:
        click.echo(f"| {ours.name} | {theirs.name} | {ours.rate / theirs.rate:.2f} |")


def _run(command: Sequence[str | os.PathLike[str]]) -> tuple[float, str]:
    started = time.perf_counter()
    result = subprocess.run(command, capture_output=True, text=True)
    taken = time.perf_counter() - started
    if result.returncode:
        output = result.stdout + result.stderr[-2000:]
        raise click.ClickException(f"{' '.join(map(str, command[:6]))} exited with {result.returncode}:\n{output}")
    return taken, result.stdout
