"""The table of what the models found, and of whether their chains converged."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fx.analysis.perception.predictors import Predictors
from fx.analysis.perception.regression import Observations, Posterior
from fx.analysis.perception.trials import Notify
from fx.schemas.exceptions import FxError

_MASS = 0.95
_MOST_R_HAT = 1.05
_LEAST_ESS = 100
_ESTIMATES = {
    "predictor": pa.string(),
    **dict.fromkeys(("mean", "sd", "hdi_low", "hdi_high"), pa.float64()),
    "excludes_zero": pa.bool_(),
    "q": pa.float64(),
    "survives": pa.bool_(),
    "r_hat": pa.float64(),
    **dict.fromkeys(("ess", "divergences", "trials"), pa.int64()),
}


class Model(NamedTuple):
    name: dict[str, str]
    """The columns that tell it from the analysis's other models."""
    observations: Observations
    posterior: Posterior | None


def hdi(draws: np.ndarray) -> np.ndarray:
    """The narrowest interval that holds 95% along the first axis."""
    from numpyro.diagnostics import hpdi

    return np.asarray(hpdi(draws, _MASS))


def effects_table(models: Sequence[Model], predictors: Predictors, notify: Notify) -> pa.Table:
    """A row for each parameter. A model that had nothing to explain gets one row without numbers."""
    from scipy.special import ndtr

    from fx.analysis.statistics.basics import corrected

    rows = [
        {**model.name, "trials": len(model.observations.outcome), **row}
        for model in models
        for row in _rows(model, predictors)
    ]
    slopes = [row for row in rows if "excludes_zero" in row]
    if not slopes:
        raise FxError("No outcome varies between trials, so there is nothing to model.")
    # From mean and SD, since the draws are too few to show how thin a far tail is.
    tails = [2 * ndtr(-abs(row["mean"]) / row["sd"]) if row["sd"] else 1 for row in slopes]
    for row, q in zip(slopes, corrected(np.array(tails)), strict=True):
        row.update(q=q, survives=bool(row["excludes_zero"] and q < 1 - _MASS))
    for note in _notes(models, rows, slopes):
        notify(note)
    return pa.Table.from_pylist(rows, pa.schema(dict.fromkeys(models[0].name, pa.string()) | _ESTIMATES))


def _rows(model: Model, predictors: Predictors) -> Iterator[dict[str, Any]]:
    from numpyro.diagnostics import effective_sample_size, split_gelman_rubin

    if not (found := model.posterior):
        yield {}
        return
    slopes = predictors.slopes(found.coefficients)
    parameters = {
        "(intercept)": found.coefficients[..., 0],
        **slopes,
        "(participant sd)": found.spreads[..., 0],
        "(stimulus sd)": found.spreads[..., 1],
        **({} if found.precision is None else {"(precision)": found.precision}),
    }
    for name, draws in parameters.items():
        low, high = hdi(draws.ravel())
        with np.errstate(divide="ignore", invalid="ignore"):  # A chain that never moved.
            r_hat, ess = split_gelman_rubin(draws), effective_sample_size(draws)
        yield {
            **{"predictor": name, "mean": draws.mean(), "sd": draws.std(), "hdi_low": low, "hdi_high": high},
            **({"excludes_zero": bool(low > 0 or high < 0)} if name in slopes else {}),
            "r_hat": float(np.nan_to_num(r_hat, nan=np.inf)),
            # Few draws can make the estimate negative or huge. Stan has the same limit.
            "ess": int(min(abs(np.nan_to_num(ess)), draws.size * np.log10(draws.size))),
            "divergences": found.divergences,
        }


def _notes(models: Sequence[Model], rows: Sequence[dict[str, Any]], slopes: Sequence[dict[str, Any]]) -> Iterator[str]:
    if constant := sum(model.posterior is None for model in models):
        yield f"In {constant:,} of {len(models):,} models the outcome never varies, so they were not fitted."
    r_hat = max(row["r_hat"] for row in rows if "r_hat" in row)
    ess = min(row["ess"] for row in rows if "ess" in row)
    divergences = sum(model.posterior.divergences for model in models if model.posterior)
    yield f"R-hat is at most {r_hat:.3f}, the effective sample size at least {ess:,}; {divergences:,} draws diverged."
    if r_hat > _MOST_R_HAT or ess < _LEAST_ESS or divergences:
        yield "Do not rely on the models with a high r_hat, a low ess or divergences. Raise --warmup and --draws."
    apart, surviving = (sum(row[flag] for row in slopes) for flag in ("excludes_zero", "survives"))
    yield (
        f"Slopes whose 95% HDI leaves out 0: {apart:,} of {len(slopes):,}, where chance gives up to about "
        f"{len(slopes) * (1 - _MASS):.0f}. After correcting for their number: {surviving:,}."
    )
