"""The paper's figures 6 to 10, as bands of one figure with a column for each target."""

import textwrap
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fx.analysis.bias.contrasts import BOTTOM, MEAN, TOP, Row
from fx.analysis.bias.errors import ERROR
from fx.analysis.bias.layout import TITLES
from fx.analysis.figures import COLOURS, GREY, figure
from fx.schemas.predictions import EMOTIONS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import SubFigure

_SIDES = {TOP: COLOURS[1], BOTTOM: COLOURS[0]}
_LONGEST_LABEL = 40


class _Band(NamedTuple):
    height: float
    draw: Callable[["SubFigure"], None]


def plot_bias(
    path: str | Path,
    rows: list[Row],
    extremes: list[Row],
    share: float,
    confidence: float,
    ages: tuple[str, np.ndarray] | None,
) -> None:
    bands = []
    for own in _split(rows, "measure").values():
        bands.append(_Band(0.9 + 0.17 * len(_lines(own)), partial(_draw_groups, own)))
    if ages and ages[1].dtype != object:
        bands.append(_Band(1.8, partial(_draw_ages, *ages)))
    for name, own in _split([row for row in extremes if row["measure"] != MEAN], "by").items():
        what = f"Frames with an emotion at {confidence:g} or more" if name == EMOTIONS.name else name.capitalize()
        title = f"{what}, in each target's top and bottom {100 * share:g}% of items"
        bands.append(_Band(2.6, partial(_draw_extremes, own, title)))
    heights = [band.height for band in bands]
    with figure(path, max(6.5, 2.2 + 1.8 * len(_split(rows + extremes, "target"))), sum(heights)) as drawn:
        parts = drawn.subfigures(len(bands), squeeze=False, height_ratios=heights, hspace=0.02)
        for band, part in zip(bands, parts.ravel(), strict=True):
            band.draw(part)


def _draw_groups(rows: list[Row], part: "SubFigure") -> None:
    lines, measure, groupings = _lines(rows), rows[0]["measure"], list(_split(rows, "by"))
    places = {line: place for place, line in enumerate(lines)}
    dashed = "" if measure == ERROR else "; dashed: all items"
    panels = _panels(part, rows, f"{TITLES[measure]}, with its 95% interval{dashed}")
    for axes, own in panels:
        ys = [places[row["by"], row["group"]] for row in own]
        colours = [COLOURS[groupings.index(row["by"]) % 6] for row in own]
        value, low, high = _columns(own)
        axes.hlines(ys, low, high, colours, linewidth=1.1)
        axes.scatter(value, ys, 11, colours, zorder=3)
        first = [row for row in own if row["by"] == own[0]["by"]]
        overall = np.average([row["value"] for row in first], weights=[row["items"] for row in first])
        axes.axvline(0 if measure == ERROR else overall, color=GREY, linestyle="--", linewidth=0.7)
        # The interval of a group of two or three would squeeze all the others.
        if telling := [row for row in own if row["subjects"] >= 10]:
            ends = np.concatenate([value, *_columns(telling), [0] * (measure == ERROR)])
            margin = 0.08 * np.ptp(ends) or 0.01
            axes.set_xlim(ends.min() - margin, ends.max() + margin)
        axes.locator_params("x", nbins=4)
        axes.tick_params("y", length=0)
    counts = {(row["by"], row["group"]): row["items"] for row in reversed(rows)}
    texts = [
        by[:_LONGEST_LABEL] if group is None else f"{group[:_LONGEST_LABEL]} (n = {counts[by, group]:,})"
        for by, group in lines
    ]
    labels = panels[0][0].set_yticks(range(len(lines)), texts, size=8)
    panels[0][0].set_ylim(len(lines) - 0.5, -0.5)
    for tick, (_, group) in zip(labels, lines, strict=True):
        tick.label1.set_fontweight("bold" if group is None else "normal")


def _draw_ages(name: str, ages: np.ndarray, part: "SubFigure") -> None:
    axes, known = part.add_subplot(), ages[~np.isnan(ages)]
    step = max(1, np.ptp(known) // 80)
    axes.hist(known, list(np.arange(known.min() // 1, known.max() + step + 1, step)), color=COLOURS[0], rwidth=0.85)
    axes.set(xlabel=f"{name.capitalize()} (years)", ylabel="Items")


def _draw_extremes(rows: list[Row], title: str, part: "SubFigure") -> None:
    measures, panels = list(_split(rows, "measure")), _panels(part, rows, title)
    for axes, own in panels:
        for side, sided in _split(own, "group").items():
            ys = np.array([measures.index(row["measure"]) for row in sided]) + (-0.19 if side == TOP else 0.19)
            value, low, high = 100 * _columns(sided)
            axes.barh(ys, value, 0.38, color=_SIDES[side], label=f"{side}, n = {sided[0]['items']:,}")
            axes.hlines(ys, low, high, "black", linewidth=0.7)
        axes.set_yticks(range(len(measures)), measures)
        axes.set(xlabel="Share (%)", ylim=(len(measures) - 0.5, -0.5))
        axes.legend(
            loc="lower center",
            bbox_to_anchor=(0.5, 0.98),
            fontsize=7,
            handlelength=0.8,
            ncols=2,
            columnspacing=0.8,
            handletextpad=0.3,
        )
        axes.set_title(own[0]["target"], pad=17)
    widest = max(axes.get_xlim()[1] for axes, _ in panels)
    for axes, _ in panels:
        axes.set_xlim(0, widest)


def _panels(part: "SubFigure", rows: list[Row], title: str) -> list[tuple["Axes", list[Row]]]:
    targets = _split(rows, "target")
    all_axes = part.subplots(1, len(targets), sharey=True, squeeze=False).ravel()
    part.suptitle(textwrap.fill(title, 30 + 20 * max(2, len(targets))), size=10, weight="bold")
    for axes, target in zip(all_axes, targets, strict=True):
        axes.set_title(target)
    return list(zip(all_axes, targets.values(), strict=True))


def _lines(rows: list[Row]) -> list[tuple[str, str | None]]:
    """Each grouping's heading, and then its groups."""
    return [(by, group) for by, own in _split(rows, "by").items() for group in (None, *_split(own, "group"))]


def _split(rows: Sequence[Row], key: str) -> dict[str, list[Row]]:
    parts: dict[str, list[Row]] = {}
    for row in rows:
        parts.setdefault(row[key], []).append(row)
    return parts


def _columns(rows: Sequence[Row]) -> np.ndarray:
    return np.array([[row[key] for row in rows] for key in ("value", "low", "high")])
