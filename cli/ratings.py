"""`fx ratings`."""

import click

from fx.cli.options import store_option


@click.group()
@store_option
def ratings() -> None:
    """Many raters' judgements of the items."""
