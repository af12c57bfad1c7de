"""What a store knows besides its rows: its corpora, their recipes and each table's schema."""

import base64
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from fx.featurestore.names import check_corpus_name, check_table_name
from fx.schemas import TABLES
from fx.schemas.exceptions import FxError

FORMAT_VERSION = 1

Recipe = dict[str, Any]
"""All that a table's values depend on. The device is not part of it."""


@dataclass
class CorpusRecord:
    id: str
    """Tells a corpus from an earlier one of the same name."""
    folder: str
    recipes: dict[str, Recipe] = field(default_factory=dict)


@dataclass
class Catalog:
    commit: int = 0
    corpora: dict[str, CorpusRecord] = field(default_factory=dict)
    schemas: dict[str, str] = field(default_factory=dict)
    """Each table's Arrow schema, serialised, in base 64."""
    removed: list[str] = field(default_factory=list)
    """The parts that this commit deletes, relative to the store."""
    added: dict[str, str] = field(default_factory=dict)
    """The parts that this commit publishes, each with the place where it was staged."""

    def corpus(self, name: str) -> CorpusRecord:
        if name not in self.corpora:
            known = f" It has: {', '.join(sorted(self.corpora))}." if self.corpora else ""
            raise FxError(f"The store has no corpus {name!r}.{known} Add one with `fx corpus add NAME PATH`.")
        return self.corpora[name]

    def schema(self, table: str) -> pa.Schema:
        return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(self.schemas[table])))

    def key(self, table: str) -> str:
        """The column whose values the table's footers list: see `Table.key`."""
        if table in TABLES:
            return TABLES[table].key
        return (self.schema(table).metadata or {}).get(b"key", b"item").decode()

    def set_schema(self, table: str, schema: pa.Schema) -> None:
        self.schemas[table] = base64.b64encode(schema.serialize().to_pybytes()).decode()

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT_VERSION, **asdict(self)}, indent=1)


def load_catalog(path: Path) -> Catalog:
    try:
        fields = json.loads(path.read_bytes())
        version = fields.pop("format")
        if version > FORMAT_VERSION:
            raise FxError(
                f"The store at {path.parents[1]} has format version {version}, and this fx reads up to version "
                f"{FORMAT_VERSION}. Upgrade fx."
            )
        corpora = {name: CorpusRecord(**record) for name, record in fields.pop("corpora").items()}
        catalog = Catalog(corpora=corpora, **fields)
        _check_stays_inside(catalog)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise FxError(
            f"{path} is damaged ({error}). Restore it from a backup; the tables beside it are still plain Parquet."
        ) from error
    return catalog


def _check_stays_inside(catalog: Catalog) -> None:
    """A store may come from someone else, and its names become paths that fx deletes and renames."""
    for name in catalog.corpora:
        check_corpus_name(name)
    for name in catalog.schemas:
        check_table_name(name)
    for name in (*catalog.removed, *catalog.added, *catalog.added.values()):
        if Path(name).anchor or ".." in Path(name).parts:
            raise ValueError(f"{name} is outside the store")
