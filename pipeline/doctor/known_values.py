"""The self-test. The expected values follow from definitions, but for four points on a face. None comes from fx."""

import math
import tempfile
import wave
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fx.extractors.columns import to_batch
from fx.extractors.media.open import open_media
from fx.extractors.media.picture import RgbPicture
from fx.extractors.models.sessions import open_session
from fx.featurestore import Store
from fx.pipeline.doctor.finding import Finding, explained
from fx.pipeline.extraction import extract
from fx.pipeline.recipes import settle
from fx.schemas.exceptions import FxError
from fx.schemas.faces import FRAMES, LEFT_EYE, RIGHT_EYE

_SECTION = "Self-test"
_REINSTALL = "Repair the faults above, if any. Otherwise install fx again, in a new environment."
_FACE_FEATURES = ("faces", "landmarks", "emotions")
# The pupils and the corners of the mouth in scikit-image's photograph of an astronaut, model-labelled.
_MARKED = [(203, 101), (246.5, 103.5), (203.5, 140), (244, 141.5)]


class _Wrong(Exception):
    pass


def check_known_values(*, gpu: bool) -> Iterator[Finding]:
    tests: dict[str, Callable[[Path], str | None]] = {
        "image": _image,
        "video": _video,
        "sound": _sound,
        "network": partial(_network, gpu),
        "aesthetics": _aesthetics,
        "Parquet and SQL": _store,
        "extraction": partial(_extraction, gpu),
    }
    for name, test in tests.items():
        try:
            with tempfile.TemporaryDirectory(prefix="fx-doctor-") as folder:
                passed = test(Path(folder))
        except FxError as error:
            yield explained(_SECTION, name, "fault", error)
        except Exception as error:
            detail = str(error) if isinstance(error, _Wrong) else f"{type(error).__name__}: {error}"
            yield Finding(_SECTION, name, "fault", detail, _REINSTALL)
        else:
            skipped = "not run, since it needs the face models; `fx models pull` fetches them"
            yield Finding(_SECTION, name, "ok" if passed else "absent", passed or skipped)


def _expect(what: str, found: Any, known: Any, tolerance: float = 0) -> None:
    if np.shape(found) != np.shape(known) or not np.allclose(found, known, rtol=0, atol=tolerance):
        raise _Wrong(f"{what}: found {np.round(found, 4).tolist()}, expected {np.round(known, 4).tolist()}")


def _read(path: Path) -> tuple[list[float], list[np.ndarray]]:
    frames = [(t, one.sample(one.whole, (one.width, one.height))) for t, one in open_media(path).frames()]
    return [t for t, _ in frames], [pixels for _, pixels in frames]


def _image(folder: Path) -> str:
    from PIL import ExifTags, Image

    exif, stored = Image.Exif(), np.zeros((16, 32, 3), np.uint8)
    exif[ExifTags.Base.Orientation] = 6  # A quarter turn clockwise, which brings the left half to the top.
    stored[:, :16] = (200, 40, 40)
    Image.fromarray(stored).save(folder / "a.jpg", exif=exif, quality=95)
    (pixels,) = _read(folder / "a.jpg")[1]
    _expect("the size", pixels.shape, (32, 16, 3))
    _expect("the colours", pixels[[4, 28], 8], [(200, 40, 40), (0, 0, 0)], 4)
    return "a turned JPEG is upright, in its colours"


def _video(folder: Path) -> str:
    import av

    if missing := {"h264", "hevc", "vp9", "aac"} - av.codecs_available:
        raise _Wrong(f"FFmpeg lacks {', '.join(sorted(missing))}")
    # Pure red in ITU-R BT.601 is Y 81, Cb 90, Cr 240.
    planes, times = np.repeat(np.array([81, 90, 240], np.uint8), [1024, 256, 256]).reshape(48, 32), [0, 40, 200]
    with av.open(folder / "a.mkv", "w") as container:
        stream = container.add_stream("ffv1", 25, width=32, height=32)
        for time in times:
            frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    found, frames = _read(folder / "a.mkv")
    _expect("the times", found, np.array(times) / 1000, 1e-6)
    _expect("red", frames[-1][16, 16], (255, 0, 0), 2)
    return "uneven frames keep their times, and red is red"


