"""`fx export`."""

from typing import TYPE_CHECKING

import click

from fx.cli.options import pass_store
from fx.cli.startup import ARROWS_EXTRAS, lean_process

if TYPE_CHECKING:
    from fx.featurestore import Store


@click.command()
@click.argument("dest", type=click.Path(readable=False))
@click.option("--corpus", metavar="NAME", help="Only this corpus's rows.  [default: all]")
@click.option("--tables", metavar="A,B", help="Only these tables.  [default: all that have rows]")
@click.option("--query", metavar="SQL", help="A query's result, in place of tables.")
@lean_process(*ARROWS_EXTRAS)
@pass_store
def export(store: "Store", dest: str, corpus: str | None, tables: str | None, query: str | None) -> None:
    """Copy tables or a result out of the store, for others to use.

    DEST becomes a folder of Parquet with a codebook, provenance, the models' terms and checksums. If it ends in .csv or
    .parquet it becomes one flat file: a row per item with its labels and summary, or else one table or a query's
    result. It may be s3://BUCKET/NAME. Nothing that exists is written over, and no local path is passed on.

    \b
      fx export for-the-lab
      fx export study.csv --corpus study
    """
    names = None if tables is None else tables.replace(",", " ").split()
    click.echo(f"Wrote {store.export(dest, corpus, names, query)}", err=True)
