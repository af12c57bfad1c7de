import hashlib
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from fx.extractors.media.picture import RgbPicture, planar_batch
from fx.extractors.models import mediapipe, sessions
from fx.extractors.models.engine import Engine
from fx.extractors.models.mediapipe import FACE_DETECTOR, FACE_MESH, NETWORKS, SEGMENTER
from fx.extractors.models.sessions import NetworkError, open_session
from fx.extractors.motion.segmenter import segment
from fx.schemas.exceptions import FxError
from tests.scenes import bust, scene


@pytest.fixture(scope="module")
def weights():
    return mediapipe.download_weights()


def by_tflite(model, weights, picture):
    oracle = Interpreter(model_content=weights[model])
    oracle.allocate_tensors()
    (entry,) = oracle.get_input_details()
    picture = cv2.resize(picture, entry["shape"][2:0:-1])
    oracle.set_tensor(entry["index"], np.interp(picture[None], (0, 255), model.input_range).astype(np.float32))
    oracle.invoke()
    return picture, [oracle.get_tensor(details["index"]).ravel() for details in oracle.get_output_details()]


@pytest.mark.parametrize("model", [model for model in NETWORKS if not model.shortcut], ids=lambda model: model.name)
def test_converted_networks_match_tflite(model, weights, tmp_path):
    assert hashlib.sha256(weights[model]).hexdigest() == model.sha256
    pictures, expected = zip(*(by_tflite(model, weights, bust(person)[20:220]) for person in (0, 1)), strict=True)
    (tmp_path / "model.onnx").write_bytes(model.converted(weights[model]))
    outputs = open_session(tmp_path / "model.onnx", None).run(None, {"image": planar_batch(pictures)})
    for output, oracle in zip(outputs, zip(*expected, strict=True), strict=True):
        np.testing.assert_allclose(output, oracle, atol=3e-3, rtol=1e-4)


def test_the_coarsened_segmenter_marks_what_tflites_does(weights, engine):
    picture, (probabilities,) = by_tflite(SEGMENTER, weights, scene((0, 240, 110, 90)))
    ours, theirs = next(segment([RgbPicture(picture)], engine)).ravel() > 0, probabilities > 0.5
    assert (ours & theirs).sum() / (ours | theirs).sum() > 0.94


def test_without_an_index_the_download_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setenv("FX_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    with pytest.raises(FxError, match="fx models pull"):
        FACE_MESH.fetch()
    assert not list(tmp_path.rglob("*.onnx"))


def test_a_wheel_with_another_hash_is_refused(monkeypatch):
    def download(command, **_):
        Path(command[-1], "mediapipe-0.10.21.whl").write_bytes(b"something else")
        return subprocess.CompletedProcess(command, 0)

    monkeypatch.setattr(subprocess, "run", download)
    with pytest.raises(FxError, match="wrong SHA-256"):
        mediapipe.download_weights()


def test_onnxruntime_leaves_no_telemetry_behind(engine, tmp_path):
    code = f"from fx.extractors.models.sessions import open_session; open_session({str(FACE_MESH.path)!r}, None)"
    environment = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    assert not list(tmp_path.rglob("*"))


class SummingSession:
    """Sums each picture, as a device would that has room for `room` of them."""

    def __init__(self, room=1000, complaint="Failed to allocate memory for requested buffer of size 1024"):
        self.room, self.complaint, self.sizes = room, complaint, []

    def get_inputs(self):
        return [SimpleNamespace(name="image")]

    def run(self, _, inputs):
        batch = inputs["image"]
        if len(batch) > self.room:
            raise RuntimeError(self.complaint)
        self.sizes.append(len(batch))
        return [batch.reshape(len(batch), -1).sum(axis=1)]


def requests(counts, shape=(3, 4, 4), model=FACE_MESH):
    random = np.random.default_rng(len(counts))
    return [(model, random.integers(0, 256, (count, *shape), np.uint8)) for count in counts]


def check_answers(engine, asked):
    for (_, pictures), (sums,) in zip(asked, engine.answer(asked), strict=True):
        assert sums.tolist() == pictures.sum(axis=(1, 2, 3)).tolist()


@pytest.mark.parametrize(("steady", "sizes"), [(False, [11, 3, 5]), (True, [16, 4, 8])])
def test_requests_of_one_network_and_shape_share_a_batch(steady, sizes):
    session = SummingSession()
    asked = requests([1, 4]) + requests([3], (3, 8, 4)) + requests([5], model=FACE_DETECTOR) + requests([6])
    check_answers(Engine(lambda _: session, 1 << 20, steady_shapes=steady), asked)
    assert session.sizes == sizes


@pytest.mark.parametrize("room", [1, 5, 20])
def test_running_out_of_memory_shrinks_the_batch_for_good(room):
    session = SummingSession(room)
    engine = Engine(lambda _: session, 1 << 20, steady_shapes=True)
    check_answers(engine, requests([30, 1, 40]))
    assert room / 4 <= max(session.sizes) <= room
    session.complaint = "it should not have tried again"
    check_answers(engine, requests([64]))


@pytest.mark.parametrize(
    ("session", "cause"), [(SummingSession(0), "not enough memory"), (SummingSession(0, "bad"), "bad")]
)
def test_what_shrinking_cannot_mend_stops_the_run(session, cause):
    with pytest.raises(NetworkError, match=cause):
        Engine(lambda _: session, 1 << 20, steady_shapes=True).answer(requests([9]))


def test_batching_does_not_change_a_real_networks_values(engine):
    pictures = np.array([cv2.resize(bust(person), (192, 192)).transpose(2, 0, 1) for person in range(5)])
    batched = Engine(lambda path: open_session(path, None), 32 << 20, steady_shapes=True)
    np.testing.assert_allclose(batched(FACE_MESH, pictures)[0], engine(FACE_MESH, pictures)[0], atol=1e-3)


@pytest.mark.parametrize(
    ("builds", "providers", "cause"),
    [
        (["onnxruntime", "onnxruntime-gpu"], ["CUDAExecutionProvider"], "both installed"),
        (["onnxruntime"], ["CPUExecutionProvider"], "CPU only"),
        (["onnxruntime-gpu"], ["CUDAExecutionProvider"], r"libcudnn.so.9: cannot open.*\n.*pip install"),
    ],
)
def test_cuda_never_falls_back_to_the_cpu(monkeypatch, builds, providers, cause):
    def falling_back(*_, **__):
        os.write(2, b"Failed to load library x.so with error: libcudnn.so.9: cannot open shared object file: No such")
        return SimpleNamespace(get_providers=lambda: ["CPUExecutionProvider"])

    monkeypatch.setattr(sessions, "installed_builds", lambda: builds)
    monkeypatch.setattr(sessions, "_load_cuda", sessions._load_cuda.__wrapped__)
    monkeypatch.setattr(sessions.runtime(), "get_available_providers", lambda: providers)
    monkeypatch.setattr(sessions.runtime(), "preload_dlls", lambda: None)
    monkeypatch.setattr(sessions.runtime(), "InferenceSession", falling_back)
    with pytest.raises(NetworkError, match=cause):
        Engine.on(0)
