from pathlib import Path

import pytest

from fx.featurestore import Store


@pytest.fixture
def store():
    """With a corpus `faces` of three files that have not been extracted."""
    Path("faces").mkdir()
    for name in ("a_happy.mp4", "a_sad.mp4", "b_happy.mp4"):
        Path("faces", name).write_bytes(b"x")
    store = Store()
    store.add_corpus("faces", "faces")
    return store
