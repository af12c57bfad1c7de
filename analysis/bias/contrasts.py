"""Rows of the table: a mean in one group of items, and its difference from the items that it is compared with."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from fx.analysis.bias.errors import ERROR_RATE
from fx.analysis.bias.people import Grouping, Profile
from fx.analysis.jackknife import Estimate, difference_of, mean_of

Row = dict[str, Any]
TOP, BOTTOM = "top", "bottom"
LABEL, MEAN = "label", "mean"


def by_group(grouping: Grouping, target: str, measure: str, values: np.ndarray, subjects: np.ndarray) -> Iterator[Row]:
    """Each group that has any item, against all the others."""
    known = (grouping.places >= 0) & ~np.isnan(values)
    for place, group in enumerate(grouping.groups):
        if (is_member := grouping.places[known] == place).any():
            names = {"by": grouping.name, "group": group, "target": target, "measure": measure}
            yield (
                names
                | _contrast(values[known], subjects[known], is_member, is_share=measure == ERROR_RATE)
                | {"share": is_member.mean(), "frames": None}
            )


def by_extreme(profile: Profile, target: str, labels: np.ndarray, subjects: np.ndarray, share: float) -> Iterator[Row]:
    """The items with the highest labels against those with the lowest. Items that tie at the cut all count."""
    ordered = np.sort(labels[~np.isnan(labels)])
    count = math.ceil(share * len(ordered) - 1e-9)
    high, low = labels >= ordered[-count], labels <= ordered[count - 1]
    for measure, values in profile.values.items():
        known = (high != low) & ~np.isnan(values)
        for group, side in (TOP, high), (BOTTOM, low):
            if (is_member := side[known]).any():
                row = {"by": profile.name, "group": group, "target": target, "measure": measure}
                row |= _contrast(values[known], subjects[known], is_member, is_share=measure != MEAN)
                frames = None if profile.frames is None else round((values * profile.frames)[known & side].sum())
                yield row | {"share": is_member.sum() / len(ordered), "frames": frames}


def _contrast(values: np.ndarray, subjects: np.ndarray, is_member: np.ndarray, *, is_share: bool = False) -> Row:
    own, own_subjects = values[is_member], subjects[is_member]
    mean, difference = mean_of(own, own_subjects), difference_of(values, subjects, is_member)
    low, high = _within_shares(mean, len(np.unique(own_subjects))) if is_share else (mean.low, mean.high)
    return (
        {"value": mean.value, "low": low, "high": high, "sd": own.std(ddof=1) if len(own) > 1 else np.nan}
        | dict(zip(("difference", "difference_low", "difference_high", "p"), difference, strict=True))
        | {"p_corrected": np.nan, "items": len(own), "subjects": len(np.unique(own_subjects))}
    )


def _within_shares(mean: Estimate, subjects: int) -> tuple[float, float]:
    """What no subject showed, or every one, has no spread to go by. It gets Clopper and Pearson's exact interval."""
    if mean.value in (0, 1) and subjects > 1:
        reach = 1 - 0.025 ** (1 / subjects)
        return (1 - reach, 1) if mean.value else (0, reach)
    low, high = np.clip([mean.low, mean.high], 0, 1)
    return low, high
