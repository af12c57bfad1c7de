import statistics
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fx.featurestore import Store
from fx.featurestore.agreement import agreement, agreement_table, icc, medians, zscores
from fx.pipeline.labels import import_labels, import_ratings, remove_ratings
from fx.schemas.exceptions import FxError, UsageError
from tests.featurestore.commands import fx
from tests.labels.study import files_of_store, saved, stored, study

ITEMS = ["001.jpg", "002.jpg", "003.jpg"]
SCALES = {"warmth": {"r1": [1, 2, 6], "r2": [3, 7, 4]}, "trust": {"r1": [2, 1, 3], "r2": [5, 5, 5]}}
LAYOUTS = {
    "long": "trial,Rater ID,image,trait,rating\n"
    + "".join(
        f"{n},{rater},00{n + 1},{scale},{value}\n"
        for scale, raters in SCALES.items()
        for rater, values in raters.items()
        for n, value in enumerate(values)
    ),
    "a column for each scale": "participant,age,face_id,rt,warmth,trust\n"
    "r1,20,1,500,1,2\nr1,20,2,510,2,1\nr1,20,3,490,6,3\nr2,30,1,300,3,5\nr2,30,2,310,7,5\nr2,30,3,320,4,5\n",
    "raters in rows": "id,scale,X001,X002,X003\nr1,warmth,1,2,6\nr2,warmth,3,7,4\nr1,trust,2,1,3\nr2,trust,5,5,5\n"
    "Mean,,2.75,3.75,4.5\nSD,,1.7,2.8,1.3\n",
    "scales in the titles": ",001_warmth,002_warmth,003_warmth,001_trust,002_trust,003_trust\n"
    "r1,1,2,6,2,1,3\nr2,3,7,4,5,5,5\n",
    "raters in columns": "file;scale;r1;r2;mean\n001.jpg;warmth;1;3;2\n002.jpg;warmth;2;7;4,5\n003.jpg;warmth;6;4;5\n"
    "001.jpg;trust;2;5;3,5\n002.jpg;trust;1;5;3\n003.jpg;trust;3;5;4\n",
    "raters and scales in the titles": "file,subject,warmth r1,warmth r2,trust r1,trust r2\n"
    "001,a,1,3,2,5\n002,a,2,7,1,5\n003,b,6,4,3,5\n",
}


def ratings():
    found = {}
    for row in Store().query("select * from ratings order by item").to_pylist():
        found.setdefault(row["scale"], {}).setdefault(row["rater"], []).append(row["value"])
    return found


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_ratings_and_labels(layout):
    study(*ITEMS)
    report = import_ratings("c", saved(LAYOUTS[layout]))
    assert ratings() == SCALES
    assert {each.scale: each.unvarying for each in report.scales} == {"warmth": 0, "trust": 1}
    z = stats.zscore(list(SCALES["warmth"].values()), axis=1, ddof=1)
    labels = {name: [values[item] for item in ITEMS] for name, values in stored().items()}
    assert labels.pop("warmth") == pytest.approx(np.median(z, axis=0))
    assert labels == {"warmth_raw": [2, 4.5, 5], "trust": [0, -1, 1], "trust_raw": [3.5, 3, 4]}
    assert stored("rater_values") == ({"age": {"r1": 20, "r2": 30}} if layout == "a column for each scale" else {})


def test_a_file_for_each_rater_and_a_table_about_them():
    study(*ITEMS)
    files = [saved("file,rating\n001,1\n002,2\n", "ann.csv"), saved("file,rating\n001,3\n003,4\n", "bo.csv")]
    import_ratings("c", files, scale="warmth", raters=saved("rater,age\nAnn,20\nBO,30\n"))
    assert ratings() == {"warmth": {"ann": [1, 2], "bo": [3, 4]}}
    assert stored("rater_values") == {"age": {"ann": 20, "bo": 30}}


def test_a_subjects_rating_counts_once_however_many_items_it_reaches():
    study("001_a.jpg", "001_b.jpg", "001_c.jpg", "002_a.jpg", "003_a.jpg", "009_a.jpg")
    table = saved("rater_sex,X001,X002,X003,X004\nf,1,2,6,1\nm,3,7,4,2\nTotal,4,9,10,3\n")
    report = import_ratings("c", table, id_pattern=r"(\d+)_")
    assert (report.unmatched, report.unrated, report.attributes) == (["X004"], ["009_a.jpg"], {"rater_sex": "text"})
    rows = Store().query("select distinct stimulus, rater, value, z from ratings order by 1, 2").to_pydict()
    assert rows["z"] == pytest.approx(stats.zscore([[1, 2, 6], [3, 7, 4]], axis=1, ddof=1).T.ravel())
    assert report.scales == [agreement("rating", rows["stimulus"], rows["rater"], rows["value"])]
    assert stored()["rating_raw"] == {"001_a.jpg": 2, "001_b.jpg": 2, "001_c.jpg": 2, "002_a.jpg": 4.5, "003_a.jpg": 5}
    assert stored()["subject"]["001_c.jpg"] == "001"
    assert import_ratings("c", table).scales == report.scales


def test_importing_in_pieces_equals_importing_at_once():
    study(*ITEMS)
    header, *lines = LAYOUTS["long"].splitlines(keepends=True)
    for piece in lines[::2], lines[1::2]:
        import_ratings("c", saved(header + "".join(piece)))
    in_pieces = stored()
    remove_ratings("c", ["warmth", "Trust"])
    assert (ratings(), stored()) == ({}, {})
    import_ratings("c", saved(LAYOUTS["long"]))
    assert stored() == {name: pytest.approx(values) for name, values in in_pieces.items()}


