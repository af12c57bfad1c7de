"""What is predicted, and how models see it: as columns of numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fx.schemas.exceptions import UsageError

MOST_CLASSES = 100


@dataclass(frozen=True)
class Target:
    """A number is one column. Of two classes, the second's probability is one column; more have a column each."""

    name: str
    values: np.ndarray
    """For each item, the number or the index of its class."""
    classes: tuple[str, ...] = ()

    @property
    def width(self) -> int:
        return len(self.classes) if len(self.classes) > 2 else 1

    def take(self, rows: np.ndarray) -> "Target":
        return replace(self, values=self.values[rows])

    def encoded(self) -> np.ndarray:
        return np.eye(self.width)[self.values.astype(int)] if self.width > 1 else self.values[:, None]

    def probabilities(self, predicted: np.ndarray) -> np.ndarray:
        """One for each class, from this target's columns, which a least-squares model may have taken past 0 or 1."""
        shares = np.clip(predicted, 1e-9, 1 - 1e-9)
        if self.width == 1:
            return np.concatenate([1 - shares, shares], axis=-1)
        return shares / shares.sum(axis=-1, keepdims=True)


def encode(targets: Sequence[Target]) -> np.ndarray:
    return np.hstack([target.encoded() for target in targets])


def spans(targets: Sequence[Target]) -> list[slice]:
    """Each target's place among the columns."""
    ends = np.cumsum([target.width for target in targets]).tolist()
    return [slice(end - target.width, end) for target, end in zip(targets, ends, strict=True)]


def as_classes(name: str, labels: np.ndarray) -> Target:
    """A class for each distinct text or number."""
    distinct, indices = np.unique(labels, return_inverse=True)
    if len(distinct) > min(MOST_CLASSES, max(2, len(labels) // 2)):
        raise UsageError(
            f"{name} has {len(distinct):,} different values in {len(labels):,} items, too many for classes.\n"
            "If it is a number, leave it one, or cut it with --median-split or --levels N."
        )
    classes = tuple(label if isinstance(label, str) else f"{label:.15g}" for label in distinct)
    return Target(name, indices.astype(float), classes)


def split_at_median(target: Target) -> Target:
    """Items at the median join the side that makes the halves more even."""
    median = np.median(target.values)
    high = min(target.values > median, target.values >= median, key=lambda side: abs(side.mean() - 0.5))
    return Target(target.name, high.astype(float), ("low", "high"))


def cut_into_levels(target: Target, levels: int) -> Target:
    """Equal parts of the range, numbered from 1."""
    edges = np.linspace(target.values.min(), target.values.max(), levels + 1)[1:-1]
    indices = np.digitize(target.values, edges)
    return Target(target.name, indices.astype(float), tuple(str(level + 1) for level in range(levels)))
