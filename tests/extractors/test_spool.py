import pickle

import pyarrow as pa
import pytest

from fx.extractors.spool import Spool


@pytest.mark.parametrize("count", [0, 3, 300_000])
@pytest.mark.parametrize("kind", [pa.int64(), pa.dictionary(pa.int32(), pa.string())], ids=str)
def test_rows_survive_the_way_to_another_process(tmp_path, kind, count):
    column = pa.array(range(count)).cast(pa.string()).cast(kind)
    spool = Spool(tmp_path)
    for _ in range(2):
        spool.append(pa.record_batch({"value": column}))
    received = pa.Table.from_batches(pickle.loads(pickle.dumps(spool)))
    assert received["value"].equals(pa.chunked_array([column, column]))
    assert not list(tmp_path.iterdir())
