from pathlib import Path

import numpy as np
import onnx
import pytest
import torch

from fx import analysis
from fx.analysis.ablation import ablation
from fx.analysis.fusion.media import Files, Pixels, Sounds
from fx.analysis.fusion.resnets import ResNet50
from fx.extractors.models.backbones import RESNET50
from fx.featurestore import Store
from fx.pipeline import extract
from fx.schemas.exceptions import FxError
from tests.analysis.simulated import put_labels
from tests.fusion.corpora import RATE, tones
from tests.scenes import scene, write_image, write_video


def test_the_half_of_the_waveform_that_holds_the_effect_is_found():
    is_high = np.random.default_rng(0).random((60, 2)) < 0.5
    store, items = tones(np.where(is_high, 900, 200), seconds=0.25)
    put_labels(store, "tones", items, {"y": 0.3 + 0.4 * is_high[:, 0], "nothing": np.arange(60.0) % 2})
    settings = {"epochs": 4, "train_frames": 1, "batch": 3, "learning_rate": 0.003}
    options = {"subject": "item", "test_share": 0.4, "fits": 1, "settings": settings}
    report = ablation("tones", "y", baseline="labels.nothing", add="audio:first,audio:second", **options)
    rows = {row["slice"]: row for row in report.table.to_pylist()}
    assert rows["first"]["low"] > 0.1 and rows["second"]["low"] < 0


def test_a_model_with_sound_is_saved_whole_and_refuses_changed_files():
    store, items = tones(np.linspace(100, 2000, 8)[:, None])
    put_labels(store, "tones", items, {"y": np.arange(8.0), "split": ["train", "test"] * 4})
    model = analysis.train("tones", "y", model="fusion", subject="item", settings={"epochs": 2, "train_frames": 1})
    again = analysis.predict(model.name, "tones").predictions["value"].to_pylist()
    assert again[1::2] == pytest.approx(model.predictions["value"].to_pylist(), abs=1e-4) and np.ptp(again) > 0.01
    kernels = [tensor.dims for tensor in onnx.load(model.path).graph.initializer if len(tensor.dims) == 3]
    assert [width for width, _, size in kernels if size > 1] == [32] * 5 + [64] * 4 + [128] * 4

    Path("tones", items[0]).write_bytes(Path("tones", items[1]).read_bytes())
    with pytest.raises(FxError, match=r"0000\.wav has changed since it was extracted"):
        analysis.predict(model.name, "tones")


def test_a_long_recording_is_heard_in_excerpts_from_start_to_end():
    store, [item] = tones([[200, 500, 900]], seconds=90)
    files = Files(store, ("tones",))

    def pitches(half):
        samples = Sounds(files, half).read(f"tones/{item}").astype(float)
        return len(samples) / RATE, [abs(np.fft.rfft(part)).argmax() for part in (samples[:RATE], samples[-RATE:])]

    assert [pitches(half) for half in (None, 0, 1)] == [(60, [200, 900]), (45, [200, 500]), (45, [500, 900])]


@pytest.fixture
def scenes():
    """Three photographs and a silent video, with their ResNet-50 features."""
    RESNET50.prepare()
    for person in range(3):
        write_image(Path(f"scenes/{person}.png"), scene((person, 240, 120, 80)))
    write_video(Path("scenes/3.mp4"), [scene((0, 140 + 50 * step, 120, 80)) for step in range(4)])
    extract("scenes", features=["embeddings_resnet50"], settings={"embeddings_resnet50.frames": 1}, workers=1)
    labels = {"y": [0.2, 0.8, 0.5, 0.4], "split": ["train", "train", "test", "test"]}
    put_labels(Store(), "scenes", ["0.png", "1.png", "2.png", "3.mp4"], labels)
    return Store()


def test_fine_tuning_starts_from_the_stored_features_and_is_saved(scenes):
    [stored] = scenes.query("select vector from embeddings_resnet50 where item = '3.mp4'")["vector"].to_pylist()
    pixels, published = Pixels(Files(scenes, ("scenes",))).read("scenes/3.mp4", 1), ResNet50().eval()
    with torch.no_grad():
        np.testing.assert_allclose(published(torch.from_numpy(pixels))[0], stored, atol=1e-3)

    settings = {"epochs": 2, "finetune": True, "finetune_epochs": 1, "finetune_rate": 1e-5, "test_frames": 1}
    model = analysis.train("scenes", "y", model="fusion", subject="item", settings=settings)
    first = next(tensor for tensor in onnx.load(model.path).graph.initializer if tensor.dims == [64, 3, 7, 7])
    untouched = next(tensor for tensor in onnx.load(RESNET50.path).graph.initializer if tensor.dims == [64, 3, 7, 7])
    assert first.raw_data != untouched.raw_data
    again = analysis.predict(model.name, "scenes").predictions["value"].to_pylist()
    assert again[2:] == pytest.approx(model.predictions["value"].to_pylist(), abs=1e-4)
