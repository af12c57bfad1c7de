"""An extractor from another package. It misbehaves on pictures of certain widths, as a broken decoder might."""

import os
import signal
import time

import pyarrow as pa

from fx.extractors.extractor import Extractor
from fx.extractors.window import frame_keys
from fx.schemas.table import PER_FRAME, Table, column

WIDTHS = Table("widths", "frame", (*PER_FRAME, column("width", pa.int32(), "The picture's width.", unit="px")))
CRASHES, RAISES, HANGS = 13, 14, 15


class Widths(Extractor):
    name = "widths"
    version = 1
    summary = "Each frame's width"
    tables = (WIDTHS,)

    def extract(self, window):
        width = window.frames[0].picture.width
        print("chatter on standard output")
        if width == CRASHES:
            os.kill(os.getpid(), signal.SIGKILL)
        if width == RAISES:
            raise ZeroDivisionError("oops")
        if width == HANGS and not os.environ.get("RELEASED"):
            time.sleep(120)
        return {WIDTHS: {**frame_keys(window.sampled), "width": [width] * len(window.sampled)}}
