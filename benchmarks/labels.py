"""Time the imports of labels and ratings, as whole processes, on simulated tables and empty files."""

import contextlib
import pickle
import tempfile
from pathlib import Path

import click
import numpy as np
from timing import run_fx

TRAITS = ("openness", "conscientiousness", "extraversion", "agreeableness", "neuroticism", "interview")


def write_study(folder: Path, clips: int, raters: int) -> None:
    random = np.random.default_rng(0)
    names = [f"video{at // 3:06}.{at % 3:03}.mp4" for at in range(clips)]
    for at, name in enumerate(names):
        path = folder / "fi" / f"training80_{at // 80:02}" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    scores = {trait: dict(zip(names, random.random(clips), strict=True)) for trait in TRAITS}
    (folder / "fi" / "annotation_training.pkl").write_bytes(pickle.dumps(scores, protocol=2))
    rows = ([name, *(f"{x:.4f}" for x in random.random(10))] for name in names)
    write_csv(folder / "labels.csv", [["file", *(f"x{at}" for at in range(10))], *rows])
    rated = (
        [f"r{rater}", names[at], str((at + rater) % 7 + 1)]
        for rater in range(raters)
        for at in random.permutation(clips)[:100]
    )
    write_csv(folder / "long.csv", [["rater", "file", "warmth"], *rated])
    given = random.integers(1, 8, (raters, 100)).astype(str).tolist()
    write_csv(folder / "wide.csv", [["rater", *names[:100]], *([f"r{at}", *row] for at, row in enumerate(given))])


def write_csv(path: Path, rows: list[list[str]]) -> None:
    path.write_text("".join(",".join(row) + "\n" for row in rows))


@click.command(help=__doc__)
@click.option("--clips", default=10_000, show_default=True)
@click.option("--raters", default=2_500, show_default=True, help="Each rates 100 clips.")
def main(clips: int, raters: int) -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_study(Path(folder), clips, raters)
        click.echo("| command | seconds |\n|---|--:|")
        for command in (
            "corpus add fi fi",
            "labels import fi labels.csv",
            "ratings import fi wide.csv",
            "ratings import fi long.csv",
        ):
            click.echo(f"| `fx {command}` | {run_fx('--store', 'store', *command.split()):.1f} |")


if __name__ == "__main__":
    main()
