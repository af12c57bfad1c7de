"""`fx extract`."""

import contextlib
import signal
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fx.cli.options import key_values, pass_store
from fx.cli.progress import progress_display, summary

if TYPE_CHECKING:
    from fx.featurestore import Store

SOME_ITEMS_FAILED = 3


class _ExtractCommand(click.Command):
    """Adds the extractors' declarations to the help, and imports them only then."""

    def invoke(self, context: click.Context) -> Any:
        from fx.pipeline.hosts import head_start

        # Before `pass_store` brings in Arrow.
        with _explaining_stops(), head_start() if context.params["ray"] is None else contextlib.nullcontext():
            return super().invoke(context)

    def format_epilog(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        from fx.extractors.media.rgbd_settings import RGBD, RgbdSettings
        from fx.extractors.registry import extractors
        from fx.extractors.settings import describe_settings

        kinds = extractors().values()
        groups = [*((kind.name, kind.Settings) for kind in kinds), (RGBD, RgbdSettings)]
        with formatter.section("Features (* by default)"):
            formatter.write_dl([(kind.name + " *" * kind.is_default, kind.summary) for kind in kinds])
        with formatter.section("Settings, with their defaults"):
            formatter.write_dl([row for group in groups for row in describe_settings(*group)])


@contextlib.contextmanager
def _explaining_stops() -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, SystemExit) as stop:
        click.echo("Stopped. Finished items are kept; run the command again to carry on.", err=True)
        raise stop if isinstance(stop, SystemExit) else SystemExit(128 + signal.SIGINT) from None


@click.command(cls=_ExtractCommand)
@click.argument("path", required=False, type=click.Path(path_type=Path))
@click.option("--corpus", metavar="NAME", help="The corpus.  [default: named after PATH]")
@click.option("--features", metavar="A,B", multiple=True, help="What to compute.  [default: what the corpus has]")
@click.option("--fps", metavar="N", help="Write rows for N frames a second of video, or for `all`.  [default: all]")
@click.option("--set", "settings", metavar="NAME.KEY=VALUE", multiple=True, callback=key_values, help="A setting.")
@click.option("--gpu", is_flag=True, help="Run the networks with CUDA, or stop and say why not.")
@click.option("--workers", metavar="N", type=int, help="Worker processes.  [default: one a core]")
@click.option("--shard", metavar="I/N", help="Do only part I of N, in a job array. I counts from 1; 0 is taken for N.")
@click.option("--ray", metavar="ADDRESS", help="Run the workers on a Ray cluster: HOST:PORT, auto or local.")
@click.option(
    "--patience", metavar="S", type=float, help="Give up a file after S seconds without progress.  [default: 180]"
)
@click.option("--replace", is_flag=True, help="Redo the tables that were made with other settings or versions.")
@click.option("--prune", is_flag=True, help="Delete the rows of files that are no longer in the folder.")
@pass_store
def extract(store: "Store", path: Path | None, features: tuple[str, ...], **options: Any) -> None:
    """Extract features from a folder of videos, images, sounds and RGB-D recordings.

    PATH becomes a corpus, which remembers its features, rate and settings. A later run computes only what is new or
    has changed. If some files fail, the table `errors` has the causes and the exit code is 3.
    """
    from fx import pipeline

    with progress_display() as show:
        report = pipeline.extract(
            path, store=store, features=",".join(features) if features else None, progress=show, **options
        )
    click.echo(summary(report))
    if report.failed:
        raise click.exceptions.Exit(SOME_ITEMS_FAILED)
