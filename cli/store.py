"""`fx store`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from fx.cli.options import pass_store, store_option
from fx.cli.output import output_options, print_table

if TYPE_CHECKING:
    from fx.featurestore import Store

_corpus_option = click.option("--corpus", metavar="NAME", help="Only this corpus's parts.  [default: all]")


@click.group()
@store_option
def store() -> None:
    """Check and tidy the store."""


@store.command()
@_corpus_option
@click.option("--repair", is_flag=True, help="Move the faulty files out of the tables, into _fx/set_aside.")
@click.option("--all", "every_item", is_flag=True, help="Name every item that is affected, not only the first ten.")
@pass_store
def check(store: "Store", corpus: str | None, repair: bool, every_item: bool) -> None:
    """Find damaged, half-written, foreign and duplicated parts.

    Reads every page of every part. For each faulty file, says which items are affected and how to get just those back.
    Exits with 1 if there are such files and they were not set aside.
    """
    findings = store.check(corpus, repair=repair)
    click.echo(findings.describe(every_item=every_item))
    if findings.problems and not repair:
        raise click.exceptions.Exit(1)


@store.command()
@_corpus_option
@output_options
@pass_store
def compact(store: "Store", corpus: str | None, format: str | None, output: Path | None) -> None:
    """Merge small parts into few.

    No row changes. It can be stopped or killed at any time, and can run beside queries and extractions. Prints each
    table's number of parts before and after.
    """
    print_table(store.compact(corpus), format, output)
