import struct

import av
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fx.extractors.media.open import open_media
from fx.extractors.media.source import MediaError
from fx.extractors.media.truncation import is_truncated
from tests.extractors.recordings import FRAMES, record
from tests.extractors.test_video import moving
from tests.scenes import write_video

# Codecs and options, by a name that says what is special about the file.
KINDS = {
    "index last.mp4": ("libx264", "aac", {}),
    "index first.mp4": ("libx264", "aac", {"movflags": "faststart"}),
    "fragments.mp4": ("libx264", "aac", {"movflags": "frag_keyframe+empty_moov"}),
    "a.mov": ("mjpeg", "pcm_s16le", {}),
    "a.mkv": ("libx264", "aac", {}),
    "browser.webm": ("libvpx", "libopus", {"format": "webm", "piped": True}),
    "a.avi": ("mpeg4", "mp3", {}),
    "piped.avi": ("mjpeg", None, {"format": "avi", "piped": True}),
    "a.ts": ("libx264", "aac", {}),
    "a.m2ts": ("mpeg2video", "ac3", {}),
    "a.mpg": ("mpeg1video", "mp2", {}),
    "a.vob": ("mpeg2video", "ac3", {}),
    "a.flv": ("libx264", "aac", {}),
    "a.wmv": ("wmv2", "wmav2", {}),
    "a.ogv": ("libvpx", "libopus", {}),
    "a.mxf": ("mpeg2video", "pcm_s16le", {}),
    "a.wav": (None, "pcm_s16le", {}),
    "rf64.wav": (None, "pcm_s16le", {"rf64": "always"}),
    "w64.wav": (None, "pcm_s16le", {"format": "w64"}),
    "a.aiff": (None, "pcm_s16be", {}),
    "a.flac": (None, "flac", {}),
    "piped.flac": (None, "flac", {"format": "flac", "piped": True}),
    "a.mp3": (None, "mp3", {}),
    "8 kHz.mp3": (None, "mp3", {"rate": 8000}),
    "no header.mp3": (None, "mp3", {"write_xing": "0", "rate": 22_050}),
    "a.aac": (None, "aac", {}),
    "a.opus": (None, "libopus", {}),
}


def write(folder, name):
    video, sound, options = KINDS[name]
    return record(folder / name, video, sound, **options)


def outcome(path):
    """The number of frames, and what is wrong with the file."""
    source = open_media(path)
    try:
        return sum(1 for _ in source.frames()), source.damage
    except MediaError as error:
        return 0, str(error)


@pytest.mark.parametrize("name", KINDS)
def test_a_whole_file_is_whole_and_one_cut_anywhere_is_truncated(tmp_path, name):
    path = write(tmp_path, name)
    content, has_picture = path.read_bytes(), KINDS[name][0] is not None
    assert outcome(path) == (FRAMES * has_picture, None)
    counts = []
    for share in np.linspace(0.12, 0.97, 9):
        path.write_bytes(content[: int(share * len(content)) | 1])
        count, damage = outcome(path)
        assert "truncated" in (damage or ""), share
        counts.append(count)
    assert counts == sorted(counts)
    assert (counts[-1] > FRAMES / 2) == (has_picture and name not in ("index last.mp4", "a.mov"))


@pytest.mark.parametrize("name", ["index first.mp4", "a.mkv", "a.avi", "a.flv", "a.mp3", "a.flac"])
def test_a_cut_between_two_frames_shows_where_the_header_states_a_length(tmp_path, name):
    path = write(tmp_path, name)
    with av.open(path) as container:
        starts = [packet.pos for packet in container.demux(container.streams[0]) if packet.size]
    path.write_bytes(path.read_bytes()[: starts[-2] - 8 * (name == "a.avi")])
    assert "truncated" in outcome(path)[1]


@pytest.mark.parametrize("codec", ["libx264", "libx265", "mpeg2video"])
def test_a_transport_stream_cut_between_packets_is_truncated_if_a_frame_is_cut(tmp_path, codec):
    def frames(path):
        with av.open(path) as container:
            return [bytes(packet) for packet in container.demux(video=0) if packet.size]

    path = record(tmp_path / "a.ts", codec)
    content, whole, verdicts = path.read_bytes(), frames(path), set()
    for packets in np.linspace(0.35, 1, 14) * (len(content) // 188):
        path.write_bytes(content[: 188 * int(packets)])
        kept = frames(path)
        is_inside_frame = kept[-1] != whole[len(kept) - 1]
        assert ("truncated" in (outcome(path)[1] or "")) == is_inside_frame, packets
        verdicts.add(is_inside_frame)
    assert verdicts == {True, False}


@pytest.mark.parametrize("name", ["index first.mp4", "a.mkv", "browser.webm", "a.avi", "a.mp3", "a.flac"])
def test_a_download_that_reserved_its_space_is_not_whole(tmp_path, name):
    path = write(tmp_path, name)
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    assert outcome(path)[1]


@pytest.mark.parametrize("name", ["index last.mp4", "a.mkv", "a.avi", "a.mpg", "a.wav", "a.mp3", "a.flac", "a.opus"])
@pytest.mark.parametrize("trailer", [b"TAG" + b"A title".ljust(125), bytes(4096)], ids=["tag", "padding"])
def test_bytes_after_the_end_are_no_truncation(tmp_path, name, trailer):
    path = write(tmp_path, name)
    path.write_bytes(path.read_bytes() + trailer)
    assert outcome(path)[1] is None


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0x80000000, 0xFFFFFFFF])
def test_a_wav_file_whose_size_was_never_filled_in_is_whole(tmp_path, size):
    path = write(tmp_path, "a.wav")
    head, mark, rest = path.read_bytes().partition(b"data")
    path.write_bytes(head + mark + struct.pack("<I", size) + rest[4:])
    assert outcome(path) == (0, None)


def test_a_header_that_overstates_the_duration_is_no_truncation(tmp_path):
    path = write_video(tmp_path / "a.mkv", moving(5))
    head, mark, rest = path.read_bytes().partition(b"\x44\x89\x88")
    path.write_bytes(head + mark + struct.pack(">d", 9000) + rest[8:])
    with av.open(path) as container:
        assert container.duration == 9 * av.time_base
    assert outcome(path) == (5, None)


@pytest.fixture(scope="module")
def heads(tmp_path_factory):
    return [write(tmp_path_factory.mktemp("heads"), name).read_bytes()[:1500] for name in KINDS]


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(kind=st.integers(0, len(KINDS) - 1), keep=st.integers(0, 80) | st.integers(0, 1500), junk=st.binary())
def test_any_bytes_get_an_answer(tmp_path, heads, kind, keep, junk):
    (tmp_path / "a").write_bytes(heads[kind][:keep] + junk)
    assert is_truncated(tmp_path / "a") in (True, False)


def test_no_real_file_is_taken_for_truncated(data):
    paths = [path for folder in ("video", "fi") for path in (data / folder).rglob("*") if path.is_file()]
    assert len(paths) > 5
    assert [path.name for path in paths if is_truncated(path)] == []
