"""`fx analyze correlations`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fx.cli import learning
from fx.cli.options import pass_store, plot_option
from fx.cli.output import output_options

if TYPE_CHECKING:
    from fx.featurestore import Store


@click.command()
@learning.cohort_options
@learning.names_option("--target", "The labels.", required=True)
@learning.features_option
@click.option("--shares", is_flag=True, help="Print how many features of each table or list are significant.")
@plot_option
@output_options
@pass_store
def correlations(store: "Store", shares: bool, format: str | None, output: Path | None, **options: Any) -> None:
    """Correlate labels with each other, or with each feature.

    Spearman's rho is taken over subjects. Beside each p stands its correction for the false discovery rate.
    """
    from fx import analysis

    report = analysis.correlations(store=store, **options)
    learning.echo_left_out(report.left_out)
    learning.print_results(report.shares if shares else report.table, format, output)
