"""Imputing, scaling and PCA, fitted to the items that a fold learns from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fx.analysis.learning.operations import IMMEDIATE, Operations

# A feature that is nearly always zero can lie hundreds of deviations out in a new item, and would decide it alone.
_FARTHEST = np.float32(10)
_CONSTANT_BELOW = 1e-6
_NULL_EIGENVALUE = 1e-6


@dataclass(frozen=True)
class Preparation:
    means: np.ndarray
    scales: np.ndarray
    """The inverse deviations; 0 for a constant."""
    projection: tuple[np.ndarray, ...] = ()
    """The factors of PCA's loadings, whose product would take longer than the rest of a fit."""

    def apply(self, operations: Operations, features: Any) -> Any:
        add = operations.add
        centred = add("Sub", add("Where", add("IsNaN", features), self.means, features), self.means)
        prepared = add("Clip", add("Mul", centred, self.scales), np.array(-_FARTHEST), np.array(_FARTHEST))
        for factor in self.projection:
            prepared = add("MatMul", prepared, factor)
        return prepared


def prepare(
    features: np.ndarray, components: float | None, pooled: Sequence[slice] = ()
) -> tuple[Preparation, np.ndarray]:
    """The preparation, and the features under it. `components` is a count, or below 1 a share of the variance.

    The columns of each of `pooled` share one scale, if none is ever negative.
    """
    scaling = _fit_scaling(features, pooled)
    scaled = scaling.apply(IMMEDIATE, features)
    if components is None or not scaled.any():
        return scaling, scaled
    projection, scores = principal_components(scaled, components)
    return Preparation(scaling.means, scaling.scales, projection), scores


def _fit_scaling(features: np.ndarray, pooled: Sequence[slice]) -> Preparation:
    means = features.mean(axis=0, dtype=float)
    centred = features - means.astype("f4")
    if len(gappy := np.flatnonzero(np.isnan(means))):
        known = ~np.isnan(features[:, gappy])
        means[gappy] = np.nansum(features[:, gappy], axis=0, dtype=float) / np.maximum(known.sum(axis=0), 1)
        centred[:, gappy] = np.where(known, features[:, gappy] - means[gappy], 0)
    deviations = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(features))
    varies = deviations > np.maximum(_CONSTANT_BELOW * np.abs(means), 1e-30)
    for columns in pooled:
        # Rectified units are often nearly always 0. Scaled one by one, those would drown the rest.
        if not (features[:, columns] < 0).any():
            deviations[columns] = np.sqrt(np.square(deviations[columns]).mean())
    return Preparation(means.astype("f4"), np.divide(1, deviations, out=np.zeros_like(deviations), where=varies))


def principal_components(scaled: np.ndarray, components: float) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
    from scipy.linalg import eigh

    is_wide = scaled.shape[1] > len(scaled)
    products = scaled @ scaled.T if is_wide else scaled.T @ scaled
    values, vectors = eigh(products.T, driver="evd", overwrite_a=True, check_finite=False)
    values, vectors = values[::-1], vectors[:, ::-1]
    wanted = components if components >= 1 else np.searchsorted(values.cumsum() / values.sum(), components) + 1
    count = int(min(wanted, (values > _NULL_EIGENVALUE * values[0]).sum()))
    vectors, lengths = np.ascontiguousarray(vectors[:, :count]), np.sqrt(values[:count])
    return ((scaled.T, vectors / lengths), vectors * lengths) if is_wide else ((vectors,), scaled @ vectors)
