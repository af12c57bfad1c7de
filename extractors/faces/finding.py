"""Decide what is a face, from the detector's and the mesh's evidence together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fx.extractors.faces.detector import (
    FAINT,
    LIKELY,
    Detection,
    Reach,
    TileChoice,
    check_face_count,
    search,
    search_nearby,
)
from fx.extractors.faces.mesh import Mesh, fit_meshes
from fx.extractors.media.picture import Picture, Region
from fx.extractors.models.model import Infer

# Thresholds on the mesh's log-odds. Clear faces score about 20, profiles about 0, and things that are no face -8.
_SURE, _SOUND, _USABLE, _HOPELESS = 10.0, 5.0, 2.0, -6.5
# The detector's log-odds span a seventh of the mesh's range.
_DETECTOR_WEIGHT = 7.0
_ENOUGH_EVIDENCE = 4.0
# How far, in face widths and radians, a face may lie from its crop's centre before the mesh is fitted again.
_MAX_SHIFT, _MAX_TURN = 0.08, 0.15
_JUMP = 0.12
_COLLAPSE = 0.6
"""Both networks can take what still shows of a covered face for a whole one, of about half its size."""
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

    def __init__(self, infer: Infer, reach: Reach) -> None:
        self._infer = infer
        self._reach = reach

    def search(self, picture: Picture, known: Sequence[Region] = (), choose: TileChoice = list) -> list[Face]:
        """Every face in the picture, from left to right, but those that agree with a known box."""
        faces: list[Face] = []
        # Faint candidates are worth their cost when nobody is known: in a still, or at the start of a shot.
        for candidate in search(picture, self._reach, self._infer, choose, LIKELY if known else FAINT):
            # A candidate that overlaps a known face but disagrees may show that the face has drifted.
            is_taken = any(same_place(candidate.box, face.box) for face in faces)
            if is_taken or any(agree(candidate.box, box, 0.25) for box in known):
                continue
            face = self._look_again(picture, candidate.box, candidate.score)
            if face and not any(same_place(face.box, other.box) for other in faces):
                faces.append(face)
                check_face_count(len(known) + len(faces))
        return sorted(faces, key=lambda face: face.box.x)

    def follow(self, picture: Picture, boxes: Sequence[Region]) -> list[Face | None]:
        """The face at or near each box of a neighbouring frame, if there still is one."""
        meshes = self._settle(picture, boxes, fit_meshes(picture, boxes, self._infer, tight=True), _SURE)
        return [self._followed(picture, box, mesh) for box, mesh in zip(boxes, meshes, strict=True)]

    def recover(self, picture: Picture, box: Region) -> Face | None:
        """The face nearest to a rough box."""
        face = self._look_again(picture, box, None)
        return face if face and face.box.width >= _COLLAPSE * box.width else None

    def _look_again(self, picture: Picture, box: Region, first_score: float | None) -> Face | None:
        """Detect once more, centred and at the detector's best size.

        That rejects most false alarms, and gives the mesh the same start wherever the box came from.
        """
        nearby = search_nearby(picture, box, self._infer)
        for detection in sorted(nearby, key=lambda found: _distance(found.box, box)):
            if agree(detection.box, box, 0.75) and (face := self._confirm(picture, detection, first_score)):
                return face
        return None

    def _followed(self, picture: Picture, box: Region, mesh: Mesh) -> Face | None:
        if mesh.logit < _USABLE or not _shows(picture, mesh.box):
            return self.recover(picture, box)
        face = Face(mesh.box, mesh.score, mesh)
        if agree(mesh.box, box, _JUMP):
            return face
        # From far off, the mesh can settle confidently on half a face.
        redetected = self.recover(picture, mesh.box)
        return redetected if redetected and redetected.mesh else face

    def _confirm(self, picture: Picture, detection: Detection, first_score: float | None) -> Face | None:
        # The detector's box is rough, so the mesh is always fitted again about its own points.
        (mesh,) = self._settle(picture, [detection.box], fit_meshes(picture, [detection.box], self._infer))
        score = min(0.99, (detection.score + (first_score or detection.score)) / 2)
        evidence = _DETECTOR_WEIGHT * math.log(score / (1 - score)) + mesh.logit
        if mesh.logit <= _HOPELESS or evidence < _ENOUGH_EVIDENCE or not _shows(picture, detection.box):
            return None
        if mesh.logit < _USABLE:
            # Near profile, the mesh does better in a wider crop, and slides off the face if it is fitted again.
            wider = detection.box.part(-0.1, -0.1, 1.1, 1.1)
            # The detector's tilt comes from the eyes, of which it then sees only one.
            best = max(fit_meshes(picture, [wider, replace(wider, angle=0)], self._infer), key=lambda one: one.logit)
            mesh = best if best.logit >= _SOUND else mesh
        return Face(mesh.box, mesh.score, mesh) if mesh.logit >= _USABLE else Face(detection.box, detection.score, None)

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
