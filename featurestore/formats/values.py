"""Arrow values as the plain Python values that JSON can hold."""

import json
from collections.abc import Callable
from datetime import date, time
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa


def plain_values(column: pa.Array) -> list[Any]:
    try:
        values = column.to_pylist()
    except (OverflowError, ValueError):  # A date that Python cannot hold, such as infinity.
        return column.cast(pa.string()).to_pylist()
    convert = _converter(column.type)
    return [None if value is None else convert(value) for value in values]


def to_json(value: Any) -> str:
    """JSON has no NaN and no infinity, so those become null."""
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    except ValueError:
        return json.dumps(json.loads(json.dumps(value), parse_constant=lambda _: None), ensure_ascii=False)


def _converter(kind: pa.DataType) -> Callable[[Any], Any]:
    if pa.types.is_float32(kind):
        # 0.1, not the 0.10000000149011612 that widening makes of it.
        return lambda value: float(str(np.float32(value)))
    if pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
        convert = _converter(kind.value_type)
        return lambda values: [None if value is None else convert(value) for value in values]
    return _plain


def _plain(value: Any) -> Any:
    match value:
        case None | str() | int() | float():
            return value
        case Decimal():  # DuckDB sums integers to this.
            return int(value) if value.as_tuple().exponent == 0 else float(value)
        case date() | time():
            return value.isoformat()
        case bytes():
            return value.hex()
        case pa.MonthDayNano():
            return f"P{value.months}M{value.days}DT{Decimal(value.nanoseconds).scaleb(-9).normalize():f}S"
        case dict():
            return {key: _plain(member) for key, member in value.items()}
        case list() | tuple():
            return [_plain(member) for member in value]
    return str(value)
