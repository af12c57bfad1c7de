"""Test pictures, as 8-bit RGB."""

import numpy as np
from scipy import ndimage

from fx.extractors.aesthetics.images import working_and_square
from fx.extractors.aesthetics.low_level import describe
from fx.extractors.media.picture import RgbPicture

_Y, _X = np.indices((256, 256))


def features(rgb):
    """The scalars and the local descriptors, by name."""
    scalars, local = describe(*working_and_square(RgbPicture(rgb)))
    return scalars | local


def from_grey(levels):
    return np.dstack([levels] * 3).astype(np.uint8)


def plain(colour, height=256, width=256):
    return np.full((height, width, 3), colour, np.uint8)


def halves(left, right):
    return np.hstack([plain(left, width=128), plain(right, width=128)])


def stripes(width):
    return from_grey(_X // width % 2 * 255)


def transposed(rgb):
    return np.ascontiguousarray(rgb.transpose(1, 0, 2))


def noise(height=256, width=256, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)


def scenery(height, width, seed):
    """Patches of colour with soft gradients and some grain, which is enough like a photograph."""
    random = np.random.default_rng(seed)
    patches = ndimage.gaussian_filter(random.normal(size=(height, width, 3)), (14, 14, 0)) > 0
    shading = ndimage.gaussian_filter(random.normal(size=(height, width, 3)), (5, 5, 0))
    grain = random.normal(size=(height, width, 3))
    return np.clip(60 + patches * (120, 90, 70) + 200 * shading + 3 * grain, 0, 255).astype(np.uint8)


FLAT = plain(128)
STEP = halves(0, 255)
CHECKER = from_grey((_X + _Y) % 2 * 255)
RAMP = from_grey(_X)
RED = plain((255, 0, 0))
