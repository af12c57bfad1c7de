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
class SquaredDistances:
    centres: np.ndarray

    def apply(self, operations: Operations, features: Any) -> Any:
        add = operations.add
        products = add("Mul", add("MatMul", features, self.centres.T), np.array(-2, "f4"))
        lengths = np.einsum("ij,ij->i", self.centres, self.centres)
        return add("Add", add("Add", products, lengths), add("ReduceSumSquare", features, axes=[1]))


@dataclass(frozen=True)
class Kernel:
    """Of squared distances."""

    gamma: float
    is_gaussian: bool

    def apply(self, operations: Operations, features: Any) -> Any:
        add = operations.add
        if self.is_gaussian:
            return add("Exp", add("Mul", features, np.array(-self.gamma, "f4")))
        width = np.array(1 / self.gamma, "f4")
        return add("Div", width, add("Add", add("Relu", features), width))


class Rectifier:
    def apply(self, operations: Operations, features: Any) -> Any:
        return operations.add("Relu", features)
