import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from fx.analysis import train
from fx.analysis.metrics import measure
from fx.analysis.resampling import permuted_rows
from fx.analysis.targets import Target
from tests.analysis.simulated import score, simulate


def resampled(seed):
    """Weights, and the rows that repeat each item as often."""
    random = np.random.default_rng(seed)
    weights = random.integers(0, 4, 60)
    return random, weights, np.repeat(np.arange(60), weights)


def measured(target, predicted, weights):
    return {name: values[0] for name, values in measure(target, predicted, np.arange(60)[None], weights[None]).items()}


@given(st.integers(0, 10_000))
def test_numbers_are_scored_as_the_libraries_score_them(seed):
    random, weights, rows = resampled(seed)
    truth, guess = random.uniform(size=(2, 60)).round(1)
    a, b = truth[rows], guess[rows]
    mae, rmse = metrics.mean_absolute_error(a, b), metrics.root_mean_squared_error(a, b)
    assert measured(Target("y", truth), guess[:, None], weights) == pytest.approx(
        {"accuracy": 1 - mae, "mae": mae, "mse": rmse**2, "rmse": rmse, "nrmse": rmse / np.ptp(truth)}
        | {"r2": metrics.r2_score(a, b), "spearman": stats.spearmanr(a, b)[0], "pearson": stats.pearsonr(a, b)[0]}
    )


@given(st.integers(0, 10_000), st.integers(2, 3))
def test_classes_are_scored_as_scikit_learn_scores_them(seed, count):
    random, weights, rows = resampled(seed)
    truth, shares = np.arange(60) % count, random.dirichlet(np.ones(count), 60)
    a, b = truth[rows], shares[rows].argmax(axis=1)
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(a, b, average="macro", zero_division=0)
    columns = shares[:, 1:] if count == 2 else shares
    auc = metrics.roc_auc_score(a, columns[rows].squeeze(), multi_class="ovr")
    expected = {"accuracy": (a == b).mean(), "precision": precision, "recall": recall, "f1": f1, "auc": auc}
    expected |= {"mse": metrics.brier_score_loss(a, shares[rows, 1])} if count == 2 else {}
    assert measured(Target("y", truth.astype(float), tuple("abc"[:count])), columns, weights) == pytest.approx(expected)


def test_stored_scores_follow_from_stored_predictions():
    random = np.random.default_rng(0)
    x = random.normal(size=(80, 5))
    labels = {name: 1 / (1 + np.exp(-x[:, at] - random.normal(size=80))) for at, name in enumerate("ab")}
    store = simulate(x, labels)
    train("sim", "a,b", "made", subject="item", cv="repeated", folds=4, repeats=3, name="m")
    scores = store.query("from scores where model = 'm'")
    [row] = store.query(
        """select avg(accuracy) as accuracy, avg(r) as r, count(*) as n from (
        select 1 - avg(abs(value - actual)) as accuracy, corr(value, actual) as r
        from predictions group by target, repeat)"""
    ).to_pylist()
    assert row["n"] == 6
    assert score(scores, "accuracy", "mean")["value"] == pytest.approx(row["accuracy"])
    assert score(scores, "pearson", "mean")["value"] == pytest.approx(row["r"])
    mae = score(scores, "mae", "a")
    assert mae["low"] < mae["value"] < mae["high"] and mae["value"] < mae["baseline"] < mae["random"]
    assert mae["baseline"] == pytest.approx(np.abs(labels["a"] - labels["a"].mean()).mean(), rel=0.05)
    assert mae["p"] < 0.01 and mae["sd"] > 0


def test_copies_of_an_item_do_not_narrow_the_interval():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(40, 3)), random.normal(size=40)
    widths = []
    for corpus, copies in (("once", 1), ("often", 9)):
        subjects = [str(index) for index in np.arange(40).repeat(copies)]
        simulate(x.repeat(copies, axis=0), {"y": y.repeat(copies), "subject": subjects}, corpus=corpus)
        mae = score(train(corpus, "y", "made").scores, "mae")
        widths.append(mae["high"] - mae["low"])
    assert widths[1] == pytest.approx(widths[0], rel=0.2)


def test_refitted_permutations_give_an_exact_p():
    random = np.random.default_rng(0)
    x = random.normal(size=(40, 3))
    simulate(x, {"y": x[:, 0] + 0.3 * random.normal(size=40), "noise": random.normal(size=40)})
    scores = train("sim", "y,noise", "made", subject="item", permutations=19, settings={"alpha": 1}).scores
    assert score(scores, "spearman", "y")["p"] == pytest.approx(1 / 20)
    assert score(scores, "spearman", "noise")["p"] > 0.05


def test_a_label_that_varies_within_subjects_is_permuted_there_too():
    random = np.random.default_rng(0)
    smiles = np.tile([0, 1], 30)
    labels = {"y": np.array(["neutral", "smile"])[smiles], "subject": [str(index // 2) for index in range(60)]}
    simulate(smiles[:, None] + 0.1 * random.normal(size=(60, 2)), labels)
    auc = score(train("sim", "y", "made").scores, "auc")
    assert (auc["value"], auc["baseline"]) == pytest.approx((1, 0.5), abs=0.02)


@given(st.lists(st.integers(1, 5), min_size=2, max_size=12), st.integers(0, 99))
def test_subjects_swap_labels_whole(sizes, seed):
    random = np.random.default_rng(seed)
    groups = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    for rows in permuted_rows(groups, 3, random):
        swaps = set(zip(groups, groups[rows], strict=True))
        assert len(swaps) == len({new for _, new in swaps}) == len(sizes)
