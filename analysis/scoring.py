"""Held-out predictions as rows of `scores`: each with its interval, its chance level and its p-value."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from fx.analysis.cohort import Cohort
from fx.analysis.folds import HELD_OUT, TRAIN, Scheme
from fx.analysis.metrics import LOWER_IS_BETTER, NEED_VARIED_GUESSES, Metrics, measure
from fx.analysis.resampling import batches, bootstrap_weights, interval, permuted_rows
from fx.analysis.targets import Target, spans
from fx.analysis.validation import HeldOut

MEAN = "mean"
"""The target under which several targets' scores are averaged."""
_RANDOM_GUESSES = 10
# When two items are each learnt from while the other is tested, a chance likeness counts twice. For a linear
# smoother, that at most doubles the variance which permuting the finished predictions shows.
_WIDER_IF_ROLES_SWAP = 2**0.5

Refit = tuple[Cohort, HeldOut]
"""A whole validation, run again on permuted labels."""


@dataclass(frozen=True)
class _Draws:
    """One metric's values under each kind of resampling."""

    repeats: np.ndarray
    bootstraps: np.ndarray
    permutations: np.ndarray
    constant: np.ndarray
    random: np.ndarray


def score(cohort: Cohort, held: HeldOut, scheme: Scheme, refits: Sequence[Refit] = ()) -> Iterator[dict[str, Any]]:
    for subset, rows in _subsets(cohort, scheme).items():
        draws = {
            target.name: _draws(cohort, held, rows, index, scheme, refits)
            for index, target in enumerate(cohort.targets)
        }
        numbers = [target for target in cohort.targets if not target.classes]
        if len(alike := numbers or cohort.targets) > 1 and MEAN not in draws:
            draws[MEAN] = _averaged([draws[target.name] for target in alike])
        tested = rows[(held.fold[:, rows] >= 0).any(axis=0)]
        sizes = {"items": len(tested), "subjects": len(np.unique(cohort.groups[tested]))}
        for name, metrics in draws.items():
            for metric, drawn in metrics.items():
                yield {"target": name, "subset": subset, "metric": metric, **_summarise(metric, drawn), **sizes}


def _subsets(cohort: Cohort, scheme: Scheme) -> dict[str, np.ndarray]:
    if scheme.name != "split":
        return {"all": np.arange(len(cohort))}
    splits, subsets = cohort.labels["split"], {}
    is_seen = np.isin(cohort.groups, cohort.groups[splits == TRAIN])
    for name in HELD_OUT:
        subsets[name] = np.flatnonzero(splits == name)
        if is_seen[subsets[name]].any():
            subsets[f"{name}_unseen"] = np.flatnonzero((splits == name) & ~is_seen)
    return {name: rows for name, rows in subsets.items() if len(rows)}


def _draws(
    cohort: Cohort, held: HeldOut, rows: np.ndarray, index: int, scheme: Scheme, refits: Sequence[Refit]
) -> dict[str, _Draws]:
    target, span, groups = cohort.targets[index], spans(cohort.targets)[index], cohort.groups[rows]
    # Every target gets the same draws, so that they can be averaged.
    random = np.random.default_rng(scheme.seed)
    own, once = rows[None], np.ones((1, len(rows)))

    def scores(
        guesses: np.ndarray, of: Target = target, at: np.ndarray = own, weights: np.ndarray = once, run: HeldOut = held
    ) -> Metrics:
        """By repeat and draw."""
        tested = run.fold[:, rows] >= 0
        return _stacked([measure(of, guess[rows[kept], span], at[:, kept], weights[:, kept])
                         for guess, kept in zip(guesses, tested, strict=True)])  # fmt: skip

    counts = list(batches(len(rows), len(held.fold)))
    bootstraps = [scores(held.predicted, weights=bootstrap_weights(groups, count, random)) for count in counts]
    if refits:
        nulls = [scores(run.predicted, permuted.targets[index], run=run) for permuted, run in refits]
    else:
        nulls = [scores(held.predicted, at=rows[permuted_rows(groups, count, random)]) for count in counts]
    constant = held.means
    if target.classes and scheme.swaps_roles:
        # The commonest class of a fold is, if anything, the one that it tests least.
        constant = constant.copy()
        constant[..., span] = target.encoded().mean(axis=0)
    guessed = [scores(_random_guesses(target, held, span, random)) for _ in range(_RANDOM_GUESSES)]
    observed, constants = scores(held.predicted), scores(constant)

    draws = {}
    for metric in observed:
        bootstrap, null, guess = (
            _defined_mean(np.hstack([batch[metric] for batch in kind])) for kind in (bootstraps, nulls, guessed)
        )
        if scheme.swaps_roles and not refits:
            null = _defined_mean(null) + (null - _defined_mean(null)) * _WIDER_IF_ROLES_SWAP
        draws[metric] = _Draws(observed[metric][:, 0], bootstrap, null, constants[metric][:, 0], guess)
    return draws


def _random_guesses(target: Target, held: HeldOut, span: slice, random: np.random.Generator) -> np.ndarray:
    """Normal numbers with the training labels' mean and variance, or classes in their shares."""
    guesses, means = held.means.copy(), held.means[..., span]
    if target.classes:
        drawn = (target.probabilities(means).cumsum(axis=-1)[..., :-1] < random.random((*means.shape[:2], 1))).sum(-1)
        guesses[..., span] = Target("", drawn.ravel(), target.classes).encoded().reshape(means.shape)
    else:
        guesses[..., span] += held.deviations[..., span] * random.standard_normal(means.shape)
    return guesses


def _summarise(metric: str, drawn: _Draws) -> dict[str, float]:
    value, null = float(_defined_mean(drawn.repeats)), drawn.permutations[np.isfinite(drawn.permutations)]
    as_good = (value - null if metric in LOWER_IS_BETTER else null - value) >= -1e-9 * abs(value)
    low, high = interval(drawn.bootstraps)
    return {
        "value": value,
        "low": low,
        "high": high,
        "sd": float(drawn.repeats.std(ddof=1)) if len(drawn.repeats) > 1 else np.nan,
        "baseline": float(_defined_mean(null if metric in NEED_VARIED_GUESSES else drawn.constant)),
        "random": float(_defined_mean(drawn.random)),
        "p": (1 + as_good.sum()) / (1 + len(null)) if np.isfinite(value) else np.nan,
    }


def _averaged(targets: list[dict[str, _Draws]]) -> dict[str, _Draws]:
    return {
        metric: _Draws(
            *(np.mean([getattr(draws[metric], kind.name) for draws in targets], axis=0) for kind in fields(_Draws))
        )
        for metric in targets[0]
        if all(metric in draws for draws in targets)
    }


def _stacked(metrics: list[Metrics]) -> Metrics:
    return {name: np.stack([one[name] for one in metrics]) for name in metrics[0]}


def _defined_mean(values: np.ndarray) -> np.ndarray:
    """Down the first axis. Unlike `np.nanmean`, it does not warn when nothing is defined."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0)
