"""Whether one file is a sound part of its table."""

import json
from collections.abc import Iterator
from enum import StrEnum
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from fx.featurestore.catalog import FORMAT_VERSION, Catalog
from fx.featurestore.parts import DamagedPart, Entry, opened, read_ledger

_MAGIC = b"PAR1"


class Fault(StrEnum):
    DAMAGED = "damaged"
    HALF_WRITTEN = "half-written"
    FOREIGN = "foreign"
    DUPLICATED = "duplicated"


class Inspection(NamedTuple):
    keys: list[str] | None
    """The items that the footer lists, or models, raters or runs. None if it cannot be read."""
    fault: Fault | None = None
    cause: str = ""


def inspect_part(part: Path, catalog: Catalog, table: str, corpus: str, *, pages: bool = True) -> Inspection:
    """Without `pages`, only the footer is read."""
    keys = None
    try:
        with opened(part) as file:
            footer = file.metadata.metadata or {}
            if b"fx.items" not in footer:
                return Inspection([], Fault.FOREIGN, "fx did not write it")
            ledger = read_ledger(part)
            keys = [entry.item for entry in ledger]
            if cause := _how_foreign(footer, file.schema_arrow, catalog, table, corpus):
                return Inspection(keys, Fault.FOREIGN, cause)
            if len(set(keys)) < len(keys):
                return Inspection(keys, Fault.DAMAGED, "it holds an item twice")
            if pages and list(_runs(file, catalog.key(table))) != _listed_runs(ledger):
                return Inspection(keys, Fault.DAMAGED, "its rows are not those that its footer lists")
    except DamagedPart as error:
        if keys is None and _breaks_off(part):
            return Inspection(None, Fault.HALF_WRITTEN, "it ends before its footer")
        return Inspection(keys, Fault.DAMAGED, error.cause)
    return Inspection(keys)


def _how_foreign(footer: dict[bytes, bytes], schema: pa.Schema, catalog: Catalog, table: str, corpus: str) -> str:
    if footer.get(b"fx.format") not in [b"%d" % (version + 1) for version in range(FORMAT_VERSION)]:
        return "it has another format version"
    if table not in catalog.schemas or not schema.equals(catalog.schema(table)):
        return "it has other columns than its table"
    try:
        is_alike = json.loads(footer.get(b"fx.recipe", b"")) == catalog.corpus(corpus).recipes.get(table)
    except ValueError:
        is_alike = False
    return "" if is_alike else "it was made with other settings or models than its table"


def _listed_runs(ledger: list[Entry]) -> list[tuple[str, int]]:
    return [(entry.item, entry.rows) for entry in ledger if entry.rows]


def _runs(file: Any, key: str) -> Iterator[tuple[str, int]]:
    """Each key and its number of rows, in order. Every page is decoded on the way, and its checksum verified."""
    import pyarrow.compute as pc

    def pieces() -> Iterator[tuple[str, int]]:
        for group in range(file.num_row_groups):
            for chunk in file.read_row_group(group)[key].chunks:
                encoded = pc.run_end_encode(chunk)
                ends = encoded.run_ends.to_pylist()
                yield from zip(encoded.values.to_pylist(), map(int.__sub__, ends, [0, *ends]), strict=True)

    for name, own in groupby(pieces(), lambda piece: piece[0]):
        yield name, sum(rows for _, rows in own)


def _breaks_off(part: Path) -> bool:
    with part.open("rb") as source:
        start = source.read(len(_MAGIC))
        source.seek(max(part.stat().st_size - len(_MAGIC), len(start)))
        return _MAGIC.startswith(start) and source.read() != _MAGIC
