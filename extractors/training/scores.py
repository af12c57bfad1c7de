"""How well a network does on pictures that it was not trained on, beside what guessing would score."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fx.extractors.training.targets import ClassTarget, Target

OVERALL = "all"
_CALIBRATION_BINS = 15
_DIGITS = 4

Metrics = dict[str, float]


@dataclass(frozen=True)
class Score:
    target: str
    split: str
    group: str
    n: int
    metric: str
    value: float
    baseline: float | None
    """What the training labels' mean shares, or their median, would score."""


def score_target(
    trained_on: Target, held_out: Target, predicted: np.ndarray, split: str, groups: Mapping[str, Sequence[str | None]]
) -> Iterator[Score]:
    """Overall, and for each value of each grouping column."""
    selections = {OVERALL: np.ones(len(predicted), bool)}
    for column, values in groups.items():
        for label in sorted(set(filter(None, values))):
            selections[f"{column}={label}"] = np.array([value == label for value in values])
    guess = np.broadcast_to(_best_guess(trained_on), predicted.shape)
    for group, selected in selections.items():
        rows = selected & scorable(held_out)
        if rows.any():
            part = held_out.take(rows)
            baselines = _metrics(part, guess[rows])
            for metric, value in _metrics(part, predicted[rows]).items():
                baseline = round(baselines[metric], _DIGITS) if metric in baselines else None
                yield Score(part.name, split, group, int(rows.sum()), metric, round(value, _DIGITS), baseline)


def scorable(target: Target) -> np.ndarray:
    """A class is scored only where more than half of the votes went to it."""
    return target.labels.max(axis=1) > 0.5 if isinstance(target, ClassTarget) else target.known


def class_metrics(classes: Sequence[str], truth: np.ndarray, probabilities: np.ndarray) -> Metrics:
    """`truth` holds indices. Means are over the classes that occur in it, if there are several."""
    chosen, present = probabilities.argmax(axis=1), np.unique(truth)
    hits, actual, named = (
        np.bincount(indices, minlength=len(classes))[present] for indices in (truth[chosen == truth], truth, chosen)
    )
    recalls = hits / actual
    means = {"mean recall": float(recalls.mean()), "macro F1": float((2 * hits / (actual + named)).mean())}
    return {
        "accuracy": float(hits.sum() / len(truth)),
        **(means if len(present) > 1 else {}),
        "calibration error": calibration_error(probabilities.max(axis=1), chosen == truth),
        **{f"recall {classes[index]}": float(recall) for index, recall in zip(present, recalls, strict=True)},
    }


def calibration_error(confidence: np.ndarray, outcome: np.ndarray) -> float:
    """Expected calibration error (Naeini et al. 2015), over equal bins of confidence."""
    bins = np.minimum(confidence * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - outcome)).sum() / len(bins))


def number_metrics(ranges: np.ndarray, predicted: np.ndarray) -> Metrics:
    """An error is the distance to the label's range. Pearson's r is over the exact labels."""
    errors = predicted - np.clip(predicted, *ranges.T)
    metrics = {"MAE": float(np.abs(errors).mean()), "bias": float(errors.mean())}
    exact = ranges[:, 0] == ranges[:, 1]
    if exact.sum() > 2 and np.ptp(ranges[exact, 0]) and np.ptp(predicted[exact]):
        metrics["r"] = float(np.corrcoef(ranges[exact, 0], predicted[exact])[0, 1])
    return metrics


def _metrics(target: Target, predicted: np.ndarray) -> Metrics:
    if not isinstance(target, ClassTarget):
        return number_metrics(target.labels, predicted[:, 0])
    return class_metrics(target.classes, target.labels.argmax(axis=1), predicted)


def _best_guess(target: Target) -> np.ndarray:
    labels = target.labels[target.known]
    if isinstance(target, ClassTarget):
        return labels.sum(axis=0) / labels.sum()
    return np.array([np.median(labels[np.isfinite(labels)])])
