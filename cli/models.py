"""`fx models`."""

from pathlib import Path

import click

from fx.cli.options import store_option
from fx.cli.output import output_options, print_table


@click.group()
@store_option
def models() -> None:
    """List, fetch, add and train networks."""


@models.command("list")
@output_options
@store_option
def list_(format: str | None, output: Path | None) -> None:
    """List the networks, with their terms and sources."""
    from fx.extractors.models.registry import list_models

    print_table(list_models(), format, output)


@models.command()
@click.argument("names", nargs=-1)
@click.option("--force", is_flag=True, help="Fetch them again, even if they are here.")
@store_option
def pull(names: tuple[str, ...], force: bool) -> None:
    """Fetch the named networks, or all, and print their folder.

    After that fx needs no network connection. For a machine that has none, copy the folder and name it in FX_MODELS.
    """
    from fx.extractors.models.model import models_folder
    from fx.extractors.models.registry import pull_models

    pull_models(names, force=force)
    click.echo(models_folder())
