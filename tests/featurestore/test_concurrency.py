from contextlib import ExitStack

import pytest

from fx.featurestore import Store
from tests.featurestore.sample import POINTS, SPEEDS, bare, expected, fill, in_order, parts, process, put


def test_processes_that_make_one_store_and_put_the_same_items_leave_each_once(tmp_path):
    code = """
print("ready"), input()
store = new_store(store.path, "clips")
with store.writer("clips", {}) as writer:
    for index in range(40):
        put(writer, f"shared{index}", int(sys.argv[2]))
        put(writer, f"own{sys.argv[2]}-{index}")
        writer.commit()
"""
    store = Store(tmp_path / "store")
    with ExitStack() as stack:
        children = [stack.enter_context(process(code, store.path, version)) for version in (1, 2)]
        assert [child.stdout.readline() for child in children] == ["ready\n"] * 2
        for child in children:
            print(file=child.stdin, flush=True)
        assert [child.wait() for child in children] == [0, 0]
    versions = {item: int(mark[1:]) for item, mark in store.contents("clips", "speeds").items()}
    assert len(versions) == 120
    for table in (SPEEDS, POINTS):
        assert bare(store, table.name) == expected(table, versions)
        assert len(parts(store, table.name)) < 20


@pytest.mark.parametrize("writable", [True, False])
def test_a_query_sees_one_commit_while_a_writer_goes_on(store, read_only, writable):
    code = """
import itertools, time
with store.writer("clips", {}) as writer:
    for version in itertools.count(1):
        put(writer, "changing", version)
        put(writer, f"item{version}", version)
        writer.commit()
        print(version), time.sleep(0.005)
"""
    sql = """
        select max(version) as latest, count(*) as rows, min(version) filter (item = 'changing') as changing
        from (select item, version from speeds union all select item, version from points)
    """
    with process(code, store.path) as child:
        child.stdout.readline()
        if not writable:
            read_only(store.path)
        seen = set()
        while len(seen) < 15:
            assert child.poll() is None
            [row] = store.query(sql).to_pylist()
            assert (row["rows"], row["changing"]) == (4 * (row["latest"] + 1), row["latest"])
            seen.add(row["latest"])


@pytest.mark.parametrize("links", [True, False])
def test_an_open_stream_neither_blocks_a_writer_nor_sees_it(store, monkeypatch, links):
    def unsupported(*args, **kwargs):
        raise PermissionError

    if not links:
        monkeypatch.setattr("os.link", unsupported)
    fill(store, "a")
    fill(store, "b")
    # The second file is first opened after millions of rows, when the writer has deleted it.
    with store.stream("select null as item from range(20_000_000) union all select item from speeds") as reader:
        store.remove_corpus("clips")
        assert parts(store, "speeds") == []
        items = [item for batch in reader for item in batch["item"].drop_null().to_pylist()]
    assert items == ["a", "a", "b", "b"]


def test_a_live_writer_keeps_its_scratch_folder(store):
    with store.writer("clips", {}) as writer:
        (writer.scratch / "spill").write_text("rows")
        put(writer, "a")
        fill(Store(store.path), "a", "b", version=2)
        assert (writer.scratch / "spill").read_text() == "rows"
    assert not writer.scratch.exists()
    assert in_order(store.query("from speeds").to_pylist()) == expected(SPEEDS, {"a": 1, "b": 2})
