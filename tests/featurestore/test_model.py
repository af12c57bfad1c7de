"""Random histories, against a store that is a dictionary."""

import tempfile
from contextlib import ExitStack

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from fx.featurestore import RecipeConflict, merging
from tests.featurestore.sample import POINTS, SPEEDS, bare, batch, in_order, new_store, rows

ITEMS = st.sampled_from(["a", "b", "c", "d", "é/e", "f"])
TABLES = st.sampled_from([SPEEDS, POINTS])


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.store = new_store(self.stack.enter_context(tempfile.TemporaryDirectory(dir=".")), "clips")
        self.writers = self.stack.enter_context(ExitStack())
        self.model, self.version = {}, 1
        self.open_writers()

    def open_writers(self):
        self.pair = [self.writers.enter_context(self.store.writer("clips", {"run": run})) for run in "12"]

    @rule(
        which=st.integers(0, 1),
        puts=st.lists(st.tuples(ITEMS, st.dictionaries(TABLES, st.sampled_from([0, 1, 3, 300])), st.sets(TABLES))),
    )
    def put_and_commit(self, which, puts):
        for item, counts, drop in puts:
            self.version += 1
            batches = {table: [batch(table, item, self.version, count)] for table, count in counts.items()}
            self.pair[which].put(item, str(self.version), batches, drop=[table.name for table in drop])
            for table in drop:
                self.model.pop((table, item), None)
            self.model |= {(table, item): (self.version, count) for table, count in counts.items()}
        self.pair[which].commit()

    @rule(items=st.sets(ITEMS, max_size=2))
    def prune(self, items):
        self.store.prune("clips", items)
        self.model = {key: value for key, value in self.model.items() if key[1] not in items}

    @rule()
    def compact(self):
        self.store.compact()
        assert not self.store.check().problems

    @rule(table=TABLES)
    def replace(self, table):
        self.writers.close()
        self.version += 1
        if any(key[0] == table for key in self.model):
            with pytest.raises(RecipeConflict):
                self.store.declare("clips", {table: {"version": self.version}})
        self.store.declare("clips", {table: {"version": self.version}}, replace=True)
        self.model = {key: value for key, value in self.model.items() if key[0] != table}
        self.open_writers()

    @invariant()
    def agrees(self):
        for table in (SPEEDS, POINTS):
            held = {item: value for (owner, item), value in self.model.items() if owner == table}
            assert self.store.contents("clips", table.name) == {item: str(value[0]) for item, value in held.items()}
            truth = ({"corpus": "clips", **row} for item, value in held.items() for row in rows(table, item, *value))
            assert bare(self.store, table.name) == in_order(truth)

    def teardown(self):
        self.stack.close()


def test_the_store_follows_the_model(monkeypatch):
    # Small limits, so that a few items reach merges, full parts, streamed items and several row groups.
    monkeypatch.setattr(merging, "FAN_IN", 2)
    monkeypatch.setattr(merging, "FULL_ITEMS", 4)
    monkeypatch.setattr("fx.featurestore.writer.ROW_GROUP_BYTES", 6000)
    monkeypatch.setattr("fx.featurestore.parquet.ROW_GROUP_ROWS", 100)
    run_state_machine_as_test(History, settings=settings(max_examples=20, stateful_step_count=15))
