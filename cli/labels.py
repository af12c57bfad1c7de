"""`fx labels`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fx.cli.importing import id_pattern_option, key_option, reading_options, say_labels
from fx.cli.options import INPUT_FILE, pass_store, store_option
from fx.cli.startup import ARROWS_EXTRAS, lean_process
from fx.cli.wording import counted

if TYPE_CHECKING:
    from fx.featurestore import Store


@click.group()
@store_option
def labels() -> None:
    """What is known about each item, from your own tables."""


@labels.command("import")
@click.argument("corpus")
@click.argument("files", nargs=-1, required=True, type=INPUT_FILE)
@key_option
@id_pattern_option
@click.option("--subject", metavar="COLUMN", help="The column that says who is shown.  [default: subject]")
@click.option("--replace", is_flag=True, help="Overwrite stored values that differ.")
@reading_options
@lean_process(*ARROWS_EXTRAS)
@pass_store
def import_(store: "Store", corpus: str, files: tuple[Path, ...], **options: Any) -> None:
    """Import CSV, TSV, workbook or Parquet files into the view `labels`.

    A row names a file by its path, name or stem, or names a subject. Every other column becomes a label, beside those
    that the corpus has already.
    """
    from fx.pipeline.labels import import_labels

    say_labels(import_labels(corpus, files, store=store, **options))


@labels.command()
@click.argument("corpus")
@click.argument("columns", nargs=-1, required=True)
@pass_store
def remove(store: "Store", corpus: str, columns: tuple[str, ...]) -> None:
    """Delete COLUMNS from the labels of CORPUS."""
    from fx.pipeline.labels import remove_labels

    click.echo(f"Removed {counted(remove_labels(corpus, columns, store=store), 'value')}.")
