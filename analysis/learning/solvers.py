"""Linear and kernel models of one set of items, at any value of their tuned settings.

A solver keeps what does not depend on those values, so that trying another costs little.
"""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, solve_triangular

from fx.analysis.learning.operations import IMMEDIATE
from fx.analysis.learning.predictors import Chain, Decay, Distances, Linear, Predictor
from fx.analysis.targets import Target
from fx.schemas.exceptions import UsageError

Point = tuple[float, ...]
"""A value for each of a solver's axes."""

MOST_SUPPORT_VECTOR_ITEMS = 20_000
# Single-precision products of identical items can leave a matrix just short of positive definite.
_JITTER = 1e-5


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


class _Factors:
    """Solves (matrix + alpha I) x = b. Several targets mostly ask for the same few values, so the factors are kept."""

    _KEPT_BYTES = 1 << 30

    def __init__(self) -> None:
        self._factors: dict[Point, Any] = {}

    def solve(self, point: Point, matrix: Any, alpha: float, right: np.ndarray) -> np.ndarray:
        """`matrix` is a function that makes a new one."""
        if point not in self._factors:
            made = matrix()
            made.flat[:: len(made) + 1] += max(alpha, _JITTER * float(made.diagonal().mean()))
            if made.nbytes * len(self._factors) > self._KEPT_BYTES:
                self._factors.clear()
            self._factors[point] = cho_factor(made.T, overwrite_a=True, check_finite=False)
        return cho_solve(self._factors[point], right, check_finite=False)


class _Linear(Solver):
    @cached_property
    def _means(self) -> np.ndarray:
        return self.features.mean(axis=0)

    @cached_property
    def _centred(self) -> np.ndarray:
        return self.features - self._means

    @property
    def _is_wide(self) -> bool:
        return self.features.shape[1] > len(self.features)

    @cached_property
    def _products(self) -> np.ndarray:
        """Of the items or of the features, whichever are fewer."""
        centred = self._centred
        return (centred @ centred.T if self._is_wide else centred.T @ centred).astype(float)

    def _predictor(self, weights: np.ndarray, at_mean: np.ndarray, is_logistic: bool = False) -> Linear:
        return Linear(weights.astype("f4"), (at_mean - self._means @ weights).astype("f4"), is_logistic)


class Ridge(_Linear):
    def __init__(self, features: np.ndarray, settings: Any, seed: int) -> None:
        super().__init__(features, settings, seed)
        self._system = _Factors()

    def axes(self) -> Sequence[Axis]:
        return [Axis("alpha", self.variance, 3, 8)]

    def solve(self, point: Point, target: Target) -> Predictor:
        labels = target.encoded()
        residuals = labels - labels.mean(axis=0)
        right = residuals if self._is_wide else self._centred.T @ residuals.astype("f4")
        solution = self._system.solve(point, self._products.copy, point[0], right)
        weights = self._centred.T @ solution.astype("f4") if self._is_wide else solution
        return self._predictor(weights, labels.mean(axis=0))


class Logistic(_Linear):
    _ABSENT = -30.0
    """The score of a class that no item here has."""

    def axes(self) -> Sequence[Axis]:
        return [Axis("C", 10 / self.variance, 4, 5)]

    @cached_property
    def _design(self) -> np.ndarray:
        """More features than items span only as many dimensions as there are items, and fit faster in those."""
        if not self._is_wide:
            return self._centred.astype(float)
        return cholesky(self._products + _JITTER * self.variance * np.eye(len(self.features)), lower=True)

    def solve(self, point: Point, target: Target) -> Predictor:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        present = np.unique(target.values).astype(int)
        weights, scores = np.zeros((self._design.shape[1], len(target.classes))), np.zeros(len(target.classes))
        if len(present) > 1:
            with warnings.catch_warnings():
                # Classes that part perfectly never converge under a weak penalty, and are still told apart.
                warnings.simplefilter("ignore", ConvergenceWarning)
                fitted = LogisticRegression(C=point[0], tol=1e-5, max_iter=500).fit(self._design, target.values)
            scored = present[-len(fitted.coef_) :]
            weights[:, scored], scores[scored] = fitted.coef_.T, fitted.intercept_
        scores[np.setdiff1d(np.arange(len(scores)), present)] = self._ABSENT
        if target.width == 1:
            weights, scores = np.diff(weights), np.diff(scores)
        if self._is_wide:
            weights = self._centred.T @ solve_triangular(self._design, weights, lower=True, trans="T").astype("f4")
        return self._predictor(weights, scores, is_logistic=True)


