"""Speech activity, by the Silero network."""

from functools import cache
from typing import Any

import numpy as np

from fx.extractors.models.sessions import open_session
from fx.extractors.models.silero import SPEECH_DETECTOR

CHUNK = 512
_CONTEXT = 64


class SpeechDetector:
    """The network is recurrent and tiny, so it runs in order and on the CPU, even beside a GPU."""

    def __init__(self) -> None:
        self._hidden = self._cell = np.zeros((1, 1, 128), np.float32)
        self._before = np.zeros(_CONTEXT, np.float32)

    def probabilities(self, samples: np.ndarray) -> np.ndarray:
        """One for each 32 ms chunk of the next stretch of sound. Only the last stretch may end within a chunk."""
        padded = np.concatenate([self._before, samples, np.zeros(-len(samples) % CHUNK, np.float32)])
        chunks = np.lib.stride_tricks.sliding_window_view(padded, _CONTEXT + CHUNK)[::CHUNK].copy()
        self._before = padded[-_CONTEXT:]
        found, self._hidden, self._cell = _session().run(None, {"input": chunks, "h": self._hidden, "c": self._cell})
        return found


@cache
def _session() -> Any:
    return open_session(SPEECH_DETECTOR.path, None)
