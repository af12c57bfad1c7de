"""Predictions against the truth."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fx.analysis.cohort import Cohort
from fx.analysis.figures import COLOURS, GREY, figure
from fx.analysis.targets import spans
from fx.analysis.validation import HeldOut

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NUMBERED_CLASSES = 12


@contextmanager
def panels(
    path: str | Path, count: int, width: float = 3.0, height: float = 2.8, across: int = 3
) -> Iterator[list["Axes"]]:
    """A figure of `count` panels, each of this size in inches."""
    rows = math.ceil(count / across)
    columns = math.ceil(count / rows)
    with figure(path, width * columns, height * rows) as drawn:
        yield [drawn.add_subplot(rows, columns, index + 1) for index in range(count)]


def plot_held_out(path: str | Path, cohort: Cohort, held: HeldOut) -> None:
    """For a number, each item's mean prediction; for classes, the confusions of all repeats."""
    repeats, rows = np.nonzero(held.fold >= 0)
    side = max(3.2, 1.4 + 0.4 * min(30, max(len(target.classes) for target in cohort.targets)))
    with panels(path, len(cohort.targets), side, side) as all_axes:
        for axes, target, span in zip(all_axes, cohort.targets, spans(cohort.targets), strict=True):
            predicted = held.predicted[repeats, rows][:, span]
            if target.classes:
                counts = np.zeros((len(target.classes),) * 2, int)
                np.add.at(counts, (target.values[rows].astype(int), target.probabilities(predicted).argmax(axis=1)), 1)
                draw_confusion(axes, counts, target.classes)
            else:
                tested, places, times = np.unique(rows, return_inverse=True, return_counts=True)
                _draw_scatter(axes, target.values[tested], np.bincount(places, predicted[:, 0]) / times)
            axes.set_title(target.name)


def draw_confusion(axes: "Axes", counts: np.ndarray, classes: Sequence[str]) -> None:
    """`counts` has a row for each true class. Each row is shown as shares."""
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    slant: dict[str, Any] = (
        {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if sum(map(len, classes)) > 20 else {}
    )
    axes.set_xticks(range(len(classes)), classes, **slant)
    axes.set_yticks(range(len(classes)), classes)
    axes.set(xlabel="Predicted", ylabel="Actual")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    if len(classes) <= _MOST_NUMBERED_CLASSES:
        for (row, column), share in np.ndenumerate(shares):
            text, colour = f"{share:.0%}\n({counts[row, column]:,})", "white" if share > 0.55 else "black"
            axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=8 if len(classes) < 5 else 6)


def _draw_scatter(axes: "Axes", actual: np.ndarray, predicted: np.ndarray) -> None:
    opacity = float(np.clip(12 / len(actual) ** 0.5, 0.08, 0.8))
    axes.scatter(actual, predicted, 9, COLOURS[0], alpha=opacity, linewidths=0, rasterized=len(actual) > 5000)
    ends = min(actual.min(), predicted.min()), max(actual.max(), predicted.max())
    axes.plot(ends, ends, color=GREY, linewidth=0.8, linestyle="--")
    axes.set(xlabel="Actual", ylabel="Predicted, held out", aspect="equal")
    axes.text(0.03, 0.97, f"n = {len(actual):,}", transform=axes.transAxes, va="top")
