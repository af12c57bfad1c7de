"""`fx labels`."""

import click

from fx.cli.options import store_option


@click.group()
@store_option
def labels() -> None:
    """What is known about each item, from your own tables."""
