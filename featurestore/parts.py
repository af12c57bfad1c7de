"""A part: one immutable Parquet file, whose footer lists the items in it and says how they were made."""

import errno
import json
import secrets
import time
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from fx.featurestore.catalog import FORMAT_VERSION, Recipe
from fx.featurestore.parquet import ROW_GROUP_ROWS, ParquetEncoder
from fx.schemas.exceptions import FxError

Provenance = dict[str, Any]


class DamagedPart(FxError):
    def __init__(self, part: Path, cause: str) -> None:
        super().__init__(
            f"{part} is damaged ({cause}).\n`fx store check` says which items it held, and how to mend it."
        )
        self.part, self.cause = part, cause

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.part, self.cause)


class Entry(NamedTuple):
    """An item in a part's ledger. Entries are in the order of their rows."""

    item: str
    fingerprint: str
    rows: int
    provenance: Provenance


class PartBuilder:
    """Adds whole items to a part that is being staged."""

    def __init__(self, path: Path, encoder: ParquetEncoder) -> None:
        self.path = path
        self.entries: list[Entry] = []
        self._encoder = encoder

    def add(self, item: str, fingerprint: str, provenance: Provenance, batches: Iterable[pa.RecordBatch]) -> None:
        rows = 0
        for batch in batches:
            self._encoder.write(batch)
            rows += batch.num_rows
        self.entries.append(Entry(item, fingerprint, rows, provenance))

    def copy(self, part: Path, *, without: Container[str] = ()) -> None:
        """Add another part's items, one row group at a time."""
        ledger = read_ledger(part)
        self.entries.extend(entry for entry in ledger if entry.item not in without)
        spans = _kept_spans(ledger, without)
        with opened(part) as file:
            offset = 0
            for group in range(file.num_row_groups):
                for batch in file.read_row_group(group, use_threads=False).to_batches(ROW_GROUP_ROWS):
                    for start, stop in spans:
                        first, last = max(start - offset, 0), min(stop - offset, batch.num_rows)
                        if first < last:
                            self._encoder.write(batch.slice(first, last - first))
                    offset += batch.num_rows


@contextmanager
def staging_part(folder: Path, schema: pa.Schema, recipe: Recipe | None) -> Iterator[PartBuilder]:
    """Write a new part in `folder`, under a name that no search for Parquet files finds. A failure leaves nothing."""
    path = folder / f"part-{time.time_ns():016x}-{secrets.token_hex(4)}.staged"
    try:
        with path.open("xb") as sink, ParquetEncoder(sink, schema) as encoder:
            builder = PartBuilder(path, encoder)
            yield builder
            encoder.add_to_footer(_footer(builder.entries, recipe))
    except BaseException:
        path.unlink(missing_ok=True)
        raise


def read_ledger(part: Path) -> list[Entry]:
    with opened(part) as file:
        footer = file.metadata.metadata or {}
    if b"fx.items" not in footer:
        raise FxError(f"{part} was not written by fx. Move it out of the store, or run `fx store check --repair`.")
    try:
        runs, listed = json.loads(footer[b"fx.provenance"]), json.loads(footer[b"fx.items"])
        return [Entry(item, fingerprint, rows, runs[run]) for item, fingerprint, rows, run in listed]
    except (ValueError, LookupError, TypeError) as error:
        raise DamagedPart(part, "its list of items cannot be read") from error


def count_rows(part: Path) -> int:
    with opened(part) as file:
        return file.metadata.num_rows


@contextmanager
def opened(part: Path, read_dictionary: list[str] | None = None, shown: Path | None = None) -> Iterator[Any]:
    """The part as a `ParquetFile`. `shown` is its name in messages, where it is read under another."""
    import pyarrow.parquet as pq

    with part.open("rb") as source:
        try:
            yield pq.ParquetFile(
                source, read_dictionary=read_dictionary, pre_buffer=False, page_checksum_verification=True
            )
        except (pa.ArrowException, UnicodeDecodeError, OSError) as error:
            if getattr(error, "errno", None) not in (None, errno.EIO):  # The system's complaint, and not of this file.
                raise
            raise DamagedPart(shown or part, str(error).strip().splitlines()[0]) from error


def _footer(entries: list[Entry], recipe: Recipe | None) -> dict[str, str]:
    # Items share a few provenance objects, so each is serialised once.
    texts = {key: json.dumps(run) for key, run in {id(entry.provenance): entry.provenance for entry in entries}.items()}
    indices = {text: index for index, text in enumerate(dict.fromkeys(texts.values()))}
    items = [(item, fingerprint, rows, indices[texts[id(run)]]) for item, fingerprint, rows, run in entries]
    return {
        "fx.format": str(FORMAT_VERSION),
        "fx.recipe": json.dumps(recipe),
        "fx.provenance": f"[{','.join(indices)}]",
        "fx.items": json.dumps(items, separators=(",", ":")),
    }


def _kept_spans(ledger: list[Entry], without: Container[str]) -> list[tuple[int, int]]:
    """The ranges of rows that lie between those of the items left out."""
    spans, start, stop = [], 0, 0
    for entry in ledger:
        if entry.item in without:
            spans.append((start, stop))
            start = stop + entry.rows
        stop += entry.rows
    return [(first, last) for first, last in (*spans, (start, stop)) if first < last]
