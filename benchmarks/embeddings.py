"""Time each backbone in fx and in PyTorch, on one core, and compare their vectors. It needs the extra `dev`."""

import sys
import time
from functools import partial
from pathlib import Path

import click
import numpy as np
import torch
from PIL import Image, ImageOps

from fx.extractors.media.picture import planar_batch
from fx.extractors.models.engine import Engine
from fx.extractors.models.registry import ensure_present

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.extractors.torch_backbones import ORACLES, normalised


def milliseconds(run, batch, size: int) -> tuple[float, np.ndarray]:
    """A picture's share of the time, and the vectors."""
    run(batch[:size])
    started = time.perf_counter()
    vectors = np.concatenate([run(batch[start : start + size]) for start in range(0, len(batch), size)])
    return (time.perf_counter() - started) / len(batch) * 1000, vectors


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--count", type=click.IntRange(1), default=8, show_default=True, help="JPEG photographs to use.")
def main(folder: Path, count: int) -> None:
    paths = sorted(folder.rglob("*.jpg"))[:count]
    pictures = np.array([ImageOps.fit(Image.open(path).convert("RGB"), (224, 224)) for path in paths])
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    ensure_present(ORACLES)
    click.echo("| network | fx, ms | PyTorch, ms | ratio | least cosine |\n|---|--:|--:|--:|--:|")
    for model, oracle in ORACLES.items():
        infer, network = partial(Engine.on(None), model), oracle(model.download())
        ours, vectors = milliseconds(lambda batch, infer=infer: infer(batch)[0], planar_batch(pictures), 1)
        # PyTorch gets its better batch size.
        runs = [milliseconds(network, normalised(pictures), size) for size in (1, len(pictures))]
        theirs, expected = min(runs, key=lambda run: run[0])
        cosines = (vectors * expected).sum(axis=1) / np.linalg.norm(vectors, axis=1) / np.linalg.norm(expected, axis=1)
        click.echo(f"| {model.name} | {ours:.0f} | {theirs:.0f} | {theirs / ours:.2f} | {cosines.min():.6f} |")


if __name__ == "__main__":
    main()
