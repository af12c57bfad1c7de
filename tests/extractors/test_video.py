from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fx.extractors.media.clock import timed
from fx.extractors.media.open import open_media
from fx.extractors.media.picture import Region, RgbPicture
from tests.scenes import scene, write_video

# Smooth and lopsided, so that any turn or mirroring shows, and compression does not.
CARD = cv2.resize(np.random.default_rng(0).integers(30, 226, (3, 5, 3), np.uint8), (160, 96))


def read(path):
    source = open_media(path)
    frames = [(t, picture.sample(picture.whole, (picture.width, picture.height))) for t, picture in source.frames()]
    return source, np.array([t for t, _ in frames]), [pixels for _, pixels in frames]


def difference(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second).mean()


def moving(count):
    return (scene((0, 100 + 3 * index, 100, 60), size=(320, 192)) for index in range(count))


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_frames_are_turned_as_the_display_matrix_says(tmp_path, turns, mirrored):
    path = write_video(
        tmp_path / "a.mov", [CARD] * 2, prepare=lambda s: s.set_display_rotation(90 * turns, hflip=mirrored)
    )
    upright = np.rot90(CARD, turns)
    assert difference(read(path)[2][1], upright[:, ::-1] if mirrored else upright) < 3


def test_oblong_pixels_are_shown_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    path = write_video(tmp_path / "a.mp4", [cv2.resize(CARD, (80, 96))], prepare=widen)
    assert difference(read(path)[2][0], CARD) < 3


@pytest.mark.parametrize("pixel_format", ["yuv420p", "yuv422p", "yuv444p", "yuv420p10le"])
@pytest.mark.parametrize(("matrix", "code"), [("ITU601", 6), ("ITU709", 1)])
@pytest.mark.parametrize(("levels", "level_code"), [("MPEG", 1), ("JPEG", 2)])
def test_colours_follow_the_streams_matrix_and_range(tmp_path, pixel_format, matrix, code, levels, level_code):
    def tag(stream):
        stream.pix_fmt = pixel_format
        stream.codec_context.colorspace, stream.codec_context.color_range = code, level_code

    def convert(frame):
        return frame.reformat(format=pixel_format, dst_colorspace=matrix, dst_color_range=levels)

    path = write_video(tmp_path / "a.mkv", [CARD], codec="ffv1", prepare=tag, convert=convert)
    assert difference(read(path)[2][0], CARD) < 1.5


@pytest.mark.parametrize("pixel_format", ["yuv420p", "bgr0", "gray"])
def test_odd_sizes_and_other_pixel_formats(tmp_path, pixel_format):
    card = np.repeat(cv2.resize(CARD, (101, 75))[..., :1], 3, axis=2)
    path = write_video(tmp_path / "a.mkv", [card], codec="ffv1", prepare=lambda s: setattr(s, "pix_fmt", pixel_format))
    assert difference(read(path)[2][0], card) < 1.5


def test_a_turned_region_of_a_frame_matches_the_same_region_of_its_rgb(tmp_path):
    _, picture = next(open_media(write_video(tmp_path / "a.mkv", [CARD], codec="ffv1")).frames())
    region = Region(70, 50, 90, 60, 0.6)
    for outside in False, True:
        ours, plain = (one.sample(region, (60, 40), black_outside=outside) for one in (picture, RgbPicture(CARD)))
        assert difference(ours, plain) < 3


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_times_are_the_containers_from_the_first_frame(tmp_path, suffix):
    times = [5000, 5040, 5080, 5200, 5210, 5700, 5733, 5800]
    source, found, _ = read(write_video(tmp_path / f"a.{suffix}", moving(len(times)), times=times))
    assert found == pytest.approx(np.array(times) / 1000 - 5)
    assert source.damage is None


@pytest.mark.parametrize("codec", ["mpeg4", "libx264", "mjpeg"])
def test_avi_at_120_fps_with_b_frames_is_evenly_timed(tmp_path, codec):
    def prepare(stream):
        stream.codec_context.max_b_frames = 0 if codec == "mjpeg" else 3
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"

    source, times, _ = read(write_video(tmp_path / "a.avi", moving(40), 120, codec=codec, prepare=prepare))
    assert times == pytest.approx(np.arange(40) / 120)
    assert source.damage is None


@given(st.lists(st.none() | st.integers(-5000, 5000), min_size=1, max_size=60), st.integers(0, 16))
def test_any_timestamps_give_every_frame_in_order_at_rising_times(stamps, lookahead):
    times, frames = zip(
        *timed(zip(stamps, range(len(stamps)), strict=True), Fraction(1, 1000), 0.04, lookahead), strict=True
    )
    assert list(frames) == list(range(len(stamps)))
    assert times[0] == 0
    assert (np.diff(times) > 0).all()


def test_a_clock_that_restarts_carries_on():
    stamps = [9000, 9040, 9080, 0, 40, 80]
    times = [t for t, _ in timed(((stamp, None) for stamp in stamps), Fraction(1, 1000), 0.04, 3)]
    assert times == pytest.approx(np.arange(6) * 0.04)


def test_sound_that_outlasts_the_picture_is_no_truncation(tmp_path):
    with av.open(tmp_path / "a.mkv", "w") as container:
        video, audio = container.add_stream("ffv1", 25, width=160, height=96), container.add_stream("pcm_s16le", 8000)
        container.mux(video.encode(av.VideoFrame.from_ndarray(CARD, format="rgb24")))
        sound = av.AudioFrame.from_ndarray(np.zeros((1, 48000), np.int16), layout="stereo")
        sound.sample_rate, sound.pts = 8000, 0
        container.mux([*audio.encode(sound), *video.encode(), *audio.encode()])
    assert read(tmp_path / "a.mkv")[0].damage is None


@pytest.mark.parametrize("name", ["%d.mp4", "--x.001.MP4", "a:b [1] 'é'.mp4"])
def test_names_are_only_names(tmp_path, name):
    path = write_video(tmp_path / "plain.mp4", moving(3)).rename(tmp_path / name)
    assert len(read(path)[1]) == 3


def test_real_videos_have_the_frames_and_times_that_ffmpeg_decodes(data):
    paths = sorted((data / "video").iterdir())
    assert paths
    for path in paths:
        with av.open(path) as container:
            expected = np.sort([frame.time for frame in container.decode(video=0)])
        source = open_media(path)
        times = np.array([t for t, _ in source.frames()])
        assert times == pytest.approx(expected - expected[0], abs=1e-6), path.name
        assert (np.diff(times) > 0).all()
        assert source.damage is None


def test_a_title_in_an_old_encoding_does_no_harm(tmp_path):
    def entitle(stream):
        stream.container.metadata["title"] = "Caf?"

    path = write_video(tmp_path / "a.avi", [scene()] * 3, codec="mpeg4", prepare=entitle)
    assert b"Caf?" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Caf?", "Café".encode("latin-1")))
    assert len(list(open_media(path).frames())) == 3
