"""Fitted models, from prepared features to the targets' columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from fx.analysis.learning.operations import Operations


class Predictor(Protocol):
    def apply(self, operations: Operations, features: Any) -> Any: ...


@dataclass(frozen=True)
class Linear:
    weights: np.ndarray
    intercepts: np.ndarray
    is_logistic: bool = False

    def apply(self, operations: Operations, features: Any) -> Any:
        scores = operations.add("Add", operations.add("MatMul", features, self.weights), self.intercepts)
        if not self.is_logistic:
            return scores
        return operations.add("Sigmoid" if len(self.intercepts) == 1 else "Softmax", scores)


@dataclass(frozen=True)
class SideBySide:
    """Predictors of one input, with their columns joined."""

    parts: Sequence[Predictor]

    def apply(self, operations: Operations, features: Any) -> Any:
        return operations.add("Concat", *(part.apply(operations, features) for part in self.parts), axis=1)


@dataclass(frozen=True)
class Chain:
    steps: Sequence[Predictor]

    def apply(self, operations: Operations, features: Any) -> Any:
        for step in self.steps:
            features = step.apply(operations, features)
        return features


@dataclass(frozen=True)
class Columns:
    indices: np.ndarray

    def apply(self, operations: Operations, features: Any) -> Any:
        return operations.add("Gather", features, self.indices, axis=1)


@dataclass(frozen=True)
class Distances:
    centres: np.ndarray
    squared: bool

    def apply(self, operations: Operations, features: Any) -> Any:
        add = operations.add
        products = add("Mul", add("MatMul", features, self.centres.T), np.array(-2, "f4"))
        lengths = np.einsum("ij,ij->i", self.centres, self.centres)
        squares = add("Add", add("Add", products, lengths), add("ReduceSumSquare", features, axes=[1]))
        # The root would magnify the rounding errors of a distance near 0.
        return squares if self.squared else add("Sqrt", add("Max", squares, np.array(1e-5 * lengths.mean(), "f4")))


@dataclass(frozen=True)
class Decay:
    """Turns distances into a kernel."""

    gamma: float

    def apply(self, operations: Operations, features: Any) -> Any:
        return operations.add("Exp", operations.add("Mul", features, np.array(-self.gamma, "f4")))


class Rectifier:
    def apply(self, operations: Operations, features: Any) -> Any:
        return operations.add("Relu", features)
