"""The `motion_energy` feature: statistics of the weighted motion energy image (Biel et al. 2011)."""

import math
from typing import Any

import cv2
import numpy as np

from fx.extractors.extractor import Columns, Extractor
from fx.extractors.media.source import Source
from fx.extractors.models.model import Infer
from fx.extractors.sampling import Sampler
from fx.extractors.window import Window
from fx.schemas.motion import MOTION_ENERGY
from fx.schemas.table import Table

_RATE = 10
_LONGER_SIDE = 512
_ABOVE_NOISE = 25


class MotionEnergy(Extractor):
    name = "motion_energy"
    version = 1
    summary = "Where in the picture, and how evenly, things move over a whole video"
    tables = (MOTION_ENERGY,)

    def __init__(self, settings: Any, infer: Infer) -> None:
        super().__init__(settings, infer)
        self._sampler = Sampler(_RATE)
        self._previous: np.ndarray | None = None
        self._counts: np.ndarray | None = None

    def begin(self, source: Source) -> bool:
        return source.has_colour and source.is_timed

    def extract(self, window: Window) -> dict[Table, Columns]:
        for frame in window.frames:
            if frame.starts_shot:
                self._previous = None
            if self._sampler.takes(frame.t):
                picture = frame.picture
                scale = min(1, _LONGER_SIDE / max(picture.width, picture.height))
                width, height = (max(1, math.floor(side * scale + 0.5)) for side in (picture.width, picture.height))
                self._add(cv2.cvtColor(picture.sample(picture.whole, (width, height), smooth=True), cv2.COLOR_RGB2GRAY))
        return {}

    def finish(self) -> dict[Table, Columns]:
        if self._counts is None:
            return {}
        return {MOTION_ENERGY: {name: [value] for name, value in energy_statistics(self._counts).items()}}

    def _add(self, luma: np.ndarray) -> None:
        if self._previous is not None:
            if self._counts is None:
                self._counts = np.zeros(luma.shape, np.int32)
            self._counts += cv2.absdiff(luma, self._previous) > _ABOVE_NOISE
        self._previous = luma


def energy_statistics(counts: np.ndarray) -> dict[str, float]:
    """From how often each pixel changed."""
    weights = counts / max(1, counts.max())
    shares = np.bincount(np.minimum(255, (256 * weights + 1e-9).astype(int)).ravel()) / weights.size
    shares = shares[shares > 0]
    y, x = (
        np.average((np.arange(len(profile)) + 0.5) / len(profile), weights=profile) if profile.any() else math.nan
        for profile in (weights.sum(axis=1), weights.sum(axis=0))
    )
    entropy = float(shares @ np.log2(1 / shares))
    return {"energy_entropy": entropy, "energy_median": float(np.median(weights)), "energy_x": x, "energy_y": y}
