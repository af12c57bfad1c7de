"""The tables about faces."""

import pyarrow as pa

from fx.schemas.table import PER_FACE, PER_FRAME, Table, column

_POINTS = pa.list_(pa.float32())

FRAMES = Table(
    "frames",
    "frame looked at for faces",
    (*PER_FRAME, column("n_faces", pa.int32(), "Faces found. 0 is an answer; failures are in `errors`.", range=">= 0")),
)

FACES = Table(
    "faces",
    "face",
    (
        *PER_FACE,
        column("x", pa.float32(), "Left edge of the box from brows to chin, cut to the picture.", unit="px"),
        column("y", pa.float32(), "Top edge of the box.", unit="px"),
        column("w", pa.float32(), "Width of the box.", unit="px", range="> 0"),
        column("h", pa.float32(), "Height of the box.", unit="px", range="> 0"),
        column("score", pa.float32(), "The network's confidence that this is a face.", range="0 to 1"),
        column("yaw", pa.float32(), "Positive turns the nose to the picture's left.", unit="deg", range="-90 to 90"),
        column("pitch", pa.float32(), "Positive looks down.", unit="deg", range="-180 to 180"),
        column("roll", pa.float32(), "Positive tilts clockwise in the picture.", unit="deg", range="-180 to 180"),
        column("is_main", pa.bool_(), "Whether this track is the item's main person, by the setting `faces.main`."),
    ),
)

LANDMARKS = Table(
    "landmarks",
    "face",
    (
        *PER_FACE,
        column(
            "xs", _POINTS, "68 points in iBUG order, from the picture's left edge; NULL in full profile.", unit="px"
        ),
        column("ys", _POINTS, "The same points, from the picture's top edge.", unit="px"),
    ),
)
