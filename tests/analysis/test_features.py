import numpy as np
import pytest

from fx.analysis.features import load_features, split_specs
from fx.schemas import EMOTIONS, FACES, LANDMARKS
from fx.schemas.exceptions import FxError, UsageError
from tests.analysis.simulated import item_names, put_rows, simulate


def loaded(store, *specs):
    features = load_features(store, ["sim"], split_specs(specs))
    return features.keys.tolist(), dict(zip(features.names, features.values.T.tolist(), strict=True))


@pytest.fixture
def store():
    store = simulate({"glcm_a": [1, 2, 3], "glcm_b": [4, np.nan, 6], "pitch": [0, 0, 1], "kind": ["x", "y", None]})
    items, keys = np.repeat(item_names(2), [3, 1]).tolist(), {"frame": [0, 0, 1, 0], "track": [0, 1, 0, 0]}
    put_rows(store, "sim", FACES, items, keys | {"is_main": [True, False, True, True], "yaw": [10, 90, 20, 5]})
    put_rows(store, "sim", EMOTIONS, items, keys | {"happiness": [0.25, 1, 0.75, 0.125]})
    return store


def test_a_table_gives_the_main_persons_means(store):
    assert loaded(store, "faces, EMOTIONS") == (
        ["sim/00000.jpg", "sim/00001.jpg"],
        {"faces.yaw": [15, 5], "emotions.happiness": [0.5, 0.125]},
    )


@pytest.mark.parametrize(
    ("spec", "names"),
    [
        ("glcm_*", ["made.glcm_a", "made.glcm_b"]),
        ("made.glcm_?,glcm_a", ["made.glcm_a", "made.glcm_b"]),
        ("made", ["made.glcm_a", "made.glcm_b", "made.pitch"]),
        ("made.kind", ["made.kind=x", "made.kind=y"]),
        ("happiness_mean", ["summary.happiness_mean"]),
        ("summary.happiness_hist", [f"summary.happiness_hist[{at}]" for at in range(1, 6)]),
        ("select item, yaw, [yaw, 1] as pair from faces", ["query.yaw", "query.pair[1]", "query.pair[2]"]),
    ],
)
def test_patterns_and_queries_name_columns(store, spec, names):
    assert list(loaded(store, spec)[1]) == names


def test_a_query_is_averaged_whatever_the_order_of_its_rows(store):
    sql = "select if(i % 2 = 0, '00000.jpg', '00002.jpg') as item, i from range(20000) r(i) union all select 'no', 1"
    assert loaded(store, sql) == (["sim/00000.jpg", "sim/00002.jpg"], {"query.i": [9999, 10000]})


def test_only_the_tables_behind_a_summary_column_count_as_its_setup(store):
    assert list(load_features(store, ["sim"], ["summary.happiness_*"]).recipes) == ["emotions"]
    assert list(load_features(store, ["sim"], ["select item, yaw_sd from summary"]).recipes) == ["faces"]


@pytest.mark.parametrize(
    ("spec", "error", "message"),
    [
        ("pitch", UsageError, "made.pitch or faces.pitch"),
        ("made.nothing*", UsageError, "fx schema made"),
        ("audio", FxError, "fx extract --corpus sim"),
        ("select 1 as a", UsageError, "needs a column `item`"),
        ("select item, now()::date as day from made", UsageError, "has the type"),
        ("select item, range(pitch::int + 1) as ragged from made", UsageError, "differ in length"),
    ],
)
def test_a_mistake_is_named(store, spec, error, message):
    with pytest.raises(error, match=message):
        loaded(store, spec)


def test_shape_is_free_of_place_size_and_roll():
    random = np.random.default_rng(0)
    face = random.normal(size=68) + 1j * random.normal(size=68)
    moved, opened = face * 3 * np.exp(0.4j) + 50 - 20j, face + 0.5j * (np.arange(68) == 57)
    points, items = np.array([face, moved, face, opened]), np.repeat(item_names(3), [1, 1, 2]).tolist()
    store, keys = simulate(count=3), {"frame": [0, 0, 0, 1], "track": [0] * 4}
    put_rows(store, "sim", FACES, items, keys | {"is_main": [True] * 4})
    put_rows(store, "sim", LANDMARKS, items, keys | {"xs": points.real, "ys": points.imag})
    _, shape = loaded(store, "shape")
    assert len(shape) == 4 * 68
    assert [values[0] for values in shape.values()] == pytest.approx([values[1] for values in shape.values()], abs=1e-4)
    spreads = [np.hypot(shape[f"shape.x_sd[{at}]"][2], shape[f"shape.y_sd[{at}]"][2]) for at in range(1, 69)]
    assert np.argmax(spreads) == 57
