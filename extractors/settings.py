"""Typed settings, as `--set NAME.KEY=VALUE` and the Python API give them."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from fx.schemas.exceptions import UsageError

Value = TypeVar("Value")

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def setting(default: Value, meaning: str, *, minimum: float | None = None, maximum: float | None = None) -> Value:
    """A field of an extractor's `Settings`. Its type is float, int, bool, str or a Literal of strings."""
    return dataclasses.field(default=default, metadata={"meaning": meaning, "minimum": minimum, "maximum": maximum})


def build_settings(feature: str, kind: type, values: Mapping[str, Any]) -> Any:
    """`kind`, with these values, which may be text, in place of its defaults."""
    fields = {field.name: field for field in dataclasses.fields(kind)}
    if unknown := sorted(set(values) - set(fields)):
        known = f"Its settings are {', '.join(fields)}." if fields else "It has none."
        raise UsageError(f"{feature} has no setting {unknown[0]!r}. {known}")
    types = get_type_hints(kind)
    return kind(**{key: _checked(f"{feature}.{key}", value, types[key], fields[key]) for key, value in values.items()})


def describe_settings(feature: str, kind: type) -> list[tuple[str, str]]:
    """Each setting as `feature.key=default`, with its meaning."""
    return [
        (f"{feature}.{field.name}={field.default}", field.metadata["meaning"]) for field in dataclasses.fields(kind)
    ]


def _checked(name: str, value: Any, kind: Any, field: dataclasses.Field) -> Any:
    text = str(value).strip()
    if get_origin(kind) is Literal or kind is bool:
        choices = _TRUTH if kind is bool else {choice: choice for choice in get_args(kind)}
        if text.lower() not in choices:
            raise UsageError(f"{name} cannot be {value!r}. Choose from {', '.join(choices)}.")
        return choices[text.lower()]
    if kind is str:
        return text
    try:
        number = kind(text)
    except ValueError:
        raise UsageError(f"{name} must be a {'whole ' if kind is int else ''}number, not {value!r}.") from None
    low, high = field.metadata["minimum"], field.metadata["maximum"]
    if not math.isfinite(number) or (low is not None and number < low) or (high is not None and number > high):
        limits = [f"{word} {limit:g}" for word, limit in (("at least", low), ("at most", high)) if limit is not None]
        raise UsageError(f"{name} must be {' and '.join(limits) or 'finite'}, not {value}.")
    return number
