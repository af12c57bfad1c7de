import numpy as np
import pytest
from scipy import stats

from fx import analysis
from fx.analysis.bias import bias
from fx.analysis.jackknife import difference_of, mean_of
from fx.featurestore import Store
from tests.analysis.simulated import simulate
from tests.featurestore.commands import fx
from tests.fusion.corpora import clips

NOISES = [f"noise{index}" for index in range(8)]


@pytest.fixture(scope="module")
def sim(tmp_path_factory):
    made = clips(400, store=Store(tmp_path_factory.mktemp("bias") / "store"), visual=False)
    random = np.random.default_rng(1)
    planted = {
        "gendered": made.is_female * 1.0,
        "crossed": 2.0 * (made.is_female & made.is_b),
        "aged": made.age / 10,
        "halo": made.beauty,
        "cheerful": 2.0 * made.smiles.sum(axis=1),
        **dict.fromkeys(NOISES, 0),
    }
    labels = {
        name: effect + 0.5 * random.normal(size=400) + 0.7 * np.repeat(random.normal(size=200), 2)
        for name, effect in planted.items()
    }
    made.label(**labels)
    return made, labels


def indexed(report):
    return report.table.to_pandas().set_index(["target", "measure", "by", "group"]).sort_index()


@pytest.fixture(scope="module")
def rows(sim):
    return indexed(bias("sim", store=sim[0].store))


def test_planted_biases_are_recovered(rows):
    gender = rows.loc["gendered", "label", "apparent gender", "female"]
    assert gender.difference_low < 1 < gender.difference_high and gender.p_corrected < 0.001
    crossed = rows.loc["crossed", "label", "apparent ethnicity + gender", "b, female"]
    assert crossed.value == pytest.approx(2, abs=0.4) and crossed.p_corrected < 0.001
    bands = rows.loc["aged", "label", "apparent age"].value.sort_values().index.tolist()
    assert bands[2:] == ["25-32", "33-45", "46-60", "over 60"]
    assert rows.loc["halo", "mean", "apparent attractiveness", "top"].difference_low > 2
    assert rows.loc["halo", "4.2 to 5", "apparent attractiveness", "top"].low > 0.4
    assert rows.loc["cheerful", "happiness", "emotions", "top"].difference_low > 0.4


def test_nothing_is_found_in_noise(sim):
    rows = indexed(bias("sim", NOISES, store=sim[0].store))
    assert (
        rows.p.count() > 200 and not (rows.p_corrected < 0.05).any() and (rows.p < 0.05).sum() < 0.08 * rows.p.count()
    )


def test_groups_and_confident_emotions_are_counted_as_plain_sql_counts_them(sim, rows):
    made, labels = sim
    band, row = (made.age >= 33) & (made.age < 46), rows.loc["halo", "label", "apparent age", "33-45"]
    expected = [band.sum(), band.sum() / 2, band.mean(), labels["halo"][band].mean(), labels["halo"][band].std(ddof=1)]
    assert row[["items", "subjects", "share", "value", "sd"]].tolist() == pytest.approx(expected)
    [[frames]] = (
        made.store.query(
            """select count(*) from emotions where track = 1 and happiness >= 0.7
        and item in (select item from labels order by cheerful desc limit 40)"""
        )
        .to_pydict()
        .values()
    )
    row = rows.loc["cheerful", "happiness", "emotions", "top"]
    assert row[["items", "frames", "value"]].tolist() == pytest.approx([40, frames, frames / 160])
    never = rows.loc["cheerful", "sadness", "emotions", "top"]
    assert never.frames == 0 and never.high == pytest.approx(
        stats.binomtest(0, int(never.subjects)).proportion_ci().high
    )


