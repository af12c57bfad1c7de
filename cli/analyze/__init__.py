"""`fx analyze`. Each module here holds the subcommand of its name."""

import importlib
import pkgutil

import click

from fx.cli.options import store_option


@click.group()
@store_option
def analyze() -> None:
    """Statistics, tables and figures for a paper."""


for _module in pkgutil.iter_modules(__path__):
    analyze.add_command(getattr(importlib.import_module(f"{__name__}.{_module.name}"), _module.name))
