import cv2
import numpy as np
import pytest
import torch

from fx.extractors.models.backbones import DINOV2, RESNET50, VGG16
from fx.extractors.models.registry import ensure_present
from tests.extractors.torch_backbones import ORACLES, normalised
from tests.scenes import bust, scene, write_image, write_video

FEATURES = {DINOV2: "embeddings", RESNET50: "embeddings_resnet50", VGG16: "embeddings_vgg16"}


@pytest.fixture(autouse=True)
def _present():
    ensure_present(FEATURES)


@pytest.mark.parametrize("model", FEATURES, ids=lambda model: model.name)
def test_vectors_match_the_torch_model(measure, tmp_path, model):
    pixels = cv2.resize(bust(), (224, 224))
    # Wider than the network's input, so that only its centre may count.
    path = write_image(tmp_path / "a.png", np.pad(pixels, ((0, 0), (50, 50), (0, 0))))
    (row,) = measure(path, FEATURES[model], others={"of": "frame"})[FEATURES[model]].itertuples()
    if model is VGG16:
        pixels = cv2.merge([cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)] * 3)
    with torch.inference_mode():
        expected = ORACLES[model](model.download())(normalised(pixels[None]))[0].numpy()
    assert np.isnan(row.track)
    assert np.linalg.norm(row.vector - expected) < 1e-3 * np.linalg.norm(expected)


@pytest.mark.parametrize(
    ("settings", "fps", "frames"),
    [({}, None, [0, 25]), ({"frames": 3}, None, [5, 15, 25]), ({"frames": 2}, 5, [10, 25])],
)
def test_frames_are_taken_at_a_rate_or_evenly(measure, tmp_path, settings, fps, frames):
    path = write_video(tmp_path / "a.mp4", [scene()] * 30)
    assert measure(path, "embeddings_resnet50", fps, settings)["embeddings_resnet50"].frame.tolist() == frames


def test_a_face_has_its_track_and_much_the_same_vector_anywhere(measure, tmp_path):
    path = write_image(
        tmp_path / "a.png", scene((0, 120, 120, 80), (0, 350, 140, 95), (1, 590, 120, 80), size=(720, 270))
    )
    rows = measure(path, "embeddings", others={"of": "face"})["embeddings"].sort_values("track")
    assert rows.track.tolist() == [0, 1, 2]
    alike = np.corrcoef(np.stack(rows.vector))[0]
    assert alike[1] > max(0.9, alike[2])
