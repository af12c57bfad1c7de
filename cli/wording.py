"""How commands count and list things."""

from collections.abc import Mapping, Sequence

import click

NAMES_SHOWN = 5
_COLUMNS_SHOWN = 20


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def say_some(what: str, names: Sequence[str]) -> None:
    if names:
        shown = ", ".join(map(repr, names[:NAMES_SHOWN])) + ", ..." * (len(names) > NAMES_SHOWN)
        click.echo(f"{what} ({len(names):,}): {shown}")


def say_columns(columns: Mapping[str, str]) -> None:
    for kind, heading in (("number", "numbers"), ("text", "text")):
        if names := [name for name in columns if columns[name] == kind]:
            more = f" and {len(names) - _COLUMNS_SHOWN:,} more" * (len(names) > _COLUMNS_SHOWN)
            click.echo(f"  {heading + ':':9}{', '.join(names[:_COLUMNS_SHOWN])}{more}")
