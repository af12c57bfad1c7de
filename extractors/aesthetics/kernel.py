"""How the hot loops are compiled.

They are written for the compiler to vectorise: inner loops count from 0 over slices, so that no index can be negative,
and name their 32-bit types, since numba would widen to 64. A kernel calls no kernel of another file, because the cache
would miss a change there.
"""

from collections.abc import Callable
from typing import Any

import numba

# Sums may be reordered, but division and square roots stay exact: quantisers depend on them.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nnan", "ninf", "nsz"}}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiled at first use, and kept on disk for later processes."""
    try:
        return numba.njit(function, cache=True, no_cfunc_wrapper=True, **_OPTIONS)
    except RuntimeError:
        # Neither the package's folder nor the user's cache folder can be written.
        return numba.njit(function, no_cfunc_wrapper=True, **_OPTIONS)
