"""Time every feature on many kinds of file, as a whole `fx extract` process and as a call from Python."""

import tempfile
import time
from pathlib import Path

import click
from inputs import make_inputs
from timing import time_fx

from fx.extractors.registry import extractors
from fx.pipeline import extract

DEFAULTS = ",".join(name for name, kind in extractors().items() if kind.is_default)


def time_call(folder: Path, features: str) -> float:
    with tempfile.TemporaryDirectory() as store:
        started = time.perf_counter()
        extract(folder, store=store, features=features)
        return time.perf_counter() - started


@click.command(help=__doc__)
@click.argument("clip", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--features", multiple=True, help="A row's features, instead of a row for each and one for the defaults.")
def main(clip: Path, folder: Path, features: tuple[str, ...]) -> None:
    inputs = make_inputs(clip, folder)
    click.echo(f"| seconds, CLI / Python | {' | '.join(inputs)} |\n|---|{'--:|' * len(inputs)}")
    for row in features or (DEFAULTS, *extractors()):
        time_call(inputs["tiny"], row)  # Fetches the models and compiles the kernels.
        cells = [f"{time_fx(place, row).seconds:.1f} / {time_call(place, row):.1f}" for place in inputs.values()]
        click.echo(f"| {'the default six' if row == DEFAULTS else f'`{row}`'} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
