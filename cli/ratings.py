"""`fx ratings`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fx.cli.importing import id_pattern_option, key_option, reading_options
from fx.cli.options import INPUT_FILE, comma_separated, pass_store, store_option
from fx.cli.startup import ARROWS_EXTRAS, lean_process
from fx.cli.wording import counted, say_columns, say_some

if TYPE_CHECKING:
    from fx.featurestore import Store
    from fx.featurestore.agreement import Agreement, Estimate

_rater_option = click.option(
    "--rater", metavar="COLUMN", help="The raters' ids.  [default: rater, participant or the like]"
)
_replace_option = click.option("--replace", is_flag=True, help="Overwrite stored values that differ.")


@click.group()
@store_option
def ratings() -> None:
    """Many raters' judgements of the items."""


@ratings.command("import")
@click.argument("corpus")
@click.argument("files", nargs=-1, required=True, type=INPUT_FILE)
@key_option
@id_pattern_option
@_rater_option
@click.option(
    "--scale",
    metavar="NAME",
    help="What was rated, or the column that says so.  [default: as the table says, or rating]",
)
@click.option(
    "--value",
    metavar="A,B",
    multiple=True,
    callback=comma_separated,
    help="The columns of a long table that hold ratings.  [default: value or rating, or else those of numbers]",
)
@click.option("--raters", metavar="FILE", multiple=True, type=INPUT_FILE, help="A table of the raters' attributes.")
@click.option("--average-repeats", is_flag=True, help="Take the mean where a rater has rated a stimulus again.")
@_replace_option
@reading_options
@lean_process(*ARROWS_EXTRAS)
@pass_store
def import_(store: "Store", corpus: str, files: tuple[Path, ...], **options: Any) -> None:
    """Import ratings, and report how well the raters agree.

    A table is long, or has a row or a column for each rater. Each item's median z-score becomes the label SCALE, and
    its median rating SCALE_raw. Columns about the raters go to the view `raters`.
    """
    from fx.pipeline.labels import import_ratings

    report = import_ratings(corpus, files, store=store, **options)
    click.echo(f"Imported ratings of {counted(report.items, 'item')} ({'; '.join(report.layouts)}).")
    for scale in report.scales:
        _say_agreement(scale)
    if report.attributes:
        click.echo("Raters' attributes:")
        say_columns(report.attributes)
    say_some("Names that match no item, and were left out", report.unmatched)
    say_some("Items that got no rating", report.unrated)
    for note in report.notes:
        click.echo(note)


@ratings.command()
@click.argument("corpus")
@click.argument("files", nargs=-1, required=True, type=INPUT_FILE)
@_rater_option
@_replace_option
@reading_options
@pass_store
def raters(store: "Store", corpus: str, files: tuple[Path, ...], **options: Any) -> None:
    """Import tables with a row for each rater or participant into the view `raters`."""
    from fx.pipeline.labels import import_raters

    report = import_raters(corpus, files, store=store, **options)
    click.echo(f"Imported {counted(len(report.columns), 'attribute')} of {counted(report.raters, 'rater')}.")
    say_columns(report.columns)
    for note in report.notes:
        click.echo(note)


@ratings.command()
@click.argument("corpus")
@click.argument("scales", nargs=-1, required=True)
@pass_store
def remove(store: "Store", corpus: str, scales: tuple[str, ...]) -> None:
    """Delete the ratings on SCALES, and the labels made of them."""
    from fx.pipeline.labels import remove_ratings

    remove_ratings(corpus, scales, store=store)
    click.echo(f"Removed {', '.join(scales)}.")


def _say_agreement(scale: "Agreement") -> None:
    stimuli = f"{scale.stimuli:,} stimul{'us' if scale.stimuli == 1 else 'i'}"
    click.echo(f"{scale.scale}: {counted(scale.ratings, 'rating')} of {stimuli} by {counted(scale.raters, 'rater')}")
    for of, icc in (("raw", scale.raw), ("z", scale.z)):
        if math.isnan(icc.k):
            click.echo(f"  {of:4}no ICC: it needs two stimuli, two ratings of one, and ratings that differ")
        else:
            click.echo(f"  {of:4}ICC(1,1) {_shown(icc.single)}  ICC(1,k) {_shown(icc.average)}  k = {icc.k:,.5g}")
    if scale.unvarying:
        click.echo(f"  {counted(scale.unvarying, 'rater')} never varied: counted in raw, and not in z")
    click.echo(f"  labels: {scale.scale} (median z), {scale.scale}_raw (median rating)")


def _shown(estimate: "Estimate") -> str:
    return "{:.4f} [{:.4f}, {:.4f}]".format(*estimate)
