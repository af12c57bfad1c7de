"""How inputs and labels are brought to the network's range, from the training items alone."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fx.analysis.targets import Target

FARTHEST = 10.0
"""Scaled attributes are cut off here."""
_LEAST_SPREAD_OF_SHARES = 0.25
# Adam moves every weight by about the learning rate, so this length decides how fast a frame's layer learns.
_VECTOR_LENGTH = 0.5
_LABEL_MARGIN = 1 / 8


class Scaling(NamedTuple):
    """The network's value is (the real one - `offset`) / `unit`."""

    offset: np.ndarray
    unit: np.ndarray


def vector_scaling(frames: Iterable[np.ndarray]) -> Scaling:
    """One unit for all elements, since a rarely active one would otherwise drown the rest."""
    count, total, squares = 0, np.zeros(1), 0.0
    for frame in frames:
        count, total, squares = count + 1, total + frame, squares + float(frame @ frame)
    mean = total / count
    return Scaling(mean, np.array([max(squares / count - float(mean @ mean), 1e-6) ** 0.5 / _VECTOR_LENGTH]))


def attribute_scaling(rows: np.ndarray) -> Scaling:
    """A missing value then becomes 0, the mean. A column that did not vary in training stays 0."""
    known = np.ma.masked_invalid(rows.astype(float))
    mean, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
    is_share = ~((rows < 0) | (rows > 1)).any(axis=0)
    unit = np.where(is_share, np.maximum(spread, _LEAST_SPREAD_OF_SHARES), spread)
    return Scaling(mean, np.where(spread > 1e-6 * np.abs(mean), unit, np.inf))


def label_scaling(targets: Sequence[Target]) -> Scaling:
    """The sigmoid spans the labels and a margin, but never passes 0 or 1 for labels that stay within them."""
    ends = []
    for target in targets:
        lowest, highest = (0, 1) if target.classes else (target.values.min(), target.values.max())
        margin = (highest - lowest) * _LABEL_MARGIN or 1e-3 * max(1, abs(highest))
        span = np.array([lowest - margin, highest + margin])
        ends += [span.clip(0, 1) if lowest >= 0 and highest <= 1 else span] * target.width
    low, high = np.transpose(ends)
    return Scaling(low, high - low)
