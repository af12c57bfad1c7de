"""Fit a learner in each fold, and collect what it predicts for the items that it has not seen."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Protocol, TypeVar

import numpy as np

from fx.analysis.cohort import Cohort
from fx.analysis.folds import Fold, others
from fx.analysis.targets import encode
from fx.featurestore.catalog import Recipe

if TYPE_CHECKING:
    import onnx

Progress = Callable[[int, int], None]
"""Is told how many fits are done, and how many there are."""
_Result = TypeVar("_Result")

_WORTH_PROCESSES_S = 8
_MEMORY_FOR_FITS = 8 << 30


class Fitted(Protocol):
    def predict(self, keys: np.ndarray) -> np.ndarray:
        """A row for each item, with the columns of `targets.encode`."""

    def to_onnx(self) -> "onnx.ModelProto": ...


class Learner(Protocol):
    """Holds the items' inputs. It is shown no label but those of the items that it is fitted to."""

    @property
    def bytes_a_fit(self) -> int:
        """Roughly. It bounds the fits that run at once."""

    @property
    def recipes(self) -> Mapping[str, Recipe]:
        """How the tables that it reads were made."""

    @property
    def input_names(self) -> list[str]: ...

    def has(self, keys: np.ndarray) -> np.ndarray:
        """Whether it has inputs for each item."""

    def fit(self, cohort: Cohort, seed: int) -> Fitted: ...


@dataclass(frozen=True)
class HeldOut:
    """By repeat and item. Where a repeat did not hold the item out, `fold` is -1 and the rest NaN."""

    fold: np.ndarray
    predicted: np.ndarray
    means: np.ndarray
    """Of the labels that the fold learnt from."""
    deviations: np.ndarray


def cross_validate(
    learner: Learner, cohort: Cohort, folds: Sequence[Fold], seed: int, progress: Progress | None = None
) -> HeldOut:
    jobs = [partial(_fit_and_predict, learner, cohort, fold, seed) for fold in folds]
    return collect(cohort, folds, list(run_jobs(jobs, learner.bytes_a_fit, progress)))


def fit_fold(learner: Learner, cohort: Cohort, fold: Fold, seed: int) -> Fitted:
    own_seed = int(np.random.SeedSequence([seed, fold.repeat, fold.number]).generate_state(1)[0])
    return learner.fit(cohort.take(others(fold.test, len(cohort))), own_seed)


def collect(cohort: Cohort, folds: Sequence[Fold], predictions: Sequence[np.ndarray]) -> HeldOut:
    labels = encode(cohort.targets)
    shape = (folds[-1].repeat + 1, *labels.shape)
    held = HeldOut(np.full(shape[:2], -1), *np.full((3, *shape), np.nan))
    for fold, predicted in zip(folds, predictions, strict=True):
        learnt, place = np.delete(labels, fold.test, axis=0), (fold.repeat, fold.test)
        held.fold[place], held.predicted[place] = fold.number, predicted
        held.means[place], held.deviations[place] = learnt.mean(axis=0), learnt.std(axis=0)
    return held


def run_jobs(
    jobs: Sequence[Callable[[], _Result]], bytes_each: int, progress: Progress | None = None
) -> Iterator[_Result]:
    """The results in order."""
    for done, result in enumerate(_results(jobs, bytes_each), 1):
        if progress:
            progress(done, len(jobs))
        yield result


def _results(jobs: Sequence[Callable[[], _Result]], bytes_each: int) -> Iterator[_Result]:
    """Here, for as long as what remains would not repay the start of other processes."""
    for index, job in enumerate(jobs):
        started = time.monotonic()
        yield job()
        seconds, remaining = time.monotonic() - started, jobs[index + 1 :]
        # The first job also pays for imports.
        if seconds * len(remaining) > _WORTH_PROCESSES_S and len(remaining) > 1 and (index or seconds > 3):
            import joblib

            workers = max(1, min(joblib.cpu_count(), len(remaining), _MEMORY_FOR_FITS // max(1, bytes_each)))
            yield from joblib.Parallel(workers, return_as="generator")(joblib.delayed(job)() for job in remaining)
            return


def _fit_and_predict(learner: Learner, cohort: Cohort, fold: Fold, seed: int) -> np.ndarray:
    return fit_fold(learner, cohort, fold, seed).predict(cohort.keys[fold.test])
