"""Posterior predictions beside what was observed, and predictions as each predictor runs through its range."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from fx.analysis.figures import COLOURS, GREY, figure
from fx.analysis.perception.effects import Model, hdi
from fx.analysis.perception.predictors import Predictors
from fx.analysis.perception.regression import REPLICATES
from fx.analysis.perception.weights import AREAS
from fx.analysis.plots import panels
from fx.schemas.trials import TRAITS

_WEIGHT_BINS = np.linspace(0, 1, 11)
_ZERO_AT = -0.12
_LINES = ("-", "--", "-.", ":", (0, (3, 1, 1, 1, 1, 1)))


def plot_predicted_choices(path: Path, models: Sequence[Model]) -> None:
    shown, answers = _levels(models, "expression"), _levels(models, "response")
    with panels(path, len(shown), max(3.6 if len(shown) == 1 else 2.5, 0.4 * len(answers)), 2.7) as all_axes:
        for row, (axes, expression) in enumerate(zip(all_axes, shown, strict=True)):
            own = models[row * len(answers) : (row + 1) * len(answers)]
            shares = np.column_stack([_replicates(model).mean(1) for model in own])
            places = np.arange(len(answers))
            violins: Any = axes.violinplot(shares, places, widths=0.8, showextrema=False)
            for body in violins["bodies"]:
                body.set(facecolor=COLOURS[0], alpha=0.35)
            violins["bodies"][0].set_label("Predicted")
            axes.vlines(places, *hdi(shares), color=COLOURS[0], label="95% HDI")
            observed = [model.observations.outcome.mean() for model in own]
            axes.plot(places, observed, "o", color="black", markersize=3, label="Observed", clip_on=False)
            axes.axhline(1 / len(answers), color=GREY, linestyle="--", linewidth=0.8, label="Chance")
            axes.set_xticks(places, answers, rotation=40, ha="right", rotation_mode="anchor")
            axes.set(title=f"{expression} shown", ylim=(0, 1), xlabel="Response", ylabel="Share of trials")
        _legend(all_axes[0])


def plot_predicted_weights(path: Path, whether: Sequence[Model], how_much: Sequence[Model]) -> None:
    places = np.append(_ZERO_AT, (_WEIGHT_BINS[1:] + _WEIGHT_BINS[:-1]) / 2)
    with _grid(path, whether, "area", 2.3, "The area's weight", "Share of trials") as all_axes:
        for axes, first, second in zip(all_axes, whether, how_much, strict=True):
            observed = _histogram(first.observations.outcome.mean(), second.observations.outcome)
            pairs = zip(_replicates(first), _replicates(second), strict=True)
            predicted = np.array([_histogram(looked.mean(), weights) for looked, weights in pairs])
            axes.bar(places, observed, 0.09, color="#cccccc", label="Observed")
            axes.vlines(places, *hdi(predicted), color=COLOURS[0], label="95% HDI")
            axes.plot(places, predicted.mean(0), "o", color=COLOURS[0], markersize=2.5, label="Predicted")
            axes.set_xticks([_ZERO_AT, 0.25, 0.5, 0.75, 1], ["none", "0.25", "0.5", "0.75", "1"])


def plot_choice_sweeps(path: Path, models: Sequence[Model], predictors: Predictors) -> None:
    label = "Probability of the response, with 95% HDI"
    with _grid(path, models, "response", 1.3, _axis_title(predictors), label) as all_axes:
        for axes, model in zip(all_axes, models, strict=True):
            _draw_sweeps(axes, predictors, [model])


def plot_weight_sweeps(path: Path, whether: Sequence[Model], how_much: Sequence[Model], predictors: Predictors) -> None:
    with _grid(path, whether, "area", 2.3, _axis_title(predictors), "Expected weight, with 95% HDI") as all_axes:
        for axes, *halves in zip(all_axes, whether, how_much, strict=True):
            _draw_sweeps(axes, predictors, halves)


@contextmanager
def _grid(
    path: Path, models: Sequence[Model], across: str, width: float, xlabel: str, ylabel: str
) -> Iterator[list[Any]]:
    """A panel for each model, in a row for each expression."""
    shown, columns = _levels(models, "expression"), _levels(models, across)
    with figure(path, max(6.5, width * len(columns) + 0.9), max(3.0, 1.2 * len(shown) + 1.2)) as drawn:
        grid = drawn.subplots(len(shown), len(columns), sharex=True, sharey=True, squeeze=False)
        for axes, name in zip(grid[0], columns, strict=True):
            axes.set_title(f"{name} face" if across == "area" else f"{name} chosen")
        for axes, name in zip(grid[:, 0], shown, strict=True):
            axes.set_ylabel(f"{name} shown")
        yield grid.ravel().tolist()
        drawn.supxlabel(xlabel, fontsize="medium")
        drawn.supylabel(ylabel, fontsize="medium")
        _legend(grid[0, 0])


def _legend(axes: Any) -> None:
    handles, labels = axes.get_legend_handles_labels()
    axes.figure.legend(
        handles, labels, loc="outside upper center", ncols=min(len(labels), 5), columnspacing=1.0, fontsize=8
    )


def _draw_sweeps(axes: Any, predictors: Predictors, factors: Sequence[Model]) -> None:
    """The product of the models' means, for the typical participant and stimulus."""
    for index, name in enumerate(predictors.names):
        steps, standardised = predictors.sweep(name)
        if not _share_a_scale(predictors):
            steps = standardised[:, index]
        curves = np.prod(np.broadcast_arrays(*(_mean(model, standardised) for model in factors)), 0)
        colour = COLOURS[index % len(COLOURS)]
        axes.fill_between(steps, *hdi(curves), color=colour, alpha=0.1, linewidth=0)
        axes.plot(steps, curves.mean(0), color=colour, linestyle=_LINES[index % len(_LINES)], linewidth=1.2, label=name)
    axes.set_ylim(-0.02, 1.02)
    if set(predictors.names) <= set(TRAITS) and (steps[0], steps[-1]) == (1, 7):
        axes.set_xticks([1, 4, 7])


def _mean(model: Model, standardised: np.ndarray) -> np.ndarray:
    """(draws, steps)."""
    from scipy.special import expit

    if not model.posterior:
        return np.full((1, len(standardised)), model.observations.outcome.max(initial=0))
    coefficients = model.posterior.coefficients.reshape(-1, 1 + standardised.shape[1])
    return expit(coefficients[:, :1] + coefficients[:, 1:] @ standardised.T)


def _share_a_scale(predictors: Predictors) -> bool:
    return len(predictors.names) == 1 or any(set(predictors.names) <= set(group) for group in (TRAITS, AREAS))


def _axis_title(predictors: Predictors) -> str:
    if len(predictors.names) == 1:
        return predictors.names[0]
    if not _share_a_scale(predictors):
        return "Standard deviations from the predictor's mean"
    return "The area's weight" if predictors.names[0] in AREAS else "Trait score, with the other traits at their means"


def _replicates(model: Model) -> np.ndarray:
    """An outcome that never varies is predicted as it is."""
    return model.posterior.replicates if model.posterior else np.tile(model.observations.outcome, (REPLICATES, 1))


def _histogram(share_looked: float, weights: np.ndarray) -> np.ndarray:
    return np.append(1 - share_looked, share_looked * np.histogram(weights, _WEIGHT_BINS)[0] / max(len(weights), 1))


def _levels(models: Sequence[Model], column: str) -> list[str]:
    return list(dict.fromkeys(model.name[column] for model in models))
