"""Where the cursor dwelt, for each expression."""

import math
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from scipy.ndimage import gaussian_filter

from fx.analysis.figures import figure
from fx.analysis.perception.point_lights import read_clips
from fx.featurestore import Store

if TYPE_CHECKING:
    from fx.analysis.perception.weights import Areas

_COLUMNS = 3
_BINS = 200
_MARGIN = 0.22
_FACES_AVERAGED = 8


def plot_heat_maps(
    path: str | Path,
    store: Store,
    corpus: str,
    trials: pa.Table,
    traces: Sequence[np.ndarray],
    areas: "Areas",
) -> None:
    expressions = trials["expression"].fill_null("no expression given").to_numpy()
    panels = {name: np.flatnonzero(expressions == name).tolist() for name in np.unique(expressions)}
    left, top, right, bottom = areas.face
    margin = _MARGIN * (bottom - top)
    view = (left - margin, right + margin), (top - margin, bottom + margin)
    maps = {name: _density([traces[row] for row in rows], view, areas.smoothing) for name, rows in panels.items()}
    peak = max(density.max() for density in maps.values()) or 1
    columns, rows = min(len(panels), _COLUMNS), math.ceil(len(panels) / _COLUMNS)
    with figure(path, 2.3 * columns + 1.2, 2.2 * rows + 0.4) as drawn:
        grid = drawn.subplots(rows, columns, squeeze=False, sharex=True, sharey=True).ravel()
        for axes, (name, chosen) in zip(grid, panels.items(), strict=False):
            image = axes.imshow(maps[name], cmap="magma", vmin=0, vmax=peak, extent=(*view[0], *view[1][::-1]))
            _draw_areas(axes, areas, np.mean([areas.weights(traces[row]) for row in chosen], 0))
            items = trials["item"].take(chosen).drop_null().unique().to_pylist()[:_FACES_AVERAGED]
            # Another box means stimuli from elsewhere, on which the landmarks' place is unknown.
            if areas.face == type(areas)().face and (clips := list(chain(*read_clips(store, corpus, items)))):
                face = np.mean([np.nanmedian(clip.points, 0) for clip in clips], 0)
                axes.scatter(*face.T, s=3, color="white", edgecolors="black", linewidths=0.2)
            axes.set(title=f"{name} ({len(chosen):,} trials)", xlim=view[0], ylim=view[1][::-1])
        for axes in grid[len(panels) :]:
            axes.set_visible(False)
        drawn.supxlabel("x on the stimulus (px)", fontsize="medium")
        drawn.supylabel("y (px)", fontsize="medium")
        drawn.colorbar(image, ax=grid.tolist(), shrink=0.8, label="Viewing time (% per 100 px²)")


def _density(traces: Sequence[np.ndarray], view: tuple[tuple[float, float], ...], smoothing: float) -> np.ndarray:
    xs, ys, shares = np.hstack(traces)
    sums, down, across = np.histogram2d(ys, xs, _BINS, view[::-1], weights=shares / len(traces))
    sides = np.array([down[1] - down[0], across[1] - across[0]])
    return gaussian_filter(sums, smoothing / sides, mode="constant") / sides.prod() * 100 * 100


def _draw_areas(axes: Any, areas: "Areas", weights: np.ndarray) -> None:
    left, top, right, bottom = areas.face
    axes.hlines(areas.borders, left, right, color="white", linewidth=0.6)
    axes.vlines([left, right], top, bottom, color="white", linewidth=0.6)
    for middle, weight in zip((areas.borders[1:] + areas.borders[:-1]) / 2, weights, strict=True):
        axes.annotate(
            f"{weight:.0%}", (right, middle), (2, 0), textcoords="offset points", color="white", va="center", size=7
        )
