"""From 8-bit sRGB to the spaces that the features are defined in, with scikit-image's constants (D65)."""

import numpy as np

from fx.extractors.aesthetics.kernel import kernel

_ENCODED = np.arange(256) / 255
LINEAR = np.where(_ENCODED > 0.04045, ((_ENCODED + 0.055) / 1.055) ** 2.4, _ENCODED / 12.92)
"""Light by 8-bit level."""
TO_XYZ = np.array([[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]])
_WHITE = np.array([0.95047, 1.0, 1.08883])
_TOE, _TOE_SLOPE = 0.008856, 7.787

# H, S and V are ratios of small integers, so a multiple of one is whole or at least 1/765 from it.
_ROUNDING_SLACK = np.float32(2e-4)


def to_grey(red: np.ndarray, green: np.ndarray, blue: np.ndarray) -> np.ndarray:
    """Y8: luma by BT.601, rounded half up."""
    grey = np.empty_like(red)
    _luma(red.ravel(), green.ravel(), blue.ravel(), grey.ravel())
    return grey


def to_hsv(red: np.ndarray, green: np.ndarray, blue: np.ndarray) -> np.ndarray:
    """(3, height, width), each from 0 to 1. Grey has hue 0."""
    hsv = np.empty((3, *red.shape), np.float32)
    _hsv(red.ravel(), green.ravel(), blue.ravel(), *hsv.reshape(3, -1))
    return hsv


def quantise(plane: np.ndarray, levels: int) -> np.ndarray:
    """H, S or V as whole numbers from 0 to levels - 1."""
    codes = np.empty(plane.shape, np.uint16)
    _quantise(plane.ravel(), levels, codes.ravel())
    return codes


def luminance_of(lightness: np.ndarray) -> np.ndarray:
    """Y from L*."""
    compressed = (lightness + 16) / 116
    return np.where(compressed**3 > _TOE, compressed**3, (compressed - 16 / 116) / _TOE_SLOPE)


def to_lab(rgb: np.ndarray) -> np.ndarray:
    """(n, 3) from (n, 3)."""
    x, y, z = _compressed(LINEAR[rgb] @ TO_XYZ.T / _WHITE).T
    return np.column_stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def to_luv(rgb: np.ndarray) -> np.ndarray:
    """(3, ...) from (..., 3)."""
    xyz = TO_XYZ @ LINEAR.take(rgb.reshape(-1, 3).T)
    level = 116 * _compressed(xyz[1]) - 16
    u, v = 13 * level * (_chromaticity(xyz) - _chromaticity(_WHITE[:, None]))
    return np.stack([level, u, v]).reshape(3, *rgb.shape[:-1])


def _compressed(ratio: np.ndarray) -> np.ndarray:
    return np.where(ratio > _TOE, np.cbrt(ratio), _TOE_SLOPE * ratio + 16 / 116)


def _chromaticity(xyz: np.ndarray) -> np.ndarray:
    x, y, z = xyz
    return np.stack([4 * x, 9 * y]) / (x + 15 * y + 3 * z + np.finfo(float).eps)


@kernel
def _luma(red: np.ndarray, green: np.ndarray, blue: np.ndarray, grey: np.ndarray) -> None:
    for i in range(len(grey)):
        grey[i] = np.uint32(299 * red[i] + 587 * green[i] + 114 * blue[i] + 500) // np.uint32(1000)


@kernel
def _hsv(
    red: np.ndarray, green: np.ndarray, blue: np.ndarray, hue: np.ndarray, saturation: np.ndarray, value: np.ndarray
) -> None:
    one, two, four, six = np.float32(1), np.float32(2), np.float32(4), np.float32(6)
    for i in range(len(hue)):
        r, g, b = np.float32(red[i]), np.float32(green[i]), np.float32(blue[i])
        high = max(r, g, b)
        chroma = high - min(r, g, b)
        if r == high:
            sixths = g - b + (six * chroma if g < b else np.float32(0))
        else:
            sixths = two * chroma + b - r if g == high else four * chroma + r - g
        hue[i] = sixths / max(six * chroma, one)
        saturation[i] = chroma / max(high, one)
        value[i] = high * np.float32(1 / 255)


@kernel
def _quantise(values: np.ndarray, levels: int, codes: np.ndarray) -> None:
    for i in range(len(codes)):
        codes[i] = np.int32(min(np.float32(levels) * values[i] + _ROUNDING_SLACK, np.float32(levels - 1)))
