"""Landmarks as pure shape: freed of where the face is, of its size and of its roll."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from fx.analysis.features.averaging import Means, as_numbers
from fx.schemas.faces import LEFT_EYE, RIGHT_EYE


class ShapeMoments:
    """Each point's mean place and its standard deviation over an item's frames."""

    def __init__(self, items: int) -> None:
        self._means = Means(items)

    def add_batch(self, rows: np.ndarray, batch: pa.RecordBatch) -> None:
        has_points = batch["xs"].is_valid()
        if has_points.true_count:
            xs, ys = (as_numbers(name, batch[name].filter(has_points)).astype(float) for name in ("xs", "ys"))
            points, rows = _normalised(xs + 1j * ys), rows[has_points.to_numpy(zero_copy_only=False)]
            for name, values in (("x", points.real), ("y", points.imag)):
                self._means.add(name, rows, values)
                self._means.add(f"{name}_sd", rows, values**2)

    def finish(self) -> Iterator[tuple[list[str], np.ndarray]]:
        moments = list(self._means.finish())
        for (names, means), (spread_names, squares) in zip(moments[::2], moments[1::2], strict=True):
            yield names, means
            yield spread_names, np.sqrt(np.maximum(squares - means**2, 0).round(12))


def _normalised(points: np.ndarray) -> np.ndarray:
    """Complex points about their centroid, with level eyes that are 1 apart."""
    eye_line = points[:, LEFT_EYE].mean(axis=1) - points[:, RIGHT_EYE].mean(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return (points - points.mean(axis=1, keepdims=True)) / eye_line[:, None]
