"""`fx analyze choices`."""

from typing import TYPE_CHECKING, Any

import click

from fx.cli.learning import names_option
from fx.cli.options import pass_store
from fx.cli.perception import model_options, print_effects

if TYPE_CHECKING:
    from fx.featurestore import Store


@click.command()
@names_option("--predictors", "traits, areas, or columns of `raters`.  [default: traits]")
@model_options
@pass_store
def choices(store: "Store", **options: Any) -> None:
    """Bayesian models of participants' answers.

    For each expression and answer, a hierarchical logistic model with participant and stimulus effects. The predictors
    are where people looked (areas: analysis A) or their personality (traits: analysis B). The screen shows the slopes
    whose 95% HDI leaves out 0, and --plot the posterior predictions. Needs the extra `bayes`.
    """
    from fx.analysis.perception import model_choices

    print_effects(model_choices, store=store, **options)
