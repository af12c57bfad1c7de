"""`fx show`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fx.cli.options import OUTPUT_FILE, comma_separated, pass_store
from fx.cli.startup import ARROWS_EXTRAS, lean_process
from fx.cli.wording import counted

if TYPE_CHECKING:
    from fx.featurestore import Store


class _WithDashedItem(click.Command):
    """First Impressions has clips named like `-6otZ7M-Mro.003.mp4`, in which Click would find the option `-o`."""

    def parse_args(self, context: click.Context, words: list[str]) -> list[str]:
        options = [option for option in self.get_params(context) if isinstance(option, click.Option)]
        takes_value = {name: not option.is_flag for option in options for name in option.opts}
        others = [
            place
            for place, word in enumerate(words)
            if word.partition("=")[0] not in takes_value and not (place and takes_value.get(words[place - 1]))
        ]
        if len(others) == 2 and "--" not in words and not words[others[0]].startswith("-"):
            words = [*words[: others[1]], *words[others[1] + 1 :], "--", words[others[1]]]
        return super().parse_args(context, words)


@click.command(cls=_WithDashedItem)
@click.argument("corpus")
@click.argument("item")
@click.option(
    "-o", "--output", metavar="FILE", type=OUTPUT_FILE, required=True, help="An .mp4, or a .png of one frame."
)
@click.option("--start", metavar="SECONDS", type=float, help="Begin here.")
@click.option("--end", metavar="SECONDS", type=float, help="End here.")
@click.option("--frame", metavar="N", type=int, help="The frame of a .png.  [default: one with the main person]")
@click.option("--at", metavar="SECONDS", type=float, help="The same by its time.")
@click.option(
    "--hide",
    metavar="A,B",
    multiple=True,
    callback=comma_separated,
    help="Leave out boxes, landmarks, pose, gaze, emotion, silhouette, distance, timeline or sound.",
)
@click.option("--size", metavar="PX", type=int, help="The picture's longer side.  [default: its own, 800 to 1920]")
@click.option("--every-frame", is_flag=True, help="Keep the frames that --fps passed over, with nothing drawn on them.")
@lean_process(*ARROWS_EXTRAS)
@pass_store
def show(store: "Store", corpus: str, item: str, output: Path, **options: Any) -> None:
    """Draw an item's stored features on its media, with a timeline.

    ITEM may leave out its folders and its suffix. The file must be as it was when it was measured.

    \b
      fx show clips interview.mp4 -o out.mp4 --start 60 --end 90
      fx show clips interview -o out.png --frame 120
    """
    from fx.pipeline.showing.showing import show

    with _progress_bar() as advance:
        shown = show(corpus, item, output, store=store, progress=advance, **options)
    what = f"frame {shown.frame}" if shown.frame is not None else counted(shown.frames, "frame")
    click.echo(f"Wrote {shown.path}: {what} of {shown.item!r}.", err=True)


@contextmanager
def _progress_bar() -> Iterator[Callable[[float], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("Drawing", total=1)
        yield lambda share: bar.update(task, completed=share)
