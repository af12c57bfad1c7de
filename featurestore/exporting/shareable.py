"""A store's parts, without the paths of the machine that made them."""

import dataclasses
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from fx.featurestore.exporting.local_paths import LocalPaths
from fx.featurestore.parquet import ParquetEncoder
from fx.featurestore.parts import opened
from fx.featurestore.snapshot import Snapshot
from fx.schemas.records import ERRORS, RUNS

_RECORDS = {ERRORS.name: ("cause",), RUNS.name: ("settings", "models", "versions")}
_FOOTER_RECORDS = (b"fx.recipe", b"fx.provenance")


def shareable(pinned: Snapshot, paths: LocalPaths, scratch: Path) -> Snapshot:
    """The same snapshot, with a cleaned copy in `scratch` in place of each part that may need one."""
    origins = dict(pinned.origins)

    def cleaned(table: str, corpus: str, part: Path) -> Path:
        columns = dict.fromkeys(_RECORDS.get(table, ()), paths.from_record)
        if pinned.catalog.corpus(corpus).recipes.get(table, {}).get("imported"):
            texts = {field.name for field in pinned.catalog.schema(table) if field.type == pa.string()}
            columns = dict.fromkeys(texts - {"item", pinned.catalog.key(table)}, paths.from_data)
        with opened(part, shown=origins[part]) as file:
            footer = file.metadata.metadata or {}
            clean = {key: paths.from_record(footer[key].decode()).encode() for key in _FOOTER_RECORDS if key in footer}
            if not columns and clean.items() <= footer.items():
                return part
            copy = scratch / str(len(origins))
            origins[copy] = origins[part]
            with copy.open("xb") as sink:
                _rewrite(file, columns, footer | clean, sink)
        return copy

    files = {
        table: {corpus: [cleaned(table, corpus, part) for part in parts] for corpus, parts in corpora.items()}
        for table, corpora in pinned.files.items()
    }
    return dataclasses.replace(pinned, files=files, origins=origins)


def _rewrite(
    file: Any,
    columns: Mapping[str, Callable[[str], str]],
    footer: dict[bytes, bytes],
    sink: IO[bytes],
) -> None:
    with ParquetEncoder(sink, file.schema_arrow) as encoder:
        for group in range(file.num_row_groups):
            for batch in file.read_row_group(group).to_batches():
                for name, clean in columns.items():
                    coded = batch[name].dictionary_encode()
                    texts = pa.array(map(clean, coded.dictionary.to_pylist()), pa.string()).take(coded.indices)
                    batch = batch.set_column(batch.schema.get_field_index(name), batch.schema.field(name), texts)
                encoder.write(batch)
        encoder.add_to_footer({key.decode(): text.decode() for key, text in footer.items() if key.startswith(b"fx.")})
