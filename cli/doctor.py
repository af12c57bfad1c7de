"""`fx doctor`."""

import click

from fx.cli.options import store_option


@click.group()
@store_option
def doctor() -> None:
    """Check the installation."""
