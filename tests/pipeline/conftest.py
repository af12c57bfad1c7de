import shutil

import pytest

from fx.featurestore import Store
from fx.pipeline import extract
from tests.scenes import scene, write_image, write_video

FEATURES = "faces,landmarks,motion"


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """A folder of two clips and two stills, and beside it a store of their features."""
    root = tmp_path_factory.mktemp("original")
    write_video(root / "clips/walk.mp4", (scene((0, 150 + 4 * index, 120, 80)) for index in range(20)))
    write_video(root / "clips/day 2/Pair.MKV", [scene((0, 120, 120, 80), (1, 350, 120, 60))] * 8)
    write_image(root / "clips/--o'neill [1] é.jpg", scene((0, 240, 120, 80)))
    write_image(root / "clips/empty room.png", scene())
    extract(root / "clips", store=root / "store", features=FEATURES, workers=1)
    return root


@pytest.fixture
def clips(original, tmp_path):
    return shutil.copytree(original / "clips", tmp_path / "clips")


@pytest.fixture
def store(original, clips, tmp_path):
    """The default store, up to date with `clips`."""
    store = Store(shutil.copytree(original / "store", tmp_path / "fx-store"))
    store.move_corpus("clips", clips)
    return store


@pytest.fixture
def expected(original):
    return rows(Store(original / "store"))


def rows(store, tables=("items", "frames", "faces", "landmarks", "motion")):
    return {table: store.query(f"from {table} order by all").to_pylist() for table in tables}


def column(store, sql):
    return store.query(sql)[0].to_pylist()


def counts(report):
    return report.done, report.skipped, report.failed
