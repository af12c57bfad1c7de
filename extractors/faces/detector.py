"""Find candidate faces with BlazeFace (Bazarevsky et al. 2019).

The network sees faces of about 16 to 100 input pixels, so a pyramid of views covers every size from there to a face
that fills the picture. It takes inputs of any shape, but misses small faces in those larger than it was trained on,
so large views are cut into tiles.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fx.extractors.media.picture import Picture, Region, Size, planar_batch
from fx.extractors.media.source import MediaError
from fx.extractors.models.mediapipe import FACE_DETECTOR
from fx.extractors.models.model import Infer

_SMALLEST_SEEN, _LARGEST_SEEN = 16, 100
_PYRAMID_STEP = 3
_TILE, _TILE_OVERLAP = 192, 32
_LARGE_PICTURE = 4096
"""Beyond this many pixels along the longer side, the smallest face grows with the picture, and the cost does not."""
_BLANK = 12
"""A tile whose levels span less than this, as sky or a studio backdrop does, shows no face."""
_TILES_A_BATCH = 64
_COARSEST_MARGIN = 16
_SIDE_MULTIPLE = 32
_ANCHOR_STRIDE = 4
_NEARBY_VIEW, _NEARBY_FACE = 96, 28
FAINT, LIKELY = 0.15, 0.4
"""Scores. Most faint candidates are false, but so faint are some small faces until they get a second look."""
_SAME_FACE_OVERLAP = 0.3
MOST_FACES = 1000
"""In one picture. Joining faces into tracks takes time by the square of their number."""

TileChoice = Callable[[Sequence[Region]], Sequence[Region]]
"""Picks, from the tiles of the finest view, those to search. If it picks none, nothing is searched."""


@dataclass(frozen=True)
class Detection:
    box: Region
    """A square about the face, turned so that the eyes lie level."""
    score: float


@dataclass(frozen=True)
class Reach:
    """How small a face to look for: `pixels` wide, or what shows at `view` pixels a longer side if that is smaller."""

    pixels: float
    view: int = 2 * _TILE - _TILE_OVERLAP

    def scale(self, picture: Picture) -> float:
        longer = max(picture.width, picture.height)
        return min(1, max(_SMALLEST_SEEN / self.pixels * min(1, _LARGE_PICTURE / longer), self.view / longer))


AT_A_GLANCE = Reach(math.inf, _TILE)
"""Faces from a twelfth of the longer side, for the cost of one tile."""


def search(
    picture: Picture, reach: Reach, infer: Infer, choose: TileChoice = list, min_score: float = FAINT
) -> list[Detection]:
    """Candidates, best first."""
    found = []
    for level, (tiles, size) in enumerate(_pyramid(picture, reach.scale(picture))):
        chosen = choose(tiles) if level == 0 else tiles
        if not chosen:
            break
        for start in range(0, len(chosen), _TILES_A_BATCH):
            found += _candidates(picture, chosen[start : start + _TILES_A_BATCH], size, infer, min_score)
    return _merge(found)


def check_face_count(count: int) -> None:
    if count > MOST_FACES:
        raise MediaError(f"a picture shows more than {MOST_FACES:,} faces, which is fx's limit: cut it into parts")


def search_nearby(picture: Picture, face: Region, infer: Infer) -> list[Detection]:
    """Candidates within about a face's width of this one, at a quarter of one tile's cost."""
    side = face.width * _NEARBY_VIEW / _NEARBY_FACE
    return _merge(
        _candidates(picture, [Region(face.x, face.y, side, side)], (_NEARBY_VIEW, _NEARBY_VIEW), infer, LIKELY)
    )


def _pyramid(picture: Picture, scale: float) -> Iterator[tuple[list[Region], Size]]:
    """Each view's tiles and their input size, finest first."""
    while True:
        coarsest = min(picture.width, picture.height) * scale <= _LARGEST_SEEN
        # A face that fills the picture needs some background around it.
        margin = _COARSEST_MARGIN if coarsest else 0
        (width, xs), (height, ys) = (_tiles(side * scale, margin) for side in (picture.width, picture.height))
        tiles = [Region(x / scale, y / scale, width / scale, height / scale) for y, x in itertools.product(ys, xs)]
        yield tiles, (width, height)
        if coarsest:
            return
        scale /= _PYRAMID_STEP


def _tiles(length: float, margin: int) -> tuple[int, list[float]]:
    """The side and the centres of the fewest equal tiles that cover a length."""
    count = max(1, math.ceil((round(length) - _TILE_OVERLAP) / (_TILE - _TILE_OVERLAP)))
    needed = round((length + (count - 1) * _TILE_OVERLAP) / count) + margin
    side = min(_TILE, max(1, math.ceil(needed / _SIDE_MULTIPLE)) * _SIDE_MULTIPLE)
    return side, [length / 2] if count == 1 else np.linspace(side / 2, length - side / 2, count).tolist()


def _candidates(
    picture: Picture, regions: Sequence[Region], size: Size, infer: Infer, min_score: float
) -> list[np.ndarray]:
    """By region, a row for each anchor that fires: x, y, side, the step from the right eye to the left, and score."""
    smooth = size[0] * size[1] < 128**2
    batch = planar_batch([picture.sample(region, size, black_outside=True, smooth=smooth) for region in regions])
    shown = np.flatnonzero(np.ptp(batch, axis=(2, 3)).max(axis=1) >= _BLANK)
    if not shown.size:
        return []
    found = []
    for index, boxes, logits in zip(shown, *infer(FACE_DETECTOR, batch[shown]), strict=True):
        anchors = np.flatnonzero(logits > math.log(min_score / (1 - min_score)))
        if anchors.size:
            boxes = boxes.reshape(-1, 16)[anchors]
            row, column = np.divmod(anchors, size[0] // _ANCHOR_STRIDE)
            centres = (np.column_stack([column, row]) + 0.5) * _ANCHOR_STRIDE + boxes[:, :2]
            (step, _, left), (_, _, top), _ = regions[index].transform(size)
            sides, eyes = boxes[:, 2:4].max(axis=1) * step, (boxes[:, 6:8] - boxes[:, 4:6]) * step
            rows = np.column_stack([centres * step + (left, top), sides, eyes, 1 / (1 + np.exp(-logits[anchors]))])
            found.append(rows[sides > 0])
    return found


def _merge(found: list[np.ndarray]) -> list[Detection]:
    """Average the candidates that overlap the best one, by score, and go on with the rest."""
    detections = []
    candidates = np.concatenate([np.empty((0, 6)), *found])
    candidates = candidates[np.argsort(-candidates[:, -1], kind="stable")]
    while len(candidates):
        centres, sides, scores = candidates[:, :2], candidates[:, 2:3], candidates[:, -1]
        overlaps = (sides + sides[0]) / 2 - np.abs(centres - centres[0])
        shared = np.clip(overlaps, 0, np.minimum(sides, sides[0])).prod(axis=1)
        same = shared > _SAME_FACE_OVERLAP * (sides[:, 0] ** 2 + sides[0, 0] ** 2 - shared)
        x, y, side, eyes_x, eyes_y, _ = np.average(candidates[same], axis=0, weights=scores[same]).tolist()
        detections.append(Detection(Region(x, y, side, side, math.atan2(eyes_y, eyes_x)), float(scores[0])))
        if scores[0] >= LIKELY:
            check_face_count(len(detections))
        candidates = candidates[~same]
    return detections
