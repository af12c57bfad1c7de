"""A random forest of regression trees. On a class's indicators, squared error is Gini impurity."""

import multiprocessing
from dataclasses import dataclass
from typing import Any

import numpy as np

from fx.analysis.cohort import Cohort
from fx.analysis.learning import settings as model_settings
from fx.analysis.learning.operations import IMMEDIATE, Operations
from fx.analysis.learning.predictors import Chain, Linear, Predictor
from fx.analysis.targets import encode

_LEAF = -1


@dataclass(frozen=True)
class _Trees:
    forest: Any

    def apply(self, operations: Operations, features: Any) -> Any:
        if operations is IMMEDIATE:
            return self.forest.predict(features).reshape(len(features), -1).astype("f4")
        return operations.add("TreeEnsembleRegressor", features, domain="ai.onnx.ml", **self._attributes())

    def _attributes(self) -> dict[str, Any]:
        trees, outputs = [estimator.tree_ for estimator in self.forest.estimators_], self.forest.n_outputs_
        tree_ids = np.repeat(np.arange(len(trees)), [tree.node_count for tree in trees])
        node_ids = np.concatenate([np.arange(tree.node_count) for tree in trees])
        left, right, feature, threshold, value = (
            np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("children_left", "children_right", "feature", "threshold", "value")
        )
        is_leaf, single = left == _LEAF, threshold.astype("f4")
        # Rounding a threshold up could carry a value across it.
        single = np.where(single > threshold, np.nextafter(single, np.float32(-np.inf)), single)
        return {
            "n_targets": outputs,
            "aggregate_function": "AVERAGE",
            "nodes_treeids": tree_ids.tolist(),
            "nodes_nodeids": node_ids.tolist(),
            "nodes_modes": np.where(is_leaf, "LEAF", "BRANCH_LEQ").tolist(),
            "nodes_featureids": np.maximum(feature, 0).tolist(),
            "nodes_values": single.tolist(),
            "nodes_truenodeids": np.maximum(left, 0).tolist(),
            "nodes_falsenodeids": np.maximum(right, 0).tolist(),
            "target_treeids": tree_ids[is_leaf].repeat(outputs).tolist(),
            "target_nodeids": node_ids[is_leaf].repeat(outputs).tolist(),
            "target_ids": [*range(outputs)] * int(is_leaf.sum()),
            "target_weights": value[is_leaf].ravel().tolist(),
        }


def fit_forest(features: np.ndarray, cohort: Cohort, settings: model_settings.Forest, seed: int) -> Predictor:
    from sklearn.ensemble import RandomForestRegressor

    targets, labels = cohort.targets, encode(cohort.targets)
    # Each target then has an equal say in the splits, whatever its unit.
    spreads = [np.sqrt(target.encoded().var(axis=0).sum()) or 1 for target in targets]
    scale, shift = np.repeat(spreads, [target.width for target in targets]), labels.mean(axis=0)
    # A third of few features, but no more than a few times the root of many.
    tried = int(np.clip(features.shape[1] / 3, 1, 2 * features.shape[1] ** 0.5))
    # Folds that run in processes of their own already fill the cores.
    threads = 1 if multiprocessing.parent_process() else -1
    forest = RandomForestRegressor(
        settings.trees, min_samples_leaf=settings.leaf, max_features=tried, n_jobs=threads, random_state=seed
    )
    standard = (labels - shift) / scale
    forest.fit(features, standard if len(scale) > 1 else standard[:, 0])
    forest.set_params(n_jobs=1)  # Threads would sum the trees' predictions in no fixed order.
    return Chain((_Trees(forest), Linear(np.diag(scale).astype("f4"), shift.astype("f4"))))
