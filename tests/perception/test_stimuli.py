import shutil
from pathlib import Path

import av
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageSequence
from scipy import ndimage

from fx.analysis.perception import Window, make_stimuli
from fx.analysis.perception.animation import schedule
from fx.schemas import FACES, FRAMES, ITEMS, LANDMARKS
from tests.featurestore.commands import fx

# A grid of dots 50 px high, which a stimulus shows 250 px high.
DOTS = np.array([(10.0 * (index % 7), 50 / 9 * (index // 7)) for index in range(68)]) + 100
TIMES, END = [0, 0.033, 0.067, 0.2, 0.233, 0.5], 0.62


def add_clip(store, item, shifts, times=TIMES, kind="video"):
    """The face is `shifts` to the right in each frame, or away for None. A bystander is there throughout."""
    frames = [{"item": item, "frame": frame, "t": t} for frame, t in enumerate(times)]
    faces = [
        {**frame, "track": track, "is_main": bool(track), "xs": DOTS[:, 0] + shift, "ys": DOTS[:, 1]}
        for frame, own in zip(frames, shifts, strict=True)
        for track, shift in enumerate((300, own))
        if shift is not None
    ]
    rows = {ITEMS: [{"item": item, "kind": kind, "duration": END}], FRAMES: frames, FACES: faces, LANDMARKS: faces}
    store.declare("faces", {table: {"version": 1} for table in rows})
    with store.writer("faces", {}) as writer:
        writer.put(item, "", {table: [pa.RecordBatch.from_pylist(rows[table], table.arrow)] for table in rows})


def played(path):
    """The frames' edges in seconds, and their pixels. Pillow reads a GIF, since FFmpeg wrote it."""
    if str(path).endswith(".gif"):
        with Image.open(path) as gif:
            frames = [(each.info["duration"], np.array(each.convert("L"))) for each in ImageSequence.Iterator(gif)]
        return np.cumsum([0, *(delay for delay, _ in frames)]) / 1000, [pixels for _, pixels in frames]
    with av.open(str(path)) as video:
        frames = list(video.decode(video=0))
        edges = [*(frame.time for frame in frames), video.duration / 1e6]
    return np.array(edges), [frame.to_ndarray(format="gray") for frame in frames]


def dots(pixels):
    labels, count = ndimage.label(pixels > 100)
    return np.array(ndimage.center_of_mass(pixels, labels, range(1, count + 1))).reshape(-1, 2)[:, ::-1] + 0.5


@pytest.mark.parametrize(("format", "tolerance"), [("gif", 0.005), ("mp4", 0.0001)])
def test_the_main_persons_dots_move_at_their_true_times(store, format, tolerance):
    add_clip(store, "sub/a.mov", [-2, -1, 0, None, 1, 2])
    assert fx("analyze", "stimuli", "--corpus", "faces", "--format", format).exit_code == 0
    edges, pictures = played(f"stimuli/sub/a.{format}")
    assert edges == pytest.approx([*TIMES, END], abs=tolerance)
    assert pictures[0].shape == (800, 600)
    assert [len(dots(picture)) for picture in pictures] == [68, 68, 68, 0, 68, 68]
    assert [*dots(pictures[2]).min(0), *dots(pictures[2]).max(0)] == pytest.approx([150, 275, 450, 525], abs=0.5)
    assert dots(pictures[5]).mean(0) - dots(pictures[0]).mean(0) == pytest.approx([20, 0], abs=0.3)


@given(st.lists(st.floats(0.001, 0.2), min_size=30, max_size=200))
def test_a_gifs_delays_suit_browsers_and_never_drift(steps):
    edges = np.cumsum([0, *steps])
    shown, ticks = schedule(edges, "gif")
    assert np.diff(ticks).min() >= 2
    assert ticks[-1] / 100 == pytest.approx(edges[-1], abs=0.00501)
    assert np.abs(edges[shown] - np.array(ticks[:-1]) / 100).max() < 0.01501
    assert set(np.flatnonzero(np.array(steps) > 0.04)) <= set(shown)


def test_loops_and_excerpts(store):
    add_clip(store, "a.mp4", range(6))
    for plays, repeats in ((None, 0), (1, None), (10, 9)):
        make_stimuli("faces", "out", plays=plays, duration=0.05, replace=True)
        with Image.open("out/a.gif") as gif:
            assert gif.info.get("loop") == repeats
    make_stimuli("faces", "out", format="mp4", start=0.1, duration=0.3, plays=2)
    assert played("out/a.mp4")[0] == pytest.approx([0, 0.1, 0.133, 0.3, 0.4, 0.433, 0.6], abs=1e-4)


def test_a_wandering_face_is_steadied_a_still_is_held_and_no_face_is_reported(store):
    add_clip(store, "a.mp4", [0, 0, 0, 0, 0, 200])
    add_clip(store, "a.png", [0], [0], "image")
    add_clip(store, "empty.mp4", [None] * 6)
    notes = []
    made = make_stimuli("faces", "out", notify=notes.append).to_pydict()
    assert (made["steadied"], made["seconds"]) == ([True, False], [END, 2.5])
    assert dots(played("out/a.mp4.gif")[1][-1]) == pytest.approx(dots(played("out/a.png.gif")[1][0]), abs=0.2)
    assert "empty.mp4" in notes[0]


def test_the_window_is_a_blurred_disc():
    rows, columns = np.mgrid[-150:151, -150:151]
    blurred = ndimage.gaussian_filter(1.0 * (np.hypot(rows, columns) < 20.01), 20)
    seen = Window().show(np.full((301, 301), 255, np.uint8), 150.5, 150.5)
    assert np.abs(seen - 255 * blurred / blurred.max()).max() < 1.5


def test_the_window_follows_a_trace_while_the_clip_loops(store):
    add_clip(store, "a.mp4", [0, 0, 0, 0, 0, None])
    Path("trace.csv").write_text("Time (ms);X;Y\n1000;-50;70\n1400;50;-70\n")
    result = fx("analyze", "stimuli", "--corpus", "faces", "--trace", "trace.csv", "--origin", "centre")
    assert result.exit_code == 0, result.output
    edges, pictures = played("stimuli/a-window.gif")
    assert edges[-1] == pytest.approx(0.8)
    early, late, gap, again = (pictures[np.searchsorted(edges, t) - 1] for t in (0.3, 0.45, 0.55, 0.7))
    assert ndimage.center_of_mass(early)[::-1] == pytest.approx([250, 330], abs=3)
    assert ndimage.center_of_mass(late)[::-1] == pytest.approx([350, 470], abs=5)
    assert not gap.any() and (again == late).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "faces/out"], "in the corpus's folder"),
        (["-o", "taken"], "--replace"),
        (["--items", "b*"], "There are 'a.mp4'"),
        (["--start", "9"], "no face after 9 s"),
        (["--radius", "30"], "--trace"),
        (["--participant", "p1"], "has no traces"),
    ],
)
def test_mistakes_are_explained(store, arguments, message):
    add_clip(store, "a.mp4", range(6))
    Path("taken").mkdir()
    Path("taken/a.gif").write_text("mine")
    result = fx("analyze", "stimuli", "--corpus", "faces", *arguments)
    assert result.exit_code and message in result.stderr
    assert Path("taken/a.gif").read_text() == "mine"


def test_a_real_clip(data):
    Path("acted").mkdir()
    shutil.copy(data / "expression_video" / "happy.mp4", "acted")
    assert fx("extract", "acted", "--features", "landmarks", "--fps", 1).exit_code == 0
    made = make_stimuli("acted", "out", format="mp4")
    edges, pictures = played(made["file"][0].as_py())
    assert edges[-1] == pytest.approx(5.64, abs=0.001)
    assert all(55 <= len(dots(picture)) <= 68 for picture in pictures)
