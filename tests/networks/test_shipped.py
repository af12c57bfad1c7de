import hashlib
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest
from msgspec import json, structs

from fx.extractors.models.manifest import Manifest, Terms
from fx.extractors.models.shipped import shipped_models
from fx.featurestore import Store
from fx.pipeline import extract
from fx.schemas.predictions import EMOTION_CLASSES

EMOTIONS = list(EMOTION_CLASSES)


def extracted(data, name, files, features, backend):
    """The main face's rows for these members of a set's archive, in their order."""
    with zipfile.ZipFile(data / f"{name}.zip") as archive:
        archive.extractall(members=[f"{name}/{file}" for file in files])
    extract(Path(name), features=features, settings={"faces.backend": backend})
    rows = Store().query(f"from {features} join faces using (corpus, item, frame, t, track) where is_main")
    return rows.to_pandas().set_index("item").loc[list(files)]


@pytest.mark.parametrize("name", shipped_models())
def test_a_shipped_network_is_small_and_is_what_its_hash_and_card_say(name):
    model = shipped_models()[name]
    content = model.path.read_bytes()
    assert len(content) < 5_000_000
    assert hashlib.sha256(content).hexdigest() == model.sha256
    inside = json.decode(onnx.load_from_string(content).doc_string, type=Manifest)
    assert inside == structs.replace(model.manifest, sha256="", **structs.asdict(Terms()))
    assert model.manifest.licence in model.path.with_suffix(".md").read_text(encoding="utf-8")


def test_declaring_the_features_loads_no_heavy_library():
    script = "import sys; from fx.extractors.registry import extractors; extractors(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "fx.extractors.predictions.emotions" in modules
    assert not {"torch", "onnx", "pandas"} & set(modules)


def test_emotions_agree_with_the_raters_of_held_out_faces(data):
    votes = pd.read_csv(data / "ferplus.csv", index_col="file").query("split == 'validation'")[EMOTIONS]
    truth = votes[votes.max(axis=1) > 5].idxmax(axis=1).sample(250, random_state=0)
    rows = extracted(data, "ferplus", truth.index, "emotions", "crop")
    np.testing.assert_allclose(rows[EMOTIONS].sum(axis=1), 1, atol=1e-5)
    assert rows.emotion.tolist() == rows[EMOTIONS].idxmax(axis=1).tolist()
    assert (rows.emotion.to_numpy() == truth.to_numpy()).mean() > 0.82


def test_emotions_carry_over_to_photographs(data):
    with zipfile.ZipFile(data / "london.zip") as archive:
        files = sorted(name.removeprefix("london/") for name in archive.namelist() if name.endswith("jpg"))
    smiling = [file for file in files if file.startswith("smiling_front")]
    people = {Path(file).name[:3] for file in smiling}
    neutral = [file for file in files if file.startswith("neutral_front") and Path(file).name[:3] in people]
    rows = extracted(data, "london", smiling + neutral, "emotions", "mediapipe")
    assert (rows.happiness[smiling].to_numpy() > rows.happiness[neutral].to_numpy()).mean() >= 0.97
    assert (rows.emotion[neutral] == "neutral").mean() >= 0.85


def test_attributes_agree_with_the_labels_of_held_out_faces(data):
    truth = pd.read_csv(data / "utkface.csv").query("split == 'validation'").sample(200, random_state=0)
    rows = extracted(data, "utkface", truth.file, "attributes", "crop")
    assert np.abs(rows.age.to_numpy() - truth.age).mean() < 7
    assert ((rows.p_female.to_numpy() > 0.5) == (truth.gender == "female")).mean() > 0.86
