from pathlib import Path

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from fx.analysis.perception import Areas, area_weights, response_confusion
from fx.pipeline.labels import import_labels
from fx.pipeline.trials import import_trials
from tests.featurestore.commands import fx
from tests.perception.simulation import write_table

TRIALS = [(1, "a_happy", "happy"), (1, "b_happy", "sad"), (1, "a_sad", "sad"), (2, "a_sad", "sad")]


@pytest.fixture
def experiment(store):
    """In part 2 the cursor rests for 3 s on the upper face, and for 1 s on the border between middle and lower."""
    write_table("trials.csv", ["participant", "part", "stimulus", "response"], [("p", *trial) for trial in TRIALS])
    trace = [
        ("p", 2, "a_sad", t, 300, y) for t, y in ((0, 325), (3, 462.5), (3.25, 462.5), (3.5, 462.5), (3.75, 462.5))
    ]
    write_table("traces.csv", ["participant", "part", "stimulus", "t", "x", "y"], trace)
    import_trials("faces", ["trials.csv", "traces.csv"])
    write_table("labels.csv", ["file", "Mood"], [("a_happy", "Happy"), ("b_happy", "Happy"), ("a_sad", "Sad")])
    import_labels("faces", "labels.csv")


def test_weights_are_the_smoothed_pictures_sums():
    random = np.random.default_rng(0)
    xs, ys, shares = random.integers(120, 480, 50), random.integers(240, 560, 50), random.dirichlet(np.ones(50))
    picture = np.zeros((800, 600))
    np.add.at(picture, (ys, xs), shares)
    face = gaussian_filter(picture, 10)[280:520, 150:450]
    expected = [band.sum() for band in np.split(face, [100, 180])]
    weights = Areas(face=(150, 280, 450, 520)).weights(np.array([xs + 0.5, ys + 0.5, shares]))
    assert weights == pytest.approx(expected, abs=1e-4)


def test_a_position_counts_for_as_long_as_the_cursor_stays(experiment):
    (row,) = area_weights("faces", label="mood").to_pylist()
    assert [row["upper"], row["middle"], row["lower"]] == pytest.approx([0.75, 0.125, 0.125], abs=1e-5)
    assert (row["part"], row["expression"]) == ("2", "sad")
    assert area_weights("faces", areas=Areas((0.4, 0.55, 0.05)))["lower"].to_pylist() == [0]


def test_confusions_are_counted(experiment):
    rows = [tuple(row.values()) for row in response_confusion("faces", part="1", label="mood").to_pylist()]
    assert rows == [("happy", "happy", 1, 0.5), ("happy", "sad", 1, 0.5), ("sad", "happy", 0, 0), ("sad", "sad", 1, 1)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("confusion", "Choose one with --part"),
        ("confusion --part 1", "--label"),
        ("weights --part 1", "only of '2'"),
        ("weights --areas 1:2", "three numbers"),
        ("weights --plot map.jpg", ".png"),
        ("choices --part 1 --label mood", "have no 'agreeableness'"),
        ("choices --part 1 --label mood --expressions joy", "They show happy, sad"),
        ("choices --predictors areas --label mood", "same in every trial"),
        ("looking --predictors areas", "what this model explains"),
        ("looking --draws 1", "20 draws"),
    ],
)
def test_mistakes_are_explained(experiment, arguments, message):
    result = fx("analyze", *arguments.split(), "--corpus", "faces")
    assert result.exit_code == 2 and message in result.stderr
    assert not Path("map.jpg").exists()
