"""Where a command's rows go, and in what format."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fx.cli.options import OUTPUT_FILE

if TYPE_CHECKING:
    import pyarrow as pa

# Spelled out, because importing the formats would slow `--help`.
FORMATS = ("table", "csv", "json", "parquet")
_BY_SUFFIX = {".txt": "table", ".csv": "csv", ".json": "json", ".parquet": "parquet"}


def output_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add `--format` and `-o`. The command gets `format` and `output`, to hand to `print_table`."""
    format_option = click.option(
        "--format", type=click.Choice(FORMATS), help="How to write the rows.  [default: by FILE's suffix, or table]"
    )
    output_option = click.option(
        "-o",
        "--output",
        metavar="FILE",
        type=OUTPUT_FILE,
        help="Write to FILE, replacing it once the result is complete.",
    )
    return format_option(output_option(command))


def print_table(rows: "pa.Table | pa.RecordBatchReader", format: str | None = None, output: Path | None = None) -> None:
    """Write a table, or a stream of batches, to stdout or to `output`."""
    import pyarrow as pa

    from fx.featurestore.destinations import new_file
    from fx.featurestore.formats import Format, write_rows

    reader = rows.to_reader() if isinstance(rows, pa.Table) else rows
    if output is None or str(output) == "-":
        if format == "parquet" and sys.stdout.isatty():
            raise click.UsageError("Parquet is not text. Add -o FILE, or pipe it.")
        sys.stdout.flush()
        write_rows(reader, Format(format or "table"), sys.stdout.buffer)
        sys.stdout.buffer.flush()
        return
    chosen = format or _BY_SUFFIX.get(output.suffix.lower())
    if chosen is None:
        raise click.UsageError(f"Add --format, or end {output} with one of {', '.join(_BY_SUFFIX)}.")
    with new_file(output, overwrite=True) as sink:
        write_rows(reader, Format(chosen), sink)
