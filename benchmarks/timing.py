"""Time whole processes, and print them side by side."""

import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click
import joblib

from fx.featurestore import Store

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
    seconds, output = _run(name, command)
    return Timing(name, int(output.split()[-1]), seconds)


def time_fx(folder: Path, features: str, *options: str) -> Timing:
    """`fx extract` into an empty store."""
    name = f"fx {features}"
    with tempfile.TemporaryDirectory() as store:
        fx = Path(sys.executable).with_name("fx")
        seconds, _ = _run(name, [fx, "--store", store, "extract", folder, "--features", features, *options])
        return Timing(name, Store(store).query("select sum(n_frames)::bigint from items")[0][0].as_py(), seconds)


def print_timings(timings: Sequence[Timing], ratios: Sequence[tuple[Timing, Timing]]) -> None:
    """Markdown tables: each timing, and for each pair the first's frames a second over the second's."""
    click.echo(f"{platform.system()} {platform.machine()}, {WORKERS} cores\n")
    click.echo("| program | frames | seconds | frames a second |\n|---|--:|--:|--:|")
    for timing in timings:
        click.echo(f"| {timing.name} | {timing.frames:,} | {timing.seconds:.1f} | {timing.rate:.1f} |")
    click.echo("\n| fx | peer | ratio |\n|---|---|--:|")
    for ours, theirs in ratios:
        click.echo(f"| {ours.name} | {theirs.name} | {ours.rate / theirs.rate:.2f} |")


def _run(name: str, command: Sequence[str | os.PathLike[str]]) -> tuple[float, str]:
    click.echo(f"Running {name}", err=True)
    started = time.perf_counter()
    result = subprocess.run(command, capture_output=True, text=True)
    seconds = time.perf_counter() - started
    if result.returncode:
        raise click.ClickException(f"{name} exited with {result.returncode}:\n{result.stdout}{result.stderr[-2000:]}")
    return seconds, result.stdout
