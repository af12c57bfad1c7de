"""The tables that fx's own networks fill."""

import pyarrow as pa

from fx.schemas.table import PER_FACE, Table, column

EMOTION_CLASSES = ("anger", "disgust", "fear", "happiness", "sadness", "surprise", "neutral")

EMOTIONS = Table(
    "emotions",
    "face",
    (
        *PER_FACE,
        *(
            column(name, pa.float32(), f"Probability that a rater would label the expression {name}.", range="0 to 1")
            for name in EMOTION_CLASSES
        ),
        column("emotion", pa.string(), "The likeliest of the seven, which sum to 1.", range=", ".join(EMOTION_CLASSES)),
    ),
)

ATTRIBUTES = Table(
    "attributes",
    "face",
    (
        *PER_FACE,
        column("age", pa.float32(), "Apparent age.", unit="years", range=">= 0"),
        column("p_female", pa.float32(), "Apparent gender: probability of being labelled female.", range="0 to 1"),
    ),
)
