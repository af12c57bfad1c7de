"""Scores of predictions, for many resamplings at once.

`rows` says whose label each item has and `weights` how much it counts. Both are (draws, items) or (1, items), and each
score is (draws,): NaN where it is undefined.
"""

import numpy as np

from fx.analysis.resampling import counts_by_row
from fx.analysis.targets import Target

Metrics = dict[str, np.ndarray]

LOWER_IS_BETTER = frozenset({"mae", "mse", "rmse", "nrmse"})
NEED_VARIED_GUESSES = frozenset({"spearman", "pearson", "precision", "recall", "f1", "auc"})
"""A constant guess is no baseline for these."""


def measure(target: Target, predicted: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> Metrics:
    """`predicted` has the target's columns for each item."""
    weights = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
    with np.errstate(divide="ignore", invalid="ignore"):
        metrics = (_of_classes if target.classes else _of_numbers)(target, predicted, rows, weights)
    is_empty = ~weights.any(axis=1)
    return {name: np.where(is_empty | np.isinf(scores), np.nan, scores) for name, scores in metrics.items()}


def correlation(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Pearson's, with weights that sum to 1."""
    first, second = (_centred(values, weights) for values in (first, second))
    return _mean(first * second, weights) / np.sqrt(_mean(first**2, weights) * _mean(second**2, weights))


def _of_numbers(target: Target, predicted: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> Metrics:
    truth, guess = target.values[rows], predicted.T
    errors = guess - truth
    mae, mse = _mean(np.abs(errors), weights), _mean(errors**2, weights)
    lowest, highest = target.values.min(), target.values.max()
    ranks = _ranks(_codes(target.values)[rows], weights), _ranks(_codes(guess[0])[None], weights)
    return {
        # ChaLearn's accuracy means something only on its own scale.
        **({"accuracy": 1 - mae} if lowest >= 0 and highest <= 1 else {}),
        "mae": mae,
        "mse": mse,
        "rmse": np.sqrt(mse),
        "nrmse": np.sqrt(mse) / (highest - lowest),
        "r2": 1 - mse / _mean(_centred(truth, weights) ** 2, weights),
        "spearman": correlation(*ranks, weights),
        "pearson": correlation(truth, guess, weights),
    }


def _of_classes(target: Target, predicted: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> Metrics:
    """Precision, recall, F1 and AUC are means over the classes that occur."""
    truth, count = target.values.astype(int)[rows], len(target.classes)
    probabilities = target.probabilities(predicted)
    table = counts_by_row(truth * count + probabilities.argmax(axis=1), count**2, weights).reshape(-1, count, count)
    hits, actual, named = table.diagonal(axis1=1, axis2=2), table.sum(axis=2), table.sum(axis=1)

    def macro(scores: np.ndarray) -> np.ndarray:
        return np.where(actual > 0, scores, 0).sum(axis=1) / (actual > 0).sum(axis=1)

    # Of two classes, the one column ranks items past 0 and 1, where the probabilities are cut off.
    evidence = np.hstack([-predicted, predicted]) if target.width == 1 else probabilities
    rank_sums = [
        _mean(_ranks(_codes(evidence[:, index])[None], weights) * (truth == index), weights) for index in range(count)
    ]
    rest = np.where(actual < 1 - 1e-9, 1 - actual, np.nan)
    return {
        "accuracy": hits.sum(axis=1),
        "precision": macro(np.where(named > 0, hits / named, 0)),
        "recall": macro(hits / actual),
        "f1": macro(2 * hits / (actual + named)),
        "auc": macro((np.stack(rank_sums, axis=1) - actual**2 / 2) / (actual * rest)),
        **({"mse": _mean((probabilities[:, 1] - truth) ** 2, weights)} if target.width == 1 else {}),
    }


def _mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", *np.broadcast_arrays(values, weights))


def _centred(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Through a first value that counts, so that a constant gives exactly 0."""
    shifted = values - np.take_along_axis(values, weights.argmax(axis=1)[:, None], axis=1)
    return shifted - _mean(shifted, weights)[:, None]


def _codes(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]


def _ranks(codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weight below each value, and half of that of its ties."""
    held = counts_by_row(codes, int(codes.max()) + 1, weights)
    return np.take_along_axis(held.cumsum(axis=1) - held / 2, codes, axis=1)
