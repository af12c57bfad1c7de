import wave

import av
import numpy as np
import parselmouth
import pytest
from scipy.fft import dct

from fx.extractors.media.open import open_media
from tests.scenes import scene, write_image, write_video

RATE = 44_100


def voice(hertz, seconds=1.0):
    t = np.arange(round(seconds * RATE)) / RATE
    return sum(np.sin(2 * np.pi * hertz * harmonic * t) / harmonic for harmonic in range(1, 6)) / 4


def write_wav(path, samples, rate=RATE):
    samples = np.atleast_2d(samples)
    with wave.open(str(path), "wb") as file:
        file.setparams((len(samples), 2, rate, 0, "NONE", ""))
        file.writeframes(np.clip(np.rint(samples.T * 32768), -32768, 32767).astype("<i2").tobytes())
    return path


def write_sound(path, pieces, codec="pcm_s16le", picture_from=None):
    """`pieces` are (start in seconds, samples). With `picture_from`, four seconds of video begin then."""
    with av.open(path, "w") as container:
        audio = container.add_stream(codec, RATE if codec != "libopus" else 48_000, layout="mono")
        packets = []
        if picture_from is not None:
            video = container.add_stream("ffv1", 10, width=32, height=32)
            for index in range(40):
                frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), format="rgb24")
                frame.pts = round(picture_from * 10) + index
                packets += video.encode(frame)
        for start, samples in pieces:
            frame = av.AudioFrame.from_ndarray(np.rint(samples * 32767).astype(np.int16)[None], layout="mono")
            frame.sample_rate, frame.pts = RATE, round(start * RATE)
            packets += audio.encode(frame)
        container.mux(packets + audio.encode())
    return path


def sound_of(clip):
    with av.open(clip) as container:
        frames = list(container.decode(audio=0))
    return np.concatenate([frame.to_ndarray() for frame in frames], axis=1), frames[0].sample_rate


@pytest.mark.parametrize("hertz", [80, 123.4, 220, 555])
def test_pitch_and_loudness_of_a_steady_voice(measure, tmp_path, hertz):
    rows = measure(write_wav(tmp_path / "a.wav", voice(hertz)), "audio")["audio"]
    assert rows.t.to_numpy() == pytest.approx(np.arange(97) / 100)
    assert rows.pitch.to_numpy() == pytest.approx(hertz, rel=0.003)
    assert rows.voicing.min() > 0.95
    assert rows.loudness.to_numpy() == pytest.approx(20 * np.log10(voice(hertz).std()), abs=0.5)


def test_spectral_shape_of_a_tone_and_of_noise(measure, tmp_path):
    tone = 0.5 * np.sin(2 * np.pi * 2000 * np.arange(16_000) / 16_000)
    noise = np.random.default_rng(0).normal(0, 0.1, 16_000)
    tone_rows, noise_rows = (
        measure(write_wav(tmp_path / "a.wav", one, 16_000), "audio")["audio"] for one in (tone, noise)
    )
    shape = ["spectral_centroid", "spectral_spread", "spectral_rolloff"]
    assert tone_rows[shape].mean().tolist() == pytest.approx([2000, 0, 2000], abs=20)
    assert noise_rows[shape].mean().tolist() == pytest.approx([4000, 8000 / 12**0.5, 6800], rel=0.02)
    assert (tone_rows.spectral_flatness.max(), noise_rows.spectral_flatness.mean()) == pytest.approx(
        (0, 0.56), abs=0.02
    )
    assert noise_rows.pitch.isna().all()
    assert noise_rows.speech.max() < 0.3

    power = np.abs(np.fft.rfft((noise[:640] - noise[:640].mean()) * np.hanning(642)[1:-1], 1024)) ** 2
    edges = 700 * (10 ** (np.linspace(0, 2595 * np.log10(1 + 8000 / 700), 28) / 2595) - 1)
    hertz = np.arange(513) * 16_000 / 1024
    triangles = [
        np.minimum((hertz - a) / (b - a), (c - hertz) / (c - b)).clip(0)
        for a, b, c in zip(edges, edges[1:], edges[2:], strict=False)
    ]
    assert noise_rows.mfcc[0] == pytest.approx(dct(np.log(triangles @ power), norm="ortho")[:13], abs=0.01)


@pytest.mark.parametrize(
    ("pieces", "picture_from", "expected"),
    [([(1, 1)], 0, [(1, 2)]), ([(0, 2)], 0.5, [(0, 1.5)]), ([(0, 1), (2.5, 1)], 0, [(0, 1), (2.5, 3.5)])],
    ids=["late sound", "late picture", "a gap"],
)
def test_sound_is_on_the_videos_clock(measure, tmp_path, pieces, picture_from, expected):
    path = write_sound(
        tmp_path / "a.mkv", [(start, voice(200, length)) for start, length in pieces], picture_from=picture_from
    )
    rows = measure(path, "audio")["audio"]
    middles = (rows.t + rows.t_end) / 2
    inside = sum(middles.between(start + 0.025, end - 0.025) for start, end in expected) > 0
    outside = sum(middles.between(start - 0.025, end + 0.025) for start, end in expected) == 0
    assert rows.t_end.max() == pytest.approx(expected[-1][1], abs=0.011)
    assert rows.pitch[inside].to_numpy() == pytest.approx(200, rel=0.01)
    assert rows[outside][["pitch", "loudness", "voicing", "mfcc"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.flac", "flac"), ("a.mp3", "mp3"), ("a.m4a", "aac"), ("a.mp4", "aac"), ("a.opus", "libopus")]
)
def test_plain_sound_files_are_items(measure, tmp_path, name, codec):
    path = write_sound(tmp_path / name, [(0, voice(150))], codec)
    source = open_media(path)
    assert list(source.frames()) == []
    assert (source.kind, source.damage, source.duration) == ("audio", None, pytest.approx(1, abs=0.06))
    tables = measure(path, "faces,motion,audio")
    assert tables["audio"].pitch.median() == pytest.approx(150, rel=0.005)
    assert tables["frames"].empty


def test_no_sound_is_no_rows(measure, tmp_path):
    paths = (
        write_video(tmp_path / "a.mp4", [scene()] * 3),
        write_image(tmp_path / "a.png", scene()),
        write_wav(tmp_path / "a.wav", voice(200, 0.02)),
    )
    assert all(measure(path, "audio")["audio"].empty for path in paths)


def test_real_speech_has_praats_pitch_and_the_same_features_from_a_wav(measure, data, tmp_path):
    for number, clip in enumerate(sorted((data / "fi").rglob("*.mp4"))):
        samples, rate = sound_of(clip)
        rows = measure(write_wav(tmp_path / "a.wav", samples, rate), "audio")["audio"]
        praat = parselmouth.Sound(samples.mean(axis=0), rate).to_pitch()
        theirs = praat.selected_array["frequency"]
        ours = rows.pitch.to_numpy()[np.rint((praat.xs() - 0.02) * 100).astype(int).clip(0, len(rows) - 1)]
        assert (np.abs(ours[theirs > 0] / theirs[theirs > 0] - 1) < 0.02).mean() > 0.9, clip.name
        assert rows.speech[rows.pitch.notna()].median() > 0.9
        if number == 0:
            from_clip = measure(clip, "audio")["audio"]
            assert from_clip.t.equals(rows.t)
            for name in "loudness", "pitch", "speech", "spectral_centroid":
                assert np.isclose(from_clip[name], rows[name], rtol=0.005, atol=0.01, equal_nan=True).mean() > 0.99, (
                    name
                )