class _Kernel(Solver):
    """A point is the penalty, then gamma."""

    def _gamma_axis(self) -> Axis:
        is_gaussian = self.settings.kernel == "gaussian"
        return Axis("gamma", 0.25 / self.variance if is_gaussian else self.variance**-0.5, 3, 3)

    @cached_property
    def _centres(self) -> np.ndarray:
        return self.features

    def basis(self) -> Predictor:
        return Distances(self._centres, self.settings.kernel == "gaussian")

    @cached_property
    def _distances(self) -> np.ndarray:
        return self.basis().apply(IMMEDIATE, self.features)

    def _kernel(self, gamma: float) -> np.ndarray:
        return Decay(gamma).apply(IMMEDIATE, self._distances)

    def _predictor(self, gamma: float, weights: np.ndarray, intercepts: np.ndarray) -> Predictor:
        return Chain((Decay(gamma), Linear(weights.astype("f4"), intercepts.astype("f4"))))


class KernelRidge(_Kernel):
    def __init__(self, features: np.ndarray, settings: Any, seed: int) -> None:
        super().__init__(features, settings, seed)
        self._system = _Factors()

    def axes(self) -> Sequence[Axis]:
        return [Axis("alpha", 0.1, 4, 4), self._gamma_axis()]

    def solve(self, point: Point, target: Target) -> Predictor:
        (alpha, gamma), labels = point, target.encoded()
        residuals = labels - labels.mean(axis=0)
        weights = self._system.solve(point, lambda: self._kernel(gamma).astype(float), alpha, residuals)
        return self._predictor(gamma, weights, labels.mean(axis=0))


class Nystrom(KernelRidge):
    """Kernel ridge in the span of a random few of the items (Williams and Seeger 2001)."""

    def __init__(self, features: np.ndarray, settings: Any, seed: int) -> None:
        super().__init__(features, settings, seed)
        self._chosen = np.random.default_rng(seed).permutation(len(features))[: settings.centres // 2]
        self._ridges: dict[float, tuple[np.ndarray, Ridge]] = {}

    @cached_property
    def _centres(self) -> np.ndarray:
        return self.features[self._chosen]

    def solve(self, point: Point, target: Target) -> Predictor:
        alpha, gamma = point
        if gamma not in self._ridges:
            kernel = self._kernel(gamma)
            among = kernel[self._chosen].astype(float) + 10 * _JITTER * np.eye(len(self._chosen))
            whitening = solve_triangular(cholesky(among), np.eye(len(among))).astype("f4")
            self._ridges = dict([*self._ridges.items()][-2:])
            self._ridges[gamma] = whitening, Ridge(kernel @ whitening, self.settings, self.seed)
        whitening, ridge = self._ridges[gamma]
        linear = ridge.solve((alpha,), target)
        assert isinstance(linear, Linear)
        return self._predictor(gamma, whitening @ linear.weights, linear.intercepts)


class SupportVectors(_Kernel):
    def axes(self) -> Sequence[Axis]:
        return [Axis("C", 3, 3, 4), self._gamma_axis()]

    def solve(self, point: Point, target: Target) -> Predictor:
        from sklearn import config_context
        from sklearn.svm import SVR

        if len(self.features) > MOST_SUPPORT_VECTOR_ITEMS:
            raise UsageError(f"svr learns from at most {MOST_SUPPORT_VECTOR_ITEMS:,} items. Use --model krr.")
        (cost, gamma), labels = point, target.encoded()
        kernel, means, deviations = self._kernel(gamma).astype(float), labels.mean(axis=0), labels.std(axis=0)
        weights, intercepts = np.zeros(labels.shape), means.copy()
        for column in np.flatnonzero(deviations):
            with config_context(assume_finite=True, skip_parameter_validation=True):
                machine = SVR(kernel="precomputed", C=cost, epsilon=self.settings.epsilon)
                machine.fit(kernel, (labels[:, column] - means[column]) / deviations[column])
            weights[machine.support_, column] = machine.dual_coef_[0] * deviations[column]
            intercepts[column] += machine.intercept_[0] * deviations[column]
        return self._predictor(gamma, weights, intercepts)


def solver_for(model: str, settings: Any, items: int) -> type[Solver]:
    if model == "krr":
        return Nystrom if items > settings.centres else KernelRidge
    return {"ridge": Ridge, "logistic": Logistic, "svr": SupportVectors}[model]
