import pickle

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fx.extractors.columns import to_arrow
from fx.extractors.spool import Spool

FLOATS = st.none() | st.floats(width=32)


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        (pa.int32(), st.none() | st.integers(-9, 9)),
        (pa.bool_(), st.none() | st.booleans()),
        (pa.string(), st.none() | st.text()),
    ],
)
@given(st.data())
def test_arrays_equal_pyarrows_own(kind, values, drawn):
    column = drawn.draw(st.lists(values))
    assert to_arrow(column, kind).equals(pa.array(column, kind))


@given(st.lists(FLOATS))
def test_what_is_not_finite_is_null(values):
    assert to_arrow(values, pa.float32()).to_pylist() == [
        v if v is not None and np.isfinite(v) else None for v in values
    ]


@pytest.mark.parametrize("kind", [pa.list_(pa.float32()), pa.list_(pa.float32(), 2)])
def test_a_list_with_a_gap_is_null(kind):
    array = to_arrow(np.array([[1, 2], [np.nan, 0], [3, 4]]), kind)
    array.validate(full=True)
    assert array.to_pylist() == [[1, 2], None, [3, 4]]


def test_a_long_spool_waits_on_disk_and_cleans_up(tmp_path):
    spool = Spool(tmp_path)
    for start in range(0, 1_000_000, 10_000):
        spool.append(pa.record_batch({"n": np.arange(start, start + 10_000)}))
    sent = pickle.dumps(spool)
    assert len(sent) < 1.1e6
    assert pa.Table.from_batches(pickle.loads(sent))["n"].to_pylist() == list(range(1_000_000))
    assert not list(tmp_path.iterdir())
