"""Looks through a whole store. It holds no lock, so an extraction can go on meanwhile."""

import sys
from collections.abc import Iterator, Set
from pathlib import Path

from fx.featurestore import journal, stamps
from fx.featurestore.catalog import Catalog
from fx.featurestore.checking.findings import Findings, Origin, Problem
from fx.featurestore.checking.inspection import Fault, Inspection, inspect_part
from fx.featurestore.codebook import table_names
from fx.featurestore.layout import Layout
from fx.featurestore.recipes import WITHOUT_RECIPE
from fx.featurestore.snapshot import Snapshot, snapshot
from fx.schemas.exceptions import FxError
from fx.schemas.records import ITEMS
from fx.schemas.results import PREDICTIONS, SCORES


def check(layout: Layout, corpus: str | None) -> Findings:
    problems = journal.read(layout, lambda state: list(_strays(state, corpus)))
    lacking: dict[tuple[str, str], list[str]] = {}
    with snapshot(layout, lambda table: True, corpus) as pinned:
        for name in pinned.corpora:
            found, missing = _check_corpus(layout, pinned, name, pages=True)
            problems += found
            lacking |= {(name, table): items for table, items in missing.items() if items}
        sizes = [part.stat().st_size for table in pinned.files.values() for parts in table.values() for part in parts]
    return Findings(layout.root, len(sizes), sum(sizes), problems, lacking)


def refuse_faults(layout: Layout, pinned: Snapshot, undone: str, *, pages: bool) -> None:
    """For work whose result would hide a fault. Without `pages`, only footers are read."""
    for name in pinned.corpora:
        for problem in _check_corpus(layout, pinned, name, pages)[0]:
            raise FxError(f"{problem.file} is {problem.fault}, so nothing was {undone}. Run `fx store check`.")


def _check_corpus(
    layout: Layout, pinned: Snapshot, corpus: str, pages: bool
) -> tuple[list[Problem], dict[str, list[str]]]:
    """The problems, and by table the items that are lacking for no reason found."""
    catalog = pinned.catalog
    held: dict[str, set[str]] = {}
    faulty: list[tuple[str, Path, Inspection]] = []
    for table, corpora in pinned.files.items():
        held[table] = set()
        for part in reversed(corpora.get(corpus, [])):  # Of two parts that hold an item, the newer is right.
            seen = inspect_part(part, catalog, table, corpus, pages=pages)
            if seen.fault is None:
                keys = [sys.intern(key) for key in seen.keys or ()]  # The tables then share one copy of each name.
                if repeated := [key for key in keys if key in held[table]]:
                    seen = Inspection(repeated, Fault.DUPLICATED, "another part holds the same")
                held[table].update(keys)
            if seen.fault:
                faulty.append((table, pinned.origins[part], seen))

    extracted = [table for table in held if _origin(catalog, corpus, table) is Origin.EXTRACTED]
    items: set[str] = set().union(*(held[table] for table in extracted))
    items.update(
        key
        for table, _, seen in faulty
        if table in extracted and seen.fault is Fault.DAMAGED
        for key in seen.keys or ()
    )
    if any(table == ITEMS.name and seen.keys is None for table, _, seen in faulty):
        items.update(stamps.load(layout, corpus))  # The same may have befallen every table.
    missing = {table: items - held[table] for table in extracted}
    problems = [_problem(catalog, corpus, *fault, held[fault[0]], missing.get(fault[0], set())) for fault in faulty]
    for problem in problems:
        missing.get(problem.table, set()).difference_update(problem.items)
    return problems, {table: sorted(items) for table, items in missing.items()}


def _problem(
    catalog: Catalog, corpus: str, table: str, part: Path, seen: Inspection, held: Set[str], missing: Set[str]
) -> Problem:
    assert seen.fault
    origin = _origin(catalog, corpus, table)
    if seen.fault is Fault.DUPLICATED:
        items, origin = set(seen.keys or ()), Origin.NOTHING
    elif seen.keys is None or seen.fault is Fault.FOREIGN:
        # A foreign file may have taken a part's place, and its own list says nothing about this corpus.
        items = set(missing)
        if not items and seen.fault is Fault.FOREIGN and held:
            origin = Origin.NOTHING
    else:
        items = set(seen.keys) - held
        origin = origin if items else Origin.NOTHING
    is_inferred = seen.keys is None or seen.fault is Fault.FOREIGN
    return Problem(part, table, corpus, seen.fault, seen.cause, sorted(items), catalog.key(table), origin, is_inferred)


def _origin(catalog: Catalog, corpus: str, table: str) -> Origin:
    recipe = catalog.corpus(corpus).recipes.get(table)
    if table in WITHOUT_RECIPE:
        return Origin.HISTORY
    if recipe is None:
        return Origin.NOTHING
    if recipe.get("imported"):
        return Origin.IMPORTED
    if table in (SCORES.name, PREDICTIONS.name):
        return Origin.TRAINED
    return Origin.EXTRACTED if "feature" in recipe or table == ITEMS.name else Origin.WRITTEN


def _strays(state: journal.State, corpus: str | None) -> Iterator[Problem]:
    """Files in a table's folder that fx does not read, and that other readers would."""
    catalog, root = state.catalog, state.layout.root
    leaving = set(map(root.joinpath, catalog.removed)) if state.unfinished else set()
    for table in table_names(catalog):
        parts = {part for name in catalog.corpora for part in state.parts(table, name)}
        folder = root / table if corpus is None else root / table / f"corpus={corpus}"
        for file in sorted(set(folder.rglob("*")) - parts - leaving):
            if not file.is_dir() and (file.suffix == ".parquet" or file.name[0] not in "._"):
                cause = "it is no part of any corpus, but other programs would read it with the table"
                yield Problem(file, table, None, Fault.FOREIGN, cause, [], catalog.key(table), Origin.NOTHING)
