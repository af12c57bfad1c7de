"""How the Fourier spectrum falls off with frequency."""

import math
from functools import cache

import cv2
import numpy as np

# In cycles per image. Higher up, resizing to the square image has weakened the spectrum.
_BAND = np.arange(10, 65)
_ROUNDING_NOISE = 1e-13


def fourier_slope(grey: np.ndarray) -> float:
    """The log-log slope of the square image's radially averaged power; NaN if it has none at some radius."""
    spectrum = cv2.dft(grey.astype(np.float32), flags=cv2.DFT_COMPLEX_OUTPUT).view(np.complex64).ravel()
    places, rings = _band(len(grey))
    in_band = spectrum[places]
    power = np.bincount(rings, in_band.real**2 + in_band.imag**2) / np.bincount(rings)
    if power.min() <= _ROUNDING_NOISE * power.max():
        return math.nan
    return float(log_log_slope(_BAND, power))


def log_log_slope(frequencies: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The least-squares slope of ln values, along their first axis, against ln frequencies."""
    centred = np.log(frequencies) - np.log(frequencies).mean()
    return np.tensordot(centred / (centred @ centred), np.log(values), axes=1)


def radii(side: int) -> np.ndarray:
    """Each place of a square DFT's distance from frequency 0, in whole cycles."""
    cycles = np.minimum(np.arange(side), side - np.arange(side))
    return np.rint(np.hypot(cycles[:, None], cycles)).astype(np.intp)


@cache
def _band(side: int) -> tuple[np.ndarray, np.ndarray]:
    radius = radii(side).ravel()
    places = np.flatnonzero((radius >= _BAND[0]) & (radius <= _BAND[-1]))
    return places, radius[places] - _BAND[0]
