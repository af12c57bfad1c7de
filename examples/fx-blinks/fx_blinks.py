"""The feature `blinks`: a row each time that a person's eyes close and soon open again."""

import math
import statistics
from collections import defaultdict, deque
from dataclasses import dataclass

import pyarrow as pa

from fx.extractors.extractor import Columns, Extractor, Need
from fx.extractors.faces.expression import measure_expression
from fx.extractors.models.model import Infer
from fx.extractors.settings import setting
from fx.extractors.window import Window
from fx.schemas.table import PER_FACE, Table, column

BLINKS = Table(
    "blinks",
    "blink, at the frame where it begins",
    (*PER_FACE, column("duration", pa.float32(), "Until the eyes are open again.", unit="s", range="> 0")),
)

_FRAMES_REMEMBERED = 50


@dataclass(frozen=True)
class BlinkSettings:
    shut: float = setting(0.8, "Eyes are shut below this share of their usual opening.", minimum=0, maximum=1)
    longest: float = setting(0.5, "Eyes that stay shut for more seconds than this are not blinking.", minimum=0)


class Blinks(Extractor):
    name = "blinks"
    version = 1
    summary = "When each person blinks"
    tables = (BLINKS,)
    needs = (Need.FACES,)
    Settings = BlinkSettings

    def __init__(self, settings: BlinkSettings, infer: Infer) -> None:
        super().__init__(settings, infer)
        # Both by tracklet. An instance sees one item, so a blink may begin in one window and end in the next.
        self._openings: dict[int, deque[float]] = defaultdict(lambda: deque(maxlen=_FRAMES_REMEMBERED))
        self._shut_since: dict[int, tuple[int, float]] = {}

    def extract(self, window: Window) -> dict[Table, Columns]:
        blinks = []
        for (frame, tracklet, _), opening in zip(
            window.faces, measure_expression(window.meshes)["eye_open"], strict=True
        ):
            if math.isnan(opening):  # A face in profile.
                continue
            recent = self._openings[tracklet]
            recent.append(opening)
            if opening < self.settings.shut * statistics.median(recent):
                self._shut_since.setdefault(tracklet, (frame.index, frame.t))
            elif tracklet in self._shut_since:
                index, t = self._shut_since.pop(tracklet)
                if frame.t - t <= self.settings.longest:
                    blinks.append((index, t, tracklet, frame.t - t))
        names = ("frame", "t", "track", "duration")
        return {BLINKS: dict(zip(names, map(list, zip(*blinks, strict=True)), strict=True))} if blinks else {}
