"""Fit many hierarchical regressions at once, and keep what the tables and figures need of each."""

import importlib.util
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fx.analysis.perception.trials import Notify
from fx.schemas.exceptions import FxError, UsageError

if TYPE_CHECKING:
    from fx.analysis.perception.sampler import Draws, Grouping, Problem

_INTERCEPT_SD = 10.0
REPLICATES = 400


@dataclass(frozen=True)
class Sampling:
    draws: int = 500
    """For each chain, after its warm-up."""
    warmup: int = 250
    chains: int = 4
    prior_sd: float = 1.0
    """Of the normal prior on a slope, in log odds per standard deviation of its predictor."""
    seed: int = 0

    def __post_init__(self) -> None:
        if min(self.draws, self.warmup) < 20 or self.chains < 1 or not 0 < self.prior_sd < np.inf:
            raise UsageError("Sampling needs a chain, 20 draws, 20 warm-up steps and a prior whose SD is above 0.")


class Observations(NamedTuple):
    """A value for each trial."""

    outcome: np.ndarray
    predictors: np.ndarray
    """(trials, predictors), standardised."""
    participant: np.ndarray
    stimulus: np.ndarray

    def where(self, chosen: np.ndarray) -> "Observations":
        return Observations(*(column[chosen] for column in self))


class Posterior(NamedTuple):
    """Arrays begin with (chains, draws)."""

    coefficients: np.ndarray
    """The intercept, then the slopes."""
    spreads: np.ndarray
    precision: np.ndarray | None
    divergences: int
    replicates: np.ndarray
    """(replicates, trials): outcomes simulated for the same participants and stimuli."""


def check_installed() -> None:
    if not importlib.util.find_spec("numpyro"):
        raise FxError("The Bayesian models need NumPyro. Install fx's extra `bayes`, or run `pip install numpyro`.")


def fit_all(family: str, models: Sequence[Observations], sampling: Sampling, notify: Notify) -> list[Posterior | None]:
    """`family` is bernoulli or beta. A model whose outcome never varies has nothing to explain, and gives None."""
    from joblib import cpu_count

    from fx.analysis.perception.sampler import sample_chain

    varied = {index: model for index, model in enumerate(models) if len(np.unique(model.outcome)) > 1}
    if not varied:
        return [None] * len(models)
    problems = dict(zip(varied, build_problems(family, list(varied.values()), sampling.prior_sd), strict=True))
    notify(f"Sampling {len(varied):,} {family.capitalize()} models, with {sampling.chains} chains each.")

    def fit(index: int) -> Posterior:
        seed, *seeds = np.random.SeedSequence([sampling.seed, index]).spawn(1 + sampling.chains)
        chains = [sample_chain(family, problems[index], sampling.warmup, sampling.draws, seed) for seed in seeds]
        return _posterior(family, models[index], chains, np.random.default_rng(seed))

    with ThreadPoolExecutor(cpu_count()) as threads:
        fits = dict(zip(varied, threads.map(fit, varied), strict=True))
    return [fits.get(index) for index in range(len(models))]


def build_problems(family: str, models: Sequence[Observations], prior_sd: float) -> list["Problem"]:
    """All of one shape, so that they share their compiled code: rows of no trials fill up the smaller ones."""
    keyed = [np.column_stack([*_group_numbers(model), model.predictors]) for model in models]
    distinct = [np.unique(rows, axis=0, return_inverse=True) for rows in keyed]
    length = max(len(rows) for rows, _ in distinct)
    sizes = np.max([rows[:, :2].max(0) for rows, _ in distinct], 0).astype(int) + 1
    # A predictor such as a trait belongs to the participant.
    personal = np.all([_constant_within(rows[:, 0], rows[:, 2:]) for rows, _ in distinct], 0)
    return [
        _problem(family, model.outcome, np.resize(rows, (length, rows.shape[1])), places, sizes, personal, prior_sd)
        for model, (rows, places) in zip(models, distinct, strict=True)
    ]


def _problem(
    family: str,
    outcome: np.ndarray,
    rows: np.ndarray,
    places: np.ndarray,
    sizes: np.ndarray,
    personal: np.ndarray,
    prior_sd: float,
) -> "Problem":
    from fx.analysis.perception.sampler import Grouping, Problem

    design = np.vstack([np.ones(len(rows)), rows[:, 2:].T])
    counts = np.bincount(places, minlength=len(rows))
    terms = [outcome] if family == "bernoulli" else [np.log(outcome), np.log1p(-outcome)]
    sums = np.array([np.bincount(places, term, len(rows)) for term in terms])
    prior = np.array([_INTERCEPT_SD, *[prior_sd] * len(personal)])

    # Rough guesses from here on, which only help the sampler.
    mean = outcome.mean()
    information = counts * min(
        mean * (1 - mean) * (1 if family == "bernoulli" else mean * (1 - mean) / outcome.var()), 25
    )
    covariance = np.linalg.inv((design * information) @ design.T + np.diag(prior**-2))
    centre = np.array([np.log(mean / (1 - mean)), *np.zeros(len(personal))])

    def grouping(column: int, shared: np.ndarray) -> "Grouping":
        of_row, size = rows[:, column].astype(np.int32), sizes[column]
        patterns = np.zeros((size, len(shared)))
        patterns[of_row] = shared.T
        totals = np.array([np.bincount(of_row, information * values, size) for values in design])
        return Grouping(
            of_row, _single(np.linalg.qr(patterns)[0].T), _single(totals[0].mean()), _single(covariance @ totals)
        )

    groupings = grouping(0, design[[True, *personal]]), grouping(1, design[:1])
    whitening = np.linalg.cholesky(covariance)
    return Problem(
        _single(design), _single(counts), _single(sums), groupings, *map(_single, (prior, centre, whitening))
    )


def _posterior(
    family: str, model: Observations, chains: Sequence[tuple["Draws", int]], random: np.random.Generator
) -> Posterior:
    from scipy.special import expit

    found = [draws for draws, _ in chains]
    coefficients, spreads, precision = (
        np.array([getattr(draws, name) for draws in found], float) for name in ("coefficients", "spreads", "precision")
    )
    some = random.integers(precision.size, size=REPLICATES)
    chosen = coefficients.reshape(precision.size, -1)[some]
    logits = chosen[:, :1] + chosen[:, 1:] @ model.predictors.T
    for index, groups in enumerate(_group_numbers(model)):
        logits += np.vstack([draws.effects[index] for draws in found])[some][:, groups]
    if family == "bernoulli":
        replicates = random.random(logits.shape) < expit(logits)
    else:
        scale = precision.ravel()[some, None]
        replicates = random.beta(scale * expit(logits), scale * expit(-logits)).astype(np.float32)
    divergences = sum(count for _, count in chains)
    return Posterior(coefficients, spreads, precision if family == "beta" else None, divergences, replicates)


def _group_numbers(model: Observations) -> list[np.ndarray]:
    return [np.unique(groups, return_inverse=True)[1] for groups in (model.participant, model.stimulus)]


def _constant_within(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each column. The rows are sorted by group."""
    return (np.diff(values, axis=0)[np.diff(groups) == 0] == 0).all(0)


def _single(values: np.ndarray) -> np.ndarray:
    return np.asarray(values, np.float32)
