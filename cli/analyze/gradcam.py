"""`fx analyze gradcam`."""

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
@click.option(
    "--levels", metavar="N", type=int, default=6, show_default=True, help="Equal parts of each score's range."
)
@click.option("--high", metavar="N", type=int, help="How many of the top levels are high.  [default: half]")
@click.option("--channel-means", is_flag=True, help="Weight a channel by its mean gradient, not each cell by its own.")
@learning.settings_option
@learning.scheme_options
@plot_option
@output_options
@pass_store
def gradcam(store: "Store", format: str | None, output: Path | None, **options: Any) -> None:
    """Show where in the face a classifier finds high scores.

    An mlp learns each target's level from embeddings_vgg16. Its Grad-CAM is averaged over the held-out high scorers
    whom it classed rightly, and drawn on the mean face.
    """
    from fx import analysis

    learning.print_report(analysis.grad_cam(store=store, progress=learning.fit_progress(), **options), format, output)
