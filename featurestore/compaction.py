"""Merges all of a store's small parts, where a writer merges only once many have gathered."""

from itertools import product

import pyarrow as pa

from fx.featurestore import journal
from fx.featurestore.checking.check import refuse_faults
from fx.featurestore.layout import Layout
from fx.featurestore.merging import next_compaction
from fx.featurestore.partition import Partition
from fx.featurestore.rows import table_of
from fx.featurestore.snapshot import snapshot
from fx.featurestore.workspace import workspace

_COUNTS = pa.schema({"table": pa.string(), "corpus": pa.string(), "before": pa.int64(), "after": pa.int64()})


def compact(layout: Layout, corpus: str | None) -> pa.Table:
    """Each merge is a commit of its own, so a kill costs one at most, and other writers get their turns."""
    with snapshot(layout, lambda table: True, corpus) as pinned:
        # A merge would make a foreign or repeated row look like any other. It verifies the pages itself.
        refuse_faults(layout, pinned, "merged", pages=False)

    def count(state: journal.State) -> dict[tuple[str, str], int]:
        places = product(state.catalog.schemas, pinned.corpora)
        return {(table, name): len(state.parts(table, name)) for table, name in places}

    before = journal.read(layout, count)
    with workspace(layout) as staging:
        for table, name in (place for place, parts in before.items() if parts > 1):
            partition, is_due = Partition(table, name, staging), True
            while is_due:
                with journal.changing(layout) as change:
                    if is_due := partition.merge_some(change, next_compaction):
                        change.commit()
    after = journal.read(layout, count)
    rows = [
        {"table": table, "corpus": name, "before": parts, "after": after.get((table, name), 0)}
        for (table, name), parts in sorted(before.items())
        if parts
    ]
    return table_of(rows, _COUNTS)
