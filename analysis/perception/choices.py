"""`model_choices` and `response_confusion`: which answers participants give to each expression."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from fx.analysis.figures import figure
from fx.analysis.perception.effects import Model, effects_table
from fx.analysis.perception.model_plots import plot_choice_sweeps, plot_predicted_choices
from fx.analysis.perception.predictors import expanded, with_predictors
from fx.analysis.perception.regression import Observations, Sampling, check_installed, fit_all
from fx.analysis.perception.trials import Notify, codes, having, listed, only_expressions, read_trials
from fx.analysis.perception.weights import AREAS, Areas, area_weights
from fx.analysis.plots import draw_confusion
from fx.analysis.report import opened
from fx.featurestore import AnyStore
from fx.schemas.exceptions import UsageError

_MOST_ANSWERS = 30


def model_choices(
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
    """A hierarchical logistic model for each expression shown and each answer. See `fx analyze choices`."""
    check_installed()
    store, names = opened(store, plot, sweep), expanded(predictors)
    if set(names) & set(AREAS):
        trials = area_weights(corpus, store=store, part=part, label=label, areas=areas)
    else:
        trials = read_trials(store, corpus, part, label)
    trials = having(trials, ("expression", "response"), notify)
    answers = _answers(trials)
    trials, values = with_predictors(store, corpus, only_expressions(trials, expressions), names, notify)

    shown, places = codes(trials["expression"])
    everything = values.observations(trials, trials["response"].to_numpy())
    cells: dict[tuple[str, str], Observations] = {}
    for place, expression in enumerate(shown):
        own = everything.where(places == place)
        cells |= {(expression, answer): own._replace(outcome=1.0 * (own.outcome == answer)) for answer in answers}
    posteriors = fit_all("bernoulli", list(cells.values()), sampling or Sampling(), notify)
    models = [
        Model({"expression": expression, "response": answer}, observations, posterior)
        for ((expression, answer), observations), posterior in zip(cells.items(), posteriors, strict=True)
    ]
    effects = effects_table(models, values, notify)
    if plot:
        plot_predicted_choices(Path(plot), models)
    if sweep:
        plot_choice_sweeps(Path(sweep), models, values)
    return effects


def response_confusion(
    corpus: str,
    *,
    store: AnyStore = None,
    part: str | None = None,
    label: str = "expression",
    plot: str | Path | None = None,
    notify: Notify = lambda note: None,
) -> pa.Table:
    """For each expression shown, how often each answer was given."""
    trials = having(read_trials(opened(store, plot), corpus, part, label), ("expression", "response"), notify)
    classes = _answers(trials)
    counts = np.zeros((len(classes),) * 2, int)
    np.add.at(
        counts, tuple(np.searchsorted(classes, trials[name].to_pylist()) for name in ("expression", "response")), 1
    )
    total = counts.sum()
    notify(f"{counts.trace() / total:.1%} of {total:,} answers are right; guessing gives {1 / len(classes):.1%}.")
    if plot:
        side = max(3.2, 1.4 + 0.45 * len(classes))
        with figure(plot, side, side) as drawn:
            draw_confusion(axes := drawn.subplots(), counts, classes)
            axes.set(xlabel="Response", ylabel="Expression shown")
    return pa.Table.from_pylist(
        [
            {"expression": expression, "response": answer, "trials": count, "share": count / sum(row)}
            for expression, row in zip(classes, counts.tolist(), strict=True)
            for answer, count in zip(classes, row, strict=True)
            if any(row)
        ]
    )


def _answers(trials: pa.Table) -> list[str]:
    """All that were given or would have been right."""
    given, right = (set(trials[name].unique().to_pylist()) for name in ("response", "expression"))
    if not given & right:
        raise UsageError(
            f"No response ({listed(sorted(given))}) is an expression ({listed(sorted(right))}).\n"
            "Say what they mean, as in `fx trials import ... --replace --recode 1=happiness,2=sadness`."
        )
    if len(given | right) > _MOST_ANSWERS:
        raise UsageError(f"The trials have {len(given | right):,} kinds of answer, and the limit is {_MOST_ANSWERS}.")
    return sorted(given | right)
