"""How `fx extract` scales with small stills: time, memory, files a table, and a rerun with nothing to do."""

import resource
import time
from dataclasses import dataclass
from pathlib import Path

import click
import cv2
import numpy as np
from memory import peaks
from timing import FX

from fx.featurestore import Store
from fx.pipeline.recipes import settle

CORPUS = "stills"
_SIDE = 32
_FILES_A_SUBFOLDER = 100


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    main_mb: float
    worker_mb: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} | {self.cpu_seconds:.1f} | {self.main_mb:.0f} | {self.worker_mb:.0f}"


def write_stills(folder: Path, count: int) -> None:
    """Each has other contents. Half lie in the folder itself, and half in subfolders."""
    random = np.random.default_rng(0)
    for index in range(count):
        parent = folder / f"group{index // 2 // _FILES_A_SUBFOLDER:04}" if index % 2 else folder
        parent.mkdir(parents=True, exist_ok=True)
        pixels = cv2.resize(random.integers(0, 256, (3, 3, 3), np.uint8), (_SIDE, _SIDE))
        (parent / f"still{index:07}.jpg").write_bytes(cv2.imencode(".jpg", pixels)[1].tobytes())


def run_fx(store: Path, *arguments: str | Path) -> Cost:
    started, before = time.perf_counter(), _children_cpu_seconds()
    memory = peaks([FX, "--store", store, "extract", "--corpus", CORPUS, *arguments])
    return Cost(time.perf_counter() - started, _children_cpu_seconds() - before, *memory)


def mark_defaults_done(store: Store) -> None:
    """Enter every item, without rows, in the default features' other tables. A rerun reads only those entries."""
    recipes = settle({}, None, None, {}).recipes()
    store.declare(CORPUS, recipes)
    empty = {table: () for table in recipes if not store.contents(CORPUS, table.name)}
    with store.writer(CORPUS, {}) as writer:
        for item, digest in store.contents(CORPUS, "items").items():
            writer.put(item, digest, empty)


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@click.command(help=__doc__)
@click.argument("scratch", type=click.Path(file_okay=False, path_type=Path))
@click.option("--count", "counts", type=int, multiple=True, default=(10_000, 100_000), show_default=True)
@click.option("--features", default="motion_energy", show_default=True)
def main(scratch: Path, counts: tuple[int, ...], features: str) -> None:
    click.echo("| stills | run | seconds | CPU seconds | main process, MB | worker, MB | most files in a table |")
    click.echo("|--:|---|--:|--:|--:|--:|--:|")
    for count in counts:
        folder, store = scratch / f"stills{count}", Store(scratch / f"store{count}")
        if store.exists():
            raise click.ClickException(f"{store.path} is left from an earlier run. Remove it.")
        if not folder.exists():
            write_stills(folder, count)

        def report(name: str, cost: Cost, count: int = count, store: Store = store) -> None:
            files = max(len(list(table.glob("corpus=*/*.parquet"))) for table in store.path.iterdir())
            click.echo(f"| {count:,} | {name} | {cost} | {files} |")

        report(features, run_fx(store.path, folder, "--features", features))
        if store.query("select count(distinct hash) from items")[0][0].as_py() != count:
            raise click.ClickException("The store does not hold each still once.")
        mark_defaults_done(store)
        report("rerun, default features", run_fx(store.path))


if __name__ == "__main__":
    main()
