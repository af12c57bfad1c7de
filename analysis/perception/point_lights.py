"""The main person's landmarks, placed on the stimulus's canvas and drawn as dots."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from fx.featurestore import Store
from fx.schemas.trials import STIMULUS_HEIGHT, STIMULUS_WIDTH

FACE_HEIGHT = 250
"""From brows to chin, in the clip's median frame."""
_CANVAS = np.array([STIMULUS_WIDTH, STIMULUS_HEIGHT])
_DOT_RADIUS = 3
_SUBPIXEL_BITS = 4
_ITEMS_A_QUERY = 64
# The items are named twice, or DuckDB would hold every item's landmarks for the join.
_FRAMES = """
    select item, t, duration, kind, xs, ys from frames join items using (corpus, item)
    left join (
        select corpus, item, frame, xs, ys from landmarks join faces using (corpus, item, frame, track)
        where is_main and item in $items
    ) using (corpus, item, frame)
    where corpus = $corpus and item in $items order by item, frame
"""


@dataclass(frozen=True)
class Clip:
    item: str
    points: np.ndarray
    """(frames, 68, 2) on the canvas; NaN where the face is not seen."""
    edges: np.ndarray | None
    """When each frame begins, then when the last ends. None for a still, and NaN for a recording without times."""
    steadied: bool


def read_clips(store: Store, corpus: str, items: Sequence[str], steady: bool = False) -> Iterator[list[Clip]]:
    """Those of the items that have landmarks, a few at a time."""
    for first in range(0, len(items), _ITEMS_A_QUERY):
        rows = store.query(_FRAMES, {"corpus": corpus, "items": list(items[first : first + _ITEMS_A_QUERY])})
        _, starts, counts = np.unique(rows["item"].to_numpy(), return_index=True, return_counts=True)
        yield [
            _clip(frames, steady) for frames in map(rows.slice, starts, counts) if frames["xs"].null_count < len(frames)
        ]


def draw_dots(points: np.ndarray) -> np.ndarray:
    """White dots on black. They are drawn between pixels too, or slow movements would come in jerks."""
    import cv2

    picture = np.zeros((STIMULUS_HEIGHT, STIMULUS_WIDTH), np.uint8)
    if not np.isnan(points[0, 0]):
        # OpenCV counts from the first pixel's centre.
        for centre in np.rint((points - 0.5) * 2**_SUBPIXEL_BITS).astype(int).tolist():
            cv2.circle(picture, centre, _DOT_RADIUS << _SUBPIXEL_BITS, (255,), -1, cv2.LINE_AA, _SUBPIXEL_BITS)
    return picture


def _clip(frames: pa.Table, steady: bool) -> Clip:
    seen = frames["xs"].is_valid().to_numpy()
    found = np.stack([frames[axis].combine_chunks().flatten().to_numpy().reshape(-1, 68) for axis in ("xs", "ys")], 2)
    placed = _placed(found, steady)
    if not steady and ((placed < _DOT_RADIUS) | (placed > _CANVAS - _DOT_RADIUS)).any():
        steady, placed = True, _placed(found, True)
    points = np.full((len(frames), 68, 2), np.nan, np.float32)
    points[seen] = placed
    first = frames.slice(0, 1).to_pylist()[0]
    edges = np.append(frames["t"].to_numpy(), first["duration"] or np.nan)
    return Clip(first["item"], points, None if first["kind"] == "image" else edges, steady)


def _placed(points: np.ndarray, steady: bool) -> np.ndarray:
    """One shift and one scale for the whole clip, which keeps the head's movements."""
    if steady:
        points = points - points.mean(1, keepdims=True)
        points = points / np.sqrt((points**2).mean((1, 2), keepdims=True))
    low, high = np.median(points.min(1), 0), np.median(points.max(1), 0)
    return (points - (low + high) / 2) * (FACE_HEIGHT / (high - low)[1]) + _CANVAS / 2
