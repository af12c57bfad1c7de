"""What a network learns to predict, with each picture's label."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    labels: np.ndarray
    """A row for each picture, NaN where it has no label."""

    @property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.labels[:, 0])

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, labels=self.labels[rows])


@dataclass(frozen=True, eq=False)
class ClassTarget(Target):
    """Labels are each class's share of the votes. They sum to less than 1 where some votes went to no class here."""

    classes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class NumberTarget(Target):
    """Labels are the two ends of a range, such as an age band; an exact value is both ends. An end may be infinite."""
