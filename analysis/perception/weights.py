"""`area_weights`: how each trial's viewing time was shared among the upper, middle and lower face."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from fx.analysis.perception.point_lights import FACE_HEIGHT
from fx.analysis.perception.trials import read_traces, read_trials, trial_keys
from fx.analysis.perception.window import trace_edges
from fx.analysis.report import opened
from fx.featurestore import AnyStore, Store
from fx.schemas.exceptions import UsageError
from fx.schemas.trials import STIMULUS_HEIGHT, STIMULUS_WIDTH

AREAS = ("upper", "middle", "lower")
LEAST_WEIGHT = 0.001
"""A Gaussian reaches everywhere, so less than this counts as not having looked."""
_FACE_WIDTH = 300


@dataclass(frozen=True)
class Areas:
    """Three bands across the face, in the stimulus's pixels."""

    heights: tuple[float, ...] = (1, 0.8, 0.6)
    """In proportion."""
    face: tuple[float, ...] = (
        (STIMULUS_WIDTH - _FACE_WIDTH) / 2,
        (STIMULUS_HEIGHT - FACE_HEIGHT) / 2,
        (STIMULUS_WIDTH + _FACE_WIDTH) / 2,
        (STIMULUS_HEIGHT + FACE_HEIGHT) / 2,
    )
    """Left, top, right and bottom. By default, where `make_stimuli` puts the face."""
    smoothing: float = 10
    """The Gaussian's standard deviation."""

    def __post_init__(self) -> None:
        if len(self.heights) != len(AREAS) or not all(0 < height < np.inf for height in self.heights):
            raise UsageError("The areas' heights are three numbers above 0, such as 1:0.8:0.6.")
        if len(self.face) != 4 or not all(0 < side < np.inf for side in np.subtract(self.face[2:], self.face[:2])):
            raise UsageError("The face is its left, top, right and bottom, such as 150,275,450,525.")
        if not 0 < self.smoothing <= FACE_HEIGHT:
            raise UsageError(f"The smoothing is above 0 and at most {FACE_HEIGHT} px.")

    @cached_property
    def borders(self) -> np.ndarray:
        """The four lines above, between and below the bands."""
        _, top, _, bottom = self.face
        return top + (bottom - top) * np.cumsum([0, *self.heights]) / sum(self.heights)

    def weights(self, trace: np.ndarray) -> np.ndarray:
        """A Gaussian's mass in a box is known exactly, so no picture needs smoothing."""
        from scipy.special import ndtr

        xs, ys, shares = trace
        across, down = (
            np.diff(ndtr((np.array(lines)[:, None] - places) / self.smoothing), axis=0)
            for lines, places in ((self.face[::2], xs), (self.borders, ys))
        )
        weights = (across * down) @ shares
        return np.where(weights < LEAST_WEIGHT, 0, np.minimum(weights, 1))


def area_weights(
    corpus: str,
    *,
    store: AnyStore = None,
    part: str | None = None,
    label: str = "expression",
    areas: Areas | None = None,
    plot: str | Path | None = None,
) -> pa.Table:
    """A row for each traced trial. The arguments are the options of `fx analyze weights`."""
    store, areas = opened(store, plot), areas or Areas()
    trials = read_trials(store, corpus, part, label, traced=True)
    traces = _timed_traces(store, corpus, trials)
    if plot:
        from fx.analysis.perception.heat_maps import plot_heat_maps

        plot_heat_maps(plot, store, corpus, trials, traces, areas)
    weights = np.array([areas.weights(trace) for trace in traces])
    for name, column in zip(AREAS, weights.T, strict=True):
        trials = trials.append_column(name, pa.array(column.round(6)))
    return trials


def _timed_traces(store: Store, corpus: str, trials: pa.Table) -> list[np.ndarray]:
    """For each trial: x, y, and the share of the time that the cursor spent there."""
    traces = {}
    for key, samples in read_traces(store, corpus, part=trials["part"][0].as_py()):
        stays = np.diff(trace_edges(samples["t"].to_numpy()))
        traces[key] = np.stack([samples["x"].to_numpy(), samples["y"].to_numpy(), stays / stays.sum()])
    return [traces[key] for key in trial_keys(trials)]
