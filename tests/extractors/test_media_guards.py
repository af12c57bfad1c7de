"""Files that ask for too much: memory, other files or the network."""

import socket
import struct
import zlib

import av
import numpy as np
import pytest
from PIL import Image

from fx.extractors.faces import detector
from fx.extractors.media import limits, video
from fx.extractors.media.open import open_media
from fx.extractors.media.source import MediaError
from tests.extractors.recordings import record
from tests.extractors.test_video import CARD, moving, read
from tests.scenes import scene, write_image, write_video

PLAYLISTS = {
    "hls": "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:1.2,\n{target}\n#EXT-X-ENDLIST\n",
    "concat": "ffconcat version 1.0\nfile {target}\n",
    "dash": '<?xml version="1.0"?><MPD xmlns="urn:mpeg:dash:schema:mpd:2011" type="static" '
    'profiles="urn:mpeg:dash:profile:isoff-on-demand:2011" mediaPresentationDuration="PT1S"><Period>'
    '<AdaptationSet mimeType="video/mp4"><Representation id="1" bandwidth="1"><BaseURL>{target}</BaseURL>'
    "</Representation></AdaptationSet></Period></MPD>",
    "sdp": "v=0\no=- 0 0 IN IP4 127.0.0.1\ns=-\nc=IN IP4 127.0.0.1\nt=0 0\nm=video {port} RTP/AVP 96\n"
    "a=rtpmap:96 H264/90000\n",
}


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server


@pytest.mark.parametrize("suffix", ["mp4", "mp3", "jpg"])
@pytest.mark.parametrize("target", ["other.ts", "http://127.0.0.1:{port}/other.ts"])
@pytest.mark.parametrize("kind", PLAYLISTS)
def test_a_playlist_in_disguise_is_not_followed(tmp_path, listener, kind, target, suffix):
    write_video(tmp_path / "other.ts", moving(5))
    port = listener.getsockname()[1]
    (tmp_path / f"a.{suffix}").write_text(PLAYLISTS[kind].format(target=target.format(port=port), port=port))
    with pytest.raises(MediaError, match=r"not a video|not an image"):
        read(tmp_path / f"a.{suffix}")
    with pytest.raises(BlockingIOError):
        listener.accept()


def test_ffmpeg_by_itself_would_follow_one(tmp_path):
    write_video(tmp_path / "other.ts", moving(5))
    (tmp_path / "a.mp4").write_text(PLAYLISTS["concat"].format(target="other.ts"))
    with av.open(tmp_path / "a.mp4") as container:
        assert len(list(container.decode(video=0))) == 5


def test_a_movie_that_refers_to_another_files_frames_gets_none(tmp_path):
    content = write_video(tmp_path / "other.mov", moving(5)).read_bytes()
    # A Macintosh alias record: 150 bytes with the levels up and down at 130, then the path.
    path = b"/other.mov"
    alias = bytes(130) + struct.pack(">hh16xhh", 1, 1, 2, len(path)) + path + struct.pack(">hh", -1, 0)
    entry = struct.pack(">I4sI", 12 + len(alias), b"alis", 0) + alias
    at = content.index(b"dref") + 12
    referring = bytearray(content[:at] + entry + content[at + 12 :])
    for box in b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref":
        start = content.index(box, content.rindex(b"moov")) - 4
        referring[start : start + 4] = (int.from_bytes(content[start : start + 4]) + len(entry) - 12).to_bytes(4)
    start, stop = content.index(b"mdat") + 4, content.rindex(b"moov") - 4
    referring[start:stop] = bytes(stop - start)
    (tmp_path / "a.mov").write_bytes(referring)
    with av.open(tmp_path / "a.mov", container_options={"enable_drefs": "1"}) as container:
        assert len(list(container.decode(video=0))) == 5
    with pytest.raises(MediaError, match="nothing in it decodes"):
        read(tmp_path / "a.mov")


