"""`fx export`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from fx.cli.options import pass_store

if TYPE_CHECKING:
    from fx.featurestore import Store


@click.command()
@click.argument("dest", type=click.Path(readable=False, path_type=Path))
@click.option("--corpus", metavar="NAME", help="Only this corpus's rows.  [default: all]")
@click.option("--tables", metavar="A,B", help="Only these tables.  [default: all that are stored]")
@click.option("--query", metavar="SQL", help="A query's result, in place of tables.")
@pass_store
def export(store: "Store", dest: Path, corpus: str | None, tables: str | None, query: str | None) -> None:
    """Copy tables or a result out of the store.

    DEST becomes a folder of Parquet with a codebook. If it ends in .csv or .parquet it becomes one flat file, of one
    table or of a query. Nothing that exists is written over.
    """
    names = None if tables is None else tables.replace(",", " ").split()
    click.echo(f"Wrote {store.export(dest, corpus, names, query)}", err=True)
