import numpy as np
import pytest
from scipy.stats import pearsonr

from fx.extractors.training.scores import calibration_error, class_metrics, number_metrics, score_target
from fx.extractors.training.targets import ClassTarget, NumberTarget


def test_class_metrics_of_a_worked_example():
    truth, chosen = np.array([0, 0, 0, 0, 1, 1]), np.array([0, 0, 0, 1, 1, 2])
    assert class_metrics("abc", truth, np.eye(3)[chosen] * 0.7 + 0.1) == pytest.approx(
        {
            "accuracy": 4 / 6,
            "mean recall": (3 / 4 + 1 / 2) / 2,
            "macro F1": (6 / 7 + 1 / 2) / 2,
            "calibration error": 0.8 - 4 / 6,
            "recall a": 3 / 4,
            "recall b": 1 / 2,
        }
    )


def test_calibration_error_is_near_zero_when_honest_and_opposite_errors_do_not_cancel():
    random = np.random.default_rng(0)
    confidence = random.uniform(size=100_000)
    assert calibration_error(confidence, random.uniform(size=100_000) < confidence) < 0.01
    assert calibration_error(np.array([0.0, 1.0]), np.array([True, False])) == 1


def test_a_number_within_its_range_has_no_error():
    ranges = np.array([[10, 10], [20, 20], [35, 35], [20, 29], [70, np.inf]])
    predicted = np.array([12.0, 17, 35, 25, 64])
    expected = {"MAE": 11 / 5, "bias": -7 / 5, "r": pearsonr(ranges[:3, 0], predicted[:3])[0]}
    assert number_metrics(ranges, predicted) == pytest.approx(expected)


def test_only_clear_majorities_are_scored_and_the_baseline_comes_from_training():
    trained_on = ClassTarget("kind", np.eye(2)[[1, 1, 0]], ("a", "b"))
    held_out = ClassTarget("kind", np.array([[1, 0], [0.6, 0.1], [0, 1], [0.5, 0.5], [np.nan] * 2]), ("a", "b"))
    scores = score_target(trained_on, held_out, np.eye(2)[[0] * 5], "test", {"site": ["x", None, "y", "z", "z"]})
    accuracies = {score.group: (score.n, score.value, score.baseline) for score in scores if score.metric == "accuracy"}
    assert accuracies == {"all": (3, 0.6667, 0.3333), "site=x": (1, 1, 0), "site=y": (1, 0, 1)}


def test_the_baseline_of_a_number_is_the_training_median():
    trained_on, held_out = (NumberTarget("age", np.array([ages, ages], float).T) for ages in ([1, 2, 90], [5, 9]))
    mae = next(score_target(trained_on, held_out, np.array([[5.0], [8.0]]), "test", {}))
    assert (mae.metric, mae.value, mae.baseline) == ("MAE", 0.5, 5)


def test_a_group_of_one_class_has_no_mean_over_classes():
    assert set(class_metrics("ab", np.array([0, 0]), np.eye(2))) == {"accuracy", "calibration error", "recall a"}
