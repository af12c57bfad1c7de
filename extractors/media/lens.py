"""A camera's focal length in pixels, from EXIF data or by assumption."""

import contextlib
import math
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL import Image

_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
_MM_A_RESOLUTION_UNIT = {2: 25.4, 3: 10.0, 4: 1.0}


def assumed_focal_length(width: int, height: int) -> float:
    """For a diagonal view of 70 degrees, as is usual among webcams and depth cameras."""
    return math.hypot(width, height) / 2 / math.tan(math.radians(70 / 2))


def focal_length_in_pixels(image: "Image.Image") -> float | None:
    """It holds for a picture that was scaled, but not for one that was cropped."""
    from PIL import ExifTags

    tags, exif = ExifTags.Base, image.getexif().get_ifd(ExifTags.IFD.Exif)
    length = math.nan
    with contextlib.suppress(KeyError, TypeError, ValueError, ZeroDivisionError):
        if exif.get(tags.FocalLengthIn35mmFilm):
            length = float(exif[tags.FocalLengthIn35mmFilm]) / _FULL_FRAME_DIAGONAL_MM * math.hypot(*image.size)
        else:
            unit = _MM_A_RESOLUTION_UNIT[exif.get(tags.FocalPlaneResolutionUnit, 2)]
            scale = max(image.size) / max(exif[tags.ExifImageWidth], exif[tags.ExifImageHeight])
            length = float(exif[tags.FocalLength]) * float(exif[tags.FocalPlaneXResolution]) / unit * scale
    return length if 0 < length < math.inf else None
