"""Video as phones, camcorders, browsers and editors write it."""

import io
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from av.stream import Disposition
from PIL import Image

from fx.extractors.media.open import open_media
from fx.extractors.media.source import MediaError
from tests.extractors.recordings import FRAMES, record
from tests.extractors.test_video import CARD, difference, moving, read
from tests.scenes import scene, write_image, write_video

PQ, HLG = 16, 18


def hdr_signal(pixels, transfer):
    """An ordinary picture in an HDR signal, by ITU-R BT.2087 and BT.2100, with its white at 203 cd/m²."""
    to_2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
    light = 203 * (pixels / 255) ** 2.4 @ to_2020.T
    if transfer == PQ:
        power = (light / 10_000) ** 0.1593017578125
        return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    scene = light / 1000 * (light @ (0.2627, 0.6780, 0.0593) / 1000)[..., None] ** (-0.2 / 1.2)
    logarithm = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), logarithm)


def write_hdr(path, signal, transfer):
    def tag(stream):
        stream.pix_fmt, context = "yuv420p10le", stream.codec_context
        context.colorspace, context.color_primaries, context.color_trc, context.color_range = 9, 9, transfer, 1

    luma = signal @ (0.2627, 0.6780, 0.0593)
    chroma = (signal[..., 2] - luma) / 1.8814, (signal[..., 0] - luma) / 1.4746
    planes = [64 + 876 * luma, *(512 + 896 * cv2.resize(plane, None, fx=0.5, fy=0.5) for plane in chroma)]
    frame = av.VideoFrame(*luma.shape[::-1], "yuv420p10le")
    for plane, values in zip(frame.planes, planes, strict=True):
        np.ndarray(values.shape, "<u2", plane, strides=(plane.line_size, 2))[:] = np.rint(values)
    return write_video(path, [CARD], codec="ffv1", prepare=tag, convert=lambda _: frame)


@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_hdr_video_has_the_colours_of_the_same_scene_in_ordinary_video(tmp_path, transfer):
    signal = hdr_signal(CARD, transfer)
    assert difference(np.rint(255 * signal), CARD) > 15
    assert difference(read(write_hdr(tmp_path / "a.mkv", signal, transfer))[2][0], CARD) < 3


@pytest.mark.parametrize(("transfer", "white", "peak"), [(PQ, 0.58, 0.75), (HLG, 0.75, 1)])
def test_hdr_highlights_are_compressed_and_not_clipped(tmp_path, transfer, white, peak):
    """The signal levels of reference white and of 1,000 cd/m² are those that ITU-R BT.2408 lists."""
    signal = np.broadcast_to(np.repeat([0, white, (white + peak) / 2, peak], 40)[None, :, None], CARD.shape)
    black, *lights = read(write_hdr(tmp_path / "a.mkv", signal, transfer))[2][0][48, 20::40, 1].tolist()
    assert black == 0
    assert 225 < lights[0] < lights[1] < lights[2] < 255


@pytest.mark.parametrize("codec", ["libx264", "mpeg2video"])
def test_interlaced_video_shows_one_moment_without_combs(tmp_path, codec):
    first, second = (scene((0, x, 100, 60), size=(320, 192)) for x in (100, 124))
    woven = first.copy()
    woven[1::2] = second[1::2]

    def interlace(stream):
        stream.codec_context.options = {**stream.codec_context.options, "flags": "+ildct+ilme", "field_order": "tt"}

    def by_field(frame):
        graph = av.filter.Graph()
        steps = graph.add("setfield", "tff"), graph.add("scale", "interl=1"), graph.add("format", "yuv420p")
        graph.link_nodes(
            graph.add_buffer(template=frame, time_base=Fraction(1, 25)), *steps, graph.add("buffersink")
        ).configure()
        graph.push(frame)
        return graph.pull()

    path = write_video(tmp_path / "a.m2ts", [woven] * 4, codec=codec, prepare=interlace, convert=by_field)
    source, times, frames = read(path.rename(tmp_path / "00001.MTS"))
    assert (source.damage, times) == (None, pytest.approx(np.arange(4) / 25))
    assert difference(frames[1], first) < difference(woven, first) / 3


@pytest.mark.parametrize("later_size", [(320, 192), (48, 96)])
def test_frames_of_another_size_keep_their_shape(tmp_path, later_size):
    parts = [[CARD] * 5, [cv2.resize(CARD, later_size)] * 5]
    path = tmp_path / "a.ts"
    path.write_bytes(b"".join(write_video(tmp_path / "part.h264", part).read_bytes() for part in parts))
    source, times, frames = read(path)
    expected = CARD if later_size == (320, 192) else np.pad(parts[1][0], ((0, 0), (56, 56), (0, 0)))
    assert (source.damage, len(times)) == (None, 10)
    assert difference(frames[4], CARD) < 3
    assert difference(frames[5], expected) < 3


