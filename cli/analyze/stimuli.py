"""`fx analyze stimuli`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fx.cli.learning import names_option, print_results
from fx.cli.options import INPUT_FILE, corpus_option, pass_store
from fx.cli.perception import given, notify, screen_options

if TYPE_CHECKING:
    from fx.featurestore import Store


@click.command()
@corpus_option
@click.option(
    "-o",
    "--output",
    "folder",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    default="stimuli",
    show_default=True,
    help="The folder to write to.",
)
@names_option("--items", "Only these items; * stands for any text.")
@click.option(
    "--format",
    type=click.Choice(["gif", "mp4"], case_sensitive=False),
    default="gif",
    help="Of the files.  [default: gif]",
)
@click.option("--start", type=click.FloatRange(0), metavar="S", default=0, help="Begin this many seconds in.")
@click.option(
    "--duration",
    type=click.FloatRange(0.02, 3600),
    metavar="S",
    help="Seconds to show.  [default: to the end; a still 2.5]",
)
@click.option(
    "--plays",
    type=click.IntRange(1, 1000),
    metavar="N",
    help="How often it plays.  [default: a GIF for ever, an MP4 once]",
)
@click.option(
    "--steady", is_flag=True, help="Hold the face's place and size, as is done if it would leave the picture."
)
@click.option("--trace", metavar="FILE", type=INPUT_FILE, help="Show through a window that follows this t, x and y.")
@click.option("--participant", metavar="ID", help="Show through the window, as in each of this person's trials.")
@click.option("--radius", type=float, metavar="PX", help="The window's.  [default: 20]")
@click.option("--blur", type=float, metavar="PX", help="The SD of the Gaussian that softens it.  [default: 20]")
@screen_options
@click.option("--replace", is_flag=True, help="Overwrite files in the folder.")
@pass_store
def stimuli(store: "Store", trace: Path | None, **options: Any) -> None:
    """Make point-light stimuli from `landmarks`.

    Each item's main person becomes 68 dots in a 600 x 800 animation that keeps the recording's timing.
    """
    from fx.analysis.perception import Window, make_stimuli

    window, screen = given(options, "radius", "blur"), given(options, "origin", "scale", "unit")
    if trace:
        from fx.pipeline.trials import Screen, read_trace

        options["trace"] = read_trace(trace, Screen(**screen))
    made = make_stimuli(store=store, window=Window(**window) if window else None, notify=notify, **options)
    print_results(made, None, None)
