"""Correlations, t-tests, components and raters, against SciPy, statsmodels and scikit-learn."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from sklearn.decomposition import PCA
from statsmodels.stats.multitest import multipletests

from fx import analysis
from fx.analysis.statistics.differences import t_test
from fx.pipeline.labels import import_ratings
from fx.schemas.exceptions import FxError
from tests.analysis.simulated import item_names, simulate


def test_each_features_correlation_is_scipys_and_only_planted_ones_survive_correction():
    random = np.random.default_rng(0)
    y, noise = random.normal(size=(2, 150))
    scalars = {"planted": y + random.normal(size=150), "tied": random.integers(3, size=150).astype(float)}
    scalars["tied"][::4] = np.nan
    wide = random.normal(size=(150, 400)) + y[:, None] * (np.arange(400) < 20)
    simulate({**scalars, "wide": wide}, {"y": y, "noise": noise})
    report = analysis.correlations("sim", "y,noise", "made", subject="item", plot="chart.png")

    found = report.table.to_pandas().query("target == 'y'")
    columns = np.column_stack([*scalars.values(), wide]).astype("f4")
    expected = np.array([stats.spearmanr(column, y, nan_policy="omit") for column in columns.T])
    assert found[["rho", "p"]].to_numpy() == pytest.approx(expected)
    assert found["p_corrected"].to_numpy() == pytest.approx(multipletests(expected[:, 1], method="fdr_bh")[1])
    shares = report.shares.to_pandas().set_index(["target", "features"])
    assert shares.loc["y", "made"]["significant_corrected"] == 1
    assert 20 <= shares.loc["y", "made.wide"]["significant_corrected"] <= 23
    assert shares.loc["noise", "made.wide"]["significant"] > 5
    assert shares.loc["noise"]["significant_corrected"].sum() == 0


def test_a_subject_counts_once_however_many_items_they_have():
    a, b, c = np.random.default_rng(0).normal(size=(3, 20))
    copies = np.arange(20).repeat(np.arange(20) % 3 + 1)
    simulate(labels={"a": a[copies], "b": b[copies], "c": c[copies], "subject": copies.astype(str)})
    rows = analysis.correlations("sim", "a,b,c", plot="matrix.png").table.to_pylist()
    assert [(row["target"], row["feature"], row["n"]) for row in rows] == [
        ("a", "b", 20),
        ("a", "c", 20),
        ("b", "c", 20),
    ]
    assert (rows[2]["rho"], rows[2]["p"]) == pytest.approx(tuple(stats.spearmanr(b, c)))


def test_groups_differ_where_that_was_planted():
    random = np.random.default_rng(0)
    sex = np.array(["f"] * 70 + ["m"] * 40)
    labels = {
        "shifted": random.normal(size=110) * np.where(sex == "f", 2, 1) + (sex == "f") * 1.5,
        "same": random.normal(size=110),
    }
    simulate(labels={**labels, "sex": sex})
    shifted, same = analysis.group_differences(
        "sim", "shifted,same", "sex", subject="item", plot="a.png"
    ).table.to_pylist()
    welch = stats.ttest_ind(labels["shifted"][:70], labels["shifted"][70:], equal_var=False)
    expected = (welch.statistic, welch.pvalue, welch.df, *welch.confidence_interval())
    assert [shifted[key] for key in ("t", "p", "df", "low", "high")] == pytest.approx(expected)
    assert shifted["p_corrected"] < 0.001 and same["p"] > 0.05


def test_subjects_in_both_groups_get_the_paired_test():
    first, noise = np.random.default_rng(0).normal(size=(2, 15))
    found, paired = t_test(first, first + noise), stats.ttest_rel(first, first + noise)
    assert (found["t"], found["p"], found["df"]) == pytest.approx((paired.statistic, paired.pvalue, paired.df))


@pytest.mark.parametrize("sign", [1, -1])
def test_the_first_component_rises_with_the_chosen_score(sign):
    random = np.random.default_rng(0)
    trait = random.normal(size=39)
    scores = {
        name: weight * (trait + 0.6 * random.normal(size=39))
        for name, weight in zip("abce", (-3, -1, 2, sign), strict=True)
    }
    store = simulate(labels=scores)
    table = analysis.first_component("sim", "a,b,c,e", "pc", sign="e", subject="item", plot="scree.png").table
    standard = stats.zscore(np.column_stack(list(scores.values())), ddof=1)
    oracle = PCA().fit(standard)
    assert table["eigenvalue"].to_numpy() == pytest.approx(oracle.explained_variance_)
    stored = store.query("select pc, pc_half from labels order by item").to_pandas()
    assert stored["pc"].to_numpy() == pytest.approx(
        oracle.transform(standard)[:, 0] * np.sign(oracle.components_[0, 3])
    )
    assert sorted(stored["pc_half"].value_counts()) == [19, 20]
    assert stored.query("pc_half == 'low'")["pc"].max() < stored.query("pc_half == 'high'")["pc"].min()

    analysis.first_component("sim", "a,b,c,e", "pc", sign="e", subject="item")
    with pytest.raises(FxError, match="--replace"):
        analysis.first_component("sim", "a,b", "PC", subject="item")


def test_impressions_match_the_measured_score_only_for_the_raters_who_can_see_it():
    random, count = np.random.default_rng(0), 80
    people = pd.DataFrame({"age": random.normal(30, 8, count), "gender": ["f", "m"] * 40}, index=item_names(count))
    people["iq"] = random.normal(100, 15, count) + people["age"]
    simulate(labels={name: people[name].to_numpy() for name in people})
    ratings = pd.concat(
        pd.DataFrame(
            {"rater": f"r{rater}", "rater_kind": "keen" if rater % 2 else "blind", "file": people.index}
            | {"smart": rater + random.normal(size=count) + rater % 2 * people["iq"].to_numpy() / 15}
        )
        for rater in range(10)
    )
    ratings.to_csv("ratings.csv", index=False)
    import_ratings("sim", Path("ratings.csv"))
    options = {"control": "age", "by": "gender", "rater_by": "rater_kind", "subject": "item", "plot": "a.png"}
    table = (
        analysis.perceived_against_measured("sim", "iq", **options).table.to_pandas().set_index(["raters", "targets"])
    )
    assert (table.loc["keen"]["p_corrected"] < 0.001).all() and table.loc["blind", "all"]["p"] > 0.05

    ratings["z"] = ratings.groupby("rater")["smart"].transform(stats.zscore, ddof=1)
    women = people.assign(seen=ratings.query("rater_kind == 'keen'").groupby("file")["z"].median()).query(
        "gender == 'f'"
    )
    fit = smf.ols("iq ~ seen + age", women).fit()
    expected = (
        40,
        stats.spearmanr(women["iq"], women["seen"])[0],
        fit.params["seen"],
        fit.conf_int().loc["seen", 0],
        fit.pvalues["seen"],
    )
    assert table.loc["keen", "f"][["n", "rho", "slope", "slope_low", "slope_p"]].tolist() == pytest.approx(expected)