def test_frames_that_an_edit_list_hides_are_left_out(tmp_path):
    """Trimming without encoding again keeps the frames back to a keyframe, and hides them."""
    whole = write_video(tmp_path / "whole.mp4", moving(20))
    with av.open(whole) as source, av.open(tmp_path / "a.mp4", "w") as trimmed:
        stream = trimmed.add_stream_from_template(source.streams.video[0])
        for packet in source.demux():
            if packet.size:
                hidden = 7 * packet.duration
                packet.pts, packet.dts, packet.stream = packet.pts - hidden, packet.dts - hidden, stream
                trimmed.mux(packet)
    source, times, frames = read(tmp_path / "a.mp4")
    assert (source.damage, source.count_frames(), times) == (None, 13, pytest.approx(np.arange(13) / 25))
    assert np.array_equal(frames, read(whole)[2][7:])


def test_a_browsers_recording_without_duration_is_read_whole(tmp_path):
    path = record(tmp_path / "a.webm", "libvpx", "libopus", format="webm", piped=True)
    # Browsers also leave each cluster's size open.
    first, *clusters = path.read_bytes().split(b"\x1f\x43\xb6\x75")
    opened = [b"\x01" + b"\xff" * 7 + cluster[9 - cluster[0].bit_length() :] for cluster in clusters]
    content = b"\x1f\x43\xb6\x75".join([first, *opened])
    path.write_bytes(content)
    with av.open(path) as container:
        assert container.duration is None
    source, times, _ = read(path)
    assert (source.damage, source.duration) == (None, pytest.approx(1.2, abs=0.002))
    assert times == pytest.approx(np.arange(FRAMES) / 25, abs=0.002)
    path.write_bytes(content[:-50])
    assert "truncated" in read(path)[0].damage


@pytest.mark.parametrize(("name", "kind"), [("a.mp3", "audio"), ("a.m4a", "audio"), ("a.mp4", "video")])
def test_cover_art_is_not_a_frame(tmp_path, name, kind):
    plain = record(tmp_path / f"plain {name}", "libx264" * (kind == "video"), "mp3" if name == "a.mp3" else "aac")
    with av.open(plain) as source, av.open(tmp_path / name, "w", name[2:].replace("m4a", "mp4")) as output:
        cover = output.add_stream("mjpeg", 1, width=64, height=64, pix_fmt="yuvj420p")
        cover.disposition = Disposition.attached_pic
        copies = [output.add_stream_from_template(stream) for stream in source.streams]
        output.mux(cover.encode(av.VideoFrame.from_ndarray(CARD[:64, :64].copy(), format="rgb24")) + cover.encode())
        for packet in source.demux():
            if packet.size:
                packet.stream = copies[packet.stream_index]
                output.mux(packet)
    with av.open(tmp_path / name) as container:
        assert any(stream.disposition & Disposition.attached_pic for stream in container.streams.video)
    source, times, _ = read(tmp_path / name)
    assert (source.kind, source.damage, len(times)) == (kind, None, FRAMES * (kind == "video"))
    assert source.duration == pytest.approx(1.2, abs=0.05)


@pytest.mark.parametrize(
    ("true", "wrong"),
    [("mp4", "gif"), ("mp4", "jpg"), ("mkv", "mp4"), ("avi", "mp3"), ("jpg", "mp4"), ("png", "jpg"), ("avif", "mov")],
)
def test_a_file_with_the_wrong_suffix_reads_as_with_the_right_one(tmp_path, true, wrong):
    path = tmp_path / f"a.{true}"
    write_image(path, CARD) if true in ("jpg", "png", "avif") else write_video(path, moving(3))
    source, times, frames = read(path)
    renamed = read(path.rename(tmp_path / f"a.{wrong}"))
    assert (renamed[0].kind, renamed[1].tolist()) == (source.kind, times.tolist())
    assert np.array_equal(renamed[2], frames)


def test_a_run_of_jpeg_pictures_is_not_passed_off_as_its_first(tmp_path):
    picture = io.BytesIO()
    Image.fromarray(CARD).save(picture, "JPEG")
    (tmp_path / "a.avi").write_bytes(picture.getvalue() * 3)
    with pytest.raises(MediaError, match="run of JPEG pictures"):
        open_media(tmp_path / "a.avi")
