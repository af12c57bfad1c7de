"""Means over items, with intervals and tests that leave out one subject at a time.

Unlike a bootstrap's, these intervals stay honest for a group of a few subjects, and small p-values cost nothing.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fx.analysis.statistics.basics import margin_95, two_sided_p


class Estimate(NamedTuple):
    value: float
    low: float = np.nan
    high: float = np.nan
    """The 95% interval's ends; NaN with one subject."""
    p: float = np.nan
    """Two-sided, against 0."""


def mean_of(values: np.ndarray, groups: np.ndarray, reruns: Sequence[float] = ()) -> Estimate:
    """`groups` has each item's subject. If the values average random fits, `reruns` has each fit's own mean."""
    subjects = np.unique(groups, return_inverse=True)[1]
    if not subjects.any():
        return Estimate(values.mean() if len(values) else np.nan)
    return _estimate(values.mean(), _without_each(values, subjects, np.ones(len(values))), _degrees(subjects), reruns)


def difference_of(values: np.ndarray, groups: np.ndarray, is_member: np.ndarray) -> Estimate:
    """The members' mean less that of the others. A subject may have items on both sides."""
    fewest = min(len(np.unique(groups[side])) for side in (is_member, ~is_member))
    value = values[is_member].mean() - values[~is_member].mean() if fewest else np.nan
    if fewest < 2:
        return Estimate(value)
    subjects = np.unique(groups, return_inverse=True)[1]
    inside, outside = (_without_each(values, subjects, side) for side in (is_member, ~is_member))
    return _estimate(value, inside - outside, min(_degrees(subjects[side]) for side in (is_member, ~is_member)))


def _degrees(subjects: np.ndarray) -> float:
    """Of freedom. Subjects with unequal numbers of items count as fewer (Kish's effective size)."""
    sizes = np.bincount(subjects)
    return max(1.0, float(sizes.sum() ** 2 / (sizes**2).sum() - 1))


def _without_each(values: np.ndarray, subjects: np.ndarray, counts: np.ndarray) -> np.ndarray:
    sums, sizes = np.bincount(subjects, values * counts), np.bincount(subjects, counts)
    return (sums.sum() - sums) / (sizes.sum() - sizes)


def _estimate(value: float, without_each: np.ndarray, degrees: float, reruns: Sequence[float] = ()) -> Estimate:
    error = without_each.std() * (len(without_each) - 1) ** 0.5
    if len(reruns) > 1 and (added := np.var(reruns, ddof=1) / len(reruns)):
        # Welch and Satterthwaite's degrees of freedom.
        degrees = (error**2 + added) ** 2 / (error**4 / degrees + added**2 / (len(reruns) - 1))
        error = (error**2 + added) ** 0.5
    reach = margin_95(error, degrees)
    # Without any variation, what is left is rounding.
    p = float(two_sided_p(value / error, degrees)) if error > 1e-12 * (1 + abs(value)) else np.nan
    return Estimate(float(value), float(value - reach), float(value + reach), p)
