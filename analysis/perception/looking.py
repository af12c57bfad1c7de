"""`model_looking`: whether participants look at each area of the face, and if so how much."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from fx.analysis.perception.effects import Model, effects_table
from fx.analysis.perception.model_plots import plot_predicted_weights, plot_weight_sweeps
from fx.analysis.perception.predictors import expanded, with_predictors
from fx.analysis.perception.regression import Sampling, check_installed, fit_all
from fx.analysis.perception.trials import Notify, codes, having, only_expressions
from fx.analysis.perception.weights import AREAS, LEAST_WEIGHT, Areas, area_weights
from fx.analysis.report import opened
from fx.featurestore import AnyStore
from fx.schemas.exceptions import UsageError


def model_looking(
    corpus: str,
    predictors: str | Sequence[str] = "traits",
    *,
    store: AnyStore = None,
    part: str | None = None,
    label: str = "expression",
    expressions: Sequence[str] = (),
    areas: Areas | None = None,
    sampling: Sampling | None = None,
    plot: str | Path | None = None,
    sweep: str | Path | None = None,
    notify: Notify = lambda note: None,
) -> pa.Table:
    """A hierarchical zero-inflated beta model for each expression and area. See `fx analyze looking`.

    Its Bernoulli and Beta halves share no parameter, so fitting them apart gives the same posterior.
    """
    check_installed()
    store, names, sampling = opened(store, plot, sweep), expanded(predictors), sampling or Sampling()
    if set(names) & set(AREAS):
        raise UsageError("The areas are what this model explains. Name traits, or columns of the view `raters`.")
    trials = having(area_weights(corpus, store=store, part=part, label=label, areas=areas), ["expression"], notify)
    trials, values = with_predictors(store, corpus, only_expressions(trials, expressions), names, notify)

    shown, places = codes(trials["expression"])
    cells = {
        (expression, area): values.observations(trials, trials[area].to_numpy()).where(places == place)
        for place, expression in enumerate(shown)
        for area in AREAS
    }
    halves = {
        "bernoulli": [cell._replace(outcome=1.0 * (cell.outcome > 0)) for cell in cells.values()],
        # A Beta has no density at 1.
        "beta": [
            cell._replace(outcome=cell.outcome.clip(max=1 - LEAST_WEIGHT)).where(cell.outcome > 0)
            for cell in cells.values()
        ],
    }
    whether, how_much = (
        [
            Model({"model": family, "expression": expression, "area": area}, observations, posterior)
            for (expression, area), observations, posterior in zip(
                cells, half, fit_all(family, half, sampling, notify), strict=True
            )
        ]
        for family, half in halves.items()
    )
    effects = effects_table([*whether, *how_much], values, notify)
    if plot:
        plot_predicted_weights(Path(plot), whether, how_much)
    if sweep:
        plot_weight_sweeps(Path(sweep), whether, how_much, values)
    return effects
