from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from fx.pipeline.showing import marks
from fx.pipeline.showing.canvas import YELLOW
from fx.pipeline.showing.outlines import LEAD_IN_S
from fx.pipeline.showing.overlay import head_axes
from fx.pipeline.showing.playback import play
from fx.pipeline.showing.request import LAYERS
from fx.pipeline.showing.showing import show
from fx.pipeline.showing.subject import Media, Subject
from tests.featurestore.commands import fx
from tests.looking.media import BEEP_S, HOSTILE, TIMES, UNEVEN, number


def only(*layers):
    return set(LAYERS) - set(layers)


def played(path):
    with av.open(str(path)) as container:
        return [(frame.time, frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]


def seconds(path):
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        return float(stream.duration * stream.time_base)


def pixels_of(path):
    with Image.open(path) as image:
        return np.array(image)


def is_yellow(pixels):
    return np.abs(pixels.astype(int) - YELLOW).max(axis=2) < 45


def yellow_box(pixels):
    """Left, right and bottom of what is drawn for the main person, whose label stands above and is narrower."""
    rows, columns = np.nonzero(is_yellow(pixels[:270, :480]))
    low = rows > rows.max() - 20
    half_line = 1.5
    return columns[low].min() + half_line, columns[low].max() + 1 - half_line, rows.max() + 1 - half_line


def stored_boxes(store, corpus, item):
    rows = store.query("select frame, x, x + w, y + h from faces where item = ? and is_main", [item], corpus)
    return {frame: box for frame, *box in zip(*rows.to_pydict().values(), strict=True)}


def test_each_frame_has_its_own_box_at_its_own_time(store, monkeypatch):
    monkeypatch.setattr(marks, "_FRAMES_AT_ONCE", 7)
    show("clips", UNEVEN, "out.mp4", size=480, hide="silhouette")
    frames, boxes = played("out.mp4"), stored_boxes(store, "clips", UNEVEN)
    assert [t for t, _ in frames] == pytest.approx(np.divide(TIMES, 1000), abs=1e-4)
    assert [number(pixels) for _, pixels in frames] == list(range(len(TIMES)))
    for index, (_, pixels) in enumerate(frames):
        # The file has colour for every second pixel, and the face moves 12 a frame.
        assert yellow_box(pixels) == pytest.approx(boxes[index], abs=2)
    duration = store.query("select duration from items where item = ?", [UNEVEN])[0][0].as_py()
    assert seconds("out.mp4") == pytest.approx(duration, abs=1e-3)
    content = Path("out.mp4").read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")
    with av.open("out.mp4") as container:
        assert [(one.name, one.pix_fmt) for one in container.streams] == [("h264", "yuv420p")]


def test_a_range_begins_at_zero(store):
    show("clips", UNEVEN, "out.mp4", size=480, start=0.3, end=0.66)
    frames = played("out.mp4")
    assert [number(pixels) for _, pixels in frames] == [5, 6, 7, 8, 9, 10]
    assert [t for t, _ in frames] == pytest.approx([0, 0.04, 0.08, 0.12, 0.2, 0.32], abs=1e-4)
    assert seconds("out.mp4") == pytest.approx(0.36, abs=1e-3)


def test_sampled_video_shows_the_measured_frames(store):
    boxes = stored_boxes(store, "thin", "walk.mp4")
    assert sorted(boxes) == [0, 5, 8, 10, 14, 17]
    show("thin", "walk", "out.mp4", size=480)
    assert [(number(pixels), round(1000 * t)) for t, pixels in played("out.mp4")] == [
        (index, TIMES[index]) for index in sorted(boxes)
    ]
    show("thin", "walk", "all.mp4", size=480, every_frame=True)
    for index, (_, pixels) in enumerate(played("all.mp4")):
        assert is_yellow(pixels[:270]).any() == (index in boxes)
    assert show("thin", "walk", "out.png", at=0.61).frame == 8


@pytest.mark.parametrize("start", [26, 29.1])
def test_a_seek_finds_the_same_frames_as_reading_from_the_start(store, start):
    subject = Subject.named(Media(store, "thin"), "long.mkv")
    source = subject.open()

    def read(source, start):
        frames = (one.frame for one in play(subject, source, (), start))
        return [(one.index, one.t, one.sampled, one.picture.thumbnail((1, 1)).item()) for one in frames]

    after_seek = read(source, start)
    assert source.skip_to > 20
    assert after_seek == [frame for frame in read(subject.open(), 0) if frame[1] >= start - LEAD_IN_S]


@pytest.mark.parametrize(
    ("item", "options", "index"),
    [(UNEVEN, {"frame": 11}, 11), (UNEVEN, {"at": 0.29}, 4), (UNEVEN, {"at": 0.3}, 5), ("turned.mov", {"frame": 2}, 2)],
)
def test_a_picture_is_of_the_chosen_frame(store, item, options, index):
    assert show("clips", item, "out.png", size=480, hide=only("boxes"), **options).frame == index
    pixels = pixels_of("out.png")
    assert pixels.shape == (270, 480, 3)
    assert number(pixels) == index
    assert yellow_box(pixels) == pytest.approx(stored_boxes(store, "clips", item)[index], abs=2)


def test_every_layer_draws_something(store):
    def drawn(*layers):
        show("clips", UNEVEN, "out.png", frame=1, size=400, hide=only(*layers))
        return pixels_of("out.png")

    bare = drawn()
    for layer in only("sound"):
        assert not np.array_equal(drawn(layer), bare), layer


def test_landmarks_lie_where_they_were_measured(store):
    for name, layers in ("bare.png", ()), ("out.png", ("landmarks",)):
        show("clips", HOSTILE, name, size=960, hide=only(*layers))
    is_same = (pixels_of("bare.png") == pixels_of("out.png")).all(axis=2)
    gaps = cv2.distanceTransform(is_same.astype(np.uint8), cv2.DIST_L2, 3)
    points = store.query("select 2 * unnest(ys), 2 * unnest(xs) from landmarks where item = ?", [HOSTILE])
    assert points.num_rows == 2 * 68
    assert gaps[tuple(column.to_numpy().astype(int) for column in points.columns)].max() <= 1


def test_the_heads_axes_follow_the_documented_rotation():
    for yaw, pitch, roll in np.random.default_rng(0).uniform(-80, 80, (20, 3)):
        turn = Rotation.from_euler("ZYX", [roll, yaw, pitch], degrees=True)
        assert head_axes(yaw, pitch, roll) == pytest.approx(turn.apply([[1, 0, 0], [0, -1, 0], [0, 0, -1]])[:, :2])
    across, down = head_axes(30, 20, 0)[2]
    assert across < 0 < down


def test_silhouettes_are_those_that_were_measured(store):
    subject = Subject.named(Media(store, "clips"), UNEVEN)
    areas = [
        sum(480 * 270 * outline.mask.mean() for outline in one.outlines if outline.is_main)
        for one in play(subject, subject.open(), LAYERS, 0)
    ]
    stored = store.query("select coalesce(area, 0) from motion where item = ? order by frame", [UNEVEN])[0].to_pylist()
    assert min(stored) > 0
    assert areas == pytest.approx(stored, rel=1e-5)


def test_a_truncated_file_is_shown_as_far_as_it_goes(store):
    (row,) = store.query("select n_frames, complete from items where item = 'cut.mkv'").to_pylist()
    assert not row["complete"]
    show("clips", "cut", "out.mp4", size=480)
    assert [number(pixels) for _, pixels in played("out.mp4")] == list(range(row["n_frames"]))


def test_depth_stands_in_for_colour(store):
    assert show("clips", "kinect", "out.mp4").frames == 3
    show("clips", "kinect", "out.png", frame=2, size=320, hide=only())
    near, far = pixels_of("out.png")[120, [160, 100], 0]
    assert near > far + 40


@pytest.mark.parametrize(("item", "start"), [("beep.wav", 0), ("beep.wav", 0.4), ("beep.mp4", 0), ("beep.mp4", 0.4)])
def test_sound_stays_in_step(store, item, start):
    show("clips", item, "out.mp4", start=start, end=1.6, size=200)
    with av.open("out.mp4") as container:
        blocks = list(container.decode(audio=0))
    samples = np.concatenate([block.to_ndarray()[0] for block in blocks])
    assert blocks[0].time + np.argmax(np.abs(samples) > 0.1) / 16_000 == pytest.approx(BEEP_S - start, abs=0.01)
    assert seconds("out.mp4") == pytest.approx(1.6 - start, abs=1e-3)


def test_stills_and_sounds_take_either_form(store):
    assert show("clips", "day 2/small", "out.mp4").frames == len(played("out.mp4")) == 1
    show("clips", "beep.wav", "out.png")
    red, _, blue = pixels_of("out.png").astype(int).T
    pitched = np.flatnonzero((red - blue > 80).any(axis=1)) / len(red)
    assert (pitched.min(), pitched.max()) == pytest.approx((BEEP_S / 2, (BEEP_S + 0.3) / 2), abs=0.05)


@pytest.mark.parametrize(
    "words",
    ["clips -6otZ.003.mp4 -o out.png", "-o out.png --frame=1 clips -6OTZ.003", "clips --output out.png -- -6otZ.003"],
)
def test_a_name_may_start_with_a_dash(store, words):
    result = fx("show", "--hide", "silhouette,timeline", "--store", store.path, *words.split())
    assert result.exit_code == 0
    assert repr(UNEVEN) in result.stderr


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        ("clips small -o out.png", 2, "could mean 2 items"),
        ("clips ../switch.mp4x -o out.png", 2, "has no item"),
        ("clips --switch -o out.png", 2, "has no item '--switch'"),
        ("clips switch -o out.png --strat 1", 2, "No such option"),
        ("nothing switch -o out.png", 1, "no corpus 'nothing'"),
        ("clips broken -o out.png", 1, "which failed: not an image"),
        ("clips switch -o out.gif", 2, ".mp4 or .png"),
        ("clips switch -o out.png --frame 13", 2, "frames are 0 to 12"),
        ("clips switch -o out.mp4 --frame 1", 2, "--start and --end"),
        ("clips switch -o out.mp4 --start 9", 2, "lasts 0.52 s"),
        ("clips switch -o out.mp4 --start nan", 2, "outside"),
        ("clips switch -o out.mp4 --start 0.3 --end 0.2", 2, "before --end"),
        ("thin walk -o out.mp4 --start 0.1 --end 0.2", 2, "No frame"),
        ("clips kinect -o out.mp4 --start 0", 2, "has no times"),
        ("clips switch -o out.png --hide nose", 2, "Choose from boxes"),
    ],
)
def test_mistakes_are_explained_and_leave_no_file(store, words, code, message):
    result = fx("show", *words.split())
    assert (result.exit_code, message in result.stderr) == (code, True), result.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["clips", "fx-store"]


@pytest.mark.parametrize(("item", "file"), [("switch.mp4", "switch.mp4"), ("kinect", "kinect/depth/1.png")])
def test_a_changed_or_missing_file_is_refused(store, item, file):
    with Path("clips", file).open("ab") as changed:
        changed.write(b"\0")
    assert "has changed since it was measured" in fx("show", "clips", item, "-o", "out.png").stderr
    Path("clips").rename("moved")
    assert "fx corpus move clips" in fx("show", "clips", item, "-o", "out.png").stderr
    assert not Path("out.png").exists()


@pytest.mark.parametrize("file", ["switch.mp4", "beep.mp4", "kinect/depth/1.png"])
def test_media_are_never_written_over(store, file):
    before = Path("clips", file).read_bytes()
    assert fx("show", "clips", "switch", "-o", f"clips/{file}").exit_code == 2
    assert Path("clips", file).read_bytes() == before
