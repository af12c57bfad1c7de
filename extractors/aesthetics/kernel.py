"""How the hot loops are compiled.

They are written for the compiler to vectorise: inner loops count from 0 over slices, so that no index can be negative,
and name their 32-bit types, since numba would widen to 64. A kernel calls no kernel of another file, because the cache
would miss a change there.
"""

import contextlib
from collections.abc import Callable
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

# Sums may be reordered, but division and square roots stay exact: quantisers depend on them.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nnan", "ninf", "nsz"}}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiled at first use, and kept on disk for later processes."""
    compiled = numba.njit(function, no_cfunc_wrapper=True, **_OPTIONS)
    # numba raises this if neither the package's folder nor the user's cache folder can be written.
    with contextlib.suppress(RuntimeError):
        compiled.enable_caching()
        if hasattr(FunctionCache, "_load_overload"):
            compiled._cache = _QuickCache(function)
    return compiled


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """numba's own cache first imports all that it could compile, scipy.linalg too: 0.4 s, which loading never needs."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        try:
            return self._load_overload(sig, target_context)
        except OSError:
            return None
