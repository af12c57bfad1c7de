"""The tables that record what was read, what failed and how each run was made."""

import pyarrow as pa

from fx.schemas.table import PER_ITEM, Table, column

_INSTANT = pa.timestamp("us")

ITEMS = Table(
    "items",
    "file or RGB-D recording",
    (
        *PER_ITEM,
        column("kind", pa.string(), "What the file holds.", range="image, video, audio, rgbd"),
        column("width", pa.int32(), "Width of the upright picture, as displayed.", unit="px", range=">= 1"),
        column("height", pa.int32(), "Height of the upright picture, as displayed.", unit="px", range=">= 1"),
        column("duration", pa.float64(), "From the first frame to the end of the last; NULL without times.", unit="s"),
        column(
            "n_frames", pa.int32(), "Frames that decoded, whatever the header claims; NULL for sound.", range=">= 1"
        ),
        column("complete", pa.bool_(), "False if the file breaks off or is damaged; `errors` has the cause."),
        column("size", pa.int64(), "The file's size.", unit="bytes"),
        column("hash", pa.string(), "XXH3-128 of the file's bytes, in hexadecimal."),
    ),
)

ERRORS = Table(
    "errors",
    "item whose latest attempt failed",
    (
        *PER_ITEM,
        column("cause", pa.string(), "What went wrong."),
        column("run", pa.string(), "The run that made the attempt."),
    ),
)

RUNS = Table(
    "runs",
    "extraction that had work to do",
    (
        column("run", pa.string(), "The run's id."),
        column("started", _INSTANT, "When it started.", unit="UTC"),
        column("finished", _INSTANT, "When it ended; NULL while it runs, or if it was killed.", unit="UTC"),
        column("features", pa.list_(pa.string()), "The features that it computed."),
        column("settings", pa.string(), "JSON: each feature's settings."),
        column("models", pa.string(), "JSON: the SHA-256 of each model's weights."),
        column("versions", pa.string(), "JSON: the versions of fx, its extractors, Python and the main libraries."),
        column("device", pa.string(), "Where the networks really ran.", range="cpu, cuda"),
        column("workers", pa.int32(), "Worker processes."),
        column("done", pa.int64(), "Items computed."),
        column("skipped", pa.int64(), "Items that were up to date."),
        column("failed", pa.int64(), "Items with a row in `errors`."),
        column("frames", pa.int64(), "Frames decoded."),
    ),
    key="run",
)
