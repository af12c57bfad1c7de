"""The `--store` option, which may stand before or after any command's name."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

_KEY = "fx.store"


def _remember(context: click.Context, parameter: click.Parameter, value: str | None) -> None:
    if value == "":
        # Most likely an unset shell variable, and falling back to the default store would hide that.
        raise click.BadParameter("it is empty.")
    if value is not None:
        context.meta[_KEY] = Path(value)


store_option = click.option(
    "--store",
    metavar="DIR",
    type=click.Path(file_okay=False),
    callback=_remember,
    expose_value=False,
    help="The store's folder.  [default: $FX_STORE, or ./fx-store]",
)


def pass_store(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add `--store` to a command, and pass it the `Store` as its first argument."""

    @functools.wraps(command)
    def with_store(*args: Any, **kwargs: Any) -> Any:
        from fx.featurestore import Store

        return command(Store(click.get_current_context().meta.get(_KEY)), *args, **kwargs)

    return store_option(with_store)
