"""Pitch by autocorrelation and the best path through its peaks (Boersma 1993), with Praat's standard settings."""

from functools import cache

import numpy as np

from fx.extractors.audio.spectrum import FFT_SIZE, TAPER, WINDOW
from fx.extractors.media.source import SAMPLE_RATE

_FLOOR_HZ, _CEILING_HZ = 75, 600
_SILENCE, _VOICING = 0.03, 0.45
_OCTAVE_COST, _OCTAVE_JUMP_COST, _VOICING_CHANGE_COST = 0.01, 0.35, 0.14
_CANDIDATES = 8
_FINER = 2
"""Lags are taken at twice the sample rate, so that a parabola fits each peak well."""
_SHORTEST, _LONGEST = SAMPLE_RATE * _FINER // _CEILING_HZ, SAMPLE_RATE * _FINER // _FLOOR_HZ


def candidates(power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each window's power spectrum, the frequencies and heights of its best peaks. A height of 0 is no peak."""
    heights = _autocorrelation(power) / _of_taper()
    before, here, after = (heights[:, _SHORTEST + step : _LONGEST + 1 + step] for step in (-1, 0, 1))
    is_peak = (here > before) & (here >= after) & (here > _VOICING / 2)
    shifts = np.divide(after - before, 2 * (2 * here - before - after), out=np.zeros_like(here), where=is_peak)
    peaks = np.where(is_peak, here + (after - before) * shifts / 4, 0)
    # A height above 1 comes from a change of loudness, and is folded back.
    peaks = np.where(peaks > 1, 1 / np.maximum(peaks, 1), peaks)
    frequencies = SAMPLE_RATE * _FINER / (np.arange(_SHORTEST, _LONGEST + 1, dtype=np.float32) + shifts)
    best = np.argpartition(-_strength(frequencies, peaks), _CANDIDATES, axis=1)[:, :_CANDIDATES]
    return np.take_along_axis(frequencies, best, 1), np.take_along_axis(peaks, best, 1)


def local_peaks(windows: np.ndarray) -> np.ndarray:
    """The largest amplitude within the longest period about each window's middle."""
    middle = slice(WINDOW // 3, WINDOW - WINDOW // 3)
    return np.abs((windows[:, middle] - windows.mean(axis=1, keepdims=True)) * TAPER[middle]).max(axis=1)


def best_path(frequencies: np.ndarray, heights: np.ndarray, intensities: np.ndarray) -> np.ndarray:
    """Each window's pitch, or NaN if it is unvoiced. `intensities` are local peaks over the whole sound's."""
    unvoiced = _VOICING + np.maximum(0, 2 - intensities * (1 + _VOICING) / _SILENCE)
    strengths = np.column_stack([unvoiced, np.where(heights > 0, _strength(frequencies, heights), -np.inf)])
    octaves = np.log2(frequencies)
    costs = np.full((len(strengths) - 1, _CANDIDATES + 1, _CANDIDATES + 1), _VOICING_CHANGE_COST)
    costs[:, 0, 0] = 0
    costs[:, 1:, 1:] = _OCTAVE_JUMP_COST * np.abs(octaves[1:, :, None] - octaves[:-1, None, :])

    totals, origins = strengths[0], []
    for cost, strength in zip(costs, strengths[1:], strict=True):
        reached = totals - cost
        origins.append(reached.argmax(axis=1))
        totals = reached.max(axis=1) + strength
    path = [totals.argmax()]
    for origin in reversed(origins):
        path.append(origin[path[-1]])
    choices = np.array(path[::-1])
    return np.where(choices > 0, frequencies[np.arange(len(choices)), choices - 1], np.nan)


def _strength(frequencies: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Of a period's multiples, which are all peaks, the shortest is slightly favoured."""
    return heights - _OCTAVE_COST * np.log2(_CEILING_HZ / frequencies)


def _autocorrelation(power: np.ndarray) -> np.ndarray:
    values = np.fft.irfft(power, FFT_SIZE * _FINER)[..., : _LONGEST + 2]
    return values / np.maximum(values[..., :1], 1e-20)


@cache
def _of_taper() -> np.ndarray:
    return _autocorrelation(np.abs(np.fft.rfft(TAPER, FFT_SIZE)) ** 2)
