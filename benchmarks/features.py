"""Time every feature, and `show`, on many kinds of file: as whole processes, and as calls from Python."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import click
from inputs import make_inputs
from timing import run_fx, seconds, time_fx

from fx.extractors.registry import extractors
from fx.pipeline import extract, show

DEFAULTS = ",".join(name for name, kind in extractors().items() if kind.is_default)


def time_call(folder: Path, features: str) -> float:
    with tempfile.TemporaryDirectory() as store:
        return seconds(lambda: extract(folder, store=store, features=features))


def time_show(folder: Path, suffix: str) -> tuple[float, float]:
    """Of the folder's first file, with the default features."""
    with tempfile.TemporaryDirectory() as scratch:
        store, output = Path(scratch, "store"), Path(scratch, f"shown{suffix}")
        extract(folder, corpus="shown", store=store)
        whole = run_fx("--store", store, "show", "shown", "0", "-o", output)
        return whole, seconds(lambda: show("shown", "0", output, store=store))


def print_row(name: str, cells: Iterable[tuple[float, float] | None]) -> None:
    click.echo(f"| {name} | {' | '.join(f'{cell[0]:.1f} / {cell[1]:.1f}' if cell else '' for cell in cells)} |")


@click.command(help=__doc__)
@click.argument("clip", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--features", multiple=True, help="A row's features, instead of a row for each and one for the defaults.")
def main(clip: Path, folder: Path, features: tuple[str, ...]) -> None:
    inputs = make_inputs(clip, folder)
    click.echo(f"| seconds, CLI / Python | {' | '.join(inputs)} |\n|---|{'--:|' * len(inputs)}")
    for row in features or (DEFAULTS, *extractors()):
        time_call(inputs["tiny"], row)  # Fetches the models and compiles the kernels.
        cells = ((time_fx(place, row).seconds, time_call(place, row)) for place in inputs.values())
        print_row("the default six" if row == DEFAULTS else f"`{row}`", cells)
    print_row("`fx show`, a PNG", (time_show(place, ".png") for place in inputs.values()))
    videos = (time_show(place, ".mp4") if (place / "0.mp4").exists() else None for place in inputs.values())
    print_row("`fx show`, an MP4", videos)


if __name__ == "__main__":
    main()
