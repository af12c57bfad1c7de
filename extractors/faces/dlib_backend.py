"""The `dlib` backend: the HOG detector on every frame, and the 68-point shape predictor (Kazemi and Sullivan 2014)."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from fx.extractors.faces.detector import Reach, TileChoice, check_face_count
from fx.extractors.faces.finding import Face, FaceFinder, agree
from fx.extractors.faces.mesh import fit_meshes
from fx.extractors.media.picture import Picture, Region
from fx.extractors.models.dlib_model import DLIB_68
from fx.extractors.models.model import Infer

_HOG_WINDOW = 80
# The mesh's box is this much larger than the landmarks', which end at the brows.
_MESH_OVER_LANDMARKS = 1.15


class DlibFinder(FaceFinder):
    """Boxes and landmarks are dlib's. A mesh is fitted to each face as well, for pose, gaze and expression."""

    searches_every_frame = True

    def __init__(self, infer: Infer, reach: Reach) -> None:
        super().__init__(infer, reach)
        self._last: tuple[Picture | None, list[Face]] = (None, [])

    def search(self, picture: Picture, known: Sequence[Region] = (), choose: TileChoice = list) -> list[Face]:
        return [face for face in self._faces(picture) if face.box not in known]

    def follow(self, picture: Picture, boxes: Sequence[Region]) -> list[Face | None]:
        return [self.recover(picture, box) for box in boxes]

    def recover(self, picture: Picture, box: Region) -> Face | None:
        near = [face for face in self._faces(picture) if agree(face.box, box, 0.75)]
        return min(near, key=lambda face: math.hypot(face.box.x - box.x, face.box.y - box.y), default=None)

    def _faces(self, picture: Picture) -> list[Face]:
        if self._last[0] is not picture:
            self._last = (picture, sorted(self._detect(picture), key=lambda face: face.box.x))
        return self._last[1]

    def _detect(self, picture: Picture) -> list[Face]:
        detector, predictor = _models()
        pixels = picture.sample(picture.whole, (picture.width, picture.height))
        # dlib's own way to find smaller faces is to double the picture.
        boxes, margins, _ = detector.run(pixels, max(0, math.ceil(math.log2(_HOG_WINDOW / self._reach.pixels))))
        check_face_count(len(boxes))
        faces = []
        for box, margin in zip(boxes, margins, strict=True):
            # dlib counts pixels by their centres.
            points = np.array([(point.x, point.y) for point in predictor(pixels, box).parts()]).T + 0.5
            region = _about(points)
            (mesh,) = self._settle(picture, [region], fit_meshes(picture, [region], self._infer))
            fits = mesh.logit > 0 and agree(mesh.box, region, 0.5)
            faces.append(Face(region, 1 / (1 + math.exp(-margin)), mesh if fits else None, points))
        return faces


def _about(points: np.ndarray) -> Region:
    low, high = points.min(axis=1), points.max(axis=1)
    x, y = ((low + high) / 2).tolist()
    side = _MESH_OVER_LANDMARKS * float((high - low).max())
    eyes_x, eyes_y = points[:, 45] - points[:, 36]
    return Region(x, y, side, side, math.atan2(eyes_y, eyes_x)).part(0, -0.08, 1, 0.92)


@cache
def _models() -> tuple[Any, Any]:
    import dlib

    return dlib.get_frontal_face_detector(), dlib.shape_predictor(str(DLIB_68.path))
