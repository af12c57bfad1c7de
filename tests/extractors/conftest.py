import pyarrow as pa
import pytest

from fx.extractors.faces.extractors import FaceSettings
from fx.extractors.item import Job, extract_item
from fx.extractors.media.open import open_media
from fx.extractors.models.engine import Engine
from fx.extractors.models.registry import pull_models
from fx.extractors.registry import extractors


@pytest.fixture(scope="session")
def engine():
    pull_models()
    return Engine.on(None)


@pytest.fixture
def measure(engine, tmp_path):
    """Extract one file in this process, and return its tables as data frames.

    Keywords are face settings, and `others` the other features'.
    """

    def measure(path, features="faces", fps=None, others=None, **settings):
        faces = FaceSettings(**settings)
        kinds = [extractors()[name] for name in features.split(",")]
        job = Job(
            {kind: faces if kind.name == "faces" else kind.Settings(**others or {}) for kind in kinds}, faces, fps
        )
        rows = extract_item(open_media(path), path.name, job, engine, tmp_path).rows
        return {table.name: pa.Table.from_batches(spool, table.arrow).to_pandas() for table, spool in rows.items()}

    return measure
