"""Run fx and its peers side by side on a folder of clips."""

import itertools
import shutil
import subprocess
import sys
import tempfile
import venv
from functools import partial
from pathlib import Path

import click
from timing import WORKERS, print_timings, time_fx, time_peer

from fx.extractors.media.kinds import VIDEO_SUFFIXES
from fx.extractors.models.registry import pull_models

HERE = Path(__file__).parent
# MediaPipe pins NumPy below 2, so the peers have an environment of their own.
PEER_ENVIRONMENT = HERE.parent / ".venv-peers"
PEER_PACKAGES = ("mediapipe==0.10.21",)
DEFAULTS = "faces,landmarks,emotions,aesthetics,motion,distance"
WITH_MOTION = ("faces,landmarks,motion", "faces,landmarks,emotions,motion")


def peer_python() -> Path:
    python = PEER_ENVIRONMENT / "bin" / "python"
    if not python.exists():
        venv.create(PEER_ENVIRONMENT, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", *PEER_PACKAGES], check=True)
    return python


def distinct_copies(clips: list[Path], count: int, folder: Path) -> list[Path]:
    """The clips over and over, each copy with other bytes, so that nothing can be answered from a cache."""
    copies = []
    for number, clip in enumerate(itertools.islice(itertools.cycle(clips), count)):
        copies.append(Path(shutil.copyfile(clip, folder / f"{number:04}{clip.suffix}")))
        if number >= len(clips):
            with copies[-1].open("ab") as file:
                # An MP4 box that players skip.
                file.write((16).to_bytes(4) + b"free" + number.to_bytes(8))
    return copies


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--clips", "count", type=click.IntRange(1), help="Use this many clips, repeating the folder's.")
@click.option("--dlib-python", type=click.Path(), help="A Python with dlib and OpenCV. dlib gets one clip a core.")
@click.option("--gpu", is_flag=True, help="Pass --gpu to fx.")
@click.option(
    "--runs", type=click.IntRange(1), default=1, help="Take turns this often, and give each program's median."
)
def main(folder: Path, count: int | None, dlib_python: str | None, gpu: bool, runs: int) -> None:
    originals = sorted(path for path in folder.rglob("*") if path.suffix.lower() in VIDEO_SUFFIXES)
    if not originals:
        raise click.UsageError(f"There are no videos in {folder}.")
    pull_models()
    python, options = peer_python(), ["--gpu"] * gpu
    with tempfile.TemporaryDirectory(prefix="clips") as scratch:
        clips = distinct_copies(originals, count or len(originals), Path(scratch))

        def ours(features: str):
            return partial(time_fx, Path(scratch), features, *options)

        def peer(name: str, key: str, interpreter: str | Path = python, some: slice = slice(None)):
            return partial(time_peer, name, [interpreter, HERE / "video_peers.py", key, str(WORKERS), *clips[some]])

        programs = [
            *map(ours, ("faces,landmarks", DEFAULTS, *WITH_MOTION)),
            peer("MediaPipe FaceMesh, up to 4 faces, and segmenter", "mesh-segmenter"),
            peer("MediaPipe FaceMesh, up to 4 faces", "mesh"),
            peer("MediaPipe FaceMesh, 1 face", "mesh-one"),
            peer("decoding alone (PyAV)", "decode", sys.executable),
        ]
        if dlib_python:
            programs.append(peer("dlib HOG + 68 points", "dlib", dlib_python, slice(-WORKERS, None)))
        rounds = [[program() for program in programs] for _ in range(runs)]
    timings = [sorted(own, key=lambda timing: timing.seconds)[runs // 2] for own in zip(*rounds, strict=True)]
    faces, defaults, motion, emotions, segmenter, *peers = timings
    ratios = [(faces, other) for other in peers] + [(motion, segmenter), (emotions, segmenter)]
    print_timings(timings, ratios + [(defaults, other) for other in peers[:2]])


if __name__ == "__main__":
    main()
