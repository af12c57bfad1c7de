import random
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fx.featurestore import merging
from fx.schemas import ITEMS, SCORES
from fx.schemas.exceptions import FxError
from tests.featurestore.commands import fx
from tests.featurestore.sample import POINTS, SPEEDS, bare, expected, files, fill, parts, put_rows, put_values

EVERY = dict.fromkeys("abcde", 1)


@pytest.fixture
def store(store):
    """Two extracted tables, each with the parts (a, b), (c, d) and (e)."""
    store.declare("clips", {table: {"feature": table.name} for table in (SPEEDS, POINTS)})
    for items in ("ab", "cd", "e"):
        fill(store, *items)
    return store


def found(store, **options):
    return [(one.fault, one.table, one.items) for one in store.check(**options).problems]


def run(store, *arguments):
    return fx("store", *arguments, "--store", store.path)


def flip(part, at=40):
    content = bytearray(part.read_bytes())
    content[at] ^= 0x10
    part.write_bytes(content)


def test_a_sound_store_is_left_alone(store):
    before = files(store.path)
    assert (run(store, "check").exit_code, found(store, repair=True)) == (0, [])
    assert files(store.path) == before


@pytest.mark.parametrize(
    ("harm", "fault"),
    [
        (flip, "damaged"),
        (lambda part: flip(part, -6), "damaged"),
        (lambda part: part.write_bytes(part.read_bytes()[:-50]), "half-written"),
        (lambda part: part.write_bytes(b""), "half-written"),
        (lambda part: pq.write_table(pa.table({"item": ["z"]}), part), "foreign"),
    ],
)
def test_just_a_faulty_parts_items_are_lost(store, harm, fault):
    part = parts(store, "speeds")[1]
    harm(part)
    content, result = part.read_bytes(), run(store, "check")
    assert result.exit_code == 1
    assert all(text in result.stdout for text in (part.name, "    c\n    d\n", "--repair", "fx extract --corpus clips"))
    assert found(store, corpus="other") == []
    assert found(store, repair=True) == [(fault, "speeds", ["c", "d"])]
    assert list(files(store.path / "_fx/set_aside").values()) == [content]
    assert (found(store), store.check().lacking) == ([], {("clips", "speeds"): ["c", "d"]})
    fill(store, "c", "d", tables=[SPEEDS])
    assert bare(store, "speeds") == expected(SPEEDS, EVERY)
    store.remove_corpus("clips")
    assert files(store.path / "_fx/set_aside") == {}


def test_no_changed_byte_changes_the_rows_unnoticed(store):
    part = parts(store, "points")[0]
    content, truth = part.read_bytes(), bare(store, "points")
    for at in random.Random(0).sample(range(len(content)), 50):
        flip(part, at)
        assert found(store) or bare(store, "points") == truth, at
        part.write_bytes(content)


def test_items_are_named_when_every_table_has_lost_them(store):
    put_rows(store, ITEMS, [{"item": "e"}])
    store.save_file_stamps("clips", {"e": ("stamp", "hash")})
    for table in ("items", "speeds", "points"):
        parts(store, table)[-1].write_bytes(b"PAR1")
    assert all("e" in items for _, _, items in found(store))


def test_of_two_parts_with_one_item_the_newer_stays(store, tmp_path):
    old = parts(store, "speeds")[0]
    shutil.copy(old, tmp_path / "backup")
    fill(store, "a", version=2)
    store.prune("clips", ["b"])
    shutil.copy(tmp_path / "backup", old)
    shutil.copy(parts(store, "points")[0], store.path / "points/corpus=clips/copy.parquet")
    with pytest.raises(FxError, match="duplicated"):
        store.compact()
    assert found(store, repair=True) == [("duplicated", "speeds", ["a"]), ("duplicated", "points", ["c", "d"])]
    assert (found(store), bare(store, "speeds")) == ([], expected(SPEEDS, EVERY | {"a": 2}))


def test_strays_and_parts_of_other_settings_are_foreign(store):
    fill(store, "z", corpus="other")
    shutil.copy(parts(store, "speeds")[-1], store.path / "speeds/corpus=clips")
    for name in ("notes.txt", "corpus=clips/.hidden.parquet", "corpus=gone/part.parquet", ".DS_Store"):
        (store.path / "speeds" / name).parent.mkdir(exist_ok=True)
        (store.path / "speeds" / name).write_text("mine")
    assert run(store, "check").stdout.count("No row of the store is lost") == 4
    assert run(store, "check", "--repair").exit_code == 0
    assert bare(store, "speeds") == expected(SPEEDS, EVERY) + expected(SPEEDS, {"z": 1}, "other")


def test_what_cannot_be_extracted_says_so(store):
    put_values(store, {"a": {"age": 3}})
    put_rows(store, SCORES, [{"model": "ridge"}])
    assert found(store) == []
    parts(store, "label_values")[0].write_bytes(b"PAR1")
    flip(parts(store, "scores")[0])
    text = run(store, "check").stdout
    assert all(words in text for words in ("Import it again", "1 model of scores:\n    ridge", "`fx train`"))
    assert "fx extract" not in text


@pytest.mark.parametrize("sql", ["from speeds", "from summary"])
def test_a_query_names_the_part_and_the_check(store, sql):
    put_rows(store, ITEMS, [{"item": "a"}])
    part = parts(store, "speeds")[0]
    part.write_bytes(b"PAR1")
    with pytest.raises(FxError, match=f"(?s){part.name}.*fx store check") as failure:
        store.query(sql)
    assert len(str(failure.value).splitlines()) == 2


def test_compacting_keeps_rows_and_ledgers(store, monkeypatch):
    monkeypatch.setattr(merging, "FULL_ITEMS", 4)
    fill(store, "f", count=0)
    ledger = store.contents("clips", "speeds")
    lines = run(store, "compact", "--format", "csv").stdout.splitlines()
    assert lines[1:] == ['"points","clips",4,2', '"speeds","clips",4,2']
    assert (bare(store, "speeds"), store.contents("clips", "speeds")) == (expected(SPEEDS, EVERY), ledger)
    before = files(store.path)
    store.compact("clips")
    assert files(store.path) == before
