"""Options that many commands share. `--store` may stand before or after any command's name."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

_KEY = "fx.store"

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, readable=False, writable=True, path_type=Path)

corpus_option = click.option("--corpus", metavar="NAME", required=True, help="The corpus to work on.")
plot_option = click.option("--plot", metavar="FILE", type=OUTPUT_FILE, help="Draw the figure: .png, .pdf or .svg.")
seed_option = click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="For all that is random."
)


def comma_separated(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> list[str]:
    """A callback for an option with `multiple=True`, so that `--x a,b` and `--x a --x b` are the same."""
    return [name.strip() for text in texts for name in text.split(",") if name.strip()]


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


def key_values(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    """A callback for `--set`."""
    for text in texts:
        if "=" not in text:
            raise click.BadParameter(f"{text!r} has no value. Write {parameter.metavar}.")
    return dict(text.split("=", 1) for text in texts)
