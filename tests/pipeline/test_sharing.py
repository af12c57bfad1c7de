"""A long video gives the same rows whether it is read in one pass or in passages."""

import errno
import shutil
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import pyarrow as pa
import pytest

from fx.extractors.faces.extractors import Faces, FaceSettings
from fx.extractors.item import Job
from fx.extractors.media.rgbd_settings import RGBD, RgbdSettings
from fx.extractors.media.video import VideoFile
from fx.extractors.models.engine import Engine
from fx.extractors.models.registry import ensure_present
from fx.extractors.passages import Passage, is_divisible
from fx.extractors.registry import extractors
from fx.pipeline.agenda import Agenda
from fx.pipeline.files import list_file
from fx.pipeline.messages import WorkerOrders
from fx.pipeline.plan import Task
from fx.pipeline.recipes import Setup
from fx.pipeline.steps import Attempt
from fx.pipeline.tally import Tally
from tests.pipeline.plugin import Checksums, Totals
from tests.scenes import scene, write_video

RATE, SECONDS = 3, 130


def read(path, workers, kinds=(Checksums,), fps=None):
    """Take every step in this process, each time the last that is due. Returns all results, and the steps."""
    settings = {RGBD: RgbdSettings(), **{kind.name: kind.Settings() for kind in kinds}}
    setup = Setup({kind.name: kind for kind in kinds}, settings, fps, frozenset())
    task = Task(path.name, list_file(path.parent, path.name).files[path.name], tuple(setup.kinds), None, True)
    ensure_present(models := {model for kind in kinds for model in kind.models(settings[kind.name])})
    orders, engine = WorkerOrders(path.parent, setup, models, 1, None), Engine.on(None)
    agenda = Agenda([task], setup, workers, path.parent, Tally([task]))
    steps = []
    while True:
        *others, last = iter(agenda.take, None)
        agenda.put_back(others)
        steps.append(last.step)
        if outcome := agenda.settle(last, Attempt(last, orders, engine).run()):
            tables = {name: [pa.table(batch) for batch in rows] for name, rows in (outcome.rows or {}).items()}
            rows = {
                name: pa.concat_tables(parts).to_pylist() for name, parts in tables.items() if parts and name != "items"
            }
            return {"facts": outcome.facts, "cause": outcome.cause, **rows}, steps


def passages(steps):
    return sorted((step.first, step.seeks) for step in steps if isinstance(step, Passage))


