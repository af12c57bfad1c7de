"""`fx analyze subsets`."""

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
@learning.target_option
@learning.features_option
@click.option("--subset", metavar="A,B", multiple=True, help="One row's features, instead of every combination.")
@learning.model_options
@learning.scheme_options
@plot_option
@output_options
@pass_store
def subsets(store: "Store", format: str | None, output: Path | None, **options: Any) -> None:
    """Score a model on every combination of some features.

    All rows have the same items and folds. The interval, baseline and p-values are those of the first score.
    """
    from fx import analysis

    report = analysis.feature_subsets(store=store, progress=learning.fit_progress(), **options)
    learning.print_report(report, format, output)
