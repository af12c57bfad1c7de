"""Each model's errors against the baseline's, item by item."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from fx.analysis.ablation.variants import BASELINE, CHANCE
from fx.analysis.cohort import Cohort
from fx.analysis.jackknife import mean_of
from fx.analysis.scoring import MEAN
from fx.analysis.statistics.basics import corrected
from fx.analysis.targets import spans

Model = tuple[str, str]
"""Its source and slice."""
Row = dict[str, Any]
_BASE = (BASELINE, "")
_THRESHOLDS, _EXAMPLES = 101, 3


class Errors:
    """`predicted` has each model's predictions by repeat, item and column, with NaN where an item was not held out."""

    def __init__(self, cohort: Cohort, predicted: Mapping[Model, np.ndarray]) -> None:
        held_out = ~np.isnan(predicted[_BASE][..., 0])
        self.is_tested = held_out.any(axis=0)
        self._cohort = cohort.take(self.is_tested)
        self._held_out, self._predicted = held_out[:, self.is_tested], predicted
        self._each = {model: self._by_target(values[:, self.is_tested]) for model, values in predicted.items()}
        self._errors = {
            model: {target: self._mean(errors) for target, errors in own.items()} for model, own in self._each.items()
        }
        self._added = [model for model in predicted if model[0] not in (CHANCE, BASELINE)]

    def scores(self, subsets: Mapping[str, np.ndarray]) -> list[Row]:
        """`subsets` mark items of the whole cohort."""
        rows: list[Row] = []
        for subset, marked in subsets.items():
            own = [{"subset": subset, **row} for row in self._scores(marked[self.is_tested])]
            for row, adjusted in zip(own, corrected(np.array([row["p"] for row in own])), strict=True):
                row["p_corrected"] = adjusted
            rows += own
        return rows

    def curves(self) -> Iterator[Row]:
        """Equation 2: the share of items whose error is lower than the baseline's by at least each threshold."""
        for target, base in self._errors[_BASE].items():
            gains = {model: np.sort(base - self._errors[model][target]) for model in self._added}
            thresholds = np.linspace(0, max(1e-9, *(own[-1] for own in gains.values())), _THRESHOLDS)
            for (source, slice), own in gains.items():
                for threshold, share in zip(thresholds, 1 - np.searchsorted(own, thresholds) / len(own), strict=True):
                    yield {"source": source, "slice": slice, "target": target, "threshold": threshold, "share": share}

    def examples(self) -> Iterator[Row]:
        """For each model and target, the items that gain most."""
        targets = self._cohort.targets
        for model in self._added:
            base, own = (self._mean(self._predicted[one][:, self.is_tested].T).T for one in (_BASE, model))
            for target, span in zip(targets, spans(targets), strict=True):
                gains = self._errors[_BASE][target.name] - self._errors[model][target.name]
                for at in np.argsort(-gains, kind="stable")[:_EXAMPLES]:
                    corpus, _, item = self._cohort.keys[at].partition("/")
                    values = (target.values[at], base[at, span.start], own[at, span.start])
                    yield (
                        {"source": model[0], "slice": model[1], "target": target.name, "corpus": corpus, "item": item}
                        | dict(
                            zip(
                                ("actual", BASELINE, "predicted"),
                                [np.nan] * 3 if target.classes else values,
                                strict=True,
                            )
                        )
                        | {"gain": gains[at]}
                    )

    def _scores(self, rows: np.ndarray) -> Iterator[Row]:
        groups, targets = self._cohort.groups[rows], self._cohort.targets
        # ChaLearn's accuracy means something only on its own scale.
        is_unit = {one.name: bool(one.classes) or 0 <= one.values.min() <= one.values.max() <= 1 for one in targets}
        for (source, slice), errors in self._errors.items():
            for target, error in errors.items():
                gains, mean = (self._errors[_BASE][target] - error)[rows], error[rows].mean()
                gain = mean_of(gains, groups, self._reruns((source, slice), target, rows))
                compared = dict(zip(("gain", "low", "high", "p"), gain, strict=True))
                compared |= {"p_corrected": np.nan, "improved": (gains > 0).mean()}
                yield (
                    {"source": source, "slice": slice, "target": target, "error": mean}
                    | {"accuracy": 1 - mean if is_unit.get(target, all(is_unit.values())) else np.nan}
                    | (compared if (source, slice) in self._added else dict.fromkeys(compared, np.nan))
                    | {"items": len(groups), "subjects": len(np.unique(groups))}
                )

    def _by_target(self, predicted: np.ndarray) -> dict[str, np.ndarray]:
        """By item and repeat, the absolute error, or for a class whether it is missed."""
        targets, errors = self._cohort.targets, {}
        for target, span in zip(targets, spans(targets), strict=True):
            if target.classes:
                errors[target.name] = 1.0 * (target.probabilities(predicted[..., span]).argmax(-1) != target.values).T
            else:
                errors[target.name] = abs(predicted[..., span.start] - target.values).T
        if len(targets) > 1 and len({bool(target.classes) for target in targets}) == 1:
            errors.setdefault(MEAN, np.mean(list(errors.values()), axis=0))
        return errors

    def _reruns(self, model: Model, target: str, rows: np.ndarray) -> list[float]:
        """Each repeat's gain, where they all tested the same items and so differ only by chance in the fitting."""
        gains = self._each[_BASE][target] - self._each[model][target]
        return gains[rows].mean(axis=0).tolist() if self._held_out.all() else []

    def _mean(self, values: np.ndarray) -> np.ndarray:
        """Over the last axis, of repeats, where they held the item out."""
        return np.where(self._held_out.T, values, 0).sum(axis=-1) / self._held_out.sum(axis=0)
