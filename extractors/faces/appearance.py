"""A rough description of how someone looks, enough to tell the people of one recording apart.

It is held in memory while an item is read, and is never stored.
"""

import cv2
import numpy as np

from fx.extractors.media.picture import Picture, Region

# The bust is two faces wide, and reaches from above the hair to the shoulders.
_BUST = (40, 48)
_SKIN, _CLOTHES, _HEAD = np.s_[10:27, 13:27], np.s_[36:48, 6:34], np.s_[5:30, 11:29]
_HAIR = (np.s_[3:9, 13:27], np.s_[9:18, 10:12], np.s_[9:18, 28:30])
# For Y, Cr and Cb: the range that the bins cover, and their number.
_BINS = ((0, 256, 8), (96, 192, 12), (80, 176, 12))
_COLOUR_WEIGHT = 0.75


def _soft_bins(low: int, high: int, count: int) -> np.ndarray:
    """(256, count): each value is shared between neighbouring bins, so that a change of light moves it smoothly."""
    positions = np.clip((np.arange(256) - low) / (high - low) * count - 0.5, 0, count - 1)
    weights = np.exp(-((positions[:, None] - np.arange(count)) ** 2) / (2 * 0.66**2))
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


_LUMA, _RED, _BLUE = (_soft_bins(*bins) for bins in _BINS)


def describe(picture: Picture, face: Region) -> np.ndarray:
    """A unit vector: the colours of skin, hair and clothes, and the head's pattern of light and dark."""
    bust = picture.sample(face.part(-0.5, -0.4, 1.5, 2.0), _BUST, smooth=True)
    bust = cv2.cvtColor(bust, cv2.COLOR_RGB2YCrCb)
    hair = np.concatenate([bust[part].reshape(-1, 3) for part in _HAIR])
    colours = np.concatenate([_root_histogram(part.reshape(-1, 3)) for part in (bust[_SKIN], hair, bust[_CLOTHES])])
    light = np.log(bust[_HEAD][..., 0].astype(np.float32) + 8)
    pattern = (light - cv2.GaussianBlur(light, (0, 0), 4)).ravel()
    return np.concatenate([_unit(colours) * _COLOUR_WEIGHT**0.5, _unit(pattern) * (1 - _COLOUR_WEIGHT) ** 0.5])


def likeness(first: np.ndarray, second: np.ndarray) -> float:
    """From about 0.5 for strangers to 1. Either side may be a sum of descriptions."""
    return float(_unit(first) @ _unit(second))


def _root_histogram(pixels: np.ndarray) -> np.ndarray:
    """Square roots, so that a dot product is the Bhattacharyya coefficient."""
    luma, red, blue = pixels.T
    chroma = (_RED[red][:, :, None] * _BLUE[blue][:, None, :]).reshape(len(pixels), -1)
    return np.sqrt(_LUMA[luma].T @ chroma / len(pixels)).ravel()


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(float(np.linalg.norm(vector)), 1e-9)
