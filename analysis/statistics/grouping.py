"""Part items or raters by a label."""

import numpy as np

from fx.analysis.cohort import is_known
from fx.schemas.exceptions import UsageError

_MOST_GROUPS = 12


def groups_by(name: str, values: np.ndarray) -> dict[str, np.ndarray]:
    """Which rows have each value."""
    distinct = np.unique(values[is_known(values)])
    if not 2 <= len(distinct) <= _MOST_GROUPS:
        raise UsageError(f"Groups need a label with 2 to {_MOST_GROUPS} values, and {name} has {len(distinct):,}.")
    return {value if isinstance(value, str) else f"{value:g}": values == value for value in distinct}
