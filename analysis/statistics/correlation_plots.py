"""Correlations as a matrix, and as a chart with a bar for each feature."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fx.analysis.figures import COLOURS, GREY, figure
from fx.analysis.statistics.basics import SIGNIFICANT

_BARS_A_ROW, _MOST_BARS = 64, 256
_FAINT = 0.3


class Block(NamedTuple):
    """One target's correlations."""

    target: str
    features: np.ndarray
    n: np.ndarray
    rho: np.ndarray
    p: np.ndarray
    p_corrected: np.ndarray

    def part(self, target: str, chosen: np.ndarray) -> "Block":
        return Block(target, *(values[chosen] for values in self[1:]))

    def families(self) -> dict[str, np.ndarray]:
        """Which features are in each list, and which are each table's scalars."""
        family = np.array([name.rpartition("[")[0] if name.endswith("]") else _table(name) for name in self.features])
        return {name: family == name for name in dict.fromkeys(family.tolist())}


def plot_matrix(path: str | Path, labels: list[str], blocks: list[Block]) -> None:
    count = len(labels) - 1
    with figure(path, 2.9 + 0.55 * count, 1.9 + 0.55 * count) as drawn:
        axes, matrix = drawn.subplots(), np.full((count, count), np.nan)
        for column, block in enumerate(blocks):
            matrix[column:, column] = block.rho
            for row, (rho, p) in enumerate(zip(block.rho, block.p_corrected, strict=True), column):
                text = "" if np.isnan(rho) else f"{rho:.2f}{'*' * int(p < SIGNIFICANT)}"
                axes.text(column, row, text, ha="center", va="center", color="white" if abs(rho) > 0.6 else "black")
        drawn.colorbar(
            axes.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1), label="Spearman's \N{GREEK SMALL LETTER RHO}"
        )
        axes.set_xticks(range(count), labels[:-1], rotation=35, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(count), labels[1:])
        axes.set_title(f"* corrected p < {SIGNIFICANT}", fontsize=8, loc="right")
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)


def plot_features(path: str | Path, blocks: list[Block]) -> None:
    """A list is shown as the means of its significant positive and negative correlations."""
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    bars = [list(_bars(block)) for block in blocks]
    labels = np.array([label for label, *_ in bars[0]])
    rho, raw, adjusted = np.moveaxis(np.array([[values for _, *values in target] for target in bars], float), 2, 0)
    shown = np.sort(np.argsort(-np.nan_to_num(np.abs(rho)).max(axis=0), kind="stable")[:_MOST_BARS])
    rows, width = np.array_split(shown, math.ceil(len(shown) / _BARS_A_ROW)), 0.8 / len(blocks)
    with figure(path, max(5.5, 1 + 0.15 * len(rows[0])), 0.5 + 3 * len(rows)) as drawn:
        for axes, row in zip(drawn.subplots(len(rows), sharey=True, squeeze=False)[:, 0], rows, strict=True):
            for index in range(len(blocks)):
                places, heights = np.arange(len(row)) + (index + 0.5) * width - 0.4, np.nan_to_num(rho[index, row])
                colours = [(COLOURS[index % len(COLOURS)], 1 if clear else _FAINT) for clear in raw[index, row]]
                axes.bar(places, heights, width, color=colours)
                marked = adjusted[index, row] > 0
                tips = heights + np.sign(heights) * 0.05 * np.nanmax(np.abs(rho), initial=0)
                axes.plot(places[marked], tips[marked], "k.", markersize=3)
            axes.axhline(0, color=GREY, linewidth=0.6)
            axes.set_xticks(range(len(row)), labels[row], rotation=90, fontsize=7)
            axes.set(xlim=(-0.7, len(rows[0]) - 0.3), ylabel="Spearman's \N{GREEK SMALL LETTER RHO}")
        keys = [
            *(Patch(color=COLOURS[index % len(COLOURS)], label=block.target) for index, block in enumerate(blocks)),
            Patch(color=(GREY, _FAINT), label=f"faint: p \N{GREATER-THAN OR EQUAL TO} {SIGNIFICANT}"),
            Line2D([], [], color="black", marker=".", linestyle="", label=f"corrected p < {SIGNIFICANT}"),
        ]
        title = f"The {len(shown)} strongest of {len(labels):,}" if len(shown) < len(labels) else None
        drawn.legend(handles=keys, loc="outside upper center", ncols=min(len(keys), 5), title=title)


def _bars(block: Block) -> Iterator[tuple[str, float, bool, bool]]:
    """The label, rho, and whether it is significant before and after correction."""
    has_one_table = len({_table(name) for name in block.features if not name.endswith("]")}) == 1
    for family, members in block.families().items():
        part = block.part(block.target, members)
        if part.features[0].endswith("]") and len(part.features) > _BARS_A_ROW:
            for word, sign in (("positive", 1), ("negative", -1)):
                chosen = (part.p < SIGNIFICANT) & (part.rho * sign > 0)
                mean = part.rho[chosen].mean() if chosen.any() else np.nan
                # Some pass by chance among so many, so the bar counts only if one survives correction.
                is_clear = bool((part.p_corrected[chosen] < SIGNIFICANT).any())
                yield f"{family.partition('.')[2]}, significant {word}", mean, is_clear, is_clear
        else:
            for name, rho, p, adjusted in zip(part.features, part.rho, part.p, part.p_corrected, strict=True):
                yield name.partition(".")[2] if has_one_table else name, rho, p < SIGNIFICANT, adjusted < SIGNIFICANT


def _table(feature: str) -> str:
    return feature.partition(".")[0] if "." in feature else "labels"
