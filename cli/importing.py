"""The options and the wording that the imports of labels and ratings share."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from fx.cli.options import comma_separated

if TYPE_CHECKING:
    from fx.pipeline.labels import LabelReport

_NAMES_SHOWN = 5
_COLUMNS_SHOWN = 20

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


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def say_some(what: str, names: Sequence[str]) -> None:
    if names:
        shown = ", ".join(map(repr, names[:_NAMES_SHOWN])) + ", ..." * (len(names) > _NAMES_SHOWN)
        click.echo(f"{what} ({len(names):,}): {shown}")


def say_columns(columns: Mapping[str, str]) -> None:
    for kind, heading in (("number", "numbers"), ("text", "text")):
        if names := [name for name in columns if columns[name] == kind]:
            more = f" and {len(names) - _COLUMNS_SHOWN:,} more" * (len(names) > _COLUMNS_SHOWN)
            click.echo(f"  {heading + ':':9}{', '.join(names[:_COLUMNS_SHOWN])}{more}")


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
