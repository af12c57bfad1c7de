"""`fx analyze confusion`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fx.cli.learning import print_results
from fx.cli.options import pass_store, plot_option
from fx.cli.output import output_options
from fx.cli.perception import notify, trial_options

if TYPE_CHECKING:
    from fx.featurestore import Store


@click.command()
@trial_options
@plot_option
@output_options
@pass_store
def confusion(store: "Store", format: str | None, output: Path | None, **options: Any) -> None:
    """Count participants' answers to each expression.

    For a classifier's confusion matrix, see `fx train --plot`.
    """
    from fx.analysis.perception import response_confusion

    print_results(response_confusion(store=store, notify=notify, **options), format, output)
