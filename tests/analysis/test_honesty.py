"""Nothing that is held out may help to predict itself."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fx.analysis import train
from fx.analysis.cohort import Cohort
from fx.analysis.folds import deal
from fx.analysis.learning import tuning
from fx.analysis.targets import Target
from fx.schemas.exceptions import UsageError
from tests.analysis.simulated import score, simulate

SCHEMES = {
    "split": {},
    "kfold": {},
    "repeated": {"folds": 5, "repeats": 2},
    "holdout": {"repeats": 3},
    "loo": {},
}


@pytest.mark.parametrize("cv", SCHEMES)
def test_noise_scores_at_chance_with_selection_among_4000_features(cv):
    random = np.random.default_rng(3)
    y = random.uniform(size=100)
    labels = {"y": y, "kind": np.where(random.permutation(100) < 50, "a", "b"), "split": ["train", "test"] * 50}
    simulate(random.normal(size=(100, 4000)), labels)
    scores = train("sim", "y,kind", "made", subject="item", model="ridge", select=50, cv=cv, **SCHEMES[cv]).scores
    assert abs(score(scores, "spearman")["value"]) < 0.3
    assert abs(score(scores, "spearman")["baseline"]) < 0.02
    assert score(scores, "r2")["value"] < 0.08
    assert score(scores, "accuracy", "kind")["value"] == pytest.approx(0.5, abs=0.15)
    assert score(scores, "accuracy", "kind")["baseline"] == pytest.approx(0.5, abs=0.1)


def test_leaving_one_out_does_not_turn_noise_into_a_perfect_negative_correlation():
    random = np.random.default_rng(0)
    simulate(random.normal(size=(60, 1000)), {"y": random.normal(size=60)})
    assert score(train("sim", "y", "made", subject="item", cv="loo").scores, "spearman")["value"] > -0.45


def twins(random, subjects=30):
    """Each subject has four nearly equal items and one label, which the features say nothing about."""
    x = random.normal(size=(subjects, 200)).repeat(4, axis=0) + 0.01 * random.normal(size=(subjects * 4, 200))
    return x, random.normal(size=subjects).repeat(4), [f"s{index // 4}" for index in range(subjects * 4)]


@pytest.mark.parametrize("cv", ["kfold", "repeated", "holdout", "loo"])
@pytest.mark.parametrize("linked_by", ["subject", "hash"])
def test_a_subject_or_a_file_is_not_recognised_across_folds(cv, linked_by):
    x, y, subjects = twins(np.random.default_rng(0))
    simulate(x, {"y": y, "person": subjects}, hashes=subjects if linked_by == "hash" else None)
    trained = train("sim", "y", "made", subject="person" if linked_by == "subject" else "item", cv=cv, **SCHEMES[cv])
    assert score(trained.scores, "r2")["value"] < 0.2
    assert trained.subjects == 30


def test_the_same_items_leak_when_they_are_called_unrelated():
    x, y, _ = twins(np.random.default_rng(0))
    simulate(x, {"y": y})
    assert score(train("sim", "y", "made", subject="item").scores, "r2")["value"] > 0.8


def test_inner_folds_keep_subjects_whole(monkeypatch):
    x, y, subjects = twins(np.random.default_rng(0))
    simulate(x, {"y": y, "subject": subjects})
    parted = []

    def watched(cohort, *arguments):
        parts = deal(cohort, *arguments)
        parted.append(sum(len(set(cohort.labels["subject"][rows])) for rows in parts) - cohort.subjects)
        return parts

    monkeypatch.setattr(tuning, "deal", watched)
    train("sim", "y", "made")
    assert parted == [0] * 6


@pytest.mark.parametrize("options", [{"model": "svr", "pca": 10, "select": 5}, {"model": "mlp"}])
def test_held_out_items_do_not_change_each_others_predictions(options):
    random = np.random.default_rng(0)
    x, y, split = random.normal(size=(80, 30)), random.normal(size=80), ["train"] * 60 + ["test"] * 20
    simulate(x, {"y": y, "split": split}, corpus="a")
    x[61:], y[60:] = 1000 * x[61:], -y[60:]
    simulate(x, {"y": y, "split": split}, corpus="b")
    first, second = (train(corpus, "y", "made", subject="item", **options).predictions["value"][0] for corpus in "ab")
    assert first.as_py() == pytest.approx(second.as_py())


def test_given_splits_that_share_subjects_are_also_scored_on_unseen_ones():
    x, y, subjects = twins(np.random.default_rng(0), 60)
    split = ["train", "train", "train", "validation"] * 45 + ["validation"] * 56 + [None] * 4
    simulate(x, {"y": y, "subject": subjects, "split": split})
    trained = train("sim", "y", "made", settings={"alpha": 1})
    seen, unseen = (score(trained.scores, "r2", subset=name) for name in ("validation", "validation_unseen"))
    assert (seen["items"], unseen["items"], unseen["subjects"]) == (101, 56, 14)
    assert unseen["value"] < 0.2 < seen["value"]
    assert trained.left_out == {"in no split": 4}


def test_labels_without_a_subject_are_asked_for_one():
    simulate(np.eye(9), {"y": np.arange(9.0)})
    with pytest.raises(UsageError, match="--subject COLUMN, or --subject item"):
        train("sim", "y", "made")


@pytest.mark.parametrize("features", ["labels", "select * from labels", "labels.y,labels.other"])
def test_the_target_is_never_a_feature(features):
    random = np.random.default_rng(0)
    simulate(labels={"y": random.normal(size=50), "other": random.normal(size=50)})
    assert train("sim", "y", features, subject="item").features == 1


@given(st.lists(st.integers(1, 9), min_size=5, max_size=40), st.integers(2, 5), st.integers(0, 99))
def test_dealing_gives_every_item_to_one_part_with_its_subject(sizes, count, seed):
    groups, random = np.repeat(np.arange(len(sizes)), sizes), np.random.default_rng(seed)
    classes = Target("y", random.integers(3, size=len(groups)).astype(float), ("a", "b", "c"))
    parts = deal(Cohort(groups, groups, {}, (classes,)), [1 / count] * count, random)
    assert sorted(np.concatenate(parts)) == list(range(len(groups)))
    assert all(map(len, parts))
    assert sum(len(set(groups[rows])) for rows in parts) == len(sizes)


def test_folds_are_stratified():
    labels = np.array([0.0] * 20 + [1.0] * 10)
    cohort = Cohort(np.arange(30), np.arange(30), {}, (Target("y", labels, ("a", "b")),))
    assert [labels[rows].tolist() for rows in deal(cohort, [0.1] * 10, np.random.default_rng(0))] == [[0, 0, 1]] * 10
