import pyarrow as pa
import pytest

from fx.featurestore.main_person import main_person_rows
from fx.schemas import EMBEDDINGS, FACES, PREDICTIONS, RATER_VALUES, SCORES
from fx.schemas.exceptions import FxError
from fx.schemas.table import ITEM, Table, column
from tests.featurestore.sample import put_rows, put_values


def test_the_views_have_their_keys_before_anything_is_imported(store):
    assert store.query("from labels").schema == pa.schema(dict.fromkeys(("corpus", "item", "split", "subject"), "str"))
    assert store.query("from raters").column_names == ["corpus", "rater"]


def test_labels_are_wide_and_typed(store):
    put_values(store, {"a": {"score": 0.1 + 0.2, "Subject": 7, "id": "001"}, "b": {"score": None, "split": "train"}})
    assert store.query("from labels order by item").to_pylist() == [
        {"corpus": "clips", "item": "a", "split": None, "subject": "7", "score": 0.1 + 0.2, "id": "001"},
        {"corpus": "clips", "item": "b", "split": "train", "subject": None, "score": None, "id": None},
    ]
    assert store.schema("labels")["type"].to_pylist()[-2:] == ["float64", "string"]


def test_corpora_share_a_name_whatever_its_case_or_type(store):
    put_values(store, {"a": {"Age": 30, "own": 1}})
    put_values(store, {"a": {"age": "young"}}, "other")
    assert store.query("select corpus, age from labels order by all").to_pydict()["Age"] == ["30", "young"]
    assert store.query("select * exclude (split, subject) from labels", corpus="clips").to_pylist() == [
        {"corpus": "clips", "item": "a", "Age": 30.0, "own": 1.0}
    ]
    assert store.schema("labels", "other")["column"].to_pylist()[4:] == ["age"]


def test_any_name_stays_text_and_no_value_is_lost(store):
    names = ['a"b', "c'); drop view labels; --", "=1+1", "<script>", "0", "slot", "value", "?", "$x", "é", "{}"]
    clashing = {"x": "x", "X": "X_2", "x_1": "x_1", "ITEM": "ITEM_1", "": "unnamed", "n\0l": "n l"}
    put_values(store, {"a": {name: index for index, name in enumerate([*names, *clashing])}})
    (row,) = store.query("select * exclude (corpus, item, split, subject) from labels").to_pylist()
    assert row == {name: index for index, name in enumerate([*names, *clashing.values()])}


def test_raters_are_wide(store):
    put_values(store, {"r1": {"age": 30, "sex": "f"}}, table=RATER_VALUES)
    assert store.query("from raters").to_pylist() == [{"corpus": "clips", "rater": "r1", "age": 30, "sex": "f"}]


def test_no_table_takes_a_views_name(store):
    with pytest.raises(FxError, match="views"):
        store.declare("clips", {Table("labels", "item", (ITEM,)): {}})


def test_pruning_spares_tables_with_another_key(store):
    own = Table("sessions", "session", (column("session", pa.string(), "Its id."),), key="session")
    put_rows(store, SCORES, [{"model": "a"}])
    put_rows(store, PREDICTIONS, [{"model": "a", "item": "a"}])
    put_rows(store, own, [{"session": "a"}])
    store.prune("clips", ["a"])
    assert [store.query(f"from {name}").num_rows for name in ("scores", "predictions", "sessions")] == [1, 1, 1]


def test_the_main_persons_rows_include_those_of_whole_frames(store):
    put_rows(store, FACES, [{"item": "a", "track": track, "is_main": track == 1} for track in (0, 1, 1)])
    put_rows(store, EMBEDDINGS, [{"item": "a", "track": 0}, {"item": "a", "track": 1}, {"item": "b"}])
    rows = store.query(f"select item, track from ({main_person_rows('embeddings', EMBEDDINGS.arrow)}) order by item")
    assert rows.to_pylist() == [{"item": "a", "track": 1}, {"item": "b", "track": None}]
