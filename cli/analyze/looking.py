"""`fx analyze looking`."""

from typing import TYPE_CHECKING, Any

import click

from fx.cli.learning import names_option
from fx.cli.options import pass_store
from fx.cli.perception import model_options, print_effects

if TYPE_CHECKING:
    from fx.featurestore import Store


@click.command()
@names_option("--predictors", "traits, or columns of `raters`.  [default: traits]")
@model_options
@pass_store
def looking(store: "Store", **options: Any) -> None:
    """Bayesian models of where participants look.

    For each expression and area of the face, a hierarchical zero-inflated beta model with participant and stimulus
    effects (analysis C): whether the area is looked at, and how much. The screen shows the slopes whose 95% HDI leaves
    out 0, and --plot the posterior predictions. Needs the extra `bayes`.
    """
    from fx.analysis.perception import model_looking

    print_effects(model_looking, store=store, **options)
