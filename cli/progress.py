"""What `fx extract` shows while it runs, and when it ends."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import TYPE_CHECKING

import click

from fx.cli.wording import NAMES_SHOWN

if TYPE_CHECKING:
    from fx.pipeline import Progress, Report

_LOG_EVERY_S = 10


@contextlib.contextmanager
def progress_display() -> Iterator[Callable[["Progress"], None]]:
    """A bar on a terminal; in a log, a line now and then."""
    if not sys.stderr.isatty():
        yield _logger()
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = BarColumn(bar_width=24), TextColumn("{task.description}")
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("Looking at the files and loading the models", total=None)
        yield lambda progress: bar.update(task, description=_status(progress), total=1, completed=progress.share)


def summary(report: "Report") -> str:
    speed = f" ({report.frames:,} frames, {report.frames / report.seconds:,.0f} a second)" if report.frames else ""
    counts = f"{report.done:,} done, {report.skipped:,} skipped as up to date, {report.failed:,} failed"
    lines = [f"Corpus {report.corpus}: {counts}, in {report.seconds:.1f} s{speed}."]
    lines += [f"  {row['item']!r}: {row['cause']}" for row in report.errors.slice(0, NAMES_SHOWN).to_pylist()]
    if report.failed > NAMES_SHOWN:
        lines.append('  For all of them: fx query "select * from errors"')
    if report.elsewhere:
        lines.append(f"Files left to the other shards: {report.elsewhere:,}.")
    if report.unknown:
        kinds = [f"{count:,} {ascii(suffix)[1:-1] or 'without a suffix'}" for suffix, count in report.unknown.items()]
        listed = ", ".join(kinds[:NAMES_SHOWN] + ["..."] * (len(kinds) > NAMES_SHOWN))
        lines.append(f"Files of unknown type, passed over: {sum(report.unknown.values()):,} ({listed}).")
    if report.vanished:
        lines.append(f"Files that have vanished: {report.vanished:,}. Their rows are kept until --prune.")
    if report.pruned:
        lines.append(f"Items pruned: {report.pruned:,}.")
    return "\n".join(lines)


def _logger() -> Callable[["Progress"], None]:
    logged_at, logged_items = 0.0, -1

    def log(progress: "Progress") -> None:
        nonlocal logged_at, logged_items
        if progress.seconds - logged_at >= _LOG_EVERY_S or logged_items < progress.items == progress.total_items:
            logged_at, logged_items = progress.seconds, progress.items
            click.echo(_status(progress), err=True)

    return log


def _status(progress: "Progress") -> str:
    left = "?" if progress.seconds_left is None else timedelta(seconds=round(progress.seconds_left))
    return f"{progress.items:,}/{progress.total_items:,} items, {progress.frames_per_second:,.0f} frames/s, {left} left"
