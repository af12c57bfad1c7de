"""`train`: cross-validate a model, store its scores and predictions, and save it."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fx.analysis.experiment import Experiment, set_up
from fx.analysis.report import opened
from fx.analysis.request import Names, Request, make_request
from fx.analysis.results import held_out_table, score_table, store_results
from fx.analysis.saved import Card, open_model, write_model
from fx.analysis.validation import Fitted, HeldOut, Progress, collect, fit_fold
from fx.featurestore import AnyStore, Store
from fx.featurestore.trained import model_names, model_path
from fx.schemas.exceptions import FxError
from fx.schemas.results import PREDICTIONS, SCORES


@dataclass(frozen=True)
class Trained:
    name: str
    path: Path
    """The ONNX file."""
    model: str
    scheme: str
    items: int
    subjects: int
    features: int
    left_out: Mapping[str, int]
    scores: pa.Table
    predictions: pa.Table


def train(
    corpus: Names,
    target: Names,
    features: Names = (),
    *,
    store: AnyStore = None,
    name: str | None = None,
    replace: bool = False,
    plot: str | Path | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Trained:
    """The arguments are the options of `fx train`, with `--set` as the mapping `settings`.

    The saved model has learnt from all the items, or with the given splits from `train` alone.
    """
    store = opened(store, plot)
    request = make_request(corpus, target, features, **options)
    if name is not None:
        model_path(store.path, name)
    [experiment] = set_up(store, request)
    request, cohort = experiment.request, experiment.cohort
    name = name or f"{request.model}_{zlib.crc32(json.dumps(_as_json(request)).encode()):08x}"
    _check_free(store, name, request, replace)

    held, fitted, learnt_from = _fit(experiment, progress)
    scores = score_table(name, experiment.scores(held, progress))
    predictions = held_out_table(name, cohort, held)
    classes = {target.name: list(target.classes) for target in cohort.targets}
    inputs, recipes = experiment.learner.input_names, dict(experiment.learner.recipes)
    card = Card(_as_json(request), inputs, classes, recipes, learnt_from, version("fx"))
    path = _save(store, name, fitted, card, scores, predictions)
    if plot:
        from fx.analysis.plots import plot_held_out

        plot_held_out(plot, cohort, held)
    sizes = len(cohort), cohort.subjects, len(inputs)
    return Trained(
        name, path, str(request.model), experiment.scheme.describe(), *sizes, cohort.left_out, scores, predictions
    )


def _as_json(request: Request) -> dict[str, Any]:
    return json.loads(json.dumps(asdict(request), default=str))


def _check_free(store: Store, name: str, request: Request, replace: bool) -> None:
    """The same command may be run again."""
    for other in model_names(store.path):
        if other != name and other.lower() == name.lower():
            raise FxError(
                f"There is a model {other!r}, and some disks cannot tell {name!r} from it. Choose another --name."
            )
        if other == name and not replace and open_model(model_path(store.path, name))[0].request != _as_json(request):
            raise FxError(
                f"There is a model {name!r} already, with other options. Choose another --name, or add --replace."
            )


def _fit(experiment: Experiment, progress: Progress | None) -> tuple[HeldOut, Fitted, int]:
    """Also the model to save, and how many items it learnt from."""
    cohort, learner, seed = experiment.cohort, experiment.learner, experiment.scheme.seed
    if experiment.scheme.name != "split":
        return experiment.validate(progress), learner.fit(cohort, seed), len(cohort)
    [fold] = experiment.folds
    fitted = fit_fold(learner, cohort, fold, seed)
    return collect(cohort, [fold], [fitted.predict(cohort.keys[fold.test])]), fitted, len(cohort) - len(fold.test)


def _save(store: Store, name: str, fitted: Fitted, card: Card, scores: pa.Table, predictions: pa.Table) -> Path:
    """An earlier model of the name goes first and the new one comes last, so that scores never describe another."""
    path, corpora = model_path(store.path, name), card.request["corpora"]
    path.parent.mkdir(exist_ok=True)
    save = partial(store_results, store, model=name)
    with store.writer(corpora[0], {}) as writer:
        write_model(fitted.to_onnx(), card, staged := writer.scratch / "model")
        path.unlink(missing_ok=True)
        earlier = store.query("select distinct corpus from predictions where model = ?", [name])["corpus"].to_pylist()
        for corpus in dict.fromkeys((*earlier, *corpora[::-1])):
            tables = {PREDICTIONS: predictions.filter(pc.field("corpus") == corpus)} if corpus in corpora else {}
            save(
                corpus,
                tables=tables | ({SCORES: scores} if corpus == corpora[0] else {}),
                drop=(SCORES.name, PREDICTIONS.name),
            )
        staged.replace(path)
    return path
