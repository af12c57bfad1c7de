"""`fx analyze component`."""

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
@learning.names_option("--of", "The scores to combine.", required=True)
@click.option("--name", default="component", show_default=True, help="Of the new label.")
@click.option("--sign", metavar="COLUMN", help="The score that the component rises with.  [default: the first]")
@click.option("--replace", is_flag=True, help="Replace a label of that name.")
@plot_option
@output_options
@pass_store
def component(store: "Store", format: str | None, output: Path | None, **options: Any) -> None:
    """Combine scores into their first principal component.

    Prints each component's eigenvalue and loadings. The first becomes the label NAME, and its split at the median the
    label NAME_half.
    """
    from fx import analysis

    report = analysis.first_component(store=store, **options)
    click.echo(f"Stored the labels {report.labels[0]} and {report.labels[1]}.", err=True)
    learning.print_report(report, format, output)
