"""Decide what is a face, from the detector's and the mesh's evidence together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fx.extractors.faces.detector import Detection, search, search_nearby, smallest_face
from fx.extractors.faces.mesh import Mesh, fit_meshes
from fx.extractors.media.picture import Picture, Region
from fx.extractors.models.model import Infer

# Thresholds on the mesh's log-odds. Clear faces score about 20, profiles about 0, and things that are no face -7.
_SURE, _USABLE, _HOPELESS = 10.0, 2.0, -5.0
# The detector's log-odds span a fifth of the mesh's range.
_DETECTOR_WEIGHT = 5.0
_ENOUGH_EVIDENCE = 4.0
# How far, in face widths and radians, a face may lie from its crop's centre before the mesh is fitted again.
_MAX_SHIFT, _MAX_TURN = 0.08, 0.15
_SAME_PLACE = 0.35


@dataclass(frozen=True)
class Face:
    box: Region
    """A square about the face, turned so that the eyes lie level."""
    score: float
    mesh: Mesh | None
    """None where only the detector can make the face out, as in full profile."""
    landmarks: np.ndarray | None = None
    """(2, 68), from a backend that places its own instead of taking them from the mesh."""

    @property
    def is_sure(self) -> bool:
        return self.mesh is not None and self.mesh.logit >= _SURE

    @property
    def strength(self) -> float:
        """Ranks rival readings of one face."""
        return self.mesh.logit if self.mesh else self.score


def same_place(first: Region, second: Region) -> bool:
    """Whether two boxes are too close together to be two faces."""
    return _distance(first, second) < _SAME_PLACE * max(first.width, second.width)


class FaceFinder:
    """The default backend. Others replace `search`, `follow` and `recover`."""

    searches_every_frame = False

    def __init__(self, infer: Infer, min_size: float) -> None:
        self._infer = infer
        self._min_size = min_size

    def smallest_face(self, picture: Picture) -> float:
        return smallest_face(picture, self._min_size)

    def search(self, picture: Picture, known: Sequence[Region] = (), within: Region | None = None) -> list[Face]:
        """Every face in the picture, from left to right, but those that agree with a known box."""
        detections = search(picture, self._min_size, self._infer, within)
        fresh = [found for found in detections if not any(agree(found.box, box, 0.25) for box in known)]
        faces: list[Face] = []
        for face in sorted(self._confirm(picture, fresh), key=lambda face: -face.strength):
            if not any(same_place(face.box, kept.box) for kept in faces):
                faces.append(face)
        return sorted(faces, key=lambda face: face.box.x)

    def follow(self, picture: Picture, boxes: Sequence[Region]) -> list[Face | None]:
        """The face at or near each box of a neighbouring frame, if there still is one."""
        meshes = self._settle(picture, boxes, fit_meshes(picture, boxes, self._infer, tight=True), _SURE)
        return [
            Face(mesh.box, mesh.score, mesh)
            if mesh.logit >= _USABLE and _shows(picture, mesh.box)
            else self.recover(picture, box)
            for box, mesh in zip(boxes, meshes, strict=True)
        ]

    def recover(self, picture: Picture, box: Region) -> Face | None:
        """The face that the detector finds nearest to the box."""
        nearby = [found for found in search_nearby(picture, box, self._infer) if agree(found.box, box, 0.75)]
        faces = self._confirm(picture, nearby)
        return min(faces, key=lambda face: _distance(face.box, box), default=None)

    def _confirm(self, picture: Picture, detections: Sequence[Detection]) -> list[Face]:
        boxes = [detection.box for detection in detections]
        meshes = fit_meshes(picture, boxes, self._infer)
        # The detector's box is rough, so the mesh is always fitted again about its own points.
        meshes = self._settle(picture, boxes, meshes)
        faces = []
        for detection, mesh in zip(detections, meshes, strict=True):
            if _shows(picture, detection.box) and self._is_face(picture, detection, mesh):
                fitted = mesh.logit >= _USABLE
                faces.append(Face(mesh.box, mesh.score, mesh) if fitted else Face(detection.box, detection.score, None))
        return faces

    def _is_face(self, picture: Picture, detection: Detection, mesh: Mesh) -> bool:
        if not _HOPELESS < mesh.logit < _SURE:
            return mesh.logit >= _SURE
        # A second look, centred and at the detector's best size, seldom repeats a false alarm.
        again = [
            found.score
            for found in search_nearby(picture, detection.box, self._infer)
            if same_place(found.box, detection.box)
        ]
        score = min(0.99, (detection.score + max(again, default=0.2)) / 2)
        return _DETECTOR_WEIGHT * math.log(score / (1 - score)) + mesh.logit >= _ENOUGH_EVIDENCE

    def _settle(
        self, picture: Picture, boxes: Sequence[Region], meshes: list[Mesh], refit_below: float = math.inf
    ) -> list[Mesh]:
        """Fit again the meshes whose log-odds are below `refit_below`, and up to twice those that lie off centre."""
        boxes = list(boxes)
        for doubt in refit_below, -math.inf:
            again = [
                index
                for index, (box, mesh) in enumerate(zip(boxes, meshes, strict=True))
                if mesh.logit > _HOPELESS and (mesh.logit < doubt or not _is_centred(mesh.box, box))
            ]
            refitted = fit_meshes(picture, [meshes[index].box for index in again], self._infer)
            for index, mesh in zip(again, refitted, strict=True):
                boxes[index], meshes[index] = meshes[index].box, mesh
        return meshes


def _is_centred(face: Region, box: Region) -> bool:
    return agree(box, face, _MAX_SHIFT) and abs(math.remainder(box.angle - face.angle, math.tau)) < _MAX_TURN


def _distance(first: Region, second: Region) -> float:
    return math.hypot(first.x - second.x, first.y - second.y)


def agree(first: Region, second: Region, tolerance: float) -> bool:
    """Whether place and size differ by less than this share of a face's width."""
    return _distance(first, second) < tolerance * second.width and abs(math.log(first.width / second.width)) < tolerance


def _shows(picture: Picture, box: Region) -> bool:
    return 0 <= box.x <= picture.width and 0 <= box.y <= picture.height
