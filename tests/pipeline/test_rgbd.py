import shutil

import av
import cv2
import numpy as np
import pytest

from fx.featurestore import RecipeConflict, Store
from fx.pipeline import extract
from fx.pipeline.files import list_file, list_folder
from tests.pipeline.conftest import column, counts
from tests.scenes import scene, write_image, write_video

COUNT = 8


def mask(index):
    pixels = np.zeros((270, 480), np.uint8)
    pixels[40:, 100 + 5 * index : 200 + 5 * index] = 255
    return pixels


def depth(index):
    """A figure that steps back by 10 cm a frame."""
    return np.where(mask(index), 1000 + 100 * index, 4000).astype(np.uint16)


def write_sequence(folder, colour="rgb/{}.png", depths="depth/{}.png", masks="mask/{}.png", skip=(), scale=1):
    for index in range(COUNT):
        for pattern, pixels in (colour, scene()), (depths, depth(index) * scale), (masks, mask(index)):
            if pattern and not (pattern is depths and index in skip):
                write_image(folder / pattern.format(index + 5), pixels)
    return folder


def distances():
    return column(Store(), "select round(distance_m::double, 2) from distance order by item, frame")


EXPECTED = [round(1 + index / 10, 2) for index in range(COUNT)]


@pytest.mark.parametrize(
    "names",
    [
        ("rgb/{}.png", "depth/{}.png", "mask/{}.png"),
        ("Color/img_{:04}.JPG", "Depth/d{:04}_depth.tif", "masks/{}.png"),
        ("color{}.png", "depth{}.png", None),
        ("frame-{:03}.jpg", "frame-{:03}.depth.png", "frame-{:03}.mask.png"),
        (None, "depth/{}.png", None),
    ],
)
def test_a_sequence_is_one_item_in_the_order_of_its_numbers(tmp_path, names):
    write_image(write_sequence(tmp_path / "lab/p1", *names) / "portrait.jpg", scene())
    files = list_folder(tmp_path / "lab", tmp_path / "store").files
    assert set(files) == {"p1", "p1/portrait.jpg"}
    assert [(frame.position, frame.colour, frame.depth, frame.mask) for frame in files["p1"].recording.frames] == [
        (index, *(name and f"p1/{name.format(index + 5)}" for name in names)) for index in range(COUNT)
    ]


def test_photographs_that_only_mention_depth_stay_photographs(tmp_path):
    names = {"depth/1.jpg", "depth/2.jpg", "depth of field.jpg", "in-depth.mp4"}
    for name in names:
        write_video(tmp_path / name, [scene()]) if name.endswith("mp4") else write_image(tmp_path / name, scene())
    assert set(list_folder(tmp_path, tmp_path / "store").files) == names


def test_without_a_rate_there_is_no_time_and_no_motion_until_it_is_given(tmp_path):
    folder = write_sequence(tmp_path / "p1", skip=[3])
    assert counts(extract(folder, features="interaction")) == (1, 0, 0)
    assert Store().query("select item, kind, n_frames, duration from items").to_pylist() == [
        {"item": ".", "kind": "rgbd", "n_frames": COUNT, "duration": None}
    ]
    assert distances() == [None if index == 3 else metres for index, metres in enumerate(EXPECTED)]
    assert column(Store(), "select count(*) from distance where t is null and source = 'depth'") == [COUNT]
    assert column(Store(), "select count(*) from motion") == [0]
    assert column(Store(), "select std_d from interaction where h_qom is null") == pytest.approx(
        [np.delete(EXPECTED, 3).std()]
    )

    with pytest.raises(RecipeConflict, match=r"rgbd\.fps=0\.0, not 25\.0"):
        extract(folder, settings={"rgbd.fps": 25})
    extract(folder, settings={"rgbd.fps": 25}, replace=True)
    assert column(Store(), "select t from distance order by frame") == pytest.approx(np.arange(COUNT) / 25)
    assert column(Store(), "select qom from motion order by frame") == pytest.approx([None] * 4 + [4 * 5 / 100] * 4)
    assert column(Store(), "select h_qom[13] from interaction") == [1]
    assert counts(extract(folder)) == (0, 1, 0)
    write_image(folder / "depth/8.png", depth(3))
    assert counts(extract(folder)) == (1, 0, 0)
    assert column(Store(), "select std_d from interaction") == pytest.approx([np.std(EXPECTED)])


