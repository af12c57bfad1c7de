"""`fx schema`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from fx.cli.options import pass_store
from fx.cli.output import output_options, print_table

if TYPE_CHECKING:
    from fx.featurestore import Store


@click.command()
@click.argument("table", required=False)
@output_options
@pass_store
def schema(store: "Store", table: str | None, format: str | None, output: Path | None) -> None:
    """Print the codebook.

    Gives each column's type, unit, range and meaning, for TABLE or for all tables.
    """
    print_table(store.schema(table), format, output)
