"""Stored models' scores, side by side."""

from pathlib import Path
from typing import Any

import numpy as np

from fx.analysis.figures import GREY
from fx.analysis.plots import panels
from fx.analysis.report import Report, opened
from fx.analysis.request import Names, names
from fx.featurestore import AnyStore
from fx.schemas.exceptions import FxError, UsageError

_MOST_ACROSS = 7
"""With up to so many targets, each has a column of panels."""
_SCORES = """
select * exclude (corpus) from scores where list_contains($models, model) and list_contains($metrics, metric)
order by list_position($metrics, metric), subset, target = 'mean', target, list_position($models, model)
"""


def compare_scores(
    models: Names = (), metric: Names = (), *, store: AnyStore = None, plot: str | Path | None = None
) -> Report:
    """Of these models and metrics, or of all."""
    store = opened(store, plot)
    stored = store.query("select distinct model, metric from scores order by all").to_pydict()
    if not stored["model"]:
        raise FxError("The store has no scores yet. Run `fx train` first.")
    chosen = {}
    for kind, wanted in (("model", names(models)), ("metric", [name.lower() for name in names(metric)])):
        known = list(dict.fromkeys(stored[kind]))
        if absent := [name for name in wanted if name not in known]:
            raise UsageError(f"There is no {kind} {absent[0]!r}. The scores have: {', '.join(known)}.")
        chosen[f"{kind}s"] = wanted or known
    table = store.query(_SCORES, chosen)
    if not table.num_rows:
        raise UsageError("Those models have none of those metrics.")
    if plot:
        _plot(plot, table.to_pylist())
    return Report(table, {})


def _plot(path: str | Path, rows: list[dict[str, Any]]) -> None:
    """A panel for each metric and target, since their scales differ."""
    models = list(dict.fromkeys(row["model"] for row in rows))
    groups: dict[tuple[str, str, str], list[dict[str, Any]]] = {}
    for row in rows:
        groups.setdefault((row["metric"], row["subset"], row["target"]), []).append(row)
    targets = len({row["target"] for row in rows})
    across = targets if 1 < targets <= _MOST_ACROSS else 4
    with panels(path, len(groups), max(1.8, 1 + 0.35 * len(models)), 2.4, across) as all_axes:
        for axes, ((metric, subset, target), own) in zip(all_axes, groups.items(), strict=True):
            for place, row in enumerate(own):
                value, low, high, chance = np.array([row[key] for key in ("value", "low", "high", "baseline")], float)
                colour = f"C{models.index(row['model'])}"
                axes.vlines(place, low, high, colour, linewidth=1)
                axes.plot(place, value, "o", color=colour, markersize=4)
                axes.hlines(chance, place - 0.5, place + 0.5, GREY, linestyle="--", linewidth=0.8)
            axes.set_xticks(
                range(len(own)), [row["model"] for row in own], rotation=30, ha="right", rotation_mode="anchor"
            )
            axes.set(ylabel=metric, title=target if subset == "all" else f"{target}\n{subset.replace('_', ', ')}")
        all_axes[0].figure.suptitle("Lines: 95% intervals. Dashed: chance.", fontsize=8)
