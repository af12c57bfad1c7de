"""`fx query`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fx.cli.options import pass_store
from fx.cli.output import output_options, print_table

if TYPE_CHECKING:
    from fx.featurestore import Store


# SQL may open with a `--` comment, which is no option.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("sql")
@output_options
@pass_store
def query(store: "Store", sql: str, format: str | None, output: Path | None) -> None:
    """Run SQL on the store's tables.

    SQL is one statement in DuckDB's dialect, or - to read it from stdin. It cannot change the store.
    `fx schema` lists the tables and their columns.

    \b
      fx query "select item, avg(yaw) from faces where is_main group by item"
      fx query "select * from landmarks" -o landmarks.csv
    """
    if sql == "-":
        sql = sys.stdin.read()
    with store.stream(sql) as rows:
        print_table(rows, format, output)
