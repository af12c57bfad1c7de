"""Kill `fx`, fill its disk and run it twice at once. Each finished store must equal a clean run's, row for row."""

import itertools
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import wave
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click
import numpy as np
import pyarrow.parquet as pq

from fx.featurestore import Store

_FX = (sys.executable, "-c", "from fx.cli.main import main; main()")
_KEYS = {"items": ["item"], "audio": ["item", "t"]}
_RATE = 16_000


def write_sound(path: Path, hertz: float, seconds: float, level: float = 0.5) -> None:
    tone = level * np.sin(2 * np.pi * hertz * np.arange(round(seconds * _RATE)) / _RATE)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, _RATE, 0, "NONE", ""))
        file.writeframes((tone * 32767).astype("<i2").tobytes())


class Trials:
    """A store of several parts, whose folder has since gained, changed and lost files."""

    def __init__(self, root: Path, files: int, rounds: int, seed: int) -> None:
        self._root, self._random = root, random.Random(seed)
        self._numbers = itertools.count()
        self._stale, media = root / "stale", root / "sounds"
        media.mkdir()
        self._extract = ("extract", str(media), "--features", "audio", "--workers", "1", "--prune")

        def write(numbers: range) -> None:
            for number in numbers:
                write_sound(media / f"{number}.wav", self._random.uniform(100, 400), self._random.uniform(0.1, 0.6))

        for turn in range(rounds):
            write(range(turn, files, rounds))
            self._finish(self._stale, self._extract)
        write(range(files // 2, files * 3 // 2))
        (media / "0.wav").unlink()
        self._finish(root / "clean", self._extract)
        self._truth = _rows(root / "clean")
        self._starts = {"extract": self._stale, "compact": self._copy(self._stale)}
        self._commands = {"extract": self._extract, "compact": ("store", "compact")}
        self._lengths = {"extract": self._watch(self._starts["compact"], self._extract, lambda seconds, changes: False)}
        self._lengths["compact"] = self._watch(
            self._copy(self._starts["compact"]), self._commands["compact"], lambda seconds, changes: False
        )

    def kill(self, name: str, *, while_writing: bool) -> str:
        """One `kill -9` of the command and its workers, at a random time or a random change to the store's files.

        Returns what the kill interrupted.
        """
        while True:
            store, command = self._copy(self._starts[name]), self._commands[name]
            at = self._random.random() * self._lengths[name][while_writing]
            if self._watch(store, command, lambda *progress, at=at: progress[while_writing] > at) is None:
                break
        is_staging = any(store.glob("_fx/work/*/*.staged"))
        state = "a commit" if (store / "_fx/journal.json").exists() else "staging" if is_staging else "other work"
        self._recover(store, command)
        return state

    def fill_disk(self, spare: int, *, mount: bool) -> bool:
        """With this many bytes free on a disk of its own, or else as the limit for a file. Returns whether they did."""
        with _small_disk(self._root / "disk") if mount else _no_disk(self._root) as (folder, resize):
            store = self._copy(self._stale, folder)
            resize(shutil.disk_usage(folder).used + spare)
            limit = None if mount else lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (spare, spare))
            result = subprocess.run(_argv(store, self._extract), capture_output=True, text=True, preexec_fn=limit)
            _require("Traceback" not in result.stderr, result.stderr)
            _require(not result.returncode or "Free some space" in result.stderr, result.stderr)
            resize(1 << 28)
            self._recover(store, self._extract)
        return not result.returncode

    def overlap(self) -> None:
        """Two extractions and a compaction at once."""
        store = self._copy(self._stale)
        commands = (self._extract, self._extract, self._commands["compact"])
        running = [
            subprocess.Popen(_argv(store, one), stdout=subprocess.PIPE, stderr=subprocess.STDOUT) for one in commands
        ]
        for process, output in [(process, process.communicate()[0]) for process in running]:
            _require(process.returncode == 0, output.decode())
        self._compare(store)

    def _watch(
        self, store: Path, command: tuple[str, ...], is_due: Callable[[float, int], bool]
    ) -> tuple[float, int] | None:
        """Run the command until it is due to be killed. If it ends first, gives its seconds and the changes seen."""
        started, changes, listing = time.monotonic(), 0, _listing(store)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(_argv(store, command), start_new_session=True, **quiet) as process:
            while process.poll() is None:
                time.sleep(0.001)
                previous, listing = listing, _listing(store)
                changes += listing != previous
                if is_due(time.monotonic() - started, changes):
                    os.killpg(process.pid, signal.SIGKILL)
                    process.wait()
        _require(process.returncode in (0, -signal.SIGKILL), f"{command[0]} exited with {process.returncode}")
        return None if process.returncode else (time.monotonic() - started, changes)

    def _recover(self, store: Path, command: tuple[str, ...]) -> None:
        for table, rows in _rows(store).items():
            keys = [tuple(row[key] for key in _KEYS[table]) for row in rows]
            _require(len(set(keys)) == len(keys), f"a reader without fx sees an item twice in {table}")
        self._finish(store, command)
        self._compare(store)

    def _compare(self, store: Path) -> None:
        _require(_rows(store) == self._truth, "the store differs from a clean run's")
        findings = Store(store).check()
        _require(not findings.problems and not findings.lacking, findings.describe())
        _require(not Store(store).query("from errors").num_rows, "errors are left")
        _require(not any(store.glob("_fx/work/*/")), "temporary files are left")
        shutil.rmtree(store)

    def _finish(self, store: Path, command: tuple[str, ...]) -> None:
        result = subprocess.run(_argv(store, command), capture_output=True, text=True)
        _require(result.returncode == 0, result.stderr)

    def _copy(self, store: Path, folder: Path | None = None) -> Path:
        return shutil.copytree(store, (folder or self._root) / f"store-{next(self._numbers)}")


def _argv(store: Path, command: tuple[str, ...]) -> list[str]:
    return [*_FX, "--store", str(store), *command]


def _rows(store: Path) -> dict[str, list[dict]]:
    """As a reader without fx finds them."""
    return {
        table: pq.read_table(store / table).sort_by([(key, "ascending") for key in keys]).to_pylist()
        for table, keys in _KEYS.items()
        if any((store / table).rglob("*.parquet"))
    }


def _listing(store: Path) -> list[str]:
    """The files that a commit makes and renames."""
    names = []
    with suppress(FileNotFoundError):
        for folder in (store / "_fx", *(store / "_fx/work").glob("*/"), *(store / "audio").iterdir()):
            names += os.listdir(folder)  # noqa: PTH208
    return names


def _require(condition: bool, complaint: str) -> None:
    if not condition:
        raise click.ClickException(complaint)


@contextmanager
def _small_disk(folder: Path) -> Iterator[tuple[Path, Callable[[int], object]]]:
    folder.mkdir(exist_ok=True)
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", folder], check=True)
    try:
        yield folder, lambda size: subprocess.run(["mount", "-o", f"remount,size={size}", folder], check=True)
    finally:
        subprocess.run(["umount", folder], check=True)


@contextmanager
def _no_disk(folder: Path) -> Iterator[tuple[Path, Callable[[int], object]]]:
    yield folder, lambda size: None


@click.command()
@click.option("--kills", default=50, show_default=True, help="Three in ten are of `fx store compact`.")
@click.option(
    "--mount", is_flag=True, help="Fill a real disk, a tmpfs, which needs root. Otherwise limit files' sizes."
)
@click.option("--seed", default=0, show_default=True)
def main(kills: int, mount: bool, seed: int) -> None:
    with tempfile.TemporaryDirectory() as root:
        trials = Trials(Path(root), files=24, rounds=3, seed=seed)
        states = Counter[str]()
        for number in range(kills):
            name = "compact" if number % 10 in (0, 3, 7) else "extract"
            states[f"{name}, in {trials.kill(name, while_writing=number % 4 > 0)}"] += 1
        for state, count in sorted(states.items()):
            click.echo(f"Killed {state}: {count}")
        spares = itertools.chain([0], (4096 << power for power in itertools.count()))
        click.echo(
            f"Disk full: {next(runs for runs, spare in enumerate(spares) if trials.fill_disk(spare, mount=mount))}"
        )
        for _ in range(3):
            trials.overlap()
        click.echo("Overlapping runs: 3\nEvery finished store equals the clean run's.")


if __name__ == "__main__":
    main()
