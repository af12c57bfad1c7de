"""The few of Arrow's functions that the formats need.

`pyarrow.compute` writes a wrapper for each of several hundred as it is imported, which takes longer than a small query.
"""

import pyarrow as pa
from pyarrow._compute import CastOptions, ReplaceSubstringOptions, call_function


def cast(column: pa.Array, *kinds: pa.DataType) -> pa.Array:
    """To each of the types in turn."""
    for kind in kinds:
        column = call_function("cast", [column], CastOptions.safe(kind))
    return column


def list_element(column: pa.Array, index: pa.Scalar) -> pa.Array:
    return call_function("list_element", [column, index])


def replace_first(column: pa.Array, pattern: str, replacement: str) -> pa.Array:
    options = ReplaceSubstringOptions(pattern, replacement, max_replacements=1)
    return call_function("replace_substring_regex", [column], options)
