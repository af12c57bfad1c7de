"""Keep the features whose F-test against the target is strongest."""

from dataclasses import dataclass

import numpy as np

from fx.analysis.targets import Target

HALF = "half"


@dataclass(frozen=True)
class Selection:
    size: float | str
    """A count, below 1 a share of the features, or `half` as many as there are items."""
    bands: tuple[float, ...] = ()
    """Edges that cut a number into classes. A feature must then be among the best for the classes too."""

    def choose(self, features: np.ndarray, target: Target) -> np.ndarray:
        if isinstance(self.size, str):
            count = len(features) // 2
        else:
            count = int(self.size if self.size >= 1 else self.size * features.shape[1])
        centred = features - features.mean(axis=0)
        best = _ranked(centred, target.values, bool(target.classes))[: max(count, 1)]
        if self.bands and not target.classes:
            by_band = _ranked(centred, np.digitize(target.values, self.bands), True)[:count]
            best = both if len(both := best[np.isin(best, by_band)]) else best[:1]
        return np.sort(best)


def _ranked(centred: np.ndarray, labels: np.ndarray, are_classes: bool) -> np.ndarray:
    """F grows with the share of a feature's variance that the labels explain, so that share gives the same order."""
    contrasts = (labels == np.unique(labels)[:, None] if are_classes else labels[None] - labels.mean()).astype("f4")
    contrasts /= np.maximum(np.linalg.norm(contrasts, axis=1, keepdims=True), 1e-30)
    explained = np.square(contrasts @ centred).sum(axis=0)
    return np.argsort(-explained / np.maximum(np.einsum("ij,ij->j", centred, centred), 1e-30), kind="stable")
