"""`fx analyze scores`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fx.cli import learning
from fx.cli.options import pass_store, plot_option
from fx.cli.output import output_options

if TYPE_CHECKING:
    from fx.featurestore import Store


@click.command()
@click.argument("models", nargs=-1)
@learning.names_option("--metric", "The metrics.  [default: all]")
@plot_option
@output_options
@pass_store
def scores(store: "Store", format: str | None, output: Path | None, **options: Any) -> None:
    """Set trained models' scores side by side.

    MODELS are names that `fx train` gave; by default all.
    """
    from fx import analysis

    learning.print_report(analysis.compare_scores(store=store, **options), format, output)
