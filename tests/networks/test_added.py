import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax

from fx.extractors.registry import extractors
from fx.featurestore import Store
from tests.featurestore.commands import fx
from tests.networks.graphs import linear_network, plain_pictures, write_manifest

CHANNEL_MEANS = np.repeat(np.eye(3), 64, axis=0) / 64
AFFECTNET = ["Neutral", "Happy", "Sad", "Surprise", "Fear", "Disgust", "Anger", "Contempt"]
CROPS = ("--set", "faces.backend=crop", "--workers", 1)


def add_colours(name="colours", *options, **changes):
    linear_network(CHANNEL_MEANS, [1, 3, 8, 8])
    outputs = [{"columns": ["Red", "green", 'blue"; --']}]
    write_manifest(**{"input": "frame", "size": 8, "range": [0, 255], "outputs": outputs} | changes)
    return fx("models", "add", name, "net.onnx", *options)


def add_constant(name, classes, logits):
    linear_network(np.zeros((192, len(classes))), ["n", 3, 8, 8], bias=logits)
    outputs = [{"name": "looks", "classes": classes, "activation": "softmax"}]
    write_manifest(input="face", size=8, range=[0, 1], outputs=outputs, licence="Research only")
    assert fx("models", "add", name, "net.onnx").exit_code == 0


def rows(sql):
    return Store().query(sql).to_pylist()


def test_a_frame_network_fills_its_own_table_and_a_new_manifest_is_not_mixed_in():
    plain_pictures("walls", a=(10, 20, 30), b=(200, 100, 0))
    assert add_colours().exit_code == 0
    Path("net.onnx").unlink()
    assert fx("extract", "walls", "--features", "colours", "--workers", 2).exit_code == 0
    sql = "select item, red, green, blue from colours order by item"
    assert [list(row.values()) for row in rows(sql)] == [["a.png", 10, 20, 30], ["b.png", 200, 100, 0]]

    assert "Add --replace" in add_colours(channels="BGR").stderr
    assert add_colours("colours", "--replace", channels="BGR").exit_code == 0
    assert "another model for colours" in fx("extract", "walls").stderr
    assert fx("extract", "walls", "--replace", "--workers", 1).exit_code == 0
    assert rows(sql)[0]["red"] == 30


def test_a_face_network_has_its_own_table_and_stands_in_for_emotions():
    plain_pictures("crops", a="grey")
    logits = np.array([0, 2, 1, -1, 0.5, -2, 0.2, 3])
    add_constant("affect", AFFECTNET, logits)
    result = fx("extract", "crops", "--features", "emotions,affect", "--set", "emotions.model=affect", *CROPS)
    assert result.exit_code == 0
    (row,) = rows("from emotions join affect using (corpus, item, frame, t, track)")
    seven = [row[name] for name in ("neutral", "happiness", "sadness", "surprise", "fear", "disgust", "anger")]
    assert seven == pytest.approx(softmax(logits[:7]), abs=1e-6)
    assert row["looks_contempt"] == pytest.approx(softmax(logits)[7], abs=1e-6)
    assert (row["emotion"], row["looks"]) == ("happiness", "Contempt")


def test_pictures_without_faces_give_a_face_network_no_rows():
    plain_pictures("walls", a="grey")
    add_constant("affect", AFFECTNET, np.arange(8))
    assert fx("extract", "walls", "--features", "affect,emotions", "--workers", 1).exit_code == 0
    assert rows("from affect") == rows("from emotions") == []


@pytest.mark.parametrize(
    "model, reason", [("few", "must give disgust"), ("colours", "reads frames"), ("absent", "no model named")]
)
def test_a_stand_in_that_cannot_give_the_seven_is_refused(model, reason):
    plain_pictures("crops", a="grey")
    add_constant("few", ["angry", "happy"], [0, 3])
    add_colours()
    result = fx("extract", "crops", "--set", f"emotions.model={model}")
    assert (result.exit_code, reason in result.stderr) == (2, True)


@pytest.mark.parametrize("name", ["faces", "frames", "emotions", "labels", "face_mesh", "../up", "Big", "2b"])
def test_a_name_that_is_taken_or_unfit_is_refused(name, own_models):
    assert add_colours(name, "--replace").exit_code == 2
    assert not (own_models / "added").exists()


def test_a_refused_replacement_keeps_the_old_model():
    add_colours()
    before = extractors()["colours"]
    assert add_colours("colours", "--replace", size=9).exit_code == 2
    assert extractors()["colours"] is before and before.model.path.exists()


def test_a_missing_manifest_is_explained():
    linear_network(CHANNEL_MEANS, [1, 3, 8, 8])
    assert "no manifest at net.json" in fx("models", "add", "colours", "net.onnx").stderr


def test_an_added_model_is_listed_with_its_terms_until_it_is_removed(own_models):
    add_constant("affect", AFFECTNET, np.arange(8))
    assert pickle.loads(pickle.dumps(extractors()["affect"])) is extractors()["affect"]
    listed = {row["name"]: row for row in json.loads(fx("models", "list", "--format", "json").stdout)}
    assert listed["affect"]["licence"] == "Research only"
    assert listed["affect"]["present"] and all(row["licence"] for row in listed.values())
    assert fx("models", "remove", "affect").exit_code == 0
    assert "affect" not in extractors() and not any((own_models / "added").iterdir())
    assert fx("models", "remove", "emotions").exit_code == 2


def test_a_damaged_copy_names_its_cure(own_models):
    add_colours()
    (own_models / "added/colours.json").write_text("{")
    assert "fx models remove colours" in fx("models", "list").stderr
    assert fx("models", "remove", "colours").exit_code == fx("models", "list").exit_code == 0


def test_pull_prints_the_folder_and_refuses_an_unknown_name(own_models):
    assert fx("models", "pull").stdout == f"{own_models}\n"
    assert fx("models", "pull", "nothing").exit_code == 2
