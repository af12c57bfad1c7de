"""The tables about the body's place and movement."""

import pyarrow as pa

from fx.schemas.table import PER_FRAME, PER_ITEM, Table, column

_N_PEOPLE = column("n_people", pa.int32(), "Faces, plus silhouettes without one.", range=">= 0")

MOTION = Table(
    "motion",
    "frame",
    (
        *PER_FRAME,
        column(
            "qom",
            pa.float32(),
            "Quantity of motion: the area that the main person's silhouette left in the last 0.16 s, over its area.",
            range=">= 0",
        ),
        column("contraction", pa.float32(), "The silhouette's area over its bounding box's.", range="0 to 1"),
        column("area", pa.float32(), "The silhouette's area.", unit="px^2", range="> 0"),
        _N_PEOPLE,
    ),
)

DISTANCE = Table(
    "distance",
    "frame",
    (
        *PER_FRAME,
        column(
            "distance_m", pa.float32(), "The main person's distance along the camera's axis.", unit="m", range="> 0"
        ),
        column(
            "source",
            pa.string(),
            "The silhouette's mean depth, or the face's size with a known or an assumed focal length. One for an item.",
            range="depth, face, face_assumed_focal",
        ),
        _N_PEOPLE,
    ),
)

MOTION_ENERGY = Table(
    "motion_energy",
    "video",
    (
        *PER_ITEM,
        column("energy_entropy", pa.float32(), "Of the weighted motion energy image.", unit="bits", range="0 to 8"),
        column("energy_median", pa.float32(), "Its median: how much of the picture moves.", range="0 to 1"),
        column("energy_x", pa.float32(), "Its centre of gravity, over the width; NULL without motion.", range="0 to 1"),
        column("energy_y", pa.float32(), "The same over the height.", range="0 to 1"),
    ),
)