def test_tum_lists_give_times_and_pair_the_nearest_depth(tmp_path):
    folder = write_sequence(tmp_path / "p1", colour="frames/{}.png", scale=5)
    for name, place, lag in ("rgb", "frames", 0), ("depth", "depth", 0.012), ("mask", "mask", 0):
        lines = [f"{1305031102.5 + index * 0.05 + lag:.6f} {place}/{index + 5}.png" for index in range(COUNT)]
        (folder / f"{name}.txt").write_text("# timestamp filename\r\n" + "\r\n".join(lines))
    report = extract(folder, features="distance")
    assert "rgbd.units" in report.errors["cause"][0].as_py()
    assert counts(extract(folder, settings={"rgbd.units": 5000})) == (1, 0, 0)
    assert distances() == EXPECTED
    assert column(Store(), "select t from distance order by frame") == pytest.approx(np.arange(COUNT) * 0.05, abs=1e-5)


def test_depth_alone_gives_the_silhouette_and_no_photographic_rows(tmp_path):
    extract(
        write_sequence(tmp_path / "p1", colour=None, masks=None),
        features="distance,motion,aesthetics",
        settings={"rgbd.fps": 25},
    )
    assert distances() == EXPECTED
    assert column(Store(), "select avg(qom) from motion") == pytest.approx([0.2], abs=0.02)
    assert column(Store(), "select item from frames union select item from aesthetics") == []


def test_a_video_with_a_depth_video_beside_it(tmp_path):
    write_video(tmp_path / "lab/walk.mp4", [scene((0, 240, 110, 90))] * COUNT)
    with av.open(tmp_path / "lab/walk_depth.mkv", "w") as container:
        stream = container.add_stream("ffv1", 25, width=240, height=135, pix_fmt="gray16le")
        for index in range(COUNT - 2):
            container.mux(
                stream.encode(av.VideoFrame.from_ndarray(np.full((135, 240), 600 + 10 * index, np.uint16), "gray16le"))
            )
        container.mux(stream.encode())
    assert list_file(tmp_path / "lab", "walk.mp4").files["walk.mp4"].recording
    assert counts(extract(tmp_path / "lab", features="distance")) == (1, 0, 0)
    assert distances() == [0.6, 0.61, 0.62, 0.63, 0.64, 0.65, None, None]


def test_recordings_that_do_not_fit_together_fail_with_the_cause(tmp_path):
    def spoiled(name):
        return write_sequence(tmp_path / "lab" / name)

    write_image(spoiled("a") / "depth/6.png", mask(0))
    write_image(spoiled("b") / "depth/5.png", depth(0)[:200, :200])
    (spoiled("c") / "depth.txt").write_text("1.0 ../a/depth/5.png\n")
    for index in range(COUNT):
        write_image(tmp_path / f"lab/d/rgb/{index}.png", scene((0, 240, 110, 90)))
        write_image(tmp_path / f"lab/d/depth/{index}.png", np.full((270, 480), 3500, np.uint16))
    for name in "e.mp4", "e_depth.mp4":
        write_video(tmp_path / "lab" / name, [scene()] * 2)
    report = extract(tmp_path / "lab", features="distance")
    assert report.done == 0
    words = ["8-bit", "align", "not in the recording's folder", "size of the face", "16-bit"]
    for cause, word in zip(report.errors["cause"].to_pylist(), words, strict=True):
        assert word in cause


def test_a_real_recording_with_masks_without_them_and_without_colour_or_depth(data, tmp_path):
    source = data / "rgbd/turning"
    for name, parts in {"a": "rgb depth mask", "b": "rgb depth", "c": "depth"}.items():
        for part in parts.split():
            shutil.copytree(source / part, tmp_path / "lab" / name / part, copy_function=shutil.copyfile)
    shutil.copyfile(min((source / "rgb").iterdir()), tmp_path / "lab/d.jpg")
    extract(tmp_path / "lab", features="distance", settings={"distance.focal_length": 525})
    depths, masks = (
        [cv2.imread(path, cv2.IMREAD_UNCHANGED) for path in sorted((source / part).iterdir())]
        for part in ("depth", "mask")
    )
    truth = [one[(inside > 127) & (one > 0)].mean() / 1000 for one, inside in zip(depths, masks, strict=True)]
    *found, by_face = distances()
    assert found == pytest.approx(truth * 3, abs=0.03)
    x, y = column(Store(), "select [x + w / 2, y + h / 2]::int[] from faces where item = 'd.jpg'")[0]
    assert by_face == pytest.approx(np.median(depths[0][y - 20 : y + 20, x - 20 : x + 20]) / 1000, rel=0.15)
