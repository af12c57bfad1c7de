"""The tables that `fx train` and `fx predict` fill."""

import pyarrow as pa

from fx.schemas.table import ITEM, Table, column

_MODEL = column("model", pa.string(), "The model's name.")
_TARGET = column("target", pa.string(), "The label that is predicted.")

SCORES = Table(
    "scores",
    "metric",
    (
        _MODEL,
        column("target", pa.string(), "The label that is predicted; `mean` over several."),
        column("subset", pa.string(), "The items scored: all held out, a given split, or its unseen subjects."),
        column("metric", pa.string(), "For numbers, `accuracy` is ChaLearn's: 1 less the mean absolute error."),
        column("value", pa.float64(), "The score on held-out items, as the mean over repeats."),
        column("low", pa.float64(), "The 95% interval's lower end, from resampling subjects."),
        column("high", pa.float64(), "Its upper end."),
        column("sd", pa.float64(), "Standard deviation between repeats; NULL with one."),
        column("baseline", pa.float64(), "Chance: the training mean or commonest class, or else permuted subjects."),
        column("random", pa.float64(), "The score of random draws from the training labels' distribution."),
        column("p", pa.float64(), "Share of permutations of subjects that score as well.", range="0 to 1"),
        column("items", pa.int64(), "Items scored."),
        column("subjects", pa.int64(), "Their subjects."),
    ),
    key="model",
)

PREDICTIONS = Table(
    "predictions",
    "item, target and repeat",
    (
        _MODEL,
        ITEM,
        _TARGET,
        column("repeat", pa.int32(), "The cross-validation's repeat; NULL from `fx predict`.", range=">= 0"),
        column("fold", pa.int32(), "The fold that held the item out; NULL from `fx predict`.", range=">= 0"),
        column("value", pa.float64(), "The predicted number, or the predicted class's probability."),
        column("label", pa.string(), "The predicted class; NULL for a number."),
        column("actual", pa.float64(), "The true number, where known."),
        column("actual_label", pa.string(), "The true class, where known."),
    ),
    key="model",
)
