"""`fx analyze perceived`."""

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
@learning.subject_options
@click.option("--target", metavar="COLUMN", required=True, help="The label with the measured score.")
@click.option("--scale", help="What the raters judged.  [default: the only scale]")
@learning.names_option("--control", "Labels to hold equal in the regression, such as age.")
@click.option("--by", metavar="COLUMN", help="A label that parts the people rated into groups.")
@click.option("--rater-by", metavar="COLUMN", help="An attribute that parts the raters into groups.")
@plot_option
@output_options
@pass_store
def perceived(store: "Store", format: str | None, output: Path | None, **options: Any) -> None:
    """Compare raters' impressions with a measured score.

    This is the human baseline for a model of that score.
    """
    from fx import analysis

    learning.print_report(analysis.perceived_against_measured(store=store, **options), format, output)