def _sound(folder: Path) -> str:
    with wave.open(str(folder / "a.wav"), "wb") as file:
        file.setparams((1, 2, 44_100, 0, "NONE", ""))
        file.writeframes((2**14 * np.sin(np.arange(44_100) * math.tau * 440 / 44_100)).astype("<i2").tobytes())
    source, blocks = open_media(folder / "a.wav"), list[np.ndarray]()
    source.on_sound = blocks.append
    list(source.frames())
    samples = np.concatenate(blocks)
    _expect("the tone", np.abs(np.fft.rfft(samples)).argmax(), 440)
    _expect("the level", samples.std(), 0.5 / math.sqrt(2), 0.002)
    return "a tone of 440 Hz keeps its pitch and level"


def _network(gpu: bool, folder: Path) -> str:
    from fx.extractors.models.onnx_builder import GraphBuilder

    random, graph = np.random.default_rng(0), GraphBuilder()
    pictures, weights = random.integers(0, 256, (2, 3, 8, 8), np.uint8), random.normal(size=(4, 3, 8, 8))
    summed = graph.add("Conv", graph.add("Cast", graph.input, to=1), weights)
    (folder / "a.onnx").write_bytes(graph.serialise([graph.add("Flatten", summed)]))
    (found,) = open_session(folder / "a.onnx", 0 if gpu else None).run(None, {graph.input: pictures})
    _expect("a convolution", found, np.einsum("ncyx,fcyx->nf", pictures, weights), 0.05)
    return f"a convolution on {'GPU' if gpu else 'CPU'} equals NumPy's"


def _aesthetics(folder: Path) -> str:
    from fx.extractors.aesthetics.images import working_and_square
    from fx.extractors.aesthetics.low_level import describe

    pixels = np.zeros((256, 256, 3), np.uint8)
    pixels[:, :128, 0] = pixels[:, 128:, 1] = 255
    # Half red and half green. Hasler and Süsstrunk's measure: R - G deviates by 255, and (R + G) / 2 - B is 127.5.
    known = {"hue_circular_variance": 0.5, "hue_entropy": 1, "region_count": 2, "colourfulness_hasler": 255 + 38.25}
    found, _ = describe(*working_and_square(RgbPicture(pixels)))
    for name, value in known.items():
        _expect(name, found[name], value, 0.01)
    return f"{len(known)} features of a red and green picture are as on paper"


def _store(folder: Path) -> str:
    import pyarrow.parquet as pq

    store, numbers = Store(folder / "store"), np.arange(1, 101)
    store.add_corpus("test", folder)
    store.declare("test", {FRAMES: {}})
    rows = to_batch(FRAMES, {"item": ["é'"] * 100, "frame": numbers, "t": numbers / 4, "n_faces": numbers % 2})
    with store.writer("test", {}) as writer:
        writer.put("é'", "", {FRAMES: [rows]})
    (sums,) = store.query("select sum(frame)::int, sum(t), avg(n_faces) from frames where item = ?", ["é'"]).to_pylist()
    _expect("the sums", list(sums.values()), (5050, 1262.5, 0.5))
    (part,) = store.path.glob("frames/*/*.parquet")
    _expect("the times that Arrow reads", pq.ParquetFile(part).read()["t"].to_pylist(), numbers / 4)
    return "100 rows come back through Arrow, and add up in SQL"


def _extraction(gpu: bool, folder: Path) -> str | None:
    from importlib.resources import files

    if not all(model.path.exists() for model in settle({}, _FACE_FEATURES, None, {}).models(_FACE_FEATURES)):
        return None
    (folder / "a.png").write_bytes((files("skimage") / "data" / "astronaut.png").read_bytes())
    store = Store(folder / "store")
    report = extract(folder, corpus="test", store=store, features=_FACE_FEATURES, gpu=gpu, workers=1)
    if report.failed:
        raise _Wrong(report.errors["cause"][0].as_py())
    faces = store.query("select xs, ys, happiness from landmarks join emotions using (item, frame, track)").to_pylist()
    _expect("the number of faces", len(faces), 1)
    points = np.column_stack([faces[0]["xs"], faces[0]["ys"]])
    eyes = (points[eye].mean(axis=0) for eye in (RIGHT_EYE, LEFT_EYE))
    _expect("eyes and mouth", [*eyes, *points[[48, 54]]], _MARKED, 5)
    _expect("happiness", faces[0]["happiness"], 1, 0.5)
    return "a worker finds a smiling face, with eyes and mouth within 5 pixels of their marks"
