"""`fx report`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from fx.cli.options import OUTPUT_FILE, pass_store
from fx.cli.startup import ARROWS_EXTRAS, lean_process

if TYPE_CHECKING:
    from fx.featurestore import Store


@click.command()
@click.argument("corpus")
@click.option("-o", "--output", metavar="FILE", type=OUTPUT_FILE, required=True, help="The .html file.")
@click.option("--worst", metavar="N", type=int, default=100, show_default=True, help="How many items to list.")
@click.option("--thumbnails", is_flag=True, help="Show the listed items. The page then holds pictures of people.")
@lean_process(*ARROWS_EXTRAS)
@pass_store
def report(store: "Store", corpus: str, output: Path, worst: int, thumbnails: bool) -> None:
    """Write a page on a corpus's quality, with a methods paragraph.

    It covers failures, face coverage and size, extreme pose, track switches, silence and distributions, and lists the
    worst items first. The page is one file, loads nothing, and names no local path.
    """
    from fx.pipeline.showing.quality.page import quality_report

    written = quality_report(corpus, output, store=store, worst=worst, thumbnails=thumbnails)
    click.echo(f"Wrote {written.path}: {written.flagged:,} of {written.items.num_rows:,} items to look at.", err=True)
