"""Statistics of many items at once. Each item's values are a row of a matrix, in which NaN stands for none."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

# Small enough for the processor's cache, and large enough that Python's share of the time is slight.
_BLOCK_VALUES = 1 << 17
# So that a value on a bin's lower edge is in that bin, however it was rounded.
_TINY = 1e-9


def blocks(owners: np.ndarray, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Items of like length, and a matrix of their `rows`, padded with -1. `owners` has the item of every row.

    An item's width depends on its length alone, so its sums do not depend on the items beside it.
    """
    ordered = owners.take(rows)
    starts = np.flatnonzero(np.append(len(rows) > 0, ordered[1:] != ordered[:-1]))
    if len(np.unique(ordered[starts])) < len(starts):  # Never so in a part that fx wrote.
        yield from blocks(owners, rows[np.argsort(ordered, kind="stable")])
        return
    lengths = np.diff(starts, append=len(rows))
    steps = 1 << np.maximum(np.frexp(lengths)[1] - 4, 0)
    widths = -(-lengths // steps) * steps
    for width in np.unique(widths):
        alike, offsets, height = np.flatnonzero(widths == width), np.arange(width), _BLOCK_VALUES // width + 1
        for first in range(0, len(alike), height):
            block = alike[first : first + height]
            places = rows.take(starts[block, None] + offsets, mode="clip")
            yield ordered[starts[block]], np.where(offsets < lengths[block, None], places, -1)


class Series:
    """One measure of a block's items. Where an item has too few values, a result is NaN."""

    def __init__(self, values: np.ndarray) -> None:
        self._values = values
        self._missing = np.isnan(values)
        self._count = values.shape[1] - np.count_nonzero(self._missing, axis=1)
        self._counted: np.ndarray | None = None

    @cached_property
    def mean(self) -> np.ndarray:
        return _ratio(np.where(self._missing, 0, self._values).sum(axis=1, dtype=np.float64), self._count)

    def sd(self) -> np.ndarray:
        deviations = self._values - self.mean[:, None]
        deviations[self._missing] = 0
        return np.sqrt(_ratio(np.einsum("ij,ij->i", deviations, deviations), self._count - 1))

    def median(self) -> np.ndarray:
        middle = np.stack(((self._count - 1) // 2, self._count // 2), axis=1)
        return np.take_along_axis(np.sort(self._values), middle, axis=1).mean(axis=1, dtype=np.float64)

    def mode(self) -> np.ndarray:
        """The lowest of the commonest values."""
        ordered, places = np.sort(self._values), np.arange(self._values.shape[1], dtype=np.int32)
        run_starts = np.maximum.accumulate(np.where(np.diff(ordered, prepend=np.nan) == 0, 0, places), axis=1)
        return ordered[np.arange(len(ordered)), (places - run_starts).argmax(axis=1)]

    def shares(self, low: float, high: float, bins: int, is_late: np.ndarray | None, half: int | None) -> np.ndarray:
        """The histogram of one half, or of both. `is_late` marks the second, and all calls must have the same bins."""
        if self._counted is None:
            place = (self._values - np.float64(low)) * (bins / (high - low)) + _TINY
            np.clip(place, 0, bins - 1, out=place)
            place[self._missing] = bins
            slots = place.astype(np.intp) + (2 * (bins + 1)) * np.arange(len(place))[:, None]
            if is_late is not None:
                slots += is_late * (bins + 1)
            counts = np.bincount(slots.ravel(), minlength=len(place) * 2 * (bins + 1))
            self._counted = counts.reshape(len(place), 2, bins + 1)[..., :bins]
        counts = self._counted.sum(axis=1) if half is None else self._counted[:, half]
        return _ratio(counts, counts.sum(axis=1, keepdims=True))


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return above / np.where(below > 0, below, np.nan)
