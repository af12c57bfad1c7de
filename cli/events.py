"""`fx events`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fx.cli.options import INPUT_FILE, comma_separated, pass_store, store_option
from fx.cli.wording import counted, say_some

if TYPE_CHECKING:
    from fx.featurestore import Store


def _seconds(context: click.Context, parameter: click.Parameter, text: str) -> float:
    from fx.pipeline.events.logs import clock_seconds

    try:
        return float(text) if (seconds := clock_seconds(text)) is None else seconds
    except ValueError:
        raise click.BadParameter(f"{text!r} is not seconds, h:mm:ss, or an ISO date and time.") from None


@click.group()
@store_option
def events() -> None:
    """A partner's or a robot's actions."""


@events.command("import")
@click.argument("corpus")
@click.argument("files", nargs=-1, required=True, type=INPUT_FILE)
@click.option("--item", help="The recording that the files are about.  [default: their column item, or their name]")
@click.option("--unit", metavar="s|ms|us|ns|min", help="Of a table's times.  [default: as its header says, or s]")
@click.option(
    "--offset",
    metavar="TIME",
    default="0",
    callback=_seconds,
    help="The log's time, in seconds or as h:mm:ss, at the first frame.",
)
@click.option("--offsets", type=INPUT_FILE, help="A table of item and offset, where it differs between recordings.")
@click.option("--actions", metavar="A,B", multiple=True, callback=comma_separated, help="Import only these actions.")
@click.option(
    "--tiers", metavar="A,B", multiple=True, callback=comma_separated, help="Import only these tiers, or actors."
)
@click.option("--replace", is_flag=True, help="Replace the events that an item has of the same actors.")
@pass_store
def import_(store: "Store", corpus: str, files: tuple[Path, ...], **options: Any) -> None:
    """Import events from tables, ELAN .eaf files or Praat TextGrids, and update the table `interaction`."""
    from fx.pipeline.events import import_events

    report = import_events(corpus, files, store=store, **options)
    click.echo(f"Imported {counted(report.events, 'event')} of {counted(report.items, 'item')}.")
    say_some("Names that match no recording, whose events were left out", report.unmatched)
    if not report.has_interaction:
        click.echo(f"For the table interaction, run `fx extract --corpus {corpus} --features interaction`.")
