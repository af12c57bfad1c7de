"""The tables about faces."""

import pyarrow as pa

from fx.schemas.table import PER_FACE, PER_FRAME, Table, column

_POINTS = pa.list_(pa.float32(), 68)
RIGHT_EYE, LEFT_EYE = slice(36, 42), slice(42, 48)
"""The person's, among the 68 points."""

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
        column("score", pa.float32(), "The model's confidence that this is a face.", range="0 to 1"),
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

GAZE = Table(
    "gaze",
    "face",
    (
        *PER_FACE,
        column(
            "gaze_yaw",
            pa.float32(),
            "0 is at the camera; positive looks to the picture's left. NULL if an eye is shut or the face is tiny.",
            unit="deg",
            range="-90 to 90",
        ),
        column("gaze_pitch", pa.float32(), "0 is at the camera; positive looks down.", unit="deg", range="-90 to 90"),
        column("eye_contact", pa.bool_(), "Whether the gaze is within `gaze.contact` degrees of the camera."),
    ),
)

_EYE_SPAN = "over the distance between the outer eye corners"

EXPRESSION = Table(
    "expression",
    "face",
    (
        *PER_FACE,
        column(
            "eye_open",
            pa.float32(),
            "The gap between the lids over the eye's width, as the mean of both eyes: about 0.35 open, 0.2 shut.",
            range=">= 0",
        ),
        column("eye_open_left", pa.float32(), "The same for the person's left eye.", range=">= 0"),
        column("eye_open_right", pa.float32(), "The same for the person's right eye.", range=">= 0"),
        column("mouth_open", pa.float32(), f"The gap between the lips {_EYE_SPAN}.", range=">= 0"),
        column("smile", pa.float32(), "From the mouth's width, its opening and its corners' lift.", range="0 to 1"),
        column("brow_raise", pa.float32(), f"The brows' height above the eye corners {_EYE_SPAN}.", range=">= 0"),
    ),
)
