"""Each model against scikit-learn's own pipeline, and against its saved ONNX file."""

import numpy as np
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.gaussian_process.kernels import RationalQuadratic
from sklearn.impute import SimpleImputer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from fx.analysis import predict, train
from fx.analysis.learning.selection import Selection
from fx.analysis.targets import Target
from tests.analysis.simulated import score, simulate

ITEMS, LEARNT = 120, 90
SPLIT = ["train"] * LEARNT + ["test"] * (ITEMS - LEARNT)


def problem(width, seed=0):
    random = np.random.default_rng(seed)
    x = (random.normal(size=(ITEMS, width)) * random.uniform(0.1, 50, width) + 7).astype("f4")
    standard = (x - x.mean(axis=0)) / x.std(axis=0)
    return x, standard[:, :3].sum(axis=1) + 0.3 * random.normal(size=ITEMS)


def centred(regressor, scale):
    return TransformedTargetRegressor(regressor, transformer=StandardScaler(with_std=scale))


@pytest.mark.parametrize("width", [12, 300])
@pytest.mark.parametrize(
    ("options", "steps"),
    [
        ({"model": "ridge", "settings": {"alpha": 5}}, [Ridge(5)]),
        (
            {"model": "krr", "settings": {"alpha": 0.5, "gamma": 0.1}},
            [centred(KernelRidge(0.5, kernel=RationalQuadratic(5**0.5, 1)), False)],
        ),
        ({"model": "ridge", "settings": {"alpha": 5}, "pca": 8}, [PCA(8, svd_solver="full"), Ridge(5)]),
        ({"model": "ridge", "settings": {"alpha": 5}, "pca": 0.8}, [PCA(0.8, svd_solver="full"), Ridge(5)]),
        ({"model": "ridge", "settings": {"alpha": 5}, "select": 6}, [SelectKBest(f_regression, k=6), Ridge(5)]),
        (
            {"model": "krr", "settings": {"alpha": 0.1, "gamma": 0.002, "kernel": "gaussian"}},
            [centred(KernelRidge(0.1, kernel="rbf", gamma=0.002), False)],
        ),
        (
            {"model": "svr", "settings": {"C": 3, "gamma": 0.002, "kernel": "gaussian"}, "pca": 10, "select": 5},
            [PCA(10, svd_solver="full"), SelectKBest(f_regression, k=5), centred(SVR(C=3, gamma=0.002), True)],
        ),
    ],
)
def test_a_regressor_equals_scikit_learns(width, options, steps):
    x, y = problem(width)
    x[::7, 0] = np.nan
    simulate({"first": x[:, 0], "rest": x[:, 1:]}, {"y": y, "split": SPLIT})
    found = train("sim", "y", "made", subject="item", **options).predictions["value"].to_numpy()
    oracle = make_pipeline(SimpleImputer(), StandardScaler(), *steps).fit(x[:LEARNT].astype(float), y[:LEARNT])
    assert found == pytest.approx(oracle.predict(x[LEARNT:].astype(float)), abs=5e-3)


@pytest.mark.parametrize("width", [12, 300])
@pytest.mark.parametrize("edges", [[0], [-1, 1]])
def test_logistic_regression_equals_scikit_learns(width, edges):
    x, y = problem(width)
    labels = np.array(["a", "b", "c"])[np.digitize(y, edges)]
    simulate(x, {"y": labels, "split": SPLIT})
    found = train("sim", "y", "made", subject="item", settings={"C": 1}).predictions
    oracle = make_pipeline(StandardScaler(), LogisticRegression(C=1, tol=1e-8, max_iter=5000))
    oracle.fit(x[:LEARNT].astype(float), labels[:LEARNT])
    assert found["label"].to_pylist() == oracle.predict(x[LEARNT:]).tolist()
    assert found["value"].to_numpy() == pytest.approx(oracle.predict_proba(x[LEARNT:]).max(axis=1), abs=0.01)


@pytest.mark.parametrize("model", ["ridge", "svr", "krr", "logistic", "mlp", "forest"])
@pytest.mark.parametrize("options", [{}, {"pca": "all", "select": 5}], ids=["plain", "reduced"])
def test_the_saved_model_predicts_what_was_validated(model, options):
    x, y = problem(6)
    x[::9, 5] = np.nan
    labels = {"band": np.array(["x", "y", "z"])[np.digitize(y, [-1, 1])], "sex": np.where(y > 0, "f", "m")}
    labels |= {} if model == "logistic" else {"y": 100 + 15 * y}
    simulate({f"x{at}": x[:, at] for at in range(6)}, {**labels, "split": SPLIT})
    settings = {"trees": 30} if model == "forest" else {}
    trained = train("sim", list(labels), "made", subject="item", model=model, settings=settings, name="m", **options)
    assert score(trained.scores, "accuracy", "sex")["value"] >= 0.75
    assert model == "logistic" or score(trained.scores, "r2", "y")["value"] > 0.5

    again = {(row["item"], row["target"]): row for row in predict("m", "sim").predictions.to_pylist()}
    assert trained.predictions.num_rows == (ITEMS - LEARNT) * len(labels)
    for row in trained.predictions.to_pylist():
        assert again[row["item"], row["target"]] == {
            **row,
            "repeat": None,
            "fold": None,
            "value": pytest.approx(row["value"], rel=2e-3),
        }


@pytest.mark.parametrize(
    ("model", "settings"), [("svr", {}), ("krr", {}), ("krr", {"centres": 200}), ("mlp", {}), ("forest", {"trees": 40})]
)
def test_a_curve_is_learnt_that_ridge_cannot_see(model, settings):
    x = np.random.default_rng(1).uniform(-2, 2, (600, 3))
    simulate(x, {"y": x[:, 0] ** 2 + x[:, 1] ** 2})
    options = {"subject": "item", "cv": "holdout"}
    assert score(train("sim", "y", "made", model=model, settings=settings, **options).scores, "r2")["value"] > 0.8
    assert score(train("sim", "y", "made", model="ridge", **options).scores, "r2")["value"] < 0.1


def test_a_targets_scores_do_not_depend_on_the_others():
    x, y = problem(40)
    simulate(x, {"y": y, "noise": np.random.default_rng(5).normal(size=ITEMS)})
    alone, together = (train("sim", target, "made", subject="item").scores for target in ("y", "noise,y"))
    assert score(alone, "r2", "y")["value"] == pytest.approx(score(together, "r2", "y")["value"])


def test_selection_by_score_and_band_is_the_intersection_of_two_f_tests():
    x, y = problem(200)
    by_score = SelectKBest(f_regression, k=ITEMS // 2).fit(x, y).get_support()
    by_band = SelectKBest(f_classif, k=ITEMS // 2).fit(x, np.digitize(y, [-1, 0, 1])).get_support()
    chosen = Selection("half", (-1, 0, 1)).choose(x, Target("y", y))
    assert chosen.tolist() == np.flatnonzero(by_score & by_band).tolist()


@pytest.mark.parametrize("model", ["ridge", "svr", "krr", "mlp", "forest", "logistic"])
def test_constant_features_and_a_class_of_one_item_do_no_harm(model):
    simulate(np.ones((12, 20)), {"y": ["a"] * 6 + ["b"] * 5 + ["c"]})
    settings = {"forest": {"trees": 3}, "mlp": {"epochs": 3}}.get(model)
    trained = train("sim", "y", "made", subject="item", model=model, settings=settings, pca="all", select=3)
    assert trained.predictions["value"].null_count == 0
