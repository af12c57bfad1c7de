"""Write grey pictures to a GIF or an MP4, each at its own time."""

from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fx.featurestore.destinations import new_file
from fx.schemas.trials import STIMULUS_HEIGHT, STIMULUS_WIDTH


class _Format(NamedTuple):
    codec: str
    pixels: str
    ticks_a_second: int
    fewest_ticks: int
    options: dict[str, str]


FORMATS = {
    # Browsers stretch a GIF's delay to 100 ms if it is under 20 ms.
    "gif": _Format("gif", "pal8", 100, 2, {}),
    # Without B-frames, packets come in the order of their pictures.
    "mp4": _Format("libx264", "yuv420p", 90_000, 360, {"preset": "veryfast", "crf": "16", "bf": "0"}),
}
_GREYS = np.column_stack([np.full(256, 255), *[np.arange(256)] * 3]).astype(np.uint8)


def schedule(edges: np.ndarray, format: str) -> tuple[list[int], list[int]]:
    """The pictures to show, and the tick at which each begins, followed by the end.

    Times are rounded and delays are not, so errors do not add up. A picture too brief to show gives way to the next.
    """
    form = FORMATS[format]
    *starts, end = np.rint(edges * form.ticks_a_second).astype(int).tolist()
    shown, ticks = [0], [0]
    for index, start in enumerate(starts):
        if start - ticks[-1] < form.fewest_ticks:
            shown[-1] = index
        elif end - start >= form.fewest_ticks:
            shown.append(index)
            ticks.append(start)
    return shown, [*ticks, max(end, form.fewest_ticks)]


def write_animation(
    path: Path, format: str, edges: np.ndarray, picture: Callable[[int], np.ndarray], plays: int | None
) -> tuple[int, float]:
    """Returns the number of frames and the seconds that the file holds. A GIF without `plays` loops for ever."""
    import av

    form = FORMATS[format]
    shown, ticks = schedule(edges, format)
    options = {}
    if format == "gif":
        # The file counts the repeats after the first play, and takes 0 for no end.
        options = {"loop": str(0 if plays is None else plays - 1 or -1), "final_delay": str(ticks[-1] - ticks[-2])}
    elif plays:
        # An MP4 cannot ask to be repeated.
        shown, ticks = shown * plays, [0, *(play * ticks[-1] + tick for play in range(plays) for tick in ticks[1:])]
    durations = dict(zip(ticks, np.diff(ticks).tolist(), strict=False))
    tick = Fraction(1, form.ticks_a_second)
    with new_file(path, overwrite=True) as sink, av.open(sink, "w", format, container_options=options) as container:
        stream: Any = container.add_stream(form.codec, options=form.options)
        stream.width, stream.height, stream.pix_fmt = STIMULUS_WIDTH, STIMULUS_HEIGHT, form.pixels
        stream.time_base = stream.codec_context.time_base = tick
        stream.codec_context.framerate = (len(shown) / (ticks[-1] * tick)).limit_denominator(1001) or 1

        def write(frame: av.VideoFrame | None) -> None:
            for packet in stream.encode(frame):
                packet.duration = durations[packet.pts]
                container.mux(packet)

        for index, start in zip(shown, ticks, strict=False):
            grey = picture(index)
            frame = av.VideoFrame.from_ndarray((grey, _GREYS) if format == "gif" else _yuv(grey), form.pixels)  # type: ignore[arg-type]
            frame.pts, frame.time_base = start, tick
            write(frame)
        write(None)
    return len(shown), ticks[-1] / form.ticks_a_second


def _yuv(grey: np.ndarray) -> np.ndarray:
    """Video's black is 16 and its white 235."""
    import cv2

    colourless = np.full((STIMULUS_HEIGHT // 2, STIMULUS_WIDTH), 128, np.uint8)
    return np.vstack([cv2.convertScaleAbs(grey, alpha=219 / 255, beta=16), colourless])
