"""Extractors from another package. One misbehaves on pictures of certain widths, as a broken decoder might."""

import ctypes
import os
import signal
import time
import zlib
from pathlib import Path

import pyarrow as pa

from fx.extractors.extractor import Division, Extractor
from fx.extractors.window import frame_keys
from fx.schemas.table import PER_FRAME, Table, column

WIDTHS = Table("widths", "frame", (*PER_FRAME, column("width", pa.int32(), "The picture's width.", unit="px")))
CHECKSUMS = Table("checksums", "frame", (*PER_FRAME, column("crc", pa.int64(), "Of the picture's pixels.")))
TOTALS = Table("totals", "frame", (*PER_FRAME, column("seen", pa.int32(), "Frames seen so far.")))
CRASHES_ONCE, CRASHES, RAISES, HANGS, DAWDLES, WAITS = range(11, 17)
ROOT = Path(__file__).parents[2]


class Widths(Extractor):
    name = "widths"
    version = 1
    summary = "Each frame's width"
    tables = (WIDTHS,)

    def extract(self, window):
        width = window.frames[0].picture.width
        signals = Path(os.environ["SIGNALS"])
        is_first_time = not (signals / f"saw {width}").exists()
        (signals / f"saw {width}").write_text(str(os.getpid()))
        print("chatter on standard output")
        if width == CRASHES or (width == CRASHES_ONCE and is_first_time):
            os.kill(os.getpid(), signal.SIGKILL)
        if width == RAISES:
            raise ZeroDivisionError("oops")
        if width == HANGS and not (signals / "go on").exists():
            ctypes.PyDLL(None).sleep(300)  # It holds the interpreter, so no other thread runs.
        if width == DAWDLES:
            time.sleep(0.2)
        while width == WAITS and not (signals / "go on").exists():
            time.sleep(0.02)
        return {WIDTHS: {**frame_keys(window.sampled), "width": [width] * len(window.sampled)}}


class Checksums(Extractor):
    name = "checksums"
    version = 1
    summary = "A checksum of each frame"
    tables = (CHECKSUMS,)
    division = Division.BY_STRETCH

    def extract(self, window):
        pictures = [frame.picture for frame in window.sampled]
        sums = [zlib.crc32(one.sample(one.whole, (one.width, one.height)).tobytes()) for one in pictures]
        return {CHECKSUMS: {**frame_keys(window.sampled), "crc": sums}}


class Totals(Checksums):
    """It keeps state, and must not inherit the division."""

    name = "totals"
    tables = (TOTALS,)
    seen = 0

    def extract(self, window):
        before, self.seen = self.seen, self.seen + len(window.sampled)
        return {TOTALS: {**frame_keys(window.sampled), "seen": list(range(before, self.seen))}}


def install(folder, monkeypatch):
    """For this process and those that it starts. `Widths` leaves its signals in the folder."""
    record = folder / "site/widths-1.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: widths\nVersion: 1\n")
    points = "".join(f"{kind.name} = {__name__}:{kind.__name__}\n" for kind in (Widths, Totals))
    (record / "entry_points.txt").write_text(f"[fx.extractors]\n{points}")
    monkeypatch.syspath_prepend(record.parent)
    monkeypatch.setenv("PYTHONPATH", f"{record.parent}{os.pathsep}{ROOT}", prepend=os.pathsep)
    monkeypatch.setenv("SIGNALS", str(folder))
    return record
