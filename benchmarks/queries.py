"""Time `fx query` on a simulated store of First Impressions' size."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

import click
import numpy as np
import pyarrow as pa

from fx.featurestore import Store
from fx.schemas import TABLES
from fx.schemas.predictions import EMOTION_CLASSES
from fx.schemas.table import Table

CORPUS = "simulated"
_FRAMES, _FPS = 440, 30
_PER_FRAME = ("frames", "faces", "landmarks", "emotions", "attributes", "gaze", "expression", "motion", "distance")
_CLIPS_A_COMMIT = 25


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--clips", default=10_000, show_default=True)
@click.option("--audio-rows", default=_FRAMES, show_default=True, help="For each clip. Real sound gives 1,467.")
@click.option("--runs", default=3, show_default=True, help="Of each query.")
def main(folder: Path, clips: int, audio_rows: int, runs: int) -> None:
    """FOLDER is the store. It is filled first if it does not exist, which takes about 3 GB."""
    store = Store(folder)
    if not store.exists():
        fill(store, clips, audio_rows)
    item = sorted(store.contents(CORPUS, "items"))[clips // 2]
    queries = (
        "select 1",
        f"select * from faces where item = '{item}'",
        f"select * from landmarks where item = '{item}'",
        "select item, avg(happiness) from emotions group by item",
        "select emotion, count(*) from emotions group by emotion",
        f"select * from summary where item = '{item}'",
        "select item, happiness_mean from summary",
        "select * from summary",
    )
    click.echo(f"| query | seconds, median of {runs} |\n|---|--:|")
    for sql in queries:
        click.echo(f"| `{sql}` | {statistics.median(_time(folder, sql) for _ in range(runs)):.2f} |")


def _time(store: Path, sql: str) -> float:
    """The whole process, with its result printed as a table into a pipe."""
    started = time.perf_counter()
    command = [Path(sys.executable).with_name("fx"), "--store", store, "query", sql]
    subprocess.run(command, stdout=subprocess.PIPE, check=True)
    return time.perf_counter() - started


def fill(store: Store, clips: int, audio_rows: int = _FRAMES) -> None:
    """Through the writer, in no order of names, so that the parts are as an extraction leaves them at worst."""
    random = np.random.default_rng(0)
    counts = {TABLES[name]: _FRAMES for name in _PER_FRAME} | {TABLES["audio"]: audio_rows, TABLES["items"]: 1}
    store.add_corpus(CORPUS, Path.cwd())
    store.declare(CORPUS, {table: {"simulated": True} for table in counts})
    with store.writer(CORPUS, {"run": "simulated"}) as writer:
        for clip in range(1, clips + 1):
            item = f"train/{random.bytes(6).hex()}.{clip % 6:03d}.mp4"
            writer.put(item, "", {table: [_rows(table, item, count, random)] for table, count in counts.items()})
            if clip % _CLIPS_A_COMMIT == 0:
                writer.commit()


def _rows(table: Table, item: str, count: int, random: np.random.Generator) -> pa.RecordBatch:
    frames = np.arange(count)
    is_main = random.random(count) > 0.02
    known = {
        **{"frame": frames, "t": frames / _FPS, "t_end": (frames + 1) / _FPS, "track": 1 - is_main, "is_main": is_main},
        **{"n_frames": [_FRAMES], "duration": [_FRAMES / _FPS], "source": ["face"] * count, "kind": ["video"]},
        **{"item": pa.repeat(item, count), "hash": [item], "complete": [True]},
    }
    if table.name == "emotions":
        shares = random.dirichlet(random.random(len(EMOTION_CLASSES)) + 0.2, count).astype(np.float32)
        known |= dict(zip(EMOTION_CLASSES, shares.T, strict=True))
        known["emotion"] = pa.array(EMOTION_CLASSES).take(shares.argmax(axis=1))
    columns = [
        pa.array(known[name], kind) if name in known else _noise(kind, count, random)
        for name, kind in table.types.items()
    ]
    return pa.record_batch(columns, schema=table.arrow)


def _noise(kind: pa.DataType, count: int, random: np.random.Generator) -> pa.Array:
    if pa.types.is_fixed_size_list(kind):
        values = 300 + 200 * random.random(count * kind.list_size, np.float32)
        return pa.FixedSizeListArray.from_arrays(pa.array(values), kind.list_size)
    if pa.types.is_floating(kind):
        return pa.array(random.random(count, np.float32), kind)
    return pa.array(random.integers(1, 3, count) - pa.types.is_boolean(kind)).cast(kind)


if __name__ == "__main__":
    main()
