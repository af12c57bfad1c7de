"""Run fx's aesthetics and a straightforward script side by side on a folder of JPEG photographs."""

import shutil
import sys
import tempfile
from pathlib import Path

import click
from timing import WORKERS, print_timings, time_fx, time_peer


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--peer-step", type=click.IntRange(1), default=1, help="Give the script only every Nth photograph.")
def main(folder: Path, peer_step: int) -> None:
    photographs = sorted(folder.rglob("*.jpg"))
    if not photographs:
        raise click.UsageError(f"There are no .jpg files in {folder}.")
    # The first run ever fetches the networks and compiles the kernels.
    with tempfile.TemporaryDirectory(prefix="one") as one:
        shutil.copy(photographs[0], one)
        time_fx(Path(one), "aesthetics")
    ours = time_fx(folder, "aesthetics")
    script = Path(__file__).with_name("aesthetics_peer.py")
    peer = time_peer("scikit-image script", [sys.executable, script, str(WORKERS), *photographs[::peer_step]])
    print_timings([ours, peer], [(ours, peer)])


if __name__ == "__main__":
    main()
