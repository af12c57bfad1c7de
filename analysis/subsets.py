"""One model's scores on several subsets of the features, with the same items and folds."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from fx.analysis.experiment import set_up
from fx.analysis.features import split_specs
from fx.analysis.figures import GREY
from fx.analysis.plots import panels
from fx.analysis.report import Report, opened
from fx.analysis.request import Names, make_request
from fx.analysis.results import from_rows
from fx.analysis.statistics.basics import corrected
from fx.analysis.validation import Progress
from fx.featurestore import AnyStore
from fx.schemas.exceptions import UsageError

_MOST_COMBINED = 6
_LONGEST_LABEL = 48
_BESIDE = ("low", "high", "baseline", "p", "items")


def feature_subsets(
    corpus: Names,
    target: Names,
    features: Names = (),
    *,
    subset: Iterable[Names] = (),
    store: AnyStore = None,
    plot: str | Path | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Report:
    """Every combination of `features`, or each `subset`. The other arguments are those of `train`.

    The interval, baseline and p-values are of the first metric: accuracy for classes, R² for a number.
    """
    store, specs = opened(store, plot), split_specs(features)
    chosen = [split_specs(one) for one in subset]
    if bool(chosen) == bool(specs) or len(specs) > _MOST_COMBINED:
        raise UsageError(f"Give up to {_MOST_COMBINED} --features to combine, or else a --subset for each row.")
    chosen = chosen or [list(some) for size in range(len(specs)) for some in combinations(specs, size + 1)]
    request = make_request(corpus, target, **options)
    experiments = set_up(store, *(replace(request, features=some) for some in chosen))
    cohort = experiments[0].cohort
    if len({bool(target.classes) for target in cohort.targets}) > 1:
        raise UsageError("Numbers and classes have different scores. Compare subsets for one kind at a time.")
    metrics = (
        ("accuracy", "precision", "recall", "f1", "auc")
        if cohort.targets[0].classes
        else ("r2", "spearman", "mae", "rmse")
    )

    rows = []
    for done, experiment in enumerate(experiments, 1):
        scores = {
            (row["target"], row["subset"], row["metric"]): row for row in experiment.scores(experiment.validate())
        }
        for (name, items, metric), first in scores.items():
            if metric == metrics[0]:
                label, count = " + ".join(experiment.request.features), len(experiment.learner.input_names)
                rows.append(
                    {"target": name, "subset": items, "features": label, "count": count}
                    | {metric: scores[name, items, metric]["value"] for metric in metrics}
                    | {key: first[key] for key in _BESIDE}
                )
        if progress:
            progress(done, len(experiments))
    tables: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for row in rows:
        tables.setdefault((row["target"], row["subset"]), []).append(row)
    for table in tables.values():
        for row, adjusted in zip(table, corrected(np.array([row["p"] for row in table])), strict=True):
            row |= {"p_corrected": adjusted, "items": row.pop("items")}
    if plot:
        _plot(plot, tables, metrics[0])
    return Report(from_rows([row for table in tables.values() for row in table]), cohort.left_out)


def _plot(path: str | Path, tables: dict[tuple[str, str], list[dict[str, Any]]], metric: str) -> None:
    count = max(map(len, tables.values()))
    with panels(path, len(tables), 5.5, 1.2 + 0.22 * count, across=2) as all_axes:
        for axes, ((target, items), rows) in zip(all_axes, tables.items(), strict=True):
            values, low, high, chance = ([row[key] for row in rows] for key in (metric, "low", "high", "baseline"))
            axes.hlines(range(len(rows)), low, high, linewidth=1)
            axes.plot(values, range(len(rows)), "o", markersize=4)
            axes.axvline(chance[0], color=GREY, linestyle="--", linewidth=0.8)
            axes.set_yticks(range(len(rows)), [row["features"][:_LONGEST_LABEL] for row in rows])
            name = {"r2": "R\N{SUPERSCRIPT TWO}"}.get(metric, metric.capitalize())
            axes.set(xlabel=f"{name}, with its 95% interval; dashed: chance", ylim=(len(rows) - 0.5, -0.5))
            axes.set_title(target if items == "all" else f"{target}, {items.replace('_', ', ')}")
