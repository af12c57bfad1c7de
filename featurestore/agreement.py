"""Statistics of many raters' judgements. Each argument has an entry for each rating, and NaN is a missing one.

The table `ratings` repeats a subject's rating for each of their items, so read one scale of it with
`select distinct stimulus, rater, value`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from fx.featurestore.rows import table_of

_TABLE = pa.schema(
    {
        **dict.fromkeys(("scale", "of", "statistic"), pa.string()),
        **dict.fromkeys(("value", "low", "high", "k"), pa.float64()),
    }
)


class Estimate(NamedTuple):
    """With its 95% interval. NaN where the ratings cannot tell."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan


@dataclass(frozen=True)
class Icc:
    single: Estimate = Estimate()  # noqa: RUF009 (a tuple)
    """ICC(1,1), the reliability of one rater."""
    average: Estimate = Estimate()  # noqa: RUF009
    """ICC(1,k), the reliability of the mean of k."""
    k: float = math.nan
    """Ratings of each stimulus; where that differs, the size of an equal design of the same weight."""


@dataclass(frozen=True)
class Agreement:
    scale: str
    ratings: int
    raters: int
    stimuli: int
    unvarying: int
    """Raters who gave the same rating throughout, and so have no z-scores."""
    raw: Icc
    z: Icc


def agreement(scale: str, stimuli: ArrayLike, raters: ArrayLike, values: ArrayLike) -> Agreement:
    _, stimulus, _ = _grouped(stimuli, values)
    ids, rater, given = _grouped(raters, values)
    z = zscores(rater, given)
    unvarying = len(np.unique(rater[np.isnan(z)]))
    return Agreement(
        scale, len(given), len(ids), len(np.unique(stimulus)), unvarying, icc(stimulus, given), icc(stimulus, z)
    )


def agreement_table(agreements: Sequence[Agreement]) -> pa.Table:
    """Four rows a scale: ICC(1,1) and ICC(1,k), of raw and of z-scored ratings."""
    rows = [
        {"scale": each.scale, "of": of, "statistic": statistic}
        | {name: None if math.isnan(x) else x for name, x in (estimate._asdict() | {"k": result.k}).items()}
        for each in agreements
        for of, result in (("raw", each.raw), ("z", each.z))
        for statistic, estimate in (("ICC(1,1)", result.single), ("ICC(1,k)", result.average))
    ]
    return table_of(rows, _TABLE)


def zscores(raters: ArrayLike, values: ArrayLike) -> np.ndarray:
    """By each rater's mean and sample standard deviation. NaN for a rater who never varies."""
    ids, rater, given = _grouped(raters, values)
    counts, deviations = _deviations(rater, given, len(ids))
    spread = np.sqrt(np.bincount(rater, deviations**2, len(ids)) / np.maximum(counts - 1, 1))
    z = np.full(np.shape(values), np.nan)
    z[~np.isnan(np.asarray(values, float))] = deviations / np.where(spread > 0, spread, np.nan)[rater]
    return z


def medians(stimuli: ArrayLike, values: ArrayLike) -> dict:
    """Of each stimulus that has a value."""
    ids, stimulus, given = _grouped(stimuli, values)
    ordered, counts = given[np.lexsort((given, stimulus))], np.bincount(stimulus, minlength=len(ids))
    starts = counts.cumsum() - counts
    middles = (ordered[starts + (counts - 1) // 2] + ordered[starts + counts // 2]) / 2
    return dict(zip(ids.tolist(), middles.tolist(), strict=True))


def icc(stimuli: ArrayLike, values: ArrayLike) -> Icc:
    """From a one-way analysis of variance. The intervals are exact only if every stimulus has as many ratings."""
    from scipy.special import fdtri

    ids, stimulus, given = _grouped(stimuli, values)
    df_between, df_within = len(ids) - 1, len(given) - len(ids)
    if df_between < 1 or df_within < 1 or np.ptp(given) == 0:
        return Icc()
    counts, deviations = _deviations(stimulus, given, len(ids))
    between = float(((given - deviations - given.mean()) ** 2).sum()) / df_between
    within = float((deviations**2).sum()) / df_within
    k = float(len(given) - (counts**2).sum() / len(given)) / df_between
    betweens = [between / float(quantile) for quantile in (1, *fdtri(df_between, df_within, (0.975, 0.025)))]
    return Icc(
        Estimate(*((each - within) / (each + (k - 1) * within) for each in betweens)),
        Estimate(*(1 - within / each for each in betweens)) if between else Estimate(),
        k,
    )


def _grouped(groups: ArrayLike, values: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The groups that have a value, each value's index among them, and the values."""
    numbers = np.asarray(values, float)
    present = ~np.isnan(numbers)
    names = np.asarray(groups)[present]
    ids, indices = np.unique(names.astype(str) if names.dtype == object else names, return_inverse=True)
    return ids, indices, numbers[present]


def _deviations(group: np.ndarray, values: np.ndarray, groups: int) -> tuple[np.ndarray, np.ndarray]:
    """Each group's size, and each value's distance from its group's mean."""
    counts, reference = np.bincount(group, minlength=groups), np.zeros(groups)
    # Measured from one of the group's own values, so that equal values leave exact zeros, not rounding errors.
    reference[group] = values
    shifted = values - reference[group]
    return counts, shifted - (np.bincount(group, shifted, groups) / counts)[group]
