"""Kernel ridge and support vector regression."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from fx.analysis.learning.linear import Ridge
from fx.analysis.learning.operations import IMMEDIATE
from fx.analysis.learning.predictors import Chain, Kernel, Linear, Predictor, SquaredDistances
from fx.analysis.learning.solvers import JITTER, Axis, Factors, Point, Solver
from fx.analysis.targets import Target
from fx.schemas.exceptions import UsageError

_MOST_SUPPORT_VECTOR_ITEMS = 20_000


class _KernelSolver(Solver):
    """A point is the penalty, then gamma."""

    @property
    def _is_gaussian(self) -> bool:
        return self.settings.kernel == "gaussian"

    def _gamma_axis(self) -> Axis:
        return Axis("gamma", (0.5 if self._is_gaussian else 2) / self.variance, 3, 5)

    @cached_property
    def _centres(self) -> np.ndarray:
        return self.features

    def basis(self) -> Predictor:
        return SquaredDistances(self._centres)

    @cached_property
    def _distances(self) -> np.ndarray:
        return self.basis().apply(IMMEDIATE, self.features)

    def _kernel(self, gamma: float) -> np.ndarray:
        return Kernel(gamma, self._is_gaussian).apply(IMMEDIATE, self._distances)

    def _predictor(self, gamma: float, weights: np.ndarray, intercepts: np.ndarray) -> Predictor:
        return Chain((Kernel(gamma, self._is_gaussian), Linear(weights.astype("f4"), intercepts.astype("f4"))))


class KernelRidge(_KernelSolver):
    def __init__(self, features: np.ndarray, settings: Any, seed: int) -> None:
        super().__init__(features, settings, seed)
        self._system = Factors()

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
            among = kernel[self._chosen].astype(float) + 10 * JITTER * np.eye(len(self._chosen))
            whitening = solve_triangular(cholesky(among), np.eye(len(among))).astype("f4")
            self._ridges = dict([*self._ridges.items()][-2:])
            self._ridges[gamma] = whitening, Ridge(kernel @ whitening, self.settings, self.seed)
        whitening, ridge = self._ridges[gamma]
        linear = ridge.solve((alpha,), target)
        assert isinstance(linear, Linear)
        return self._predictor(gamma, whitening @ linear.weights, linear.intercepts)


class SupportVectors(_KernelSolver):
    def axes(self) -> Sequence[Axis]:
        return [Axis("C", 3, 3, 4), self._gamma_axis()]

    def solve(self, point: Point, target: Target) -> Predictor:
        from sklearn import config_context
        from sklearn.svm import SVR

        if len(self.features) > _MOST_SUPPORT_VECTOR_ITEMS:
            raise UsageError(f"svr learns from at most {_MOST_SUPPORT_VECTOR_ITEMS:,} items. Use --model krr.")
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
