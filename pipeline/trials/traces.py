"""Read cursor traces, from a row for each position or from lists in a trial's row, into the stimulus's pixels."""

import os
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa

from fx.pipeline.labels.columns import Reading
from fx.pipeline.trials.roles import TrialFile, read_file
from fx.schemas.exceptions import UsageError
from fx.schemas.trials import STIMULUS_HEIGHT, STIMULUS_WIDTH

Key = TypeVar("Key", bound=Hashable)
_SIZE = np.array([[STIMULUS_WIDTH], [STIMULUS_HEIGHT]])
_LONGEST_USUAL_STEP_S, _LONGEST_USUAL_TRACE_S = 4, 600


@dataclass(frozen=True)
class Screen:
    """How a file's coordinates and times relate to the stimulus."""

    origin: str | None = None
    """`corner`, `centre` (where y points up), or `X,Y`: the place of the stimulus's top left corner."""
    scale: float | None = None
    """The stimulus's pixels in one of the file's units."""
    unit: str | None = None

    def __post_init__(self) -> None:
        if self.unit not in (None, "s", "ms") or not (self.scale is None or 0 < self.scale < np.inf):
            raise UsageError("The unit is s or ms, and the scale is above 0.")

    def to_stimulus(self, places: np.ndarray) -> np.ndarray:
        origin, scale = (self.origin or "corner").casefold(), self.scale or 1
        if origin in ("centre", "center"):
            return _SIZE / 2 + places * [[scale], [-scale]]
        try:
            x, y = (0, 0) if origin == "corner" else map(float, origin.split(","))
        except ValueError:
            raise UsageError(f"--origin is corner, centre, or X,Y as in 660,140, and not {origin!r}.") from None
        return (places - [[x], [y]]) * scale


def read_trace(path: str | os.PathLike[str], screen: Screen | None = None) -> pa.Table:
    """The t, x and y of a file that holds one trace."""
    file = read_file(Path(path), Reading(), {})
    keys = list(zip(*map(file.texts, ("participant", "part", "trial", "stimulus")), strict=True))
    if not {"x", "y"} <= file.roles.keys():
        raise UsageError(f"{path} needs the columns t, x and y.")
    traces = list(read_traces(file, keys, screen or Screen(), []).values())
    if len(traces) != 1:
        raise UsageError(f"{path} holds {len(traces):,} traces, not one. Import it, and choose with --participant.")
    return pa.table(dict(zip("txy", traces[0], strict=True)))


def has_lists(file: TrialFile) -> bool:
    return any(text.startswith("[") for text in file.roles["x"].distinct[:5])


def read_traces(file: TrialFile, keys: Sequence[Key | None], screen: Screen, notes: list[str]) -> dict[Key, np.ndarray]:
    """For each of the rows' keys, the rows t, x and y. Positions that lack a coordinate are left out."""
    rows: dict[Key, list[int]] = defaultdict(list)
    for index, key in enumerate(keys):
        if key is not None:
            rows[key].append(index)
    if has_lists(file):
        traces = {key: _from_lists(file, indices[0]) for key, indices in rows.items()}
        if twice := next((indices for indices in rows.values() if len(indices) > 1 and _differ(file, indices)), None):
            raise file.error(twice[1], "an earlier row has another trace of this trial. Add a column trial or part.")
    else:
        samples = np.array([_times(file, keys), *(file.roles[axis].only(keys).numbers() for axis in "xy")])
        traces = {key: samples[:, indices] for key, indices in rows.items()}
    needed = slice(0 if "t" in file.roles else 1, None)
    traces = {key: trace[:, np.isfinite(trace[needed]).all(0)] for key, trace in traces.items()}
    traces = {key: trace[:, np.argsort(trace[0], kind="stable")] for key, trace in traces.items() if trace.size}
    if traces:
        _check_places(file, np.hstack(list(traces.values()))[1:], screen)
        per_second = _units_a_second(file, traces, screen, notes)
        for trace in traces.values():
            # Rounded, because a clock that counts from 1970 leaves noise in the last digits.
            trace[0] = ((trace[0] - trace[0, 0]) / per_second).round(6)
            trace[1:] = screen.to_stimulus(trace[1:]).astype(np.float32)
    return traces


def _differ(file: TrialFile, indices: Sequence[int]) -> bool:
    return len({(file.roles["x"].texts[index], file.roles["y"].texts[index]) for index in indices}) > 1


def _from_lists(file: TrialFile, index: int) -> np.ndarray:
    """As PsychoPy writes a mouse's state on every frame."""
    lists = {}
    for role in filter(file.roles.__contains__, "txy"):
        cell = (file.roles[role].texts[index] or "").replace("np.float64(", "").replace(")", "")
        try:
            lists[role] = np.array(cell.strip("[]").replace(",", " ").split(), float)
        except ValueError:
            raise file.error(index, f"{file.roles[role].title} is not a list of numbers, such as [1.5, 2].") from None
    if len({len(values) for values in lists.values()}) > 1:
        raise file.error(index, "the lists of times, x and y differ in length.")
    return np.array([lists.get("t", np.full(len(lists["x"]), np.nan)), lists["x"], lists["y"]])


def _times(file: TrialFile, wanted: Sequence[object]) -> Sequence[float]:
    if "t" not in file.roles:
        return [np.nan] * len(wanted)
    column = file.roles["t"].only(wanted)
    if not any(":" in text for text in column.distinct[:1]):
        return column.numbers()
    from fx.pipeline.events.logs import clock_seconds

    seconds = {text: clock_seconds(text) for text in column.distinct}
    if wrong := next((text for text, value in seconds.items() if value is None), None):
        raise file.error(column.texts.index(wrong), f"{column.title} {wrong!r} is not a time like those above.")
    return [np.nan if text is None else seconds[text] or 0.0 for text in column.texts]


def _units_a_second(file: TrialFile, traces: Mapping[Key, np.ndarray], screen: Screen, notes: list[str]) -> int:
    if "t" not in file.roles:
        return 1
    unit = file.stated_unit("t") or screen.unit
    steps = np.concatenate([np.diff(trace[0]) for trace in traces.values()])
    length = np.median([np.ptp(trace[0]) for trace in traces.values()])
    if unit is None and length and (np.median(steps) > _LONGEST_USUAL_STEP_S or length > _LONGEST_USUAL_TRACE_S):
        unit = "ms"
        notes.append("The traces' times were read as milliseconds. If they are not, add --unit s.")
    return 1000 if unit == "ms" else 1


def _check_places(file: TrialFile, places: np.ndarray, screen: Screen) -> None:
    """Coordinates of another kind would give weights that look fine and mean nothing."""
    low, high = np.percentile(places, [1, 99], axis=1)
    extent = f"x runs from {low[0]:.4g} to {high[0]:.4g} and y from {low[1]:.4g} to {high[1]:.4g}"
    if screen.scale is None and np.abs([low, high]).max() <= 2:
        raise UsageError(f"{file.path}: {extent}, so they are not pixels.\nGive the pixels in one unit with --scale.")
    placed = screen.to_stimulus(places)
    inside = ((placed >= 0) & (placed <= _SIZE)).all(0).mean()
    is_by_corner = (np.median(placed, axis=1) < _SIZE[:, 0] / 6).all()
    if (screen.origin is None and (inside < 0.5 or is_by_corner)) or not inside:
        raise UsageError(
            f"{file.path}: {extent}, away from the face on a {STIMULUS_WIDTH} x {STIMULUS_HEIGHT} stimulus.\n"
            "Say where they count from: --origin centre (PsychoPy), corner, or the X,Y of its top left corner."
        )
