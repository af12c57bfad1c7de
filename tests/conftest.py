import os
from pathlib import Path

import pytest
from hypothesis import settings

# On a busy machine, PyTorch's threads wait for each other far longer than they work.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    for item in items:
        if "data" in item.fixturenames:
            item.add_marker(pytest.mark.real_data)


@pytest.fixture(scope="session")
def data():
    """The folder of real, labelled data."""
    if not os.environ.get("FX_TEST_DATA"):
        pytest.skip("FX_TEST_DATA is not set")
    return Path(os.environ["FX_TEST_DATA"])


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Keep each test away from the user's store."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FX_STORE", raising=False)
