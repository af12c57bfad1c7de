"""The `distance` feature."""

import math
import statistics
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from fx.extractors.distance.measures import face_distances, is_measurable, mean_depth
from fx.extractors.extractor import Columns, Division, Extractor, Need
from fx.extractors.faces.finding import Face
from fx.extractors.faces.people import People
from fx.extractors.media.lens import assumed_focal_length
from fx.extractors.media.source import MediaError, Source
from fx.extractors.models.mediapipe import SEGMENTER
from fx.extractors.models.model import Infer, Model
from fx.extractors.motion.main_person import MainSilhouette
from fx.extractors.motion.silhouettes import Silhouette
from fx.extractors.settings import setting
from fx.extractors.window import Frame, Window
from fx.schemas.motion import DISTANCE
from fx.schemas.table import Table

_FACES_TO_CHECK = 100
_MOST_DISAGREEMENT = 2.5


@dataclass(frozen=True)
class DistanceSettings:
    focal_length: float = setting(
        0.0, "In pixels. 0 takes it from EXIF, or else assumes a diagonal view of 70 degrees.", minimum=0
    )


class Distance(Extractor):
    name = "distance"
    version = 1
    summary = "The main person's distance from the camera, by depth or by the size of the face"
    tables = (DISTANCE,)
    needs = (Need.FACES, Need.SILHOUETTES)
    is_default = True
    division = Division.BY_NOTES
    Settings = DistanceSettings

    def __init__(self, settings: DistanceSettings, infer: Infer) -> None:
        super().__init__(settings, infer)
        self._main = MainSilhouette()
        self._has_depth = False
        self._depth_over_face: list[float] = []

    @classmethod
    def models(cls, settings: DistanceSettings) -> tuple[Model, ...]:
        return (SEGMENTER,)

    def begin(self, source: Source) -> bool:
        self._has_depth = source.has_depth
        return True

    def note(self, window: Window) -> list[float]:
        """Each face's distance by its size; NaN where that cannot be told."""
        picture = window.frames[0].picture
        known = self.settings.focal_length or picture.focal_length
        estimates = face_distances(window.meshes, known or assumed_focal_length(picture.width, picture.height))
        return [
            float(estimate) if face.mesh and is_measurable(frame.picture, face.mesh, yaw) else math.nan
            for (frame, _, face), estimate, yaw in zip(window.faces, estimates, window.poses[:, 0], strict=True)
        ]

    def extract(self, window: Window) -> dict[Table, Columns]:
        known = self.settings.focal_length or window.frames[0].picture.focal_length
        estimates = window.notes[self.name] if window.notes else self.note(window)
        by_face = {id(face): estimate for (_, _, face), estimate in zip(window.faces, estimates, strict=True)}
        rows, keys = self._main.draft(window.sampled, with_faces=not self._has_depth)
        distances = np.full(len(rows), math.nan)
        for row, (frame, subject) in enumerate(rows):
            if isinstance(subject, Face):
                distances[row] = by_face[id(subject)]
            elif subject and frame.picture.depth is not None:
                distances[row] = mean_depth(frame.picture.depth, subject.body.mask)
                self._compare(frame, subject, distances[row], by_face)
        source = "depth" if self._has_depth else "face" if known else "face_assumed_focal"
        return {DISTANCE: {**keys, "distance_m": distances, "source": [source] * len(rows)}}

    def finish(self) -> dict[Table, Columns]:
        """Wrong units can give depths that are plausible for a room, but not for the size of the face in it."""
        ratio = statistics.median(self._depth_over_face or [1])
        if not 1 / _MOST_DISAGREEMENT < ratio < _MOST_DISAGREEMENT:
            raise MediaError(
                f"its depths are {ratio:.2g} times what the size of the face implies: "
                "set rgbd.units (TUM data has 5000), or distance.focal_length"
            )
        return {}

    def revise(self, table: Table, rows: pa.RecordBatch, people: People) -> pa.RecordBatch:
        return self._main.select(rows, people)

    def _compare(self, frame: Frame, silhouette: Silhouette, depth: float, by_face: dict[int, float]) -> None:
        for tracklet in silhouette.body.faces:
            ratio = depth / by_face[id(frame.faces[tracklet])]
            if math.isfinite(ratio) and len(self._depth_over_face) < _FACES_TO_CHECK:
                self._depth_over_face.append(ratio)
