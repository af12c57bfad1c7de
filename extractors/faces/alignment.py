"""The square in which a network sees a face. Training and extraction both take it from here."""

import math

import numpy as np

from fx.extractors.media.picture import Region
from fx.schemas.faces import LEFT_EYE, RIGHT_EYE

# Measured in the landmarks' root-mean-square distance from their centroid, so that the square matches the mesh's box.
_SIDE, _CENTRE_ABOVE_CENTROID = 3.0, 0.18


def align(landmarks: np.ndarray, box: Region, scale: float = 1.0) -> Region:
    """A square with level eyes that at scale 1 reaches from the chin to the top of the forehead.

    `landmarks` is (2, 68). Where it is NaN, the face's box stands in.
    """
    # Plain numbers, which are several times quicker than NumPy for so few.
    xs, ys = landmarks.tolist()
    if math.isnan(xs[0]):
        return Region(box.x, box.y, box.width * scale, box.width * scale, box.angle)
    x, y = sum(xs) / len(xs), sum(ys) / len(ys)
    radius = math.dist(xs + ys, [x] * len(xs) + [y] * len(ys)) / math.sqrt(len(xs))
    across, down = (sum(values[LEFT_EYE]) - sum(values[RIGHT_EYE]) for values in (xs, ys))
    angle = math.atan2(down, across)
    lift, side = _CENTRE_ABOVE_CENTROID * radius, _SIDE * radius * scale
    return Region(x + lift * math.sin(angle), y - lift * math.cos(angle), side, side, angle)