@pytest.mark.parametrize(("suffix", "content"), [("png", "image"), ("png", "text"), ("mp4", "video"), ("mp4", "text")])
def test_a_name_with_a_pattern_is_not_a_sequence(tmp_path, suffix, content):
    for number in range(5):
        write_image(tmp_path / "one.png", CARD).rename(tmp_path / f"{number}.{suffix}")
    path = tmp_path / f"%d.{suffix}"
    if content == "text":
        path.write_text("nothing")
        with pytest.raises(MediaError, match="not a"):
            read(path)
    elif content == "image":
        write_image(tmp_path / "one.png", CARD // 2).rename(path)
        assert np.array_equal(read(path)[2], [CARD // 2])
    else:
        write_video(tmp_path / "one.mp4", moving(2)).rename(path)
        assert len(read(path)[1]) == 2


def claim_png_size(path, size):
    content = write_image(path, CARD).read_bytes()
    header = b"IHDR" + struct.pack(">II", *size) + content[24:29]
    path.write_bytes(content[:12] + header + zlib.crc32(header).to_bytes(4) + content[33:])
    return path


@pytest.mark.parametrize("size", [(16_000, 16_000), (2**31 - 1, 2**31 - 1), (40_000, 10)])
def test_a_still_beyond_the_limit_is_refused_by_its_header(tmp_path, size):
    with pytest.raises(MediaError, match="limit of 250 megapixels or 32,000 pixels a side"):
        read(claim_png_size(tmp_path / "a.png", size))


def test_a_photograph_of_200_megapixels_is_within_the_limit(tmp_path):
    with pytest.warns(Image.DecompressionBombWarning):
        assert open_media(claim_png_size(tmp_path / "a.png", (16_320, 12_240))).count_frames() == 1


def test_a_video_beyond_the_limit_is_refused_by_its_header(tmp_path):
    path = record(tmp_path / "a.avi", "mjpeg")
    content = path.read_bytes().replace(struct.pack("<II", 160, 96), struct.pack("<II", 12_000, 9000))
    path.write_bytes(content.replace(struct.pack(">BHH", 8, 96, 160), struct.pack(">BHH", 8, 9000, 12_000)))
    with pytest.raises(MediaError, match="12000x9000 pixels, beyond fx's limit of 100 megapixels"):
        read(path)


@pytest.fixture
def low_limit(monkeypatch):
    monkeypatch.setattr(video, "FRAME_PIXELS", 20_000)
    monkeypatch.setitem(video._DECODER_OPTIONS, "max_pixels", "20000")


@pytest.mark.usefixtures("low_limit")
@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.ts", "libx264"), ("a.webm", "libvpx")])
def test_the_limit_holds_in_each_container(tmp_path, name, codec):
    with pytest.raises(MediaError, match="320x192 pixels, beyond"):
        read(write_video(tmp_path / name, moving(3), codec=codec))


@pytest.mark.usefixtures("low_limit")
def test_frames_that_outgrow_the_limit_are_not_decoded(tmp_path):
    small, large = (write_video(tmp_path / "a.h264", part).read_bytes() for part in ([CARD] * 200, moving(3)))
    (tmp_path / "a.mp4").write_bytes(small + large)
    source, times, _ = read(tmp_path / "a.mp4")
    assert len(times) == 200
    assert "damaged" in source.damage


def test_a_pixel_shape_cannot_blow_a_frame_up(tmp_path):
    path = write_video(
        tmp_path / "a.mp4", [CARD], prepare=lambda s: setattr(s.codec_context, "sample_aspect_ratio", 90)
    )
    content = path.read_bytes()
    path.write_bytes(content.replace(b"pasp" + (90).to_bytes(4), b"pasp" + (limits.LONGEST_SIDE).to_bytes(4)))
    with pytest.raises(MediaError, match="beyond fx's limit"):
        read(path)


@pytest.mark.parametrize("suffix", ["png", "mp4"])
def test_a_picture_with_more_faces_than_the_limit_is_refused(measure, tmp_path, monkeypatch, suffix):
    pixels, path = scene(*((0, 80 + 160 * index, 120, 70) for index in range(3))), tmp_path / f"a.{suffix}"
    write_image(path, pixels) if suffix == "png" else write_video(path, [pixels] * 2)
    monkeypatch.setattr(detector, "MOST_FACES", 3)
    assert set(measure(path)["frames"].n_faces) == {3}
    monkeypatch.setattr(detector, "MOST_FACES", 2)
    with pytest.raises(MediaError, match="more than 2 faces"):
        measure(path)
