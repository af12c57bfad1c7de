"""Silhouettes are not stored, so the extractors' shared step finds them again, with the stored faces."""

from dataclasses import dataclass

import numpy as np

from fx.extractors.faces.finding import Face
from fx.extractors.media.picture import Region
from fx.extractors.media.source import Source
from fx.extractors.models.engine import Engine
from fx.extractors.models.mediapipe import SEGMENTER
from fx.extractors.motion.silhouettes import Scene, Silhouette, Silhouettes
from fx.extractors.window import Frame, Window
from fx.pipeline.showing.marks import FrameMarks

LEAD_IN_S = 3.0
"""A silhouette depends on those before it, so they are followed from this long before the first that is drawn."""
_SAME_AREA = 0.1


@dataclass(frozen=True)
class Outline:
    mask: np.ndarray
    """uint8, on a grid that covers the picture."""
    is_main: bool


class Outlines:
    def __init__(self, source: Source, *, has_areas: bool) -> None:
        """With `has_areas`, the main person's is the silhouette whose area `motion` holds."""
        if source.has_colour and not source.has_masks:
            SEGMENTER.prepare()
        self._silhouettes = Silhouettes(Engine.on(None), source)
        self._has_areas = has_areas and source.is_timed
        self._main_track: int | None = None

    def step(self, frame: Frame, marks: FrameMarks) -> list[Outline]:
        """Call it for every frame in turn, sampled or not."""
        frame.faces = {
            face.track: Face(Region(face.x + face.w / 2, face.y + face.h / 2, face.w, face.w), 1.0, None)
            for face in marks.faces
        }
        self._main_track = next((face.track for face in marks.faces if face.is_main), self._main_track)
        self._silhouettes.annotate(Window([frame]))
        scene = frame.scene
        assert scene is not None
        main = self._measured(frame, scene, marks.area) if self._has_areas else self._owned(scene)
        # What has no face and has not lasted is more often a flaw of the mask than a person.
        people = [one for one in scene.silhouettes if one is main or one.body.faces or one.is_established(frame.t)]
        return [Outline(one.body.mask, one is main) for one in people]

    def _owned(self, scene: Scene) -> Silhouette | None:
        owned = (one for one in scene.silhouettes if one.owner is not None and one.owner == self._main_track)
        return scene.given or next(owned, None)

    def _measured(self, frame: Frame, scene: Scene, area: float | None) -> Silhouette | None:
        if area is None:
            return None
        share = area / (frame.picture.width * frame.picture.height)
        errors = {one: abs(one.body.area / one.body.mask.size / share - 1) for one in scene.silhouettes}
        owned = self._owned(scene)
        alike = [one for one, error in errors.items() if error < _SAME_AREA]
        return min(alike, key=lambda one: (one is not owned, errors[one]), default=None)
