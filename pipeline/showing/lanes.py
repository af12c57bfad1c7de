"""What the timeline plots: the main person's values, averaged over bins so that a recording's length does not count."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fx.pipeline.showing.canvas import BLUE, GREEN, GRID, PINK, RED, SKY, WHITE, YELLOW, Colour, track_colour
from fx.pipeline.showing.subject import Subject

_BINS = 900
_MOST_TRACKS = 5
_EMOTIONS = {
    **{"happiness": YELLOW, "surprise": SKY, "sadness": BLUE, "fear": PINK},
    **{"disgust": GREEN, "anger": RED, "neutral": GRID},
}


@dataclass(frozen=True)
class Lane:
    title: str
    style: Literal["lines", "stack", "bars"]
    colours: dict[str, Colour]
    """By the series' names."""
    positions: np.ndarray
    """In seconds, or in frames where there are no times."""
    values: np.ndarray
    """(series, positions), with NaN where nothing was measured."""
    least: tuple[float, float] | None = None
    """The scale covers at least this, so that noise does not fill it."""


@dataclass(frozen=True)
class _Plan:
    title: str
    table: str
    columns: dict[str, Colour]
    least: tuple[float, float] | None = None
    layer: str | None = None
    style: Literal["lines", "stack"] = "lines"


_PLANS = (
    _Plan("Emotion", "emotions", _EMOTIONS, layer="emotion", style="stack"),
    _Plan("Head, °", "faces", {"yaw": GREEN, "pitch": RED, "roll": SKY}, (-10, 10), "pose"),
    _Plan("Gaze, °", "gaze", {"gaze_yaw": GREEN, "gaze_pitch": RED}, (-10, 10), "gaze"),
    _Plan("Motion", "motion", {"qom": YELLOW}, (0, 0.05)),
    _Plan("Distance, m", "distance", {"distance_m": WHITE}, layer="distance"),
    _Plan("Sound, dB", "audio", {"loudness": SKY}, (-50, -30)),
)
_SOUND_ALONE = (
    _Plan("Speech", "audio", {"speech": GREEN}, style="stack"),
    _Plan("Pitch, Hz", "audio", {"pitch": YELLOW}, (100, 200)),
)
_PER_FACE = ("emotions", "faces", "gaze")


def read_lanes(subject: Subject, start: float, end: float, layers: Collection[str]) -> list[Lane]:
    """Those in which something was measured."""
    position = "t" if subject.is_timed else "frame"

    def binned(rows: str, columns: Collection[str]) -> tuple[np.ndarray, np.ndarray]:
        found = subject.query(
            f"select avg({position}), {', '.join(f'avg({column})' for column in columns)} from {rows} "
            f"where {position} between {start!r} and {end!r} "
            f"group by floor(({position} - {start!r}) / {(end - start) / _BINS!r}) order by 1"
        )
        table = np.array([list(row.values()) for row in found], float).reshape(-1, 1 + len(columns)).T
        return table[0], table[1:]

    lanes = []
    tracks = subject.query(
        f"select track, is_main from {subject.rows('faces')} where {position} between {start!r} and {end!r} "
        f"group by all order by is_main desc, count(*) desc, track limit {_MOST_TRACKS}"
    )
    if tracks:
        seen = f"{subject.rows('frames')} left join (select frame, track from {subject.rows('faces')}) using (frame)"
        columns = [f"if(track = {row['track']}, 1, null)" for row in tracks]
        colours = {str(row["track"]): track_colour(**row) for row in tracks}
        lanes.append(Lane("Tracks", "bars", colours, *binned(seen, columns)))
    for plan in (*_PLANS, *(_SOUND_ALONE if subject.kind == "audio" else ())):
        if not subject.has(plan.table) or plan.layer not in (None, *layers):
            continue
        rows = subject.rows(plan.table)
        if plan.table in _PER_FACE:
            # Frames without the main person must show as gaps.
            main = f"select distinct track from {subject.rows('faces')} where is_main"
            rows = f"{subject.rows('frames')} left join (select * exclude (t) from {rows} where track in ({main}))"
            rows += " using (frame)"
        if plan.table != "audio" or subject.is_timed:
            positions, values = binned(rows, plan.columns)
            names = {name.removeprefix("gaze_"): colour for name, colour in plan.columns.items()}
            if np.isfinite(values).any():
                lanes.append(Lane(plan.title, plan.style, names, positions, values, plan.least))
    return lanes