def test_nothing_is_overwritten_or_doubled_unasked():
    study(*ITEMS)
    import_labels("c", saved("file,trust\n001,9\n"))
    import_ratings("c", saved("age,001,002\n20,1,2\n30,2,4\n", "first.csv"))
    before = files_of_store()
    for text, name, scale, reason in [
        ("age,001,002\n20,1,3\n30,2,4\n", "first.csv", None, "stored as 2, and would become 3"),
        ("age,001,002\n21,1,2\n30,2,4\n", "first.csv", None, "age of first#0001 is stored as 20"),
        ("age,001,002\n20,1,3\n", "corrected.csv", None, "may be the same people"),
        ("age,001,002\n20,1,3\n", "other.csv", "trust", "has a label trust"),
        ("age,001,002\n20,1,3\n", "other.csv", "split", "cannot name a scale"),
    ]:
        with pytest.raises(FxError, match=reason):
            import_ratings("c", saved(text, name), scale=scale)
        assert files_of_store() == before
    import_ratings("c", "corrected.csv", replace=True)
    assert ratings() == {"rating": {"corrected#0001": [1, 3]}}
    assert stored("rater_values") == {"age": {"corrected#0001": 20}}


def test_repeats_are_averaged_only_when_asked():
    study(*ITEMS)
    table = saved("rater,file,value\na,001,1\na,001,1\na,001,4\n")
    with pytest.raises(UsageError, match=r"row 4: a rates 001\.jpg on rating twice"):
        import_ratings("c", table)
    assert "no ICC" in fx("ratings", "import", "c", table, "--average-repeats").stdout
    assert ratings() == {"rating": {"a": [2]}}


@pytest.mark.parametrize(
    "text, reason",
    [
        ("who,file,rating\na,001,1\nb,001,2\n", "Name the raters' column with --rater"),
        ("id,1,2\n1,3,4\n2,5,6\n", "could be in its rows or its columns"),
        ("participant,X001,X002\n001,3,4\n002,5,6\n", "could be in its rows or its columns"),
        ("rater,file,rating\n,001,1\n", "row 2: the rating has no rater"),
        ("rater,file,rating\na,001,good\n", "row 2: rating 'good' is not a number"),
        ("rater,file,rating\na,nobody,1\n", "names an item"),
    ],
)
def test_what_is_unclear_is_refused(text, reason):
    study(*ITEMS)
    with pytest.raises(UsageError, match=reason):
        import_ratings("c", saved(text))


def test_icc_of_shrout_and_fleiss_example():
    judged = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    result = icc(np.repeat(range(6), 4), np.ravel(judged))
    assert result.single == pytest.approx((0.17, -0.13, 0.72), abs=0.005)
    assert result.average == pytest.approx((0.44, -0.88, 0.91), abs=0.005)


def test_unbalanced_ratings_against_scipy_and_pandas():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"stimulus": random.integers(12, size=150), "rater": random.integers(20, size=150)})
    table["value"] = table.stimulus % 3 + random.normal(size=150)
    groups = [group.to_numpy() for _, group in table.groupby("stimulus").value]
    f, sizes = stats.f_oneway(*groups).statistic, list(map(len, groups))
    k = statistics.mean(sizes) - statistics.variance(sizes) / sum(sizes)
    result = icc(table.stimulus, table.value)
    assert (result.single.value, result.average.value, result.k) == pytest.approx(((f - 1) / (f + k - 1), 1 - 1 / f, k))
    assert zscores(table.rater, table.value) == pytest.approx(
        table.groupby("rater").value.transform(stats.zscore, ddof=1)
    )
    assert medians(table.stimulus, table.value) == table.groupby("stimulus").value.median().to_dict()


def test_the_interval_covers_the_truth_in_unbalanced_designs():
    random, covered = np.random.default_rng(1), 0
    for _ in range(1000):
        stimuli = np.repeat(range(20), random.integers(2, 12, 20))
        single = icc(stimuli, random.normal(size=20)[stimuli] + random.normal(0, 3**0.5, len(stimuli))).single
        covered += single.low < 0.25 < single.high
    assert 930 <= covered <= 970


def test_ratings_that_cannot_tell():
    assert np.isnan(zscores(["a", "a", "a", "b"], [0.1, 0.1, 0.1, 2])).all()
    assert icc([0, 0, 1, 1], [1, 1, 2, 2]).single == (1, 1, 1)
    assert agreement_table([agreement("x", [0, 1], [0, 0], [1, 2])])["value"].null_count == 4


def test_london(data):
    study(*(name for name in zipfile.ZipFile(data / "london.zip").namelist() if name.endswith(".jpg")))
    said = fx("ratings", "import", "c", data / "london_ratings.csv", "--id-pattern", r"^(\d+)_").stdout
    assert "256,326 ratings of 102 stimuli by 2,513 raters" in said
    assert "raw ICC(1,1) 0.2397 [" in said
    assert "ICC(1,k) 0.9987 [" in said
    assert "12 raters never varied" in said
    table = pd.read_csv(data / "london_ratings.csv").filter(regex="^X")
    expected = table.sub(table.mean(axis=1), axis=0).div(table.std(axis=1), axis=0).median()
    labels = stored()
    assert {f"X{labels['subject'][item]}": z for item, z in labels["rating"].items()} == pytest.approx(
        expected.to_dict()
    )