def drifting(count=RATE * SECONDS):
    texture = np.random.default_rng(0).integers(0, 256, (4, 8, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    return (np.roll(texture, index, 1) ^ np.uint8(index // 97 * 85 % 256) for index in range(count))


def encoded(**options):
    return lambda stream: stream.codec_context.options.update({"g": "30", **options})


JITTERY = np.random.default_rng(1).integers(20, 670, RATE * SECONDS).cumsum().tolist()
SEEKABLE = {
    "b-frames.mp4": {"prepare": encoded(bf="3")},
    "open gop.mp4": {"prepare": encoded(**{"x264-params": "open-gop=1:scenecut=0:b-adapt=0:bframes=3"})},
    "variable rate.mkv": {"prepare": encoded(), "times": JITTERY},
    "b-frames.avi": {"codec": "mpeg4", "prepare": encoded(bf="2")},
    "h264.avi": {"prepare": encoded(bf="3")},
    "late start.ts": {"prepare": encoded(), "times": [7000 + 333 * index for index in range(RATE * SECONDS)]},
    "hevc.mp4": {"codec": "libx265", "prepare": encoded(**{"preset": "ultrafast", "x265-params": "log-level=0"})},
    "no duration.webm": {"codec": "libvpx", "prepare": encoded(deadline="realtime"), "live": "1"},
}


@pytest.mark.parametrize("name", SEEKABLE)
def test_seeking_gives_the_frames_and_times_of_a_straight_decode(tmp_path, name):
    path = write_video(tmp_path / name, drifting(), RATE, **SEEKABLE[name])
    shared, steps = read(path, 2)
    assert shared == read(path, 1)[0]
    assert [row["frame"] for row in shared["checksums"]] == list(range(RATE * SECONDS))
    assert passages(steps) == [(0, True), (1, True), (2, True)]


@pytest.fixture(scope="module")
def encoded_once(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("long") / "a.mkv", drifting(), RATE, prepare=encoded())


@pytest.fixture
def video(encoded_once, tmp_path):
    return Path(shutil.copy(encoded_once, tmp_path))


@pytest.mark.parametrize("fps", [0.013, 0.7])
def test_sampling_is_not_disturbed(video, fps):
    assert read(video, 2, fps=fps)[0] == read(video, 1, fps=fps)[0]


def test_a_video_with_one_keyframe_is_decoded_from_its_start(tmp_path):
    path = write_video(tmp_path / "a.mp4", drifting(), RATE, prepare=encoded(g="9999", sc_threshold="0"))
    shared, steps = read(path, 2)
    assert shared == read(path, 1)[0]
    assert passages(steps) == [(0, False), (1, False)]


def test_a_seek_that_lands_in_another_recording_is_noticed(tmp_path):
    """The clock of joined recordings starts again, and here their pictures are the same too."""
    path = write_video(tmp_path / "a.ts", drifting(), RATE, prepare=encoded())
    path.write_bytes(path.read_bytes() * 2)
    shared, steps = read(path, 2)
    assert shared == read(path, 1)[0]
    assert shared["facts"]["n_frames"] == 2 * RATE * SECONDS
    assert any(not seeks for _, seeks in passages(steps))


@pytest.mark.parametrize("kept", [0.3, 0.7])
def test_a_truncated_video_is_reported_alike(video, kept):
    video.write_bytes(video.read_bytes()[: int(kept * video.stat().st_size)])
    shared, steps = read(video, 2)
    assert shared == read(video, 1)[0]
    assert "truncated" in shared["cause"]
    assert passages(steps)


def test_damage_in_the_middle_is_reported_alike(tmp_path):
    path = write_video(tmp_path / "a.mp4", drifting(), RATE, prepare=encoded())
    with av.open(path) as container:
        packet = [(packet.pos, packet.size) for packet in container.demux()][RATE * 80]
    with path.open("r+b") as file:
        file.seek(packet[0])
        file.write(b"\xff" * packet[1])
    shared, _ = read(path, 2)
    assert shared == read(path, 1)[0]
    assert "damaged near" in shared["cause"]


@pytest.mark.parametrize(("faults", "is_whole"), [([50], True), ([50, 70, 30, 90], False)])
def test_a_passing_read_error_is_not_kept_as_the_files_damage(video, monkeypatch, faults, is_whole):
    demux, faults = VideoFile._demux, list(faults)

    def failing(*arguments):
        fault = faults.pop(0) if faults else None
        for count, packet in enumerate(demux(*arguments)):
            if count == fault:
                raise av.FFmpegError(errno.EIO, "Input/output error")
            yield packet

    monkeypatch.setattr(VideoFile, "_demux", failing)
    result, _ = read(video, 1)
    if is_whole:
        assert (result["cause"], result["facts"]["n_frames"]) == (None, RATE * SECONDS)
    else:
        assert result["facts"] is None
        assert "disk may be failing" in result["cause"]


def test_an_extractor_that_keeps_state_still_sees_every_frame(video):
    shared, steps = read(video, 2, (Checksums, Totals))
    assert [row["seen"] for row in shared["totals"]] == list(range(RATE * SECONDS))
    assert shared == read(video, 1, (Checksums, Totals))[0]
    assert passages(steps)


def test_one_that_also_needs_faces_keeps_the_video_whole():
    class Watchful(Faces):
        pass

    job = Job({Faces: FaceSettings()}, FaceSettings())
    assert is_divisible(job)
    assert not is_divisible(replace(job, features={**job.features, Watchful: FaceSettings()}))


def test_tracks_silhouettes_and_samples_carry_across_passages(tmp_path):
    times = [0, 40, 80, *range(59_600, 60_400, 40), 70_000, 70_040, 70_080]
    frames = [scene((0, 110 + 3 * index, 120, 80), (1, 370, 120, 60)) for index in range(len(times) - 3)]
    path = write_video(tmp_path / "a.mp4", [*frames, *[scene((1, 240, 130, 100))] * 3], times=times)
    kinds = [extractors()[name] for name in ("faces", "emotions", "motion", "distance", "aesthetics")]
    shared, steps = read(path, 2, kinds)
    assert shared == read(path, 1, kinds)[0]
    assert [first for first, _ in passages(steps)] == [0, 1]
    around = [row for row in shared["motion"] if 59.9 < row["t"] < 60.2]
    assert len(around) == 7
    assert all(row["qom"] > 0 for row in around)
    assert {row["track"] for row in shared["faces"] if 59 < row["t"] < 61} == {0, 1}
