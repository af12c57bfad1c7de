"""The `audio` feature."""

from typing import Any

import numpy as np
import pyarrow as pa

from fx.extractors.audio import pitch
from fx.extractors.audio.spectrum import HOP, WINDOW, describe_spectra, power_spectra
from fx.extractors.audio.speech import CHUNK, SpeechDetector
from fx.extractors.columns import to_arrow, to_numpy
from fx.extractors.extractor import Columns, Extractor, Need
from fx.extractors.faces.people import People
from fx.extractors.media.source import SAMPLE_RATE
from fx.extractors.models.model import Infer, Model
from fx.extractors.models.silero import SPEECH_DETECTOR
from fx.schemas.audio import AUDIO
from fx.schemas.table import Table

_BLOCK = 40_960
"""Samples that are analysed together: whole hops and whole chunks, however the file's packets fall."""


class Audio(Extractor):
    name = "audio"
    version = 1
    summary = "Loudness, pitch, speech activity, spectral shape and MFCCs, every 10 ms"
    tables = (AUDIO,)
    needs = (Need.SOUND,)

    def __init__(self, settings: Any, infer: Infer) -> None:
        super().__init__(settings, infer)
        self._speech = SpeechDetector()
        self._waiting = np.zeros(0, np.float32)
        self._done = 0
        self._peak = 0.0

    @classmethod
    def models(cls, settings: Any) -> tuple[Model, ...]:
        return (SPEECH_DETECTOR,)

    def hear(self, samples: np.ndarray) -> dict[Table, Columns]:
        self._waiting = np.concatenate([self._waiting, samples])
        blocks = (len(self._waiting) - WINDOW + HOP) // _BLOCK
        return self._analyse(blocks * _BLOCK // HOP)

    def finish(self) -> dict[Table, Columns]:
        return self._analyse((len(self._waiting) - WINDOW) // HOP + 1)

    def revise(self, table: Table, rows: pa.RecordBatch, people: People) -> pa.RecordBatch:
        """Pitch waits for the end, because what counts as silence depends on the loudest moment."""
        frequencies, heights = (to_numpy(rows[name].flatten()).reshape(rows.num_rows, -1) for name in ("hz", "heights"))
        found = pitch.best_path(frequencies, heights, to_numpy(rows["peak"]) / max(self._peak, 1e-9))
        return rows.append_column("pitch", to_arrow(found, pa.float32()))

    def _analyse(self, count: int) -> dict[Table, Columns]:
        if count <= 0:
            return {}
        windows = np.lib.stride_tricks.sliding_window_view(self._waiting, WINDOW)[::HOP][:count]
        used, self._waiting = np.split(self._waiting, [count * HOP])
        starts = np.arange(count) * HOP
        t = (self._done + starts) / SAMPLE_RATE
        self._done += len(used)
        self._peak = max(self._peak, float(np.abs(used - used.mean()).max()))

        power, speech = power_spectra(windows), self._speech.probabilities(used)
        frequencies, heights = pitch.candidates(power)
        spectra = describe_spectra(windows, power)
        columns = {
            "t": t,
            "t_end": t + WINDOW / SAMPLE_RATE,
            "voicing": np.where(np.isnan(spectra["loudness"]), np.nan, heights.max(axis=1)),
            "speech": speech[np.minimum((starts + WINDOW // 2) // CHUNK, len(speech) - 1)],
            **spectra,
        }
        return {AUDIO: {**columns, "hz": frequencies, "heights": heights, "peak": pitch.local_peaks(windows)}}
