"""Image files, animated ones too, as 8-bit sRGB."""

import contextlib
import io
import struct
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np
import pi_heif
from PIL import Image, ImageCms, ImageOps, ImageSequence, UnidentifiedImageError

from fx.extractors.media.lens import focal_length_in_pixels
from fx.extractors.media.limits import STILL_PIXELS, check_size, too_large
from fx.extractors.media.picture import Picture, RgbPicture
from fx.extractors.media.source import MediaError, Source
from fx.extractors.media.truncation import is_truncated

pi_heif.register_heif_opener()
# Pillow warns at this size and refuses twice as much, also where a later frame enlarges the picture.
Image.MAX_IMAGE_PIXELS = STILL_PIXELS // 2

# Pillow goes by content, and would hand a PostScript file named .jpg to Ghostscript.
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "PPM", "AVIF", "HEIF", "JPEG2000")
# The further images in an MPO, HEIF or TIFF file are other views or pages, not moments.
_ANIMATED_FORMATS = ("GIF", "PNG", "WEBP")
_DEFAULT_DELAY_MS = 100
_DECODING_ERRORS = (OSError, ValueError, SyntaxError, EOFError, IndexError, struct.error)


class ImageFile(Source):
    kind = "image"

    def __init__(self, path: Path) -> None:
        self._path = path

    def count_frames(self) -> int:
        with _opened(self._path) as image:
            return getattr(image, "n_frames", 1) if _is_animated(image) else 1

    def frames(self) -> Iterator[tuple[float, Picture]]:
        try:
            with _opened(self._path) as image:
                if _is_animated(image):
                    yield from self._animation(image)
                else:
                    focal_length = focal_length_in_pixels(image)
                    ImageOps.exif_transpose(image, in_place=True)
                    picture = _picture(image)
                    picture.focal_length = focal_length
                    yield 0.0, picture
                if image.format == "GIF" and is_truncated(self._path):
                    self.damage = "the file is truncated: further frames may be missing"
        except MediaError as error:
            if not self.duration:
                raise
            self.damage = f"the animation breaks off after {self.duration:.2f} s: {error}"

    def _animation(self, image: Image.Image) -> Iterator[tuple[float, Picture]]:
        self.kind = "video"
        elapsed_ms = 0.0
        for frame in ImageSequence.Iterator(image):
            yield elapsed_ms / 1000, _picture(ImageOps.exif_transpose(frame))
            elapsed_ms += frame.info.get("duration") or _DEFAULT_DELAY_MS
            self.duration = elapsed_ms / 1000


def is_depth_map(path: Path) -> bool:
    """Whether it has one channel of more than 8 bits."""
    with contextlib.suppress(MediaError), _opened(path) as image:
        return image.mode.startswith(("I", "F"))
    return False


def read_depth_map(path: Path) -> np.ndarray:
    with _opened(path) as image:
        if not image.mode.startswith(("I", "F")):
            raise MediaError("a depth map must have one channel of 16 bits or of floats, and this is an 8-bit picture")
        return np.asarray(image)


def read_mask(path: Path) -> np.ndarray:
    """True wherever the image is not black; in a JPEG, whose black is never clean, wherever it is light."""
    with _opened(path) as image:
        values = np.atleast_3d(np.asarray(image.convert("RGB") if len(image.getbands()) > 1 else image))
        return values.max(axis=2) > (127 if image.format == "JPEG" else 0)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path, formats=_FORMATS) as image:
            check_size(image.size, STILL_PIXELS)
            yield image
    except Image.DecompressionBombError:
        raise too_large(STILL_PIXELS) from None
    except UnidentifiedImageError:
        raise MediaError("not an image in a format that fx reads") from None
    except _DECODING_ERRORS as error:
        raise MediaError(f"the image cannot be decoded: {getattr(error, 'strerror', None) or error}") from None


def _is_animated(image: Image.Image) -> bool:
    return image.format in _ANIMATED_FORMATS and getattr(image, "is_animated", False)


def _picture(image: Image.Image) -> RgbPicture:
    to_srgb = _colour_transform(image.info.get("icc_profile"), "CMYK" if image.mode == "CMYK" else "RGB")
    if image.mode == "CMYK" and to_srgb:
        return RgbPicture(np.asarray(to_srgb.apply(image)))
    if image.mode.startswith("I"):
        image = Image.fromarray(np.clip(np.rint(np.asarray(image) / 257), 0, 255).astype(np.uint8))
    elif image.mode == "F":
        values = np.nan_to_num(np.asarray(image))
        image = Image.fromarray(np.clip(np.rint(values * (255 if values.max() <= 1 else 1)), 0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    pixels = np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
    if to_srgb is None:
        return RgbPicture(pixels)
    # Converting only what is sampled spares most of a large photograph.
    return RgbPicture(pixels, to_srgb=lambda sample: np.asarray(to_srgb.apply(Image.fromarray(sample))))


@lru_cache(maxsize=8)
def _colour_transform(profile: bytes | None, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None where there is nothing to convert. Like a viewer, this ignores a profile that does not fit its image."""
    if not profile:
        return None
    try:
        embedded = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if "sRGB" in ImageCms.getProfileDescription(embedded):
            return None
        return ImageCms.buildTransform(embedded, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError):
        return None
