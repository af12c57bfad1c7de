"""`fx analyze agreement`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fx.cli import learning
from fx.cli.options import corpus_option, pass_store, plot_option
from fx.cli.output import output_options

if TYPE_CHECKING:
    from fx.featurestore import Store


@click.command()
@corpus_option
@learning.names_option("--scale", "The scales.  [default: all]")
@plot_option
@output_options
@pass_store
def agreement(store: "Store", format: str | None, output: Path | None, **options: Any) -> None:
    """Measure how far raters agree.

    ICC(1,1) is the reliability of one rater, and ICC(1,k) that of all of an item's raters together.
    """
    from fx import analysis

    learning.print_report(analysis.rater_agreement(store=store, **options), format, output)
