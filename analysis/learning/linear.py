"""Ridge and logistic regression."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from fx.analysis.learning.predictors import Linear, Predictor
from fx.analysis.learning.solvers import JITTER, Axis, Factors, Point, Solver
from fx.analysis.targets import Target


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
        self._system = Factors()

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
        return cholesky(self._products + JITTER * self.variance * np.eye(len(self.features)), lower=True)

    def solve(self, point: Point, target: Target) -> Predictor:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        present = np.unique(target.values).astype(int)
        weights, scores = np.zeros((self._design.shape[1], len(target.classes))), np.zeros(len(target.classes))
        # The same as setting C, which scikit-learn 1.10 has renamed.
        stretch = point[0] ** 0.5
        if len(present) > 1:
            with warnings.catch_warnings():
                # Classes that part perfectly never converge under a weak penalty, and are still told apart.
                warnings.simplefilter("ignore", ConvergenceWarning)
                fitted = LogisticRegression(tol=1e-5, max_iter=500).fit(self._design * stretch, target.values)
            scored = present[-len(fitted.coef_) :]
            weights[:, scored], scores[scored] = fitted.coef_.T * stretch, fitted.intercept_
        scores[np.setdiff1d(np.arange(len(scores)), present)] = self._ABSENT
        if target.width == 1:
            weights, scores = np.diff(weights), np.diff(scores)
        if self._is_wide:
            weights = self._centred.T @ solve_triangular(self._design, weights, lower=True, trans="T").astype("f4")
        return self._predictor(weights, scores, is_logistic=True)
