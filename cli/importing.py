"""The options and the wording that the imports of labels and ratings share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from fx.cli.options import comma_separated
from fx.cli.wording import counted, say_columns, say_some

if TYPE_CHECKING:
    from fx.pipeline.labels import LabelReport

key_option = click.option(
    "--key", metavar="COLUMN", help="The column that names the files or subjects.  [default: the one that does]"
)
id_pattern_option = click.option(
    "--id-pattern", metavar="REGEX", help="Read each file's subject from its name: '^(\\d+)_' finds 001 in 001_03.jpg."
)


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in (
        click.option("--encoding", metavar="NAME", help="Of a text file, such as cp1252 or utf-16.  [default: utf-8]"),
        click.option("--sheet", metavar="NAME", help="Of a workbook.  [default: the one that looks like the table]"),
        click.option(
            "--missing",
            metavar="A,B",
            multiple=True,
            callback=comma_separated,
            help="Cells that mean no value, such as -99, besides empty ones and NA.",
        ),
        click.option(
            "--text", metavar="A,B", multiple=True, callback=comma_separated, help="Columns that are not quantities."
        ),
    ):
        command = option(command)
    return command


def say_labels(report: "LabelReport") -> None:
    click.echo(
        f"Imported {counted(len(report.columns), 'label')} for {counted(report.items, 'item')}"
        + ("." if report.changed else "; all were stored already.")
    )
    say_columns(report.columns)
    say_some("Names that match no item, and were left out", report.unmatched)
    say_some("Items that got no label", report.unlabelled)
    for note in report.notes:
        click.echo(note)
