"""What explains a trial's outcome: the participant's attributes, or the weights of the face's areas."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from fx.analysis.perception.regression import Observations
from fx.analysis.perception.trials import Notify, codes, having, rater_attribute
from fx.analysis.perception.weights import AREAS
from fx.featurestore import Store
from fx.schemas.exceptions import UsageError
from fx.schemas.trials import TRAITS

_GROUPS = {"traits": TRAITS, "areas": AREAS}
_TRAIT_SCALE = 1, 7
_SWEEP_STEPS = 25


@dataclass(frozen=True)
class Predictors:
    names: list[str]
    values: np.ndarray
    """(trials, predictors), in their own units."""

    def standardised(self, values: np.ndarray) -> np.ndarray:
        return (values - self.values.mean(0)) / self.values.std(0)

    def observations(self, trials: pa.Table, outcome: np.ndarray) -> Observations:
        participants, stimuli = (codes(trials[name])[1] for name in ("rater", "stimulus"))
        return Observations(outcome, self.standardised(self.values), participants, stimuli)

    def slopes(self, coefficients: np.ndarray) -> dict[str, np.ndarray]:
        """Per unit of each predictor.

        The areas' weights may always add up to about 1, and then only the differences between their slopes are known.
        """
        slopes = dict(zip(self.names, np.moveaxis(coefficients[..., 1:] / self.values.std(0), -1, 0), strict=True))
        if slopes.keys() >= set(AREAS):
            for area in AREAS:
                slopes[f"{area} vs rest"] = slopes[area] - np.mean([slopes[each] for each in AREAS if each != area], 0)
        return slopes

    def sweep(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Steps over one predictor's range, and the standardised predictors at each.

        The others stay at their means, except that the time left by one area is shared out as usual.
        """
        at, means = self.names.index(name), self.values.mean(0)
        ends = [self.values[:, at].min(), self.values[:, at].max()]
        if name in TRAITS and _TRAIT_SCALE[0] <= ends[0] and ends[1] <= _TRAIT_SCALE[1] and ends[1] > 5:
            ends = list(_TRAIT_SCALE)
        steps = np.linspace(ends[0], ends[1], _SWEEP_STEPS)
        values = np.tile(means, (_SWEEP_STEPS, 1))
        if name in AREAS:
            values[:, np.isin(self.names, AREAS)] *= (1 - steps[:, None]) / (1 - means[at])
        values[:, at] = steps
        return steps, self.standardised(values)


def expanded(names: str | Sequence[str]) -> list[str]:
    """`traits` and `areas` stand for their members."""
    given = [name.casefold() for name in ([names] if isinstance(names, str) else names)]
    if not given:
        raise UsageError("Name a predictor: traits, areas, or a column of the view `raters`.")
    return list(dict.fromkeys(member for name in given for member in _GROUPS.get(name, (name,))))


def with_predictors(
    store: Store, corpus: str, trials: pa.Table, names: Sequence[str], notify: Notify
) -> tuple[pa.Table, Predictors]:
    """The trials for which every predictor is known."""
    raters = trials["rater"].to_pylist()
    columns = [
        (name, trials[name]) if name in AREAS else rater_attribute(store, corpus, name, raters) for name in names
    ]
    known = pa.table([pa.array(range(len(trials))), *(values for _, values in columns)], ["", *names])
    rows, *values = (column.to_numpy() for column in having(known, names, notify).columns)
    for name, column in zip(names, values, strict=True):
        if not np.ptp(column):
            raise UsageError(f"{name} is the same in every trial, so it explains nothing. Name the other predictors.")
    return trials.take(rows), Predictors([title for title, _ in columns], np.column_stack(values))
