"""Small pictures of items, as data URLs."""

import base64
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cv2

from fx.pipeline.showing.sheet import visible
from fx.pipeline.showing.subject import Media
from fx.schemas.exceptions import FxError

_SIDE = 160
_AT_S = 0.5
"""Many videos begin in black."""
_AT_ONCE = 2
"""Each may hold a large photograph."""


def make_thumbnails(media: Media, rows: Iterable[Mapping[str, Any]]) -> dict[str, str]:
    """By item. A file that is missing, or has changed, gets none."""
    pictured = [row for row in rows if row["n_frames"]]
    with ThreadPoolExecutor(_AT_ONCE) as threads:
        urls = threads.map(lambda row: _thumbnail(media, row), pictured)
        return {row["item"]: url for row, url in zip(pictured, urls, strict=True) if url}


def _thumbnail(media: Media, row: Mapping[str, Any]) -> str | None:
    try:
        frames = enumerate(media.open(row["item"], row["kind"], row["hash"]).frames(), 1)
        picture = next((one for count, (t, one) in frames if t >= _AT_S or count == row["n_frames"]), None)
    except (FxError, OSError):
        return None
    if picture is None:
        return None
    scale = _SIDE / max(picture.width, picture.height)
    pixels = visible(picture, (max(1, round(picture.width * scale)), max(1, round(picture.height * scale))))
    _, jpeg = cv2.imencode(".jpg", pixels[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 75))
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"
