"""The soft window around the cursor, through which a participant sees the stimulus."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fx.schemas.exceptions import UsageError
from fx.schemas.trials import STIMULUS_HEIGHT

_UNTIMED_STEP_S = 1 / 60


@dataclass(frozen=True)
class Window:
    """A disc, smoothed by a Gaussian whose standard deviation is `blur`, and clear at its centre. In pixels."""

    radius: float = 20
    blur: float = 20

    def __post_init__(self) -> None:
        if not (0 < self.radius <= STIMULUS_HEIGHT and 0 <= self.blur <= STIMULUS_HEIGHT):
            raise UsageError(f"The window's radius is above 0, and it and the blur are at most {STIMULUS_HEIGHT} px.")

    @cached_property
    def _clearness(self) -> np.ndarray:
        """At each whole number of pixels from the centre."""
        from scipy.special import chndtr

        distances = np.arange(np.ceil(self.radius + 4 * self.blur) + 2)
        if self.blur < 0.5:
            return np.clip(self.radius + 0.5 - distances, 0, 1)
        # A Gaussian's mass within a disc follows the non-central chi-squared distribution.
        mass = chndtr((self.radius / self.blur) ** 2, 2, (distances / self.blur) ** 2)
        return mass / mass[0]

    def show(self, picture: np.ndarray, x: float, y: float) -> np.ndarray:
        rows, columns = np.divmod(np.flatnonzero(picture > 0), picture.shape[1])
        distances = np.hypot(columns + 0.5 - x, rows + 0.5 - y)
        clearness = np.interp(distances, np.arange(len(self._clearness)), self._clearness, right=0)
        seen = np.zeros_like(picture)
        seen[rows, columns] = np.rint(picture[rows, columns] * clearness)
        return seen


def trace_edges(times: np.ndarray) -> np.ndarray:
    """When the cursor reaches each position, then when it leaves the last, where it stays for its usual step."""
    steps = np.diff(times)
    if not (steps > 0).any():
        return np.arange(len(times) + 1) * _UNTIMED_STEP_S
    return np.append(times, times[-1] + np.median(steps[steps > 0])) - times[0]
