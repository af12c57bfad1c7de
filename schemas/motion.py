"""The tables about the body's movement."""

import pyarrow as pa

from fx.schemas.table import PER_FRAME, Table, column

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
        column("n_people", pa.int32(), "Faces, plus silhouettes without one.", range=">= 0"),
    ),
)
