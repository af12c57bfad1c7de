"""Plot the lanes once, and move a cursor over them."""

import math

import numpy as np

from fx.pipeline.showing.canvas import GREY, GRID, NIGHT, SLATE, WHITE, Canvas
from fx.pipeline.showing.lanes import Lane

# In units.
MARGIN = 14
_SCALE, _HEADING, _AXIS, _GAP = 40, 20, 26, 3
_PLOT, _TALLEST_PLOT, _BAR = 32, 110, 6
_TEXT, _SMALL_TEXT = 12, 11
_TICKS_APART = 80
_STEPS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)


def least_height(lanes: list[Lane]) -> float:
    """In units."""
    return _AXIS + sum(_HEADING + _GAP + _plot_height(lane, _PLOT) for lane in lanes)


class Timeline:
    def __init__(self, canvas: Canvas, lanes: list[Lane], start: float, end: float, *, is_timed: bool) -> None:
        """Draws on `canvas`, as far down as the lanes can use."""
        self._canvas, self._start, self._end = canvas, start, end
        unit = canvas.unit
        self._left, self._right = MARGIN * unit, canvas.width - _SCALE * unit - 6 * unit
        spare = (canvas.height / unit - least_height(lanes)) / max(1, sum(lane.style != "bars" for lane in lanes))
        self._plots: list[tuple[float, float]] = []
        y = 0.0
        for lane in lanes:
            top = y + _HEADING * unit
            bottom = top + _plot_height(lane, min(_PLOT + spare, _TALLEST_PLOT)) * unit
            self._heading(lane, y + _HEADING * unit / 2)
            canvas.box(self._left, top, self._right, bottom, SLATE)
            {"lines": self._lines, "stack": self._stack, "bars": self._bars}[lane.style](lane, top, bottom)
            self._plots.append((top, bottom))
            y = bottom + _GAP * unit
        self._axis(y, is_timed)

    def mark(self, canvas: Canvas, position: float) -> None:
        """On a copy of the timeline's canvas."""
        x = float(self._x(position))
        for top, bottom in self._plots:
            canvas.box(x - canvas.unit, top, x + canvas.unit, bottom, WHITE)

    def _x(self, positions: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.interp(positions, (self._start, self._end), (self._left, self._right)))

    def _heading(self, lane: Lane, y: float) -> None:
        canvas, unit = self._canvas, self._canvas.unit
        x = canvas.text(lane.title, self._left, y, WHITE, _TEXT, bold=True) + 6 * unit
        for name, colour in lane.colours.items() if len(lane.colours) > 1 or lane.style == "bars" else ():
            canvas.box(x + 6 * unit, y - 4 * unit, x + 14 * unit, y + 4 * unit, colour)
            x = canvas.text(name, x + 18 * unit, y, GREY, _SMALL_TEXT) + 2 * unit

    def _lines(self, lane: Lane, top: float, bottom: float) -> None:
        canvas, inset = self._canvas, 2 * self._canvas.unit
        low, high = _rounded_range(np.append(lane.values, lane.least or ()))
        for value, y in (high, top + 3 * inset), (low, bottom - 3 * inset):
            canvas.text(f"{value:g}".replace("-", "\N{MINUS SIGN}"), self._right + 2 * inset, y, GREY, _SMALL_TEXT)
        if low < 0 < high:
            zero = float(np.interp(0, (low, high), (bottom - inset, top + inset)))
            canvas.box(self._left, zero, self._right, zero + 1, GRID)
        for values, colour in zip(lane.values, lane.colours.values(), strict=True):
            points = np.column_stack(
                [self._x(lane.positions), np.interp(values, (low, high), (bottom - inset, top + inset))]
            )
            runs = _runs(values)
            canvas.lines([points[run] for run in runs], colour, 1.2)
            canvas.dots(points[[run.start for run in runs if run.stop - run.start == 1]], colour, 1.5)

    def _stack(self, lane: Lane, top: float, bottom: float) -> None:
        edges = self._edges(lane)
        levels = bottom - (bottom - top) * np.vstack([np.zeros(len(lane.positions)), lane.values.cumsum(axis=0)])
        for run in _runs(lane.values[0]):
            xs = np.concatenate([edges[run][:1], self._x(lane.positions[run]), edges[run.stop : run.stop + 1]])
            # The highest first, each down to the floor, so that no seams show between them.
            for level, colour in reversed(list(zip(levels[1:], lane.colours.values(), strict=True))):
                outline = np.column_stack([xs, np.pad(level[run], 1, "edge")])
                self._canvas.polygon([(xs[0], bottom), *outline, (xs[-1], bottom)], colour)
        self._canvas.box(0, bottom - 1, self._canvas.width, bottom + 2, NIGHT)

    def _bars(self, lane: Lane, top: float, bottom: float) -> None:
        edges, height = self._edges(lane), (bottom - top) / len(lane.values)
        for row, (values, colour) in enumerate(zip(lane.values, lane.colours.values(), strict=True)):
            for run in _runs(values):
                y = top + row * height
                self._canvas.box(edges[run.start], y + 1, edges[run.stop], y + height - 1, colour)

    def _edges(self, lane: Lane) -> np.ndarray:
        """Each value holds until the next."""
        step = np.median(np.diff(lane.positions)) if len(lane.positions) > 1 else math.inf
        return self._x(np.append(lane.positions, min(self._end, lane.positions[-1] + step)))

    def _axis(self, y: float, is_timed: bool) -> None:
        canvas, unit = self._canvas, self._canvas.unit
        least = (self._end - self._start) * _TICKS_APART * unit / (self._right - self._left)
        step = next((step for step in _STEPS if step >= max(least, not is_timed)), 3600 * math.ceil(least / 3600))
        for count in range(math.ceil(self._start / step), math.floor(self._end / step) + 1):
            tick = round(count * step, 2)
            x = float(self._x(tick))
            text = f"frame {tick:g}" if not is_timed else f"{tick:g} s" if self._end < 120 or step < 1 else _clock(tick)
            canvas.box(x, y - _GAP * unit, x + unit, y + unit, GREY)
            align = min(0.5, (x - self._left) / canvas.text_width(text, _SMALL_TEXT))
            canvas.text(text, x, y + 11 * unit, GREY, _SMALL_TEXT, align=align)


def _plot_height(lane: Lane, usual: float) -> float:
    return _BAR * len(lane.values) + 2 if lane.style == "bars" else usual


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


def _runs(values: np.ndarray) -> list[slice]:
    """The stretches without NaN."""
    return np.ma.clump_unmasked(np.ma.masked_invalid(values))


def _rounded_range(values: np.ndarray) -> tuple[float, float]:
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    step = 10 ** math.floor(math.log10(max(high - low, abs(high) / 10, 1e-3) / 1.5))
    first = math.floor(low / step)
    return round(first * step, 4), round(max(math.ceil(high / step), first + 1) * step, 4)
