"""A learner over a matrix: preparation, selection and a model, all fitted anew in each fold."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fx.analysis.cohort import Cohort
from fx.analysis.features import Features
from fx.analysis.learning.forest import fit_forest
from fx.analysis.learning.kernels import KernelRidge, Nystrom, SupportVectors
from fx.analysis.learning.linear import Logistic, Ridge
from fx.analysis.learning.operations import IMMEDIATE
from fx.analysis.learning.predictors import Chain, Columns, Predictor, SideBySide
from fx.analysis.learning.preparation import Preparation, prepare
from fx.analysis.learning.selection import Selection
from fx.analysis.learning.solvers import Solver
from fx.analysis.learning.tuning import inner_folds, is_tuned, tune
from fx.featurestore.catalog import Recipe

if TYPE_CHECKING:
    import onnx

_JOINT_MODELS = ("mlp", "forest")
_ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class TabularModel:
    features: Features
    preparation: Preparation
    predictor: Predictor

    def predict(self, keys: np.ndarray) -> np.ndarray:
        whole = Chain((self.preparation, self.predictor))
        parts = (keys[start : start + _ROWS_AT_ONCE] for start in range(0, len(keys), _ROWS_AT_ONCE))
        return np.vstack([whole.apply(IMMEDIATE, self.features.of(part)) for part in parts])

    def to_onnx(self) -> "onnx.ModelProto":
        from fx.extractors.models.onnx_builder import GraphBuilder

        graph = GraphBuilder("features")
        output = Chain((self.preparation, self.predictor)).apply(graph, graph.input)
        return graph.of_rows(len(self.features.names), output, "predictions")


@dataclass(frozen=True)
class TabularLearner:
    features: Features
    model: str
    settings: Any
    components: float | None = None
    selection: Selection | None = None
    separate: bool = False
    """Whether an mlp or a forest is fitted to each target alone, as all models are under selection."""

    @property
    def bytes_a_fit(self) -> int:
        items, width = self.features.values.shape
        squares = {"svr": items, "krr": min(items, 8000), "mlp": 0, "forest": 0}.get(self.model, min(items, width))
        return 24 * items * width + 64 * squares**2

    @property
    def recipes(self) -> Mapping[str, Recipe]:
        return self.features.recipes

    @property
    def input_names(self) -> list[str]:
        return self.features.names

    def has(self, keys: np.ndarray) -> np.ndarray:
        return self.features.has(keys)

    def fit(self, cohort: Cohort, seed: int) -> TabularModel:
        preparation, prepared = prepare(self.features.of(cohort.keys), self.components, self.features.embeddings)
        if len(cohort.targets) > 1 and (self.selection or (self.separate and self.model in _JOINT_MODELS)):
            alone = (replace(cohort, targets=(target,)) for target in cohort.targets)
            predictor: Predictor = SideBySide([self._fit_prepared(prepared, one, seed) for one in alone])
        else:
            predictor = self._fit_prepared(prepared, cohort, seed)
        return TabularModel(self.features, preparation, predictor)

    def _fit_prepared(self, prepared: np.ndarray, cohort: Cohort, seed: int) -> Predictor:
        if not self.selection:
            return self._fit_model(prepared, prepared, cohort, seed)
        chosen = self.selection.choose(prepared, cohort.targets[0])
        return Chain((Columns(chosen), self._fit_model(prepared.take(chosen, axis=1), prepared, cohort, seed)))

    def _fit_model(self, chosen: np.ndarray, prepared: np.ndarray, cohort: Cohort, seed: int) -> Predictor:
        if self.model == "mlp":
            from fx.analysis.learning.perceptron import fit_perceptron  # It brings in numba.

            return fit_perceptron(chosen, cohort, self.settings, seed)
        if self.model == "forest":
            return fit_forest(chosen, cohort, self.settings, seed)
        kind = _solver_for(self.model, self.settings, len(cohort))
        solver, folds = kind(chosen, self.settings, seed), []
        if is_tuned(solver):
            # Inner folds select for themselves, or tuning would reward a fit to what selection had seen.
            folds = inner_folds(prepared, cohort, self.selection, lambda part: kind(part, self.settings, seed), seed)
        points = [tune(solver, folds, target) for target in cohort.targets]
        del folds
        return Chain((solver.basis(), SideBySide(list(map(solver.solve, points, cohort.targets)))))


def _solver_for(model: str, settings: Any, items: int) -> type[Solver]:
    if model == "krr":
        return Nystrom if items > settings.centres else KernelRidge
    solvers: dict[str, type[Solver]] = {"ridge": Ridge, "logistic": Logistic, "svr": SupportVectors}
    return solvers[model]
