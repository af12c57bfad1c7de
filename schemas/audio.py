"""The table about sound."""

import pyarrow as pa

from fx.schemas.table import PER_ITEM, Table, column

_HERTZ = {"unit": "Hz", "range": "0 to 8000"}

AUDIO = Table(
    "audio",
    "40 ms window of sound, every 10 ms",
    (
        *PER_ITEM,
        column("t", pa.float64(), "The window's start, on the video's clock.", unit="s", range=">= 0"),
        column("t_end", pa.float64(), "The window's end.", unit="s", range="> 0"),
        column(
            "loudness", pa.float32(), "Root mean square level; NULL in digital silence.", unit="dBFS", range=">= -90"
        ),
        column("pitch", pa.float32(), "Fundamental frequency; NULL if unvoiced.", unit="Hz", range="75 to 600"),
        column("voicing", pa.float32(), "How periodic it is: the highest autocorrelation peak.", range="0 to 1"),
        column("speech", pa.float32(), "Probability that someone speaks.", range="0 to 1"),
        column("spectral_centroid", pa.float32(), "Mean frequency, weighted by power.", **_HERTZ),
        column("spectral_spread", pa.float32(), "Standard deviation about the centroid.", **_HERTZ),
        column("spectral_rolloff", pa.float32(), "The frequency below which 85% of the power lies.", **_HERTZ),
        column("spectral_flatness", pa.float32(), "Geometric over arithmetic mean of power.", range="0 to 1"),
        column(
            "mfcc", pa.list_(pa.float32(), 13), "Cepstral coefficients 0 to 12 of 26 mel bands' natural logarithms."
        ),
    ),
)
