"""`fx query`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fx.cli.options import pass_store, store_option
from fx.cli.output import output_options, print_table
from fx.cli.startup import ARROWS_EXTRAS, lean_process

if TYPE_CHECKING:
    from fx.featurestore import Store


# SQL may open with a `--` comment, which is no option.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("sql")
@click.option("--corpus", metavar="NAME", help="Only this corpus's rows, labels and summary.  [default: all]")
@output_options
@store_option
def query(sql: str, corpus: str | None, format: str | None, output: Path | None) -> None:
    """Run SQL on the store's tables.

    SQL is one statement in DuckDB's dialect, or - to read it from stdin. It cannot change the store.
    `fx schema` lists the tables and their columns.

    \b
      fx query "select item, avg(yaw) from faces where is_main group by item"
      fx query "select * from landmarks" -o landmarks.csv
    """
    if sql == "-":
        sql = sys.stdin.read()
    with lean_process(*ARROWS_EXTRAS, *([] if "summary" in sql.lower() else ["numpy"])):
        _print_result(sql, corpus, format, output)


@pass_store
def _print_result(store: "Store", sql: str, corpus: str | None, format: str | None, output: Path | None) -> None:
    with store.stream(sql, corpus=corpus) as rows:
        print_table(rows, format, output)
