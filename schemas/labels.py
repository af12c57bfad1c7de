"""The tables that hold what users import about items and raters."""

import pyarrow as pa

from fx.schemas.table import ITEM, Table, column

_RATER = column("rater", pa.string(), "The rater's or participant's id.")
_VALUE = (
    column("name", pa.string(), "The imported column's name."),
    column("number", pa.float64(), "The value, if the whole column is numbers."),
    column("text", pa.string(), "The value otherwise."),
)

LABEL_VALUES = Table("label_values", "item and label; `labels` shows them wide", (ITEM, *_VALUE))

RATER_VALUES = Table("rater_values", "rater and attribute; `raters` shows them wide", (_RATER, *_VALUE), key="rater")

RATINGS = Table(
    "ratings",
    "rating",
    (
        ITEM,
        _RATER,
        column("scale", pa.string(), "What was rated."),
        column("value", pa.float64(), "The rating as given."),
        column("z", pa.float64(), "Standardised within its rater and scale; NULL if the rater never varied."),
        column(
            "stimulus",
            pa.string(),
            "What the rater judged: the item, or a subject, whose rating then stands with each of their items.",
        ),
    ),
)
