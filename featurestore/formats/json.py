"""One JSON array, with an object for each row on a line of its own."""

from typing import IO

import pyarrow as pa

from fx.featurestore.formats.values import plain_values, to_json


def write_json(reader: pa.RecordBatchReader, sink: IO[bytes]) -> None:
    names = reader.schema.names
    before = "[\n"
    for batch in reader:
        for row in zip(*map(plain_values, batch.columns), strict=True):
            sink.write((before + to_json(dict(zip(names, row, strict=True)))).encode())
            before = ",\n"
    sink.write(b"[]\n" if before == "[\n" else b"\n]\n")
