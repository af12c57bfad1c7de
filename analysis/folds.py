"""Schemes of cross-validation. None but the given splits ever parts a subject's items."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fx.analysis.cohort import Cohort
from fx.schemas.exceptions import UsageError

SCHEMES = ("split", "kfold", "repeated", "holdout", "loo")
TRAIN, HELD_OUT = "train", ("validation", "test")
_FEWEST_SUBJECTS = 4


class Fold(NamedTuple):
    repeat: int
    number: int
    test: np.ndarray
    """The rows held out. All others are learnt from."""


@dataclass(frozen=True)
class Scheme:
    name: str
    folds: int = 5
    repeats: int = 1
    test_share: float = 0.2
    seed: int = 0

    @property
    def swaps_roles(self) -> bool:
        """Whether an item is learnt from in one fold and tested in another."""
        return self.name not in ("split", "holdout") or self.repeats > 1

    def describe(self) -> str:
        times = f"{self.repeats} x " * (self.repeats > 1)
        return {
            "split": "the given splits",
            "loo": "leaving one subject out",
            "holdout": f"{times}{self.test_share:.0%} of the items held out",
        }.get(self.name, f"{times}{self.folds} folds")


def choose_scheme(
    cohort: Cohort, name: str | None, folds: int | None, repeats: int | None, test_share: float | None, seed: int
) -> Scheme:
    """By default the given splits, or without any five folds."""
    splits = set(cohort.labels["split"])
    has_splits = TRAIN in splits and not splits.isdisjoint(HELD_OUT)
    if name is None:
        name = "holdout" if test_share else "split" if has_splits and not (folds or repeats) else "kfold"
    if name not in SCHEMES:
        raise UsageError(f"--cv is one of {', '.join(SCHEMES)}, not {name!r}.")
    if name == "split" and not has_splits:
        raise UsageError("--cv split needs a label `split` with train, and validation or test. Try --cv kfold.")
    options = (
        ("--folds", folds, ("kfold", "repeated"), 1),
        ("--repeats", repeats, ("kfold", "repeated", "holdout"), 0),
        ("--test-share", test_share, ("holdout",), 0),
    )
    for option, value, schemes, above in options:
        if value is not None and name not in schemes:
            raise UsageError(f"{option} goes with --cv {' or '.join(schemes)}, not {name}.")
        if value is not None and value <= above:
            raise UsageError(f"{option} must be above {above}, not {value}.")
    if test_share is not None and test_share >= 1:
        raise UsageError(f"--test-share must be below 1, not {test_share}.")
    usual_folds, usual_repeats = (10, 10) if name == "repeated" else (5, 1)
    return Scheme(name, folds or min(usual_folds, cohort.subjects), repeats or usual_repeats, test_share or 0.2, seed)


def make_folds(cohort: Cohort, scheme: Scheme) -> list[Fold]:
    needed = max(_FEWEST_SUBJECTS, scheme.folds if scheme.name in ("kfold", "repeated") else 0)
    if cohort.subjects < needed:
        raise UsageError(f"Validating by {scheme.describe()} needs {needed} subjects, and there are {cohort.subjects}.")
    if scheme.name == "split":
        held_out = np.isin(cohort.labels["split"], HELD_OUT)
        if held_out.all() or not held_out.any():
            raise UsageError("The items that have both labels and features are all in one split. Try --cv kfold.")
        return [Fold(0, 0, np.flatnonzero(held_out))]
    if scheme.name == "loo":
        groups = np.unique(cohort.groups)
        return [Fold(0, number, np.flatnonzero(cohort.groups == group)) for number, group in enumerate(groups)]
    is_holdout = scheme.name == "holdout"
    shares = [scheme.test_share, 1 - scheme.test_share] if is_holdout else [1 / scheme.folds] * scheme.folds
    folds = []
    for repeat in range(scheme.repeats):
        parts = deal(cohort, shares, np.random.default_rng([scheme.seed, repeat]))
        folds += [Fold(repeat, number, rows) for number, rows in enumerate(parts[:1] if is_holdout else parts)]
    return folds


def others(rows: np.ndarray, count: int) -> np.ndarray:
    return np.delete(np.arange(count), rows)


def deal(cohort: Cohort, shares: list[float], random: np.random.Generator) -> list[np.ndarray]:
    """Whole subjects, in parts with about these shares of the items, and of each of a target's classes."""
    _, groups, sizes = np.unique(cohort.groups, return_inverse=True, return_counts=True)
    strata = np.zeros(len(sizes), int)
    if classed := next((target for target in cohort.targets if target.classes), None):
        counts = np.zeros((len(sizes), len(classed.classes)))
        np.add.at(counts, (groups, classed.values.astype(int)), 1)
        strata = counts.argmax(axis=1)
    shuffled = random.permutation(len(sizes))
    parts = range(len(shares))
    part_of, totals = np.zeros(len(sizes), int), [0] * len(shares)
    for stratum in np.unique(strata):
        members = shuffled[strata[shuffled] == stratum]
        held = [0] * len(shares)
        for group, size in zip(members.tolist(), sizes[members].tolist(), strict=True):
            # An empty part comes first, and then the one that is furthest behind.
            *_, part = min((totals[at] > 0, (held[at] + size / 2) / shares[at], totals[at], at) for at in parts)
            part_of[group] = part
            held[part] += size
            totals[part] += size
    return [np.flatnonzero(part_of[groups] == part) for part in parts]
