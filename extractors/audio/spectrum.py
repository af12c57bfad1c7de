"""Loudness, spectral shape and MFCCs of short windows of sound."""

from functools import cache

import numpy as np

from fx.extractors.media.source import SAMPLE_RATE

WINDOW, HOP = 640, 160
"""In samples: 40 ms, which is three periods of the lowest pitch, every 10 ms."""
TAPER = np.hanning(WINDOW + 2)[1:-1].astype(np.float32)
FFT_SIZE = 1024
_FREQUENCIES = np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE).astype(np.float32)
_MEL_BANDS, _MFCCS = 26, 13
_ROLLOFF = 0.85
# About the noise of 16-bit samples, so that a copy of the sound at that depth gives the same values.
_SILENT_RMS, _POWER_FLOOR = 10 ** (-90 / 20), 1e-6


def power_spectra(windows: np.ndarray) -> np.ndarray:
    """Of each row, less its mean and tapered."""
    spectra = np.fft.rfft((windows - windows.mean(axis=1, keepdims=True)) * TAPER, FFT_SIZE)
    return spectra.real**2 + spectra.imag**2


def describe_spectra(windows: np.ndarray, power: np.ndarray) -> dict[str, np.ndarray]:
    """The table's columns, NaN for digital silence."""
    rms = windows.std(axis=1)
    is_silent = rms < _SILENT_RMS
    power = np.where(is_silent[:, None], np.nan, power + _POWER_FLOOR)
    shares = power / power.sum(axis=1, keepdims=True)
    centroid = shares @ _FREQUENCIES
    rolloff = _FREQUENCIES[(shares.cumsum(axis=1) >= _ROLLOFF).argmax(axis=1)]
    bands, cosines = _cepstral_basis()
    return {
        "loudness": 20 * np.log10(np.where(is_silent, np.nan, rms)),
        "spectral_centroid": centroid,
        "spectral_spread": np.sqrt((shares * (_FREQUENCIES - centroid[:, None]) ** 2).sum(axis=1)),
        "spectral_rolloff": np.where(is_silent, np.nan, rolloff),
        "spectral_flatness": np.exp(np.log(power).mean(axis=1)) / power.mean(axis=1),
        "mfcc": np.log(power @ bands) @ cosines,
    }


@cache
def _cepstral_basis() -> tuple[np.ndarray, np.ndarray]:
    """Triangles evenly spaced on HTK's mel scale, and the orthonormal DCT-II."""
    edges = 700 * np.expm1(np.linspace(0, np.log1p(SAMPLE_RATE / 2 / 700), _MEL_BANDS + 2))
    bands = np.array([np.interp(_FREQUENCIES, edges[band : band + 3], (0, 1, 0)) for band in range(_MEL_BANDS)]).T
    cosines = np.cos(np.pi / _MEL_BANDS * np.outer(np.arange(_MEL_BANDS) + 0.5, np.arange(_MFCCS)))
    return bands.astype(np.float32), (cosines / np.linalg.norm(cosines, axis=0)).astype(np.float32)
