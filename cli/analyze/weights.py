"""`fx analyze weights`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fx.cli.learning import print_results
from fx.cli.options import pass_store, plot_option
from fx.cli.output import output_options
from fx.cli.perception import area_options, areas_of, trial_options

if TYPE_CHECKING:
    from fx.featurestore import Store


@click.command()
@trial_options
@area_options
@plot_option
@output_options
@pass_store
def weights(store: "Store", format: str | None, output: Path | None, **options: Any) -> None:
    """Turn cursor traces into weights for the face's areas.

    A weight is the share of a trial's time that the smoothed cursor spent on the upper, middle or lower face. The
    figure is a heat map for each expression.
    """
    from fx.analysis.perception import area_weights

    areas = areas_of(options)
    print_results(area_weights(store=store, areas=areas, **options), format, output)
