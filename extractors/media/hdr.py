"""Tone-map HDR video (ITU-R BT.2100) to ordinary colours, with reference white as in ITU-R BT.2408."""

from collections.abc import Callable

import cv2
import numpy as np

_REFERENCE_WHITE, _HLG_PEAK, _PQ_PEAK = 203, 1000, 10_000
"""In candelas a square metre."""
_HLG_SYSTEM_GAMMA, _SDR_GAMMA = 1.2, 2.4
_KNEE = 0.6
"""Light above this share of reference white is compressed, so that highlights keep their detail."""
_DARKEST = 1e-9
_LUMINANCE = np.array([[0.2627, 0.6780, 0.0593]], np.float32)
_BT_2020_TO_709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)

_SIGNAL = np.linspace(0, 1, 256)
_HLG_SCENE_LIGHT = np.where(
    _SIGNAL <= 0.5, _SIGNAL**2 / 3, (np.exp((_SIGNAL - 0.55991073) / 0.17883277) + 0.28466892) / 12
).astype(np.float32)
_PQ_ROOT = _SIGNAL ** (32 / 2523)
_PQ_LIGHT = ((np.maximum(_PQ_ROOT - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * _PQ_ROOT)) ** (8192 / 1305)).astype(
    np.float32
)


def _from_hlg(pixels: np.ndarray) -> np.ndarray:
    scene = cv2.LUT(pixels, _HLG_SCENE_LIGHT)
    luminance = np.maximum(cv2.transform(scene, _LUMINANCE), _DARKEST)
    return _shown(scene, cv2.pow(luminance, _HLG_SYSTEM_GAMMA - 1) * (_HLG_PEAK / _REFERENCE_WHITE))


def _from_pq(pixels: np.ndarray) -> np.ndarray:
    return _shown(cv2.LUT(pixels, _PQ_LIGHT), _PQ_PEAK / _REFERENCE_WHITE)


def _shown(light: np.ndarray, gain: np.ndarray | float) -> np.ndarray:
    """`light` times `gain` is 1 at reference white. All three channels are dimmed alike, which keeps the hue."""
    red, green, blue = channels = cv2.split(cv2.transform(light, _BT_2020_TO_709))
    excess = np.maximum(cv2.max(cv2.max(red, green), blue) * gain - _KNEE, 0)
    gain = gain * (_KNEE + (1 - _KNEE) * excess / (excess + (1 - _KNEE))) / (_KNEE + excess)
    shown = (cv2.pow(np.maximum(channel * gain, _DARKEST), 1 / _SDR_GAMMA) for channel in channels)
    return cv2.merge([cv2.convertScaleAbs(channel, alpha=255) for channel in shown])


TONE_MAPS: dict[int, Callable[[np.ndarray], np.ndarray]] = {16: _from_pq, 18: _from_hlg}
"""From 8-bit RGB to 8-bit RGB, by ITU-T H.273 transfer code."""
