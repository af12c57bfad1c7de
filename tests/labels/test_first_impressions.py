import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fx.featurestore import Store
from fx.pipeline.labels import add_corpus, import_labels, remove_labels
from fx.pipeline.labels.pickles import read_pickle
from fx.schemas.exceptions import UsageError
from tests.featurestore.commands import fx
from tests.labels.study import saved, stored, touch

TRAIN = "train-1/training80_01/--abcdefghi.001.mp4"
# The folder does not decide the split.
TEST = "train-1/training80_02/--abcdefghi.002.mp4"
LATE = "test-1e/test80_01/Zabcdefghij.000.mp4"


def dump(path, content, protocol=2):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(pickle.dumps(content, protocol))


def traits(*items):
    return {name: {Path(item).name: np.float64(0.25) for item in items} for name in ("neuroticism", "interview")}


@pytest.fixture
def download():
    touch("download", TRAIN, TEST)
    dump("download/train-annotation/annotation_training.pkl", traits(TRAIN))
    dump("download/annotation_test.pkl", traits(TEST, LATE))
    dump("download/transcription_training.pkl", {Path(TRAIN).name: "Café, <b> 'and' =1", Path(TEST).name: ""})
    saved(
        f"VideoName;YouTubeID;Ethnicity;Gender\n{Path(TRAIN).name};x;3;2\n", "download/eth_gender_annotations_dev.csv"
    )


def test_the_layout_is_recognised_under_any_name(download):
    assert "not in the folder (1): 'Zabcdefghij.000'" in fx("corpus", "add", "c", "download").stdout
    assert stored() == {
        "subject": {TRAIN: "--abcdefghi", TEST: "--abcdefghi"},
        "split": {TRAIN: "train", TEST: "test"},
        "emotional_stability": {TRAIN: 0.25, TEST: 0.25},
        "neuroticism": {TRAIN: 0.75, TEST: 0.75},
        "interview": {TRAIN: 0.25, TEST: 0.25},
        "ethnicity": {TRAIN: "African-American"},
        "gender": {TRAIN: "female"},
        "transcript": {TRAIN: "Café, <b> 'and' =1"},
    }


@pytest.mark.parametrize("by_adding", [True, False])
def test_clips_unpacked_later_are_labelled_and_the_users_changes_stay(download, by_adding):
    add_corpus("c", "download")
    import_labels("c", saved(f"file,interview\n{TRAIN},0.5\n"), replace=True)
    remove_labels("c", "transcript")
    touch("download", LATE)
    add_corpus("c", "download") if by_adding else fx(
        "extract", "--corpus", "c", "--features", "motion_energy", "--workers", 1
    )
    assert stored()["interview"] == {TRAIN: 0.5, TEST: 0.25, LATE: 0.25}
    assert ("transcript" in stored()) == by_adding


def test_the_2016_table_is_read_the_same_by_either_command():
    touch("download", TRAIN)
    table = f"VideoName,ValueExtraversion,ValueNeurotisicm\n{Path(TRAIN).name},0.5,0.25\n"
    Store().add_corpus("other", "download")
    import_labels("other", saved(table, "download/validation_gt.csv"))
    add_corpus("c", "download")
    assert stored() == stored(corpus="other")
    assert (stored()["neuroticism"], stored()["split"]) == ({TRAIN: 0.75}, {TRAIN: "validation"})


def test_another_corpus_with_files_of_the_same_names_is_left_alone():
    touch("media", "a.jpg")
    dump("media/annotation_test.pkl", Path("anything"))
    assert add_corpus("c", "media").labels is None


class Command:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.mark.parametrize(
    "content, reason",
    [
        (pickle.dumps({"openness": Command()}), "fx runs nothing"),
        (pickle.dumps(Command(), 0), "fx runs nothing"),
        (pickle.dumps(traits(TRAIN))[:-9], "cannot be read"),
        (b"<html>Sign in</html>", "cannot be read"),
        (b"\x80\x02Nr\xff\xff\xff\x7f.", "neither the traits nor"),
        (pickle.dumps({"openness": {"a.001.mp4": 7}}), "not a number from 0 to 1"),
    ],
    ids=range(6),
)
def test_a_bad_pickle_runs_nothing_and_leaves_nothing(download, content, reason):
    Path("download/annotation_validation.pkl").write_bytes(content)
    with pytest.raises(UsageError, match=reason):
        add_corpus("fi", "download")
    assert not Path("ran").exists()
    assert not Store().exists()


@pytest.mark.parametrize("protocol", range(6))
def test_numpys_scalars_under_every_protocol(protocol):
    dump("a.pkl", [np.float64(0.1), np.float32(0.5), np.int64(-3)], protocol)
    assert read_pickle(Path("a.pkl")) == [0.1, 0.5, -3]


@pytest.mark.parametrize("has_store", [False, True])
def test_asking_for_fi_too_early_says_what_to_do(has_store):
    if has_store:
        touch("media", "a.jpg")
        add_corpus("other", "media")
    result = fx("extract", "--corpus", "fi", "--gpu")
    assert result.exit_code == 1
    assert "Download" in result.stderr
    assert "fx corpus add fi FOLDER" in result.stderr


def test_the_real_annotations_agree_with_the_portraits_table(data):
    expected = pd.read_csv(data / "fi_portraits.csv", index_col="file")[::10]
    touch("download", *expected.index)
    for path in (data / "fi").glob("*.pkl"):
        Path("download", path.name).symlink_to(path)
    add_corpus("c", "download")
    labels = pd.DataFrame(stored()).loc[expected.index]
    pd.testing.assert_frame_equal(labels[expected.columns], expected, atol=1e-5, check_names=False)
    assert labels.neuroticism.corr(labels.extraversion) < -0.7
