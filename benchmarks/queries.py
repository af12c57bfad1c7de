"""Time `fx query` on a simulated store of First Impressions' size."""

import statistics
from pathlib import Path

import click
import numpy as np
import pyarrow as pa
from timing import run_fx

from fx.extractors.registry import extractors
from fx.featurestore import Store
from fx.pipeline.recipes import settle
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
        click.echo(
            f"| `{sql}` | {statistics.median(run_fx('--store', folder, 'query', sql) for _ in range(runs)):.2f} |"
        )


def fill(store: Store, clips: int, audio_rows: int = _FRAMES) -> None:
    """Through the writer, in no order of names, so that the parts are as an extraction leaves them at worst."""
    random = np.random.default_rng(0)
    counts = {TABLES[name]: _FRAMES for name in _PER_FRAME} | {TABLES["audio"]: audio_rows, TABLES["items"]: 1}
    store.add_corpus(CORPUS, Path.cwd())
    fill_tables(store, [f"train/{random.bytes(6).hex()}.{clip % 6:03d}.mp4" for clip in range(clips)], counts)


def fill_tables(store: Store, items: list[str], counts: dict[Table, int]) -> None:
    """So many rows of each table for each item."""
    random = np.random.default_rng(0)
    features = [table.name for table in counts if table.name in extractors()]
    store.declare(CORPUS, settle(store.recipes(CORPUS), features, None, {}).recipes())
    with store.writer(CORPUS, {"run": "simulated"}) as writer:
        for done, item in enumerate(items, 1):
            writer.put(item, "", {table: [_rows(table, item, count, random)] for table, count in counts.items()})
            if done % _CLIPS_A_COMMIT == 0:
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
