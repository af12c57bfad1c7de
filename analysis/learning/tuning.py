"""Choose a solver's settings on inner folds, which keep subjects whole too."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from fx.analysis.cohort import Cohort
from fx.analysis.folds import deal, others
from fx.analysis.learning.operations import IMMEDIATE
from fx.analysis.learning.selection import Selection
from fx.analysis.learning.solvers import Axis, Point, Solver
from fx.analysis.targets import Target

_FEW_ITEMS = 500
_ENOUGH_TO_JUDGE = 700
# Smaller gains are mostly the luck of the inner folds.
_WORTHWHILE_GAIN = 0.01


class InnerFold(NamedTuple):
    learnt: np.ndarray
    tested: np.ndarray
    solver: Solver
    basis: np.ndarray
    """Of the tested items."""


def inner_folds(
    features: np.ndarray,
    cohort: Cohort,
    selection: Selection | None,
    make_solver: Callable[[np.ndarray], Solver],
    seed: int,
) -> list[InnerFold]:
    """Five folds of few items. Of many, three, and only so many of those as it takes to judge."""
    count = min(5 if len(cohort) < _FEW_ITEMS else 3, cohort.subjects)
    folds: list[InnerFold] = []
    for tested in deal(cohort, [1 / count] * count, np.random.default_rng(seed)) if count > 1 else ():
        learnt = others(tested, len(cohort))
        known, new = features[learnt], features[tested]
        if selection:
            chosen = selection.choose(known, cohort.targets[0].take(learnt))
            known, new = known.take(chosen, axis=1), new.take(chosen, axis=1)
        solver = make_solver(known)
        folds.append(InnerFold(learnt, tested, solver, solver.basis().apply(IMMEDIATE, new)))
        if sum(len(fold.tested) for fold in folds) >= _ENOUGH_TO_JUDGE:
            break
    return folds


def tune(solver: Solver, folds: Sequence[InnerFold], target: Target) -> Point:
    """Walk from the usual values, one setting at a time, for as long as the squared error clearly falls."""
    truth = target.encoded()

    @cache
    def loss(powers: tuple[int, ...]) -> float:
        errors, spreads = [], []
        for learnt, tested, inner, basis in folds:
            predicted = inner.solve(_point(inner, powers), target.take(learnt)).apply(IMMEDIATE, basis)
            errors.append(predicted - truth[tested])
            spreads.append(predicted - truth[learnt].mean(axis=0))
        error, spread = (np.square(np.vstack(parts)).sum(axis=1).mean() for parts in (errors, spreads))
        # Flat predictions would be ranked by their folds' means alone, which run against the held-out labels. Asking
        # for 1/n of the labels' variance prevents that, and costs about 1/n of the error where there is no signal.
        too_flat = np.log(truth.var(axis=0).sum() / len(truth) / max(spread, 1e-300) + 1e-300)
        return float(error * (1 + max(too_flat, 0)))

    axes = solver.axes()
    best = (0,) * len(axes)
    free = [index for index, axis in enumerate(axes) if not _given(solver, axis)] if folds else []
    moved = True
    while moved:
        moved = False
        for index in free:
            for step in (1, -1):
                while abs(best[index] + step) <= axes[index].reach:
                    next_ = (*best[:index], best[index] + step, *best[index + 1 :])
                    if not loss(next_) < loss(best) * (1 - _WORTHWHILE_GAIN):
                        break
                    best, moved = next_, True
    return _point(solver, best)


def is_tuned(solver: Solver) -> bool:
    return not all(_given(solver, axis) for axis in solver.axes())


def _given(solver: Solver, axis: Axis) -> float:
    return getattr(solver.settings, axis.name)


def _point(solver: Solver, powers: Sequence[int]) -> Point:
    steps = zip(solver.axes(), powers, strict=True)
    return tuple(_given(solver, axis) or axis.start * axis.step**power for axis, power in steps)
