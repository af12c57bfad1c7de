"""`ablation`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from fx.analysis.ablation.gains import Errors, Model
from fx.analysis.ablation.variants import CHANCE, Variant, make_variants
from fx.analysis.experiment import Experiment, set_up
from fx.analysis.fusion.measures import Measures
from fx.analysis.fusion.media import Files
from fx.analysis.fusion.shelf import shared, sharing_inputs
from fx.analysis.fusion.streams import AUDIO
from fx.analysis.report import Report, opened
from fx.analysis.request import FUSION, Names, make_request
from fx.analysis.results import from_rows
from fx.analysis.scoring import MEAN
from fx.analysis.validation import Progress
from fx.featurestore import AnyStore

HELD_OUT, UNSEEN = "held_out", "unseen"
# Two fits of one network can differ by as much as a source adds, which a single pair would report as a finding.
_RANDOM_MODELS, _USUAL_FITS = (FUSION, "mlp", "forest"), 3


@dataclass(frozen=True)
class Ablation(Report):
    """`table` has a row for each model, target and subset of the items."""

    curves: pa.Table
    examples: pa.Table
    baseline: str
    scheme: str

    def overview(self) -> pa.Table:
        """The paper's layout: a row for each model and a column for each target, with the gain of their mean."""
        rows = self.table.to_pylist()
        score = "error" if self.table["accuracy"].null_count else "accuracy"
        targets = list(dict.fromkeys(row["target"] for row in rows))
        if len(targets) > 1 and MEAN not in targets:
            return self.table
        models: dict[tuple[str, ...], dict[str, Any]] = {}
        for row in rows:
            keys = {name: row[name] for name in ("subset", "source", "slice")}
            model = models.setdefault(tuple(keys.values()), keys)
            model[f"{score}_{row['target']}" if row["target"] in row or len(targets) == 1 else row["target"]] = row[
                score
            ]
            if row["target"] == targets[-1]:
                model |= {
                    name: np.nan if row[name] is None else row[name] for name in ("gain", "low", "high", "p_corrected")
                }
        overview = from_rows(list(models.values()))
        dull = [name for name in ("subset", "slice") if len(overview[name].unique()) == 1]
        return overview.drop_columns(dull)


def ablation(
    corpus: Names,
    target: Names,
    *,
    baseline: Names = (),
    add: Names = (),
    slices: Names = (),
    model: str | None = None,
    fits: int | None = None,
    store: AnyStore = None,
    plot: str | Path | None = None,
    curve: str | Path | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Ablation:
    """The arguments are the options of `fx analyze ablation`. All models get the same items, folds and seeds."""
    store = opened(opened(store, plot), curve)
    request = make_request(corpus, target, model=model or FUSION, **options)
    is_fusion = request.model == FUSION
    with sharing_inputs():
        measures = shared(Measures, store, request.corpora[0])
        has_sound = not add and (
            shared(Files, store, tuple(request.corpora)).has_sound if is_fusion else AUDIO in measures.schemas
        )
        variants = make_variants(measures, baseline, add, slices, has_sound)
        experiments = set_up(store, *(replace(request, features=_features(one, is_fusion)) for one in variants))

    cohort, predicted = experiments[0].cohort, dict[Model, np.ndarray]()
    fits = fits or (_USUAL_FITS if request.model in _RANDOM_MODELS and len(experiments[0].folds) == 1 else 1)
    for index, (variant, experiment) in enumerate(zip(variants, experiments, strict=True)):
        # The folds are made already, so another seed changes only the fitting.
        reseeded = (replace(experiment.scheme, seed=request.seed + number) for number in range(fits))
        runs = [
            replace(experiment, scheme=scheme).validate(_among(progress, done, len(variants) * fits))
            for done, scheme in enumerate(reseeded, index * fits)
        ]
        predicted.setdefault((CHANCE, ""), np.concatenate([held.means for held in runs]))
        predicted[variant.source, variant.slice] = np.concatenate([held.predicted for held in runs])
    errors = Errors(cohort, predicted)
    tables = errors.scores(_subsets(experiments[0], errors.is_tested)), list(errors.curves()), list(errors.examples())
    if plot or curve:
        from fx.analysis.ablation import plots

        if plot:
            plots.plot_gains(plot, [row for row in tables[0] if row["subset"] == HELD_OUT])
        if curve:
            plots.plot_curves(curve, tables[1])
    scores, curves, examples = map(from_rows, tables)
    base = " + ".join(stream.word for stream in variants[0].streams)
    return Ablation(scores, cohort.left_out, curves, examples, base, experiments[0].scheme.describe())


def _features(variant: Variant, is_fusion: bool) -> list[str]:
    return [spec for stream in variant.streams for spec in ([stream.word] if is_fusion else stream.specs)]


def _among(progress: Progress | None, done: int, runs: int) -> Progress | None:
    return progress and (lambda fits, total: progress(done * total + fits, runs * total))


def _subsets(experiment: Experiment, is_tested: np.ndarray) -> Mapping[str, np.ndarray]:
    """Given splits can share subjects. The others are then scored by themselves too."""
    groups = experiment.cohort.groups
    unseen = ~np.isin(groups, groups[~is_tested])
    return {HELD_OUT: is_tested} | ({UNSEEN: unseen} if 0 < unseen.sum() < is_tested.sum() else {})
