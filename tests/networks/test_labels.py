from pathlib import Path

import numpy as np
import pytest

from fx.featurestore.spreadsheets import read_sheet
from fx.pipeline.networks import Classes, Number, Votes
from fx.pipeline.networks.examples import picture_paths, splits
from fx.schemas.exceptions import UsageError

NAN, INF = np.nan, np.inf


def sheet(*lines):
    Path("labels.csv").write_text("\n".join(lines), encoding="utf-8")
    return read_sheet(Path("labels.csv"))


def pictures(*names):
    for name in names:
        Path("faces", name).parent.mkdir(parents=True, exist_ok=True)
        Path("faces", name).touch()
    return Path("faces")


def test_classes_ignore_case_and_can_be_narrowed():
    table = sheet("id,Race", "1,White", "2,asian", "3,WHITE", "4,", "5,Other")
    assert Classes("race").read(table).classes == ("asian", "Other", "White")
    narrowed = Classes("race", ("white", "Asian")).read(table)
    np.testing.assert_array_equal(narrowed.labels, [[1, 0], [0, 1], [1, 0], [NAN, NAN], [NAN, NAN]])


def test_votes_become_shares_of_all_the_votes():
    table = sheet("a,b,unsure", "6,2,2", ",1,", "0,0,10", "0,0,0")
    labels = Votes("kind", ("a", "b"), ("unsure",)).read(table).labels
    np.testing.assert_array_equal(labels, [[0.6, 0.2], [0, 1], [NAN, NAN], [NAN, NAN]])


def test_numbers_may_be_ranges():
    cells = ["7", "-3", "20-29", "1,5 to 2,5", "70+", "more than 70", "<3", "NA", "1e-3"]
    labels = Number("age").read(sheet("id;age", *(f"x;{cell}" for cell in cells))).labels
    expected = [[7, 7], [-3, -3], [20, 29], [1.5, 2.5], [70, INF], [70, INF], [-INF, 3], [NAN, NAN], [1e-3, 1e-3]]
    np.testing.assert_array_equal(labels, expected)


@pytest.mark.parametrize(
    "label, reason",
    [
        (Classes("same"), "same has 1"),
        (Classes("word", ("x", "z")), "No row has word 'z'"),
        (Votes("kind", ("same", "signed")), "row 3: signed has a negative"),
        (Votes("kind", ("same",)), "two columns or more"),
        (Number("band"), "row 3: the range of band ends below"),
        (Number("word"), "row 2: word 'x' is not a number"),
    ],
)
def test_bad_labels_are_pointed_at(label, reason):
    with pytest.raises(UsageError, match=reason):
        label.read(sheet("same,signed,band,word", "1,1,1-2,x", "1,-1,9-3,y"))


def test_pictures_are_found_as_people_name_them():
    folder = pictures("001.jpg", "a/B.PNG", "a/c.jpg", "b/c.jpg", "e\u0301.jpg", "f.jpg", "../outside.jpg")
    names = ["001", "b.png", "a\\c.jpg", "./b/c.jpg", "\xe9.jpg", str(folder.absolute() / "f.jpg"), "../outside.jpg"]
    found = picture_paths(sheet("Filename,x", *(f"{name},1" for name in names)), folder, None)
    expected = ["001.jpg", "a/B.PNG", "a/c.jpg", "b/c.jpg", "e\u0301.jpg", "f.jpg"]
    assert found == [*(folder / name for name in expected), None]


@pytest.mark.parametrize(
    "names, reason",
    [(["c.jpg"], "could be a/c.jpg or b/c.jpg"), (["d", "d.jpg"], "in row 2 too"), (["e.jpg"], "No value of file")],
)
def test_unclear_pictures_are_refused(names, reason):
    with pytest.raises(UsageError, match=reason):
        picture_paths(sheet("file,x", *(f"{name},1" for name in names)), pictures("a/c.jpg", "b/c.jpg", "d.jpg"), None)


def test_a_given_split_is_followed_or_refused():
    assert splits(sheet("id,Split", "1,Training", "2,val", "3,TEST"), 0).tolist() == ["train", "validation", "test"]
    with pytest.raises(UsageError, match="row 3: split must be"):
        splits(sheet("id,split", "1,train", "2,"), 0)


@pytest.mark.parametrize("seed", range(3))
def test_a_random_split_keeps_each_subject_on_one_side(seed):
    split = splits(sheet("id,subject", *(f"{row},p{row % 20}" for row in range(100))), seed).reshape(5, 20)
    assert (split == split[0]).all() and (split[0] == "validation").sum() == 3
