"""The `motion` feature."""

import math
from typing import Any

import numpy as np
import pyarrow as pa

from fx.extractors.extractor import Columns, Division, Extractor, Need
from fx.extractors.faces.people import People
from fx.extractors.media.source import Source
from fx.extractors.models.mediapipe import SEGMENTER
from fx.extractors.models.model import Infer, Model
from fx.extractors.motion.main_person import MainSilhouette
from fx.extractors.motion.quantity import MotionMeter, contraction
from fx.extractors.motion.silhouettes import Silhouette
from fx.extractors.window import Frame, Window
from fx.schemas.motion import MOTION
from fx.schemas.table import Table


class Motion(Extractor):
    name = "motion"
    version = 1
    summary = "Quantity of motion, contraction and area of the main person's silhouette"
    tables = (MOTION,)
    needs = (Need.FACES, Need.SILHOUETTES)
    is_default = True
    division = Division.BY_NOTES

    def __init__(self, settings: Any, infer: Infer) -> None:
        super().__init__(settings, infer)
        self._main = MainSilhouette()
        self._meters: dict[int, MotionMeter] = {}

    @classmethod
    def models(cls, settings: Any) -> tuple[Model, ...]:
        return (SEGMENTER,)

    def begin(self, source: Source) -> bool:
        return source.is_timed

    def extract(self, window: Window) -> dict[Table, Columns]:
        # Every frame feeds the meters; sampling only thins the rows.
        quantities = {one: quantity for frame in window.frames for one, quantity in self._measure(frame).items()}
        rows, keys = self._main.draft(window.sampled)
        values = np.full((len(rows), 3), math.nan)
        for row, (frame, one) in enumerate(rows):
            if isinstance(one, Silhouette):
                cell = frame.picture.width * frame.picture.height / one.body.mask.size
                values[row] = quantities[one], contraction(one.body.mask), one.body.area * cell
        return {MOTION: {**keys, **dict(zip(("qom", "contraction", "area"), values.T, strict=True))}}

    def revise(self, table: Table, rows: pa.RecordBatch, people: People) -> pa.RecordBatch:
        return self._main.select(rows, people)

    def _measure(self, frame: Frame) -> dict[Silhouette, float]:
        assert frame.scene is not None
        silhouettes = frame.scene.silhouettes
        self._meters = {one.trail: self._meters.get(one.trail) or MotionMeter() for one in silhouettes}
        return {one: self._meters[one.trail].measure(frame.t, one.body.mask) for one in silhouettes}
