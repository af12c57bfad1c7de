"""`fx store`."""

import click

from fx.cli.options import store_option


@click.group()
@store_option
def store() -> None:
    """Check and tidy the store."""
