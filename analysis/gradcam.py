"""Where in the face a classifier of VGG16 features finds high scores: Grad-CAM (Selvaraju et al. 2017).

Dense layers weigh each cell on its own, so a channel's mean gradient points to places that they never used. Each cell
therefore keeps its own gradient, as in HiResCAM (Draelos and Carin 2020), unless `channel_means` is asked for.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fx.analysis.experiment import Experiment, set_up
from fx.analysis.folds import Fold
from fx.analysis.learning.operations import IMMEDIATE
from fx.analysis.learning.perceptron import Perceptron
from fx.analysis.learning.tabular import TabularModel
from fx.analysis.mean_face import mean_face
from fx.analysis.plots import panels
from fx.analysis.report import Report, opened
from fx.analysis.request import Names, make_request
from fx.analysis.results import from_rows
from fx.analysis.statistics.basics import SIGNIFICANT
from fx.analysis.targets import Target
from fx.analysis.validation import Progress, collect, fit_fold, run_jobs
from fx.featurestore import AnyStore
from fx.schemas.embeddings import EMBEDDINGS_VGG16
from fx.schemas.exceptions import UsageError

_CHANNELS, _CELLS = 512, 7


@dataclass(frozen=True)
class GradCam(Report):
    maps: dict[str, np.ndarray]
    """By target, 7 x 7 cells of the aligned face, with 1 at the peak; all 0 where no item was averaged."""


def grad_cam(
    corpus: Names,
    target: Names,
    *,
    levels: int = 6,
    high: int | None = None,
    channel_means: bool = False,
    store: AnyStore = None,
    plot: str | Path | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> GradCam:
    """The mean map of the held-out items that are in the `high` top levels, by default half, and were rightly classed.

    The other arguments are those of `train`.
    """
    store, high = opened(store, plot), high or levels // 2
    request = make_request(corpus, target, EMBEDDINGS_VGG16.name, model="mlp", levels=levels, **options)
    if not 1 <= high < levels:
        raise UsageError(f"--high is from 1 to {levels - 1}, not {high}.")
    [experiment] = set_up(store, request)
    cohort, rows, maps = experiment.cohort, [], {}
    for one in cohort.targets:
        cohort.numbers(one.name)
        alone = replace(experiment, cohort=replace(cohort, targets=(one,)))
        jobs = [partial(_explain_fold, alone, fold, levels - high, channel_means) for fold in alone.folds]
        predictions, heats = zip(*run_jobs(jobs, alone.learner.bytes_a_fit, progress), strict=True)
        heat = np.concatenate(heats)
        maps[one.name] = _scaled(heat.sum(axis=0))
        rows.append(_row(alone, predictions, len(heat), maps[one.name]))
    if plot:
        _plot(plot, rows, maps, mean_face(store, cohort.keys, EMBEDDINGS_VGG16.name))
    return GradCam(from_rows(rows), cohort.left_out, maps)


def _explain_fold(
    experiment: Experiment, fold: Fold, lowest_level: int, channel_means: bool
) -> tuple[np.ndarray, np.ndarray]:
    cohort, [target] = experiment.cohort, experiment.cohort.targets
    model = fit_fold(experiment.learner, cohort, fold, experiment.scheme.seed)
    assert isinstance(model, TabularModel) and isinstance(model.predictor, Perceptron)
    keys, truth = cohort.keys[fold.test], target.values[fold.test]
    predicted = model.predict(keys)
    is_right = target.probabilities(predicted).argmax(axis=1) == truth
    heats = []
    for level in range(lowest_level, len(target.classes)):
        features = model.features.of(keys[is_right & (truth == level)])
        prepared = model.preparation.apply(IMMEDIATE, features)
        gradient = model.predictor.gradient(prepared, min(level, target.width - 1)) * model.preparation.scales
        weights = gradient.reshape(-1, _CHANNELS, _CELLS**2)
        if channel_means:
            weights = weights.mean(axis=2, keepdims=True)
        heat = (weights * features.reshape(-1, _CHANNELS, _CELLS**2)).sum(axis=1)
        heats.append(_scaled(np.maximum(heat, 0).reshape(-1, _CELLS, _CELLS)))
    return predicted, np.concatenate(heats)


def _scaled(maps: np.ndarray) -> np.ndarray:
    return maps / np.maximum(maps.max(axis=(-2, -1), keepdims=True), 1e-30)


def _row(experiment: Experiment, predictions: Sequence[np.ndarray], averaged: int, heat: np.ndarray) -> dict[str, Any]:
    """Levels are ordered, so the test is of the expected level against the true one."""
    [target] = experiment.cohort.targets
    accuracy = _score(experiment, predictions, "accuracy")
    ordered = replace(experiment, cohort=replace(experiment.cohort, targets=(Target(target.name, target.values),)))
    expected = [target.probabilities(predicted) @ np.arange(len(target.classes))[:, None] for predicted in predictions]
    spearman = _score(ordered, expected, "spearman")
    peak = (np.array(np.unravel_index(heat.argmax(), heat.shape)) + 0.5) / _CELLS if heat.any() else (np.nan, np.nan)
    return {
        **{"target": target.name, "accuracy": accuracy["value"], "baseline": accuracy["baseline"]},
        **{"spearman": spearman["value"], "p": spearman["p"], "averaged": averaged},
        **{"peak_x": peak[1], "peak_y": peak[0]},
    }


def _score(experiment: Experiment, predictions: Sequence[np.ndarray], metric: str) -> dict[str, Any]:
    scores = experiment.scores(collect(experiment.cohort, experiment.folds, predictions))
    return next(row for row in scores if row["metric"] == metric)


def _plot(path: str | Path, rows: list[dict[str, Any]], maps: dict[str, np.ndarray], face: np.ndarray | None) -> None:
    from matplotlib.cm import ScalarMappable

    with panels(path, len(rows), 2.5 + 0.9 / len(rows), 2.9) as all_axes:
        for axes, row in zip(all_axes, rows, strict=True):
            square = (0, 1, 1, 0)
            axes.imshow(np.full((1, 1), 128) if face is None else face, "gray", vmin=0, vmax=255, extent=square)
            # Any network has a map, but that of one which guesses means nothing.
            if row["p"] < SIGNIFICANT and row["averaged"]:
                axes.imshow(
                    maps[row["target"]], "inferno", vmin=0, vmax=1, alpha=0.55, interpolation="bicubic", extent=square
                )
                note = f"mean of {row['averaged']:,} faces"
            else:
                note = "no high scorer classed rightly" if row["p"] < SIGNIFICANT else "no better than chance"
            axes.set(
                title=row["target"],
                xticks=[],
                yticks=[],
                xlabel=f"\N{GREEK SMALL LETTER RHO} = {row['spearman']:.2f}, p = {row['p']:.3f}\n{note}",
            )
            axes.spines[:].set_visible(False)
        all_axes[0].figure.colorbar(
            ScalarMappable(cmap="inferno"), ax=all_axes, shrink=0.7, label="Grad-CAM, over its peak"
        )
