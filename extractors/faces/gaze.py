"""The `gaze` feature: the direction from the eyeballs' centres through the irises."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fx.extractors.extractor import Columns, Division, Extractor, Need
from fx.extractors.faces.geometry import geometry
from fx.extractors.faces.iris import find_eyes
from fx.extractors.faces.mesh import LEFT_EYE, RIGHT_EYE
from fx.extractors.models.mediapipe import IRIS
from fx.extractors.models.model import Model
from fx.extractors.settings import setting
from fx.extractors.window import Window
from fx.schemas.faces import GAZE
from fx.schemas.table import Table

# In units of the distance between the outer eye corners, about 9 cm. The centre is measured from the middle of the
# eye's corners, in the head's frame: a little above it, and behind it.
_EYEBALL_CENTRE = np.array([0, -0.025, 0.08])
_EYEBALL_RADIUS = 0.104
_SHUT = 0.18
_FEWEST_PIXELS = 25
"""Between the outer eye corners. Below this, a pixel is more than 20 degrees of gaze."""


@dataclass(frozen=True)
class GazeSettings:
    contact: float = setting(
        10.0, "Gaze within this many degrees of the camera counts as eye contact.", minimum=0, maximum=90
    )


class Gaze(Extractor):
    name = "gaze"
    version = 1
    summary = "Where each person looks, and whether at the camera"
    tables = (GAZE,)
    needs = (Need.FACES,)
    division = Division.BY_STRETCH
    Settings = GazeSettings

    @classmethod
    def models(cls, settings: Any) -> tuple[Model, ...]:
        return (IRIS,)

    def extract(self, window: Window) -> dict[Table, Columns]:
        meshes = window.meshes
        spans = np.linalg.norm(meshes[:, :, RIGHT_EYE[0]] - meshes[:, :, LEFT_EYE[0]], axis=1)
        directions = np.full((len(meshes), 2), np.nan)
        if len(rows := np.flatnonzero(spans >= _FEWEST_PIXELS)):
            eyes = find_eyes([window.faces[row][0].picture for row in rows], meshes[rows], self.infer)
            offsets = (eyes.irises - eyes.middles).mean(axis=1) / spans[rows, None]
            centres = (geometry().rotations(meshes[rows]) @ _EYEBALL_CENTRE)[:, :2]
            is_open = eyes.openness.min(axis=1, keepdims=True) > _SHUT
            directions[rows] = np.where(is_open, (offsets - centres) / _EYEBALL_RADIUS, np.nan)
        # The unit vector's x and y; its z points at the camera.
        yaw, pitch = np.degrees(np.arcsin(np.clip(directions, -1, 1))).T
        off_camera = np.degrees(np.arcsin(np.minimum(np.linalg.norm(directions, axis=1), 1)))
        contact = np.where(np.isnan(off_camera), np.nan, off_camera <= self.settings.contact)
        return {GAZE: {**window.face_keys(), "gaze_yaw": -yaw, "gaze_pitch": pitch, "eye_contact": contact}}
