"""How a table is declared: Arrow types, with the codebook kept in each field's metadata."""

from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa


def column(name: str, kind: pa.DataType, meaning: str, *, unit: str = "", range: str = "") -> pa.Field:
    """An Arrow field that carries its own codebook entry, so that every Parquet file does too."""
    return pa.field(name, kind, metadata={"meaning": meaning, "unit": unit, "range": range})


def note(field: pa.Field, key: str) -> str:
    """The field's `meaning`, `unit` or `range`; empty if it has none."""
    return (field.metadata or {}).get(key.encode(), b"").decode()


CORPUS = column("corpus", pa.string(), "The corpus's name.")
ITEM = column("item", pa.string(), "The file's path below the corpus folder, with / between folders.")
FRAME = column("frame", pa.int32(), "Index in presentation order, whatever the sampling; 0 in a still.", range=">= 0")
T = column("t", pa.float64(), "Time since the first frame; 0 in a still, NULL if unknown.", unit="s", range=">= 0")
TRACK = column("track", pa.int32(), "One person's id within the item, in order of appearance.", range=">= 0")

PER_ITEM = (ITEM,)
PER_FRAME = (*PER_ITEM, FRAME, T)
PER_FACE = (*PER_FRAME, TRACK)


@dataclass(frozen=True)
class Table:
    """A stored table. `corpus` is not among its columns: the name of the partition's folder holds it."""

    name: str
    row: str
    """What one row stands for, as it would follow "a row per"."""
    columns: tuple[pa.Field, ...]
    key: str = ITEM.name
    """The column whose rows with one value are stored and replaced together."""

    @cached_property
    def arrow(self) -> pa.Schema:
        """The schema of the table's files."""
        return pa.schema(self.columns, metadata={"row": self.row, "key": self.key})

    @cached_property
    def types(self) -> dict[str, pa.DataType]:
        return {field.name: field.type for field in self.columns}

    def __hash__(self) -> int:
        # Hashing every field would cost more than a small item's rows do.
        return hash(self.name)
