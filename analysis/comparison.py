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
    """A panel for each metric, with each model's interval, and a dash at chance."""
    models, targets = (list(dict.fromkeys(row[key] for row in rows)) for key in ("model", "target"))
    kinds, step = list(dict.fromkeys((row["metric"], row["subset"]) for row in rows)), 0.7 / len(models)
    with panels(path, len(kinds), max(4, 1 + 0.3 * len(targets) * (1 + len(models) / 2)), 3.2, across=2) as all_axes:
        keys = {}
        for axes, (metric, subset) in zip(all_axes, kinds, strict=True):
            for index, model in enumerate(models):
                own = [row for row in rows if (row["metric"], row["subset"], row["model"]) == (metric, subset, model)]
                places = np.array([targets.index(row["target"]) for row in own]) + (index + 0.5) * step - 0.35
                value, low, high, chance = (
                    np.array([row[key] for row in own], float) for key in ("value", "low", "high", "baseline")
                )
                axes.vlines(places, low, high, f"C{index}", linewidth=1)
                [keys[model]] = axes.plot(places, value, "o", color=f"C{index}", markersize=4)
                [dash] = axes.plot(places, chance, "_", color=GREY, markersize=8)
            axes.set_xticks(range(len(targets)), targets, rotation=30, ha="right", rotation_mode="anchor")
            axes.set(ylabel=f"{metric}, with its 95% interval", xlim=(-0.6, len(targets) - 0.4))
            axes.set_title("" if subset == "all" else subset.replace("_", ", "))
        all_axes[0].figure.legend(
            [*keys.values(), dash], [*keys, "chance"], loc="outside upper center", ncols=min(len(keys) + 1, 4)
        )
