import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from fx.cli.main import main
from fx.extractors.media import yuv
from fx.extractors.models.mediapipe import FACE_DETECTOR, MediaPipeModel
from fx.extractors.models.model import Model
from fx.extractors.models.registry import pull_models
from fx.extractors.models.sessions import NetworkError
from fx.extractors.models.silero import SPEECH_DETECTOR
from fx.pipeline.doctor import contents, diagnose, installation
from fx.pipeline.doctor.known_values import check_known_values


def by_name(findings):
    return {finding.name: finding for finding in findings}


@pytest.fixture
def no_models(tmp_path, monkeypatch):
    monkeypatch.setenv("FX_MODELS", str(tmp_path / "models"))
    return tmp_path / "models"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Make a package look installed, ahead of any real one."""

    def install(name, version):
        (folder := tmp_path / f"site/{name.replace('-', '_')}-{version}.dist-info").mkdir(parents=True)
        (folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        monkeypatch.syspath_prepend(folder.parent)

    return install


def test_a_sound_installation_passes_every_self_test(tmp_path):
    pull_models()
    found = list(check_known_values(gpu=False))
    assert [finding.status for finding in found] == ["ok"] * 7, found


def test_missing_models_and_store_are_no_fault_and_nothing_is_fetched_or_made(no_models, tmp_path, monkeypatch):
    monkeypatch.setattr(Model, "prepare", lambda model: pytest.fail("a download"))
    monkeypatch.setattr(MediaPipeModel, "fetch", lambda model: pytest.fail("a download"))
    result = CliRunner().invoke(main, ["doctor"])
    assert result.exit_code == 0, result.output
    lines = [" ".join(line.split()) for line in result.output.splitlines()]
    for start in "absent face_detector", "absent extraction", "ok emotions SHA-256", "ok providers", "Faults: 0.":
        assert any(line.startswith(start) for line in lines), start
    assert list(tmp_path.iterdir()) == []


def test_both_onnxruntime_wheels_are_a_fault_with_a_fix(install, no_models):
    install("onnxruntime", "1.30.0")
    install("onnxruntime-gpu", "1.30.0")
    result = CliRunner().invoke(main, ["doctor"])
    assert result.exit_code == 1
    assert "pip uninstall onnxruntime onnxruntime-gpu" in result.output


def test_a_second_opencv_is_a_warning_and_an_old_library_a_fault(install):
    install("opencv-python", "4.12.0")
    install("av", "12.0.0")
    found = by_name([*installation.check_clashes(), *installation.check_versions()])
    assert (found["opencv"].status, found["av"].status, found["numpy"].status) == ("warning", "fault", "ok")
    assert "pip uninstall opencv-python opencv-python-headless" in found["opencv"].fix
    assert 'pip install "av<19,>=18"' in found["av"].fix


@pytest.mark.parametrize(
    ("is_needed", "driver", "status"),
    [(False, None, "absent"), (False, "nvidia-smi", "warning"), (True, None, "fault")],
)
def test_cuda_that_does_not_load_matters_only_where_it_is_wanted(monkeypatch, is_needed, driver, status):
    def fail(gpu):
        raise NetworkError("CUDA cannot be used: no cuDNN.\nInstall it.")

    monkeypatch.setattr(installation, "check_cuda", fail)
    monkeypatch.setattr(shutil, "which", lambda name: driver)
    cuda = by_name(installation.check_devices(is_gpu_needed=is_needed))["CUDA"]
    assert (cuda.status, cuda.detail) == (status, "CUDA cannot be used: no cuDNN.")


def test_damaged_models_are_named(no_models):
    for model in FACE_DETECTOR, SPEECH_DETECTOR:
        model.keep(b"half a download")
    faults = [finding for finding in contents.check_models() if finding.status == "fault"]
    assert [finding.fix for finding in faults] == [
        f"Run `fx models pull --force {name}`." for name in ("face_detector", "speech_detector")
    ]


def test_a_wrong_value_fails_the_self_test(no_models, monkeypatch):
    monkeypatch.setattr(yuv.cv2, "COLOR_YUV2RGB_I420", yuv.cv2.COLOR_YUV2BGR_I420)
    (fault,) = (finding for finding in diagnose() if finding.status == "fault")
    assert fault.name == "video"
    assert "expected [255, 0, 0]" in fault.detail


def test_the_stores_state(store, clips):
    assert by_name(contents.check_store(store))["clips"].detail == "4 items in 5 tables"
    clips.rename(clips.with_name("away"))
    corpus = by_name(contents.check_store(store))["clips"]
    assert (corpus.status, "fx corpus move clips" in corpus.fix) == ("warning", True)
    part = next(store.path.glob("faces/*/*.parquet"))
    part.write_bytes(part.read_bytes()[:-20])
    (fault,) = (finding for finding in contents.check_store(store) if finding.status == "fault")
    assert part.name in fault.detail


def test_a_library_that_does_not_load_is_named_without_a_traceback(tmp_path):
    (tmp_path / "cv2.py").write_text("raise ImportError('libGL.so.1: cannot open shared object file')")
    code = "from fx.cli.main import main; main(['doctor'])"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.returncode, "libGL.so.1" in result.stderr, "Traceback" in result.stderr) == (1, True, False)
