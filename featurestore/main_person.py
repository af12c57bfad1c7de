"""Which of a table's rows describe an item's main person."""

import pyarrow as pa

from fx.featurestore.sql import quoted
from fx.schemas.faces import FACES
from fx.schemas.table import TRACK


def main_person_rows(table: str, schema: pa.Schema) -> str:
    """A SELECT with all of the table's columns, `corpus` among them.

    Rows without a track are all kept: they describe the whole frame, its sound, or the main person already.
    """
    rows = f"select * from {quoted(table)}"
    if TRACK.name not in schema.names:
        return rows
    if table == FACES.name:
        return f"{rows} where is_main"
    tracks = "select distinct corpus, item, track from faces where is_main"
    return (
        f"select * from ({rows} semi join ({tracks}) using (corpus, item, track) union all {rows} where track is null)"
    )
