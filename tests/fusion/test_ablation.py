import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fx import analysis
from fx.analysis.ablation import ablation
from fx.analysis.ablation.gains import Errors
from fx.analysis.cohort import load_cohort
from fx.featurestore import Store
from fx.schemas.audio import AUDIO
from tests.analysis.simulated import put_rows
from tests.featurestore.commands import fx
from tests.fusion.corpora import clips

NOISES = [f"noise{index}" for index in range(6)]


@pytest.fixture(scope="module")
def sim(tmp_path_factory):
    made, random = clips(200, 2, store=Store(tmp_path_factory.mktemp("ablation") / "store")), np.random.default_rng(1)
    made.label(
        y=0.4 + 0.15 * made.look + 0.2 * made.smiles[:, 0] + 0.02 * random.normal(size=200),
        pretty=10 * made.beauty + random.normal(size=200),
        split=["train", "test"] * 40 + ["train"] * 90 + ["test"] * 30,
        **{name: random.normal(size=200) + np.repeat(random.normal(size=100), 2) for name in NOISES},
    )
    return made


def by_model(report):
    return report.table.to_pandas().set_index(["source", "slice"])


@pytest.mark.parametrize(
    ("model", "settings"), [("fusion", {"epochs": 5, "batch": 50, "learning_rate": 0.002}), ("ridge", {})]
)
def test_the_source_and_slice_with_the_effect_gain(sim, model, settings):
    options = {"store": sim.store, "model": model, "settings": settings, "test_share": 0.4, "fits": 1}
    rows = by_model(ablation("sim", "y", add="emotions,age", **options))
    gains = rows.gain["emotions"]
    assert min(gains["first"], gains["ordered"], rows.gain["all", ""]) > gains["orderless"]
    found = rows.index[(rows.p_corrected < 0.05) & (rows.gain > 0)]
    assert set(found) == {("emotions", "orderless"), ("emotions", "ordered"), ("emotions", "first"), ("all", "")}
    assert rows.error["baseline", ""] < rows.error["chance", ""]


def test_nothing_gains_in_noise(sim):
    sources = {"baseline": "age", "add": "emotions:ordered"}
    rows = by_model(ablation("sim", NOISES, store=sim.store, test_share=0.4, settings={"epochs": 3}, **sources))
    assert rows.p.count() == 7 and not ((rows.p_corrected < 0.05) & (rows.gain > 0)).any()


def test_a_gain_that_only_one_of_three_fits_shows_is_not_significant(sim):
    cohort = load_cohort(sim.store, ["sim"], None).predicting(["y"])
    truth, everyone = cohort.targets[0].values[:, None], {"all": np.ones(200, bool)}
    errors = 0.1 + 0.001 * np.random.default_rng(0).normal(size=(2, 3, 200, 1))
    errors[1, 0] -= 0.03

    def gain(fits):
        predicted = {("baseline", ""): truth + errors[0, :fits], ("more", ""): truth + errors[1, :fits]}
        return Errors(cohort, predicted).scores(everyone)[-1]

    assert gain(1)["p"] < 0.001 and gain(3)["gain"] == pytest.approx(0.01, abs=0.001)
    assert gain(3)["p"] == pytest.approx(stats.ttest_1samp([0.03, 0, 0], 0).pvalue, abs=0.01)


def test_gains_and_the_curve_follow_from_two_trained_models(sim):
    options = {"store": sim.store, "model": "ridge", "subject": "item", "cv": "kfold", "folds": 2}
    report = ablation("sim", "y", baseline="age", add="gender+ethnicity", **options)

    def errors(features):
        rows = analysis.train("sim", "y", features, **options).predictions.to_pandas()
        return (rows.value - rows.actual).abs().groupby(rows["item"]).mean()

    gains = errors("summary.age_median") - errors("summary.age_median,summary.gender_mode,summary.ethnicity_race_mode")
    row, test = by_model(report).loc["gender+ethnicity", ""], stats.ttest_1samp(gains, 0)
    assert [row.gain, row.low, row.high, row.p] == pytest.approx(
        [gains.mean(), *test.confidence_interval(), test.pvalue], rel=1e-3
    )
    curve = report.curves.to_pandas()[:-1]
    assert curve.share.tolist() == pytest.approx([(gains >= threshold).mean() for threshold in curve.threshold])
    assert report.examples["item"].to_pylist() == gains.nlargest(3).index.tolist()


def test_a_users_network_on_its_own_scale_gains_and_shared_subjects_are_told_apart(sim):
    options = "--target pretty --model ridge --baseline age --add attractiveness --slices second --tables out"
    result = fx(
        "--store", sim.store.path, "analyze", "ablation", "--corpus", "sim", *options.split(), "--format", "json"
    )
    rows = {row["subset"]: row for row in json.loads(result.stdout) if row["source"] == "attractiveness"}
    assert {name: row["items"] for name, row in rows.items()} == {"held_out": 70, "unseen": 30}
    for row in rows.values():
        assert row["gain"] > 3 and row["p"] < 0.01 and row["slice"] == "second" and row["accuracy"] is None
    assert len(pd.read_csv(Path("out/curves.csv"))) == 101


def test_a_light_model_takes_halves_of_the_table_of_sound():
    made = clips(60, visual=False)
    pitches = np.random.default_rng(0).uniform(100, 300, (60, 2))
    columns = {"t": np.tile([0.9, 1.0], 60), "pitch": pitches.ravel()}
    put_rows(made.store, "sim", AUDIO, np.repeat(made.items, 2).tolist(), columns)
    made.label(y=pitches[:, 1])
    errors = by_model(ablation("sim", "y", baseline="age", add="audio", model="ridge", test_share=0.3)).error["audio"]
    assert 10 * errors["second"] < errors["whole"] < errors["first"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--add visual", "visual is in the baseline already"),
        ("--add age --slices third", "--slices are orderless, ordered, first, second"),
        ("--add age --curve curve.doc", ".png, .pdf or .svg"),
    ],
)
def test_mistakes_name_their_cause(sim, options, message):
    result = fx("--store", sim.store.path, *f"analyze ablation --corpus sim --target y {options}".split())
    assert result.exit_code == 2 and message in result.stderr
