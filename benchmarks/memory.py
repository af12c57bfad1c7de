"""Peak memory of `fx extract` on one clip, looped to several lengths."""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import click
import psutil
from timing import FX


def loop(clip: Path, minutes: float, destination: Path) -> None:
    """Repeats the clip's packets, so nothing is encoded."""
    with av.open(destination, "w") as output:
        copy, offset = None, 0
        while copy is None or offset * copy.time_base < minutes * 60:
            with av.open(clip) as source:
                stream = source.streams.video[0]
                copy = copy or output.add_stream_from_template(stream)
                for packet in source.demux(stream):
                    if packet.size:
                        packet.pts, packet.dts, packet.stream = packet.pts + offset, packet.dts + offset, copy
                        output.mux(packet)
                offset += stream.duration


def peaks(command: list[str | Path]) -> tuple[float, float]:
    """The most resident megabytes that the main process and any worker held."""
    run, main, worker = psutil.Popen(command, stdout=sys.stderr, stderr=subprocess.DEVNULL), 0, 0
    while run.poll() is None:
        with contextlib.suppress(psutil.Error):
            main = max(main, run.memory_info().rss)
            worker = max([worker, *(child.memory_info().rss for child in run.children())])
        time.sleep(0.1)
    if run.returncode:
        raise click.ClickException(f"fx exited with {run.returncode}.")
    return main / 1e6, worker / 1e6


@click.command(help=__doc__)
@click.argument("clip", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--minutes", type=float, multiple=True, default=(1, 30), show_default=True)
@click.option("--features", default="faces,landmarks,motion", show_default=True)
def main(clip: Path, minutes: tuple[float, ...], features: str) -> None:
    click.echo("| minutes | main process, MB | worker, MB |\n|--:|--:|--:|")
    for length in minutes:
        with tempfile.TemporaryDirectory(prefix="clips") as scratch:
            loop(clip, length, Path(scratch, "long.mp4"))
            parent, worker = peaks([FX, "--store", Path(scratch, "store"), "extract", scratch, "--features", features])
        click.echo(f"| {length:g} | {parent:.0f} | {worker:.0f} |")


if __name__ == "__main__":
    main()
