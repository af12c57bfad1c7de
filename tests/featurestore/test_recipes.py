import pyarrow as pa
import pytest

from fx.featurestore import RecipeConflict, Store
from fx.schemas import ERRORS
from fx.schemas.exceptions import FxError
from fx.schemas.table import CORPUS, ITEM, Table, column
from tests.featurestore.sample import POINTS, RECIPES, SPEEDS, bare, expected, files, fill, put

WIDER = Table("speeds", "step", (*SPEEDS.columns, column("extra", pa.int32(), "New.")))


def test_declaring_the_same_again_changes_nothing(store):
    store.declare("clips", {SPEEDS: {"sizes": (1, 2), "a": None}})
    fill(store, "a")
    before = files(store.path)
    store.declare("clips", {SPEEDS: {"a": None, "sizes": [1, 2]}, ERRORS: {}}, replace=True)
    assert files(store.path) == before
    assert Store(store.path).recipes("clips") == {"speeds": {"a": None, "sizes": [1, 2]}, "points": {"version": 1}}


@pytest.mark.parametrize("count", [0, 2])
def test_another_recipe_is_refused_by_name_and_changes_nothing(store, count):
    fill(store, "a", count=count, tables=[SPEEDS])
    before = files(store.path)
    with pytest.raises(RecipeConflict, match=r"(?s)speeds.*version was 1, now 2.*--replace") as conflict:
        store.declare("clips", {POINTS: {"version": 2}, SPEEDS: {"version": 2}})
    assert conflict.value.tables == ("speeds",)
    assert files(store.path) == before


def test_replace_drops_only_that_table_of_that_corpus(store):
    fill(store, "a")
    fill(store, "a", corpus="other")
    store.declare("clips", {SPEEDS: {"version": 2}, POINTS: {"version": 1}}, replace=True)
    assert bare(store, "speeds") == expected(SPEEDS, {"a": 1}, "other")
    assert store.contents("clips", "points") == {"a": "v1"}
    assert store.recipes("other")["speeds"] == {"version": 1}


def test_a_table_has_one_schema_for_all_corpora(store):
    fill(store, "a")
    with pytest.raises(FxError, match="other columns in corpus clips"):
        store.declare("other", {WIDER: {"version": 1}}, replace=True)
    with pytest.raises(RecipeConflict, match="columns have changed"):
        store.declare("clips", {WIDER: {"version": 1}})
    store.declare("clips", {WIDER: {"version": 1}}, replace=True)
    assert store.query("from speeds").column_names[-1] == "extra"


def remove_and_add_again(rival):
    rival.remove_corpus("clips")
    rival.add_corpus("clips", "media")
    rival.declare("clips", RECIPES)


@pytest.mark.parametrize(
    ("interfere", "message"),
    [
        (lambda rival: rival.declare("clips", {SPEEDS: {"version": 2}}), "replaced the settings of speeds"),
        (lambda rival: rival.declare("other", {WIDER: {}}), "other columns than this run writes"),
        (remove_and_add_again, "was removed"),
    ],
)
def test_a_commit_fails_whole_if_the_store_changed_since_the_declaration(store, interfere, message):
    interfere(Store(store.path))
    with pytest.raises(FxError, match=message), store.writer("clips", {}) as writer:
        put(writer, "a", tables=[POINTS, SPEEDS])
    assert bare(store, "speeds") == bare(store, "points") == []


@pytest.mark.parametrize(
    "table",
    [Table("../up", "", (ITEM,)), Table("_fx", "", (ITEM,)), Table("a", "", ()), Table("a", "", (CORPUS, ITEM))],
)
def test_a_table_that_the_store_cannot_hold_is_refused(store, table):
    with pytest.raises(FxError, match=r"cannot name a table|needs a column"):
        store.declare("clips", {table: {}})
