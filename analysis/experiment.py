"""A request made ready to run, and its scores."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fx.analysis.cohort import Cohort, load_cohort
from fx.analysis.features import load_features
from fx.analysis.features.sources import usual_specs
from fx.analysis.folds import HELD_OUT, TRAIN, Fold, Scheme, choose_scheme, make_folds
from fx.analysis.learning.settings import SETTINGS
from fx.analysis.learning.tabular import TabularLearner
from fx.analysis.request import FUSION, Request
from fx.analysis.resampling import permuted_rows
from fx.analysis.scoring import Refit, score
from fx.analysis.targets import Target, as_classes, cut_into_levels, split_at_median
from fx.analysis.validation import HeldOut, Learner, Progress, cross_validate, run_jobs
from fx.extractors.settings import build_settings
from fx.featurestore import Store
from fx.schemas.exceptions import UsageError

_REGRESSORS = ("ridge", "svr", "krr", FUSION)


@dataclass(frozen=True)
class Experiment:
    request: Request
    """With its model and features settled."""
    cohort: Cohort
    learner: Learner
    scheme: Scheme
    folds: list[Fold]

    def validate(self, progress: Progress | None = None) -> HeldOut:
        return cross_validate(self.learner, self.cohort, self.folds, self.scheme.seed, progress)

    def scores(self, held: HeldOut, progress: Progress | None = None) -> list[dict[str, Any]]:
        """Rows of the table `scores`, but for the model's name."""
        random = np.random.default_rng([self.scheme.seed, self.request.permutations])
        orders = permuted_rows(self.cohort.groups, self.request.permutations, random)
        refits = run_jobs([partial(self._refit, order) for order in orders], self.learner.bytes_a_fit, progress)
        return list(score(self.cohort, held, self.scheme, list(refits)))

    def _refit(self, order: np.ndarray) -> Refit:
        cohort = replace(self.cohort, targets=tuple(target.take(order) for target in self.cohort.targets))
        # New folds, since they are balanced by class. The given splits stay.
        return cohort, cross_validate(self.learner, cohort, make_folds(cohort, self.scheme), self.scheme.seed)


def set_up(store: Store, *requests: Request) -> list[Experiment]:
    """All get the items, targets and folds of the first request, less the items that any has no features for."""
    first = requests[0]
    cohort = load_cohort(store, first.corpora, first.subject, first.where).predicting(first.targets)
    scheme_for = partial(choose_scheme, name=first.cv, seed=first.seed)
    scheme_for = partial(scheme_for, folds=first.folds, repeats=first.repeats, test_share=first.test_share)
    if scheme_for(cohort).name == "split":
        cohort = cohort.keep(np.isin(cohort.labels["split"], (TRAIN, *HELD_OUT)), "in no split")

    has_only_classes = all(_shaped(target, first).classes for target in cohort.targets)
    requests = tuple(_settled(store, request, "logistic" if has_only_classes else "ridge") for request in requests)
    learners = [_learner(store, request) for request in requests]
    cohort = cohort.keep(np.all([learner.has(cohort.keys) for learner in learners], axis=0), "without features")
    # Again, because items have gone, and a class or the median may have gone with them.
    targets = cohort.predicting(first.targets).targets
    cohort = replace(cohort, targets=tuple(_shaped(target, requests[0]) for target in targets))
    scheme = scheme_for(cohort)
    folds = make_folds(cohort, scheme)
    return [
        Experiment(request, cohort, learner, scheme, folds) for request, learner in zip(requests, learners, strict=True)
    ]


def _settled(store: Store, request: Request, usual_model: str) -> Request:
    model = request.model or usual_model
    return replace(
        request,
        model=model,
        features=request.features or ([] if model == FUSION else usual_specs(store, request.corpora[0])),
    )


def _learner(store: Store, request: Request) -> Learner:
    model = str(request.model)
    if model == FUSION:
        from fx.analysis.fusion import fusion_learner

        return fusion_learner(store, request.corpora, request.features, request.settings)
    spellings = {name.casefold(): name for name in SETTINGS[model].__dataclass_fields__}  # type: ignore[attr-defined]
    values = {
        spellings.get(key.casefold().removeprefix(f"{model}."), key): value for key, value in request.settings.items()
    }
    settings, components, selection = (
        build_settings(model, SETTINGS[model], values),
        request.components,
        request.selection,
    )
    features = load_features(store, request.corpora, request.features, request.targets)
    return TabularLearner(features, model, settings, components, selection, request.separate)


def _shaped(target: Target, request: Request) -> Target:
    """As numbers or as classes, whichever the request and the model make of it."""
    distinct = len(np.unique(target.values))
    if distinct < 2:
        raise UsageError(f"Every item has the same {target.name}, so there is nothing to predict.")
    if target.classes:
        return target
    if request.median_split:
        return split_at_median(target)
    if request.levels:
        return cut_into_levels(target, request.levels)
    if request.model == "logistic" and distinct > 2 and not (request.classify or (target.values % 1 == 0).all()):
        raise UsageError(f"logistic predicts classes, and {target.name} is a number. Add --median-split or --levels N.")
    is_class = request.classify or request.model == "logistic" or (distinct == 2 and request.model not in _REGRESSORS)
    return as_classes(target.name, target.values) if is_class else target
