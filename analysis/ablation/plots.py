"""The paper's figures 3 and 4."""

from pathlib import Path

import numpy as np

from fx.analysis.ablation.gains import Row
from fx.analysis.ablation.variants import ALL, BASELINE, CHANCE
from fx.analysis.figures import COLOURS, GREY
from fx.analysis.fusion.streams import ORDERED
from fx.analysis.plots import panels

_LONGEST_LABEL = 40
_LINES = {ORDERED: "-.", "first": "--", "second": ":"}


def plot_gains(path: str | Path, rows: list[Row]) -> None:
    """A panel for each target, with each source's paired interval."""
    targets = list(dict.fromkeys(row["target"] for row in rows))
    added = [row for row in rows if row["source"] not in (CHANCE, BASELINE)]
    colours, count = _colours(added), len(added) // len(targets)
    with panels(path, len(targets), 3.2 if len(targets) > 1 else 5, 1.2 + 0.22 * count) as all_axes:
        for axes, target in zip(all_axes, targets, strict=True):
            own = [row for row in added if row["target"] == target]
            gain, low, high = (np.array([row[key] for row in own]) for key in ("gain", "low", "high"))
            shades = [colours[row["source"]] for row in own]
            axes.axvline(0, color=GREY, linestyle="--", linewidth=0.8)
            axes.hlines(range(count), low, high, shades, linewidth=1.2)
            axes.scatter(gain, range(count), 16, shades, zorder=3)
            spec = axes.get_subplotspec()
            axes.set_yticks(range(count), [_label(row) if spec and spec.is_first_col() else "" for row in own])
            axes.locator_params("x", nbins=4)
            axes.set(ylim=(count - 0.5, -0.5))
            [base] = (row for row in rows if (row["source"], row["target"]) == (BASELINE, target))
            score = "error" if np.isnan(base["accuracy"]) else "accuracy"
            axes.set_title(f"{target}\nbaseline's {score} {base[score]:#.4g}")
        all_axes[0].figure.supxlabel("Fall in mean absolute error from the baseline's, with its 95% interval", size=9)


def plot_curves(path: str | Path, rows: list[Row]) -> None:
    curves: dict[str, dict[str, list[Row]]] = {}
    for row in rows:
        curves.setdefault(row["target"], {}).setdefault(f"{row['source']}:{row['slice']}", []).append(row)
    colours = _colours(rows)
    with panels(path, len(curves), 3.2 if len(curves) > 1 else 6, 2.8 if len(curves) > 3 else 3.6) as all_axes:
        for axes, (target, models) in zip(all_axes, curves.items(), strict=True):
            for own in models.values():
                thresholds, shares = np.transpose([(row["threshold"], 100 * row["share"]) for row in own])
                colour, line = colours[own[0]["source"]], _LINES.get(own[0]["slice"], "-")
                axes.plot(thresholds, shares, line, color=colour, linewidth=1.1, label=_label(own[0]))
            axes.locator_params("x", nbins=5)
            axes.set(title=target, xlabel="Error below the baseline's by at least", ylabel="Items (%)", xlim=0, ylim=0)
        handles, labels = all_axes[0].get_legend_handles_labels()
        all_axes[0].figure.legend(handles, labels, loc="outside upper center", ncols=4 if len(curves) > 2 else 3)


def _colours(rows: list[Row]) -> dict[str, str]:
    sources = dict.fromkeys(row["source"] for row in rows if row["source"] != ALL)
    return {source: COLOURS[at % 6] for at, source in enumerate(sources)} | {ALL: "black"}


def _label(row: Row) -> str:
    slice = row["slice"] + " half" * (row["slice"] in ("first", "second"))
    return f"+ {row['source'][:_LONGEST_LABEL]}" + f", {slice}" * bool(slice)
