"""`fx corpus`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fx.cli.options import pass_store, store_option
from fx.cli.output import output_options, print_table
from fx.cli.wording import counted, say_columns, say_some

if TYPE_CHECKING:
    from fx.featurestore import Store


@click.group()
@store_option
def corpus() -> None:
    """Name, list, move and remove folders of media."""


@corpus.command()
@click.argument("name")
@click.argument("path", type=click.Path())
@pass_store
def add(store: "Store", name: str, path: str) -> None:
    """Register the folder PATH as corpus NAME.

    If PATH holds ChaLearn First Impressions, its labels, splits and subjects are imported too.
    """
    from fx.pipeline.labels import add_corpus

    added = add_corpus(name, path, store=store)
    if labels := added.labels:
        click.echo(
            f"First Impressions: imported {counted(len(labels.columns), 'label')} for {counted(labels.items, 'clip')}."
        )
        say_columns(labels.columns)
        say_some("Annotated clips that are not in the folder", labels.unmatched)
        say_some("Files without traits", labels.unlabelled)
    elif name == "fi":
        click.echo(
            "No labels: the folder has no clips of First Impressions with files such as annotation_training.pkl.\n"
            "If those are elsewhere, name them in `fx labels import fi FILE...`."
        )
    if added.archives:
        click.echo(
            f"The folder has {counted(added.archives, 'zip file')}. Unpack any that you have not, and add it again."
        )
    click.echo(f"Corpus {name} is {added.folder}. Next: fx extract --corpus {name}", err=True)


@corpus.command("list")
@output_options
@pass_store
def list_corpora(store: "Store", format: str | None, output: Path | None) -> None:
    """List the corpora, with their folders and numbers of items."""
    print_table(store.corpora(), format, output)


@corpus.command()
@click.argument("name")
@click.argument("path", type=click.Path())
@pass_store
def move(store: "Store", name: str, path: str) -> None:
    """Record that the files of NAME are now in PATH.

    No file is moved, and no row is computed again.
    """
    click.echo(f"Corpus {name} is now {store.move_corpus(name, path).folder}.", err=True)


@corpus.command()
@click.argument("name")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first. Only a terminal is asked.")
@pass_store
def remove(store: "Store", name: str, yes: bool) -> None:
    """Delete the rows of NAME from every table.

    Its videos and images are not touched.
    """
    folder = store.corpus(name).folder
    # A script that names the corpus has asked for this, and has nobody to answer a question.
    if not yes and sys.stdin.isatty():
        click.confirm(f"Delete every row of corpus {name}? The files in {folder} stay.", abort=True, err=True)
    store.remove_corpus(name)
    click.echo(f"Removed corpus {name}. The files in {folder} were not touched.", err=True)
