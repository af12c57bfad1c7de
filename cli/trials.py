"""`fx trials`."""

import click

from fx.cli.options import store_option


@click.group()
@store_option
def trials() -> None:
    """Participants' responses to stimuli."""