def test_a_models_errors_are_the_held_out_ones_and_labels_come_before_networks():
    random, is_female = np.random.default_rng(0), np.arange(200) % 2 == 1
    x = random.normal(size=(200, 1))
    labels = {"y": x[:, 0] + is_female + random.normal(size=200) * np.where(is_female, 0.1, 1.2)}
    simulate(x, labels | {"Sex": np.where(is_female, "f", "m"), "Age": random.integers(18, 70, 200)})
    held = analysis.train("sim", "y", "made", subject="item", name="m", repeats=2).predictions.to_pandas()
    analysis.predict("m", "sim")
    report = bias("sim", model="m", subject="item", plot="bias.svg")
    rows, errors = indexed(report).loc["y"], (held.value - held.actual)[held["item"].str[4].astype(int) % 2 == 1]
    assert report.absent == ["ethnicity", "attractiveness", "emotions"]
    assert rows.loc["error", "Sex", "f"].value == pytest.approx(errors.mean())
    assert rows.loc["absolute error", "Sex", "f"].value == pytest.approx(errors.abs().mean())
    assert rows.loc["error", "Sex", "f"].difference_high < -0.5 and rows.loc["absolute error", "Sex", "m"].p < 0.001


def test_a_classifiers_misses_are_counted_and_a_lone_subject_has_no_interval():
    x = np.random.default_rng(0).normal(size=(60, 1))
    labels = {"kind": np.where(x[:, 0] > 0, "a", "b"), "site": ["lone", *["p", "q"] * 29, None]}
    simulate(x, labels)
    held = analysis.train("sim", "kind", "made", subject="item", name="m").predictions.to_pandas()[:59]
    report = bias("sim", model="m", by="site", subject="item")
    rows = indexed(report).loc["kind", "error rate", "site"]
    assert rows.value @ rows["items"] == pytest.approx((held.label != held.actual_label).sum())
    assert np.isnan(rows.low["lone"]) and report.left_out == {"without site": 1}
    assert list(report.overview()) == ["Share classed wrongly"]


def test_rated_attractiveness_is_compared_with_the_other_labels_and_ties_stay_together():
    ratings = np.linspace(1.2, 6.8, 50)
    simulate(None, {"Beauty": ratings, "warmth": ratings // 2})
    rows = indexed(bias("sim", subject="item"))
    assert set(rows.index.get_level_values("target")) == {"warmth"}
    top = rows.loc["warmth", "mean", "Beauty", "top"]
    assert [top["items"], top.value] == pytest.approx([(ratings >= 6).sum(), ratings[ratings >= 6].mean()])


def test_the_jackknife_is_students_t_over_subjects():
    values = np.random.default_rng(0).normal(size=12)
    test, twice = stats.ttest_1samp(values, 0), (np.repeat(values, 2), np.repeat(np.arange(12), 2))
    assert mean_of(*twice) == pytest.approx((values.mean(), *test.confidence_interval(), test.pvalue))


def test_intervals_cover_the_truth_in_a_small_group_of_unequal_subjects():
    random, covered = np.random.default_rng(0), []
    groups = np.repeat(np.arange(30), np.tile([1, 2, 6], 10))
    for _ in range(400):
        values = random.normal(size=30)[groups] + 0.5 * random.normal(size=len(groups))
        estimates = mean_of(values[groups < 6], groups[groups < 6]), difference_of(values, groups, groups < 6)
        covered.append([one.low < 0 < one.high for one in estimates])
    assert 0.93 < np.mean(covered, axis=0).min() <= np.mean(covered, axis=0).max() < 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--by height", "has no height"),
        ("--by halo --target aged", "too many for groups"),
        ("--model nobody", "There is no model 'nobody'"),
        ("--by age+emotions", "cannot be crossed"),
        ("--share 0.7", "at most 0.5"),
        ("--target subject", "is text"),
    ],
)
def test_mistakes_name_their_cause(sim, options, message):
    result = fx("--store", sim[0].store.path, "analyze", "bias", "--corpus", "sim", *options.split())
    assert result.exit_code in (1, 2) and message in result.stderr
