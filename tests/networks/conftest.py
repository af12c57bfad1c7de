import shutil

import pytest

from fx.extractors.models.mediapipe import NETWORKS
from fx.extractors.models.registry import ensure_present


@pytest.fixture(autouse=True)
def own_models(tmp_path_factory, monkeypatch):
    """Keep added models out of the user's folder, without downloading MediaPipe's again."""
    ensure_present(NETWORKS)
    folder = tmp_path_factory.mktemp("models")
    for model in NETWORKS:
        shutil.copy(model.path, folder)
    monkeypatch.setenv("FX_MODELS", str(folder))
    return folder
