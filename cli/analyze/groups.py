"""`fx analyze groups`."""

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
@learning.names_option("--target", "The labels to compare.", required=True)
@click.option("--by", metavar="COLUMN", required=True, help="The label that names the groups.")
@plot_option
@output_options
@pass_store
def groups(store: "Store", format: str | None, output: Path | None, **options: Any) -> None:
    """Compare labels between groups, by t-tests.

    The test is Welch's, or a paired one where subjects are in both groups.
    """
    from fx import analysis

    learning.print_report(analysis.group_differences(store=store, **options), format, output)
