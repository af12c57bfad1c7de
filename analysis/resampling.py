"""Bootstraps and permutations of whole subjects, many at a time."""

from collections.abc import Iterator

import numpy as np

_MOST_DRAWS, _FEWEST_DRAWS = 1999, 199
_CELLS_IN_ALL, _CELLS_AT_ONCE = 3_000_000, 250_000


def batches(items: int, repeats: int = 1) -> Iterator[int]:
    """How many draws to make at a time. Large samples get fewer in all."""
    left = int(np.clip(_CELLS_IN_ALL // (items * repeats), _FEWEST_DRAWS, _MOST_DRAWS))
    while left:
        yield (count := min(left, max(1, _CELLS_AT_ONCE // items)))
        left -= count


def bootstrap_weights(groups: np.ndarray, draws: int, random: np.random.Generator) -> np.ndarray:
    """(draws, items): how often each item's subject is drawn, with replacement."""
    distinct, members = np.unique(groups, return_inverse=True)
    drawn = random.integers(len(distinct), size=(draws, len(distinct)))
    return counts_by_row(drawn, len(distinct))[:, members].astype(float)


def permuted_rows(groups: np.ndarray, draws: int, random: np.random.Generator) -> np.ndarray:
    """(draws, items): whose label each item gets when subjects swap labels.

    A subject goes round another's labels from a random start, so labels stay as alike within subjects as they were.
    """
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    by_subject, starts = np.argsort(members, kind="stable"), np.cumsum(sizes) - sizes
    place = np.empty(len(groups), int)
    place[by_subject] = np.arange(len(groups)) - np.repeat(starts, sizes)
    partners = random.permuted(np.tile(np.arange(len(sizes)), (draws, 1)), axis=1)
    turns = random.integers(sizes[partners])[:, members]
    partners = partners[:, members]
    return by_subject[starts[partners] + (place + turns) % sizes[partners]]


def interval(draws: np.ndarray) -> tuple[float, float]:
    """The middle 95% of the draws in which the statistic is defined."""
    defined = draws[np.isfinite(draws)]
    low, high = np.percentile(defined, (2.5, 97.5)) if len(defined) else (np.nan, np.nan)
    return float(low), float(high)


def counts_by_row(codes: np.ndarray, distinct: int, weights: np.ndarray | None = None) -> np.ndarray:
    """`np.bincount` of each row."""
    if weights is not None:
        codes, weights = np.broadcast_arrays(codes, weights)
    shifted = codes + distinct * np.arange(len(codes))[:, None]
    counts = np.bincount(shifted.ravel(), None if weights is None else weights.ravel(), distinct * len(codes))
    return counts.reshape(len(codes), distinct)
