"""What linear and kernel models share. A solver fits one set of items, at any value of their tuned settings.

A solver keeps what does not depend on those values, so that trying another costs little.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from fx.analysis.learning.predictors import Chain, Predictor
from fx.analysis.targets import Target

Point = tuple[float, ...]
"""A value for each of a solver's axes."""

# Single-precision products of identical items can leave a matrix just short of positive definite.
JITTER = 1e-5


class Axis(NamedTuple):
    """A setting is tuned among `start` times powers of `step`, at most `reach` each way."""

    name: str
    start: float
    step: float
    reach: int


class Solver(ABC):
    def __init__(self, features: np.ndarray, settings: Any, seed: int) -> None:
        self.features, self.settings, self.seed = features, settings, seed

    @cached_property
    def variance(self) -> float:
        """Summed over the features, which are about centred."""
        return float(np.square(np.linalg.norm(self.features, axis=1)).mean()) or 1.0

    @abstractmethod
    def axes(self) -> Sequence[Axis]: ...

    def basis(self) -> Predictor:
        """What is done to an item's features before the predictors of `solve`, which all share it."""
        return Chain(())

    @abstractmethod
    def solve(self, point: Point, target: Target) -> Predictor: ...


class Factors:
    """Solves (matrix + alpha I) x = b. Several targets mostly ask for the same few values, so the factors are kept."""

    _KEPT_BYTES = 1 << 30

    def __init__(self) -> None:
        self._factors: dict[Point, Any] = {}

    def solve(self, point: Point, matrix: Any, alpha: float, right: np.ndarray) -> np.ndarray:
        """`matrix` is a function that makes a new one."""
        if point not in self._factors:
            made = matrix()
            made.flat[:: len(made) + 1] += max(alpha, JITTER * float(made.diagonal().mean()))
            if made.nbytes * len(self._factors) > self._KEPT_BYTES:
                self._factors.clear()
            self._factors[point] = cho_factor(made.T, overwrite_a=True, check_finite=False)
        return cho_solve(self._factors[point], right, check_finite=False)
