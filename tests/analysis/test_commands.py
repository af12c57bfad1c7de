"""`fx train` and `fx predict`, as typed."""

import csv
import io
import shutil
from pathlib import Path

import numpy as np
import pytest

from fx.featurestore import Store
from tests.analysis.simulated import simulate
from tests.featurestore.commands import fx

TRAIN = ("train", "--corpus", "a", "--target", "y", "--features", "made", "--subject", "item")


def corpus(name, seed=0, **options):
    random = np.random.default_rng(seed)
    x = random.normal(size=(40, 3))
    labels = {"y": [None, *(x[1:, 0] * 2)], "note": [str(value) for value in x[:, 1]], "one": [1.0] * 40}
    return simulate(x, labels, corpus=name, **options), x


def test_a_model_is_scored_plotted_saved_and_applied_elsewhere():
    corpus("a", complete=[True] * 38 + [False] * 2)
    store, x = corpus("b", 1)
    trained = fx(*TRAIN, "--name", "m", "--plot", "fit.png")
    assert "Items left out: 2 incomplete, 1 without y." in trained.stderr
    assert "baseline" in trained.stdout and Path("fit.png").stat().st_size > 5000

    rows = list(csv.DictReader(io.StringIO(fx("predict", "m", "--corpus", "b", "--format", "csv").stdout)))
    assert [float(row["value"]) for row in rows] == pytest.approx(2 * x[:, 0], abs=0.02)
    fx("predict", "m", "--corpus", "b")
    assert "learnt from this corpus" in fx("predict", "m", "--corpus", "a").stderr
    counts = store.query("select corpus, count(fold) as held, count(*) as n from predictions group by 1 order by 1")
    assert counts.to_pylist() == [{"corpus": "a", "held": 37, "n": 75}, {"corpus": "b", "held": 0, "n": 40}]


def test_a_models_file_works_in_another_store():
    corpus("a")
    fx(*TRAIN, "--name", "m")
    shutil.move("fx-store/_fx/models/m.onnx", "theirs.onnx")
    shutil.rmtree("fx-store")
    corpus("b", 1)
    assert "Predicted 40 items" in fx("predict", "theirs.onnx", "--corpus", "b").stderr
    Path("theirs.onnx").write_text("not a model")
    assert "was not saved by `fx train`" in fx("predict", "theirs.onnx", "--corpus", "b").stderr


def test_a_name_is_replaced_only_on_request_and_then_whole():
    corpus("a"), corpus("b", 1)
    assert fx(*TRAIN, "--name", "m").exit_code == fx(*TRAIN, "--name", "m").exit_code == 0
    fx("predict", "m", "--corpus", "b")
    assert "--replace" in fx(*TRAIN, "--name", "m", "--model", "krr").stderr
    assert fx(*TRAIN, "--name", "m", "--model", "krr", "--replace").exit_code == 0
    assert Store().query("select corpus, count(*) as n from predictions group by 1").to_pylist() == [
        {"corpus": "a", "n": 39}
    ]
    assert Store().query("from scores where metric = 'mae'").num_rows == 1


def test_corpora_that_were_set_up_differently_are_refused():
    corpus("a", settings={"size": 1}), corpus("b", 1, settings={"size": 2}), corpus("c", 2, settings={"size": 1})
    simulate(count=5, corpus="bare")
    assert "78 items" in fx(*TRAIN, "--corpus", "c", "--name", "m").stderr
    for refused in (fx(*TRAIN, "--corpus", "b"), fx("predict", "m", "--corpus", "b")):
        assert refused.exit_code == 1 and "settings.size was 1, now 2" in refused.stderr
    assert "fx extract --corpus bare --features made" in fx("predict", "m", "--corpus", "bare").stderr


def test_names_with_quotes_and_markup_stay_text():
    name, classes = 'it\'s "$x$"=<b>', np.array(["=1+1", "../'a'"])
    x = np.random.default_rng(0).normal(size=(30, 2))
    simulate(x, {name: classes[(x[:, 0] > 0).astype(int)]}, corpus="a")
    assert fx("train", "--corpus", "a", "--target", name, *TRAIN[5:], "--plot", "a.svg").exit_code == 0
    found = Store().query("select distinct target, label from predictions order by label").to_pylist()
    assert found == [{"target": name, "label": label} for label in sorted(classes)]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--target z", "The labels are:"),
        ("--target note", "too many for classes"),
        ("--target one", "nothing to predict"),
        ("--model logistic", "--median-split"),
        ("--model tree", "--model is one of"),
        ("--cv split", "needs a label `split`"),
        ("--cv loo --folds 3", "--folds goes with"),
        ("--folds 1", "must be above 1"),
        ("--folds 60", "needs 60 subjects"),
        ("--select many", "a count, a share"),
        ("--set depth=3", "Its settings are alpha"),
        ("--name ../m", "cannot name a model"),
        ("--plot a.doc", ".png, .pdf or .svg"),
        ("--where y>99", "No item meets"),
    ],
)
def test_a_mistake_is_explained_and_stores_nothing(words, message):
    store, _ = corpus("a")
    result = fx(*TRAIN, *words.split())
    assert result.exit_code == 2 and message in result.stderr
    assert store.query("from scores").num_rows == 0
