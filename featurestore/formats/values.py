"""Arrow values as the plain Python values that JSON can hold."""

from datetime import date, time
from decimal import Decimal
from typing import Any

import pyarrow as pa

from fx.featurestore.formats.kernels import cast


def plain_values(column: pa.Array) -> list[Any]:
    """A float32 goes by way of its shortest text, to come out as 0.1 and not as 0.10000000149011612."""
    kind = column.type
    if pa.types.is_float32(kind):
        return cast(column, pa.string(), pa.float64()).to_pylist()
    if holds_float32(kind):
        return cast(column, pa.list_(pa.string()), pa.list_(pa.float64())).to_pylist()
    if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_string(kind):
        return column.to_pylist()
    try:
        return [_plain(value) for value in column.to_pylist()]
    except (OverflowError, ValueError):  # A date that Python cannot hold, such as infinity.
        return column.cast(pa.string()).to_pylist()


def holds_float32(kind: pa.DataType) -> bool:
    return (pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind)) and pa.types.is_float32(kind.value_type)


def to_json(value: Any) -> str:
    """JSON has no NaN and no infinity, so those become null."""
    import msgspec

    return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()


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
