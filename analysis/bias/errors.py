"""A stored model's errors on the items that it has not learnt from."""

from collections.abc import Sequence

import numpy as np

from fx.analysis.saved import open_model
from fx.featurestore import Store
from fx.featurestore.trained import model_names, model_path
from fx.schemas.exceptions import FxError

ERROR, ABSOLUTE_ERROR, ERROR_RATE = "error", "absolute error", "error rate"
_ERRORS = """
select corpus || '/' || item, target, avg(value - actual), avg(abs(value - actual)), avg((label != actual_label)::int)
from predictions where model = ? and (fold is not null or ?) group by all order by all
"""


def held_out_errors(
    store: Store, corpora: Sequence[str], model: str, keys: np.ndarray
) -> dict[str, dict[str, np.ndarray]]:
    """By target and measure, each item's mean over the repeats. NaN for an item that was never held out."""
    rows, errors = {key: row for row, key in enumerate(keys)}, dict[str, dict[str, np.ndarray]]()
    known = model_names(store.path)
    learnt_from = open_model(model_path(store.path, model))[0].request["corpora"] if model in known else corpora
    for corpus in corpora:
        # What `fx predict` stored counts too, for a corpus that the model has never seen.
        found = store.query(_ERRORS, [model, corpus not in learnt_from], corpus)
        for key, target, *values in zip(*(column.to_pylist() for column in found.columns), strict=True):
            for measure, value in zip((ERROR, ABSOLUTE_ERROR, ERROR_RATE), values, strict=True):
                if value is not None and key in rows:
                    own = errors.setdefault(target, {})
                    if measure not in own:
                        own[measure] = np.full(len(keys), np.nan)
                    own[measure][rows[key]] = value
    if not errors and model not in known:
        advice = f"The models are: {', '.join(known)}." if known else "Train one with `fx train --name NAME`."
        raise FxError(f"There is no model {model!r}. {advice}")
    if not errors:
        raise FxError(
            f"Model {model!r} has no held-out prediction for a labelled item here.\n"
            f"If it was trained on another corpus, run `fx predict {model} --corpus {corpora[0]}`."
        )
    return errors
